"""A refusal in the words of the command line.

The API's messages start with the field at fault. Someone who typed a command knows only its
arguments and flags, which are mostly named like the fields that they fill.
"""

import re

import typer

# An element of a list, or a field inside another, counts as the field itself.
_FIELD_AND_RULE = re.compile(r"(?:[\w\[\]]+\.)*(\w+)(?:\[\d+\])?: (.*)", re.DOTALL)
# By a field: the other names that a parameter which fills it may have.
_PARAMETERS = {
    "data": ("text",),
    "expires_at": ("expires",),
    "id": ("keep",),
    "namespaces": ("also",),
    "other_id": ("other",),
}
_ADVICE = {"or force it": "or pass --force"}


def as_typed(message: str, invocation: typer.Context) -> str:
    """Reword a refusal to name what was typed. One about anything else is left as it is."""
    if parts := _FIELD_AND_RULE.fullmatch(message):
        message = _naming_the_parameter(parts[1], parts[2], invocation) or message
    for of_the_api, of_the_command in _ADVICE.items():
        message = message.replace(of_the_api, of_the_command)
    return message


def _naming_the_parameter(field: str, rule: str, invocation: typer.Context) -> str | None:
    """Say which argument or flag breaks a rule, or give None if the field came from neither."""
    names = (field, *_PARAMETERS.get(field, ()))
    parameter = next((each for each in invocation.command.params if each.name in names), None)
    if parameter is None or parameter.name is None:
        return None
    value = invocation.params[parameter.name]

    if parameter.param_type_name == "argument":
        if parameter.name != "id" or value in (None, ""):
            return f"{parameter.name.upper()}: {rule}"
        return f"#{value}: {rule}" if isinstance(value, int) else f"{value}: {rule}"

    flag = parameter.opts[0]
    if value not in (None, (), []):
        return f"{flag}: {rule}"
    if rule.startswith("is required"):
        return f"{' or '.join(parameter.opts)}: {rule}"
    return None  # such as a project's namespace, for which the flag is not to blame
