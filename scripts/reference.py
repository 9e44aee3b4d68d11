"""Write the reference parts of docs/commands.md and docs/settings.md from the code.

With --check, change nothing, and fail if either page is out of date.
"""

import re
import sys
from collections.abc import Iterator
from enum import Enum
from typing import Any

import typer

from bench import ROOT
from bench.harness.tables import Row, table
from loredb.settings import client
from loredb.settings.places import data_folder
from loredb.settings.sources import flag_of
from loredb_agent.config.settings import Settings
from loredb_cli.commands.app import app
from loredb_cli.table import module_of
from loredb_server.settings import DESCRIPTIONS, defaults_of
from loredb_server.settings_table import GROUPS, OTHER_VARIABLES, Setting

CONNECTION_PANEL = "Connection"
# A command that has every option of that panel.
CONNECTED_COMMAND = "recall"
# By the name that Typer gives a parameter's type.
PLACEHOLDERS = {
    "int": "N",
    "int range": "N",
    "float range": "NUMBER",
    "path": "PATH",
    "path_here": "PATH",
}

# The client's own table has no help, as no one command takes all of it.
CLIENT_HELP = {
    "host": "The server, as HOST or HOST:PORT",
    "port": "The server's NDJSON port",
    "token": "Your token",
    "tls": "Whether to connect with TLS",
    "tls_ca": "Connect with TLS, trusting the authority in this PEM file",
    "autostart": "Whether to start your own server when it is needed",
    "namespace": "The namespace to use, in place of the project's default",
    "profile": "The saved server to use",
    "also": "More namespaces to read, as a list or with commas",
    "capture": "What the hook captures: `shared`, `private` or `off`",
    "personal_namespace": "Where your own preferences go, if not to `user/NAME`",
    "distil": "What distils in the background: an agent's name, a shell command, or `off`",
    "distil_daily_tokens": "The most tokens to spend in a day on distilling in the background",
    "distil_timeout_s": "How many seconds the model has for one answer, up to 840",
}


def command_sections() -> Iterator[str]:
    """Give an index of the commands, the options that many share, and then each command."""
    whole: Any = typer.main.get_command(app)
    commands = {name: each for name, each in whole.commands.items() if module_of(name)}
    index = [
        (f"[`{name}`](#loredb-{name})", _markdown(re.split(r"\.\s", each.help)[0].rstrip(".")))
        for name, each in commands.items()
    ]
    yield table(("Command", "What it does"), index)

    yield "## Connection options"
    yield "These say which server a command uses. Each is also a [client setting](settings.md)."
    shared = filter(_is_connection, commands[CONNECTED_COMMAND].params)
    yield table(("Option", "Meaning"), map(_parameter_row, shared))

    for name, command in commands.items():
        yield from _command(f"loredb {name}", command, level=2)


def _command(name: str, command: Any, level: int) -> Iterator[str]:
    yield f"{'#' * level} {name}"
    yield _markdown(command.help)
    if hasattr(command, "commands"):
        for word, inner in command.commands.items():
            yield from _command(f"{name} {word}", inner, level + 1)
        return

    parameters = [each for each in command.params if not each.hidden]
    arguments = [_argument(each) for each in parameters if _is_argument(each)]
    if len(arguments) < len(parameters):
        arguments.append("[OPTIONS]")
    yield f"```\n{' '.join([name, *arguments])}\n```"

    own = [each for each in parameters if not _is_connection(each)]
    if own:
        yield table(("Argument or option", "Meaning"), map(_parameter_row, own))
    shared = [each.name for each in parameters if _is_connection(each)]
    if shared:
        exception = "" if "namespace" in shared else ", except for `--namespace`"
        yield f"It takes the [connection options](#connection-options){exception}."


def _is_argument(parameter: Any) -> bool:
    return isinstance(parameter, typer.core.TyperArgument)


def _is_connection(parameter: Any) -> bool:
    return bool(parameter.rich_help_panel == CONNECTION_PANEL)


def _argument(parameter: Any) -> str:
    """Show an argument as a usage line does."""
    name: str = parameter.metavar or parameter.name.upper()
    if parameter.nargs < 0:
        name += "..."
    return name if parameter.required else f"[{name}]"


def _parameter_row(parameter: Any) -> Row:
    meaning = [_markdown(parameter.help or "")]
    if choices := getattr(parameter.type, "choices", ()):
        meaning.append(f"One of {_listed(choices)}.")
    if parameter.multiple:
        meaning.append("Can be repeated.")
    if parameter.envvar:
        meaning.append(f"Also `{parameter.envvar}`.")
    if parameter.default is True:
        meaning.append(f"Default: `{parameter.opts[0]}`.")
    elif parameter.default and parameter.show_default:
        meaning.append(f"Default: `{_shown(parameter.default)}`.")

    if _is_argument(parameter):
        usage = _argument(parameter).strip("[]")
    else:
        usage = ", ".join([*parameter.opts, *parameter.secondary_opts])
        if not parameter.is_flag:
            placeholder = PLACEHOLDERS.get(parameter.type.name, "VALUE")
            usage += f" {parameter.metavar or placeholder}"
    return f"`{usage}`", " ".join(meaning).strip().replace("|", r"\|")


def server_sections() -> Iterator[str]:
    """Give a table of each group of the server's settings."""
    for heading, settings in GROUPS.items():
        yield f"### {heading}"
        yield table(("Flag", "Meaning", "Default", "Taken by"), map(_server_row, settings))


def _server_row(setting: Setting) -> Row:
    roles = [role for role in DESCRIPTIONS if setting.name in defaults_of(role)]
    default = defaults_of(roles[0])[setting.name]
    if default == data_folder():  # which depends on the machine
        shown = "[In your home](#where-files-are-kept)"
    elif default is None or default is False or default in ("", ()):
        shown = ""
    else:
        shown = f"`{_shown(default)}`"
    meaning = _markdown(setting.help)
    if not meaning.startswith("etcd"):  # a name that has no capital
        meaning = meaning[0].upper() + meaning[1:]
    if others := OTHER_VARIABLES.get(setting.name):
        meaning += f". Also {_listed(others)}"
    return f"`{flag_of(setting.name)}`", meaning, shown, ", ".join(roles)


def client_sections() -> Iterator[str]:
    """Give the table of the client's settings."""
    headings = ("Key", "Meaning", "Default", "Variables", "Also allowed in")
    yield table(headings, map(_client_row, client.PARSERS))


def _client_row(name: str) -> Row:
    default = (client.Server._field_defaults | Settings._field_defaults).get(name)
    variables = [f"LOREDB_{name.upper()}", *client.OTHER_VARIABLES.get(name, ())]
    places = {"a profile": client.OF_A_PROFILE, "`.loredb.toml`": client.OF_A_PROJECT}
    allowed = ", ".join(place for place, names in places.items() if name in names)
    shown = f"`{default}`" if default else ""
    return f"`{name}`", CLIENT_HELP[name], shown, _listed(variables), allowed


def _shown(value: Any) -> str:
    if isinstance(value, Enum):
        return str(value.value)
    return ",".join(value) if isinstance(value, tuple | list) else str(value)


def _listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _markdown(help_text: str) -> str:
    """Put a help text on one line, with its flags as code and nothing else read as markup."""

    def marked(found: re.Match[str]) -> str:
        if found["flag"]:
            return f"`{found['flag']}`"
        return found["code"] or f"\\{found[0]}"

    pattern = r"(?P<code>`[^`]*`)|(?P<flag>--[a-z][a-z-]*)|[*<]"
    return re.sub(pattern, marked, " ".join(help_text.split()))


def main() -> None:
    """Rewrite each marked part of the pages, or with --check only compare it."""
    for page, mark, sections in (
        ("commands.md", "commands", command_sections()),
        ("settings.md", "client", client_sections()),
        ("settings.md", "server", server_sections()),
    ):
        path = ROOT / "docs" / page
        start = f"<!-- {mark} -->\n"
        before, rest = path.read_text().split(start)
        present, end, after = rest.partition("\n<!-- end -->")
        wanted = "\n\n".join(sections)
        if present == wanted:
            continue
        if "--check" in sys.argv:
            sys.exit(f"docs/{page} is out of date: run `make reference`")
        path.write_text(before + start + wanted + end + after)


if __name__ == "__main__":
    main()
