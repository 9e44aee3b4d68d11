"""The files, symbols, services and tools that a text names. Pure."""

import re

MAX_ENTITIES = 8
MAX_CHARS = 2000  # of a text, that are read
MAX_NAME_CHARS = 60

# The name of each group is a kind of entity, or stands for one in _KINDS.
_ENTITY = re.compile(
    r"""(?<![\w./-])(?:
      (?P<file>(?:[\w.-]+/)+[\w-]+\.[a-z]{1,5}|(?![Nn]ode\.js|[Nn]ext\.js|[Vv]ue\.js)[\w-]+\.
        (?:py|[jt]sx?|go|rs|java|kt|rb|c|h|cc|cpp|cs|php|sql|sh|md|proto|ya?ml|toml|json|tf|lock)
        |Makefile|Dockerfile)
    | (?P<service>[a-z][a-z0-9]+(?:-[a-z0-9]+)*-(?:service|api|worker|gateway))
    | (?<=[Tt]he\ )(?P<kind_of_service>[a-z][\w-]+\ (?:service|worker))
    | (?P<symbol>[A-Za-z_][\w.]*(?=\(\))|[a-zA-Z][a-zA-Z0-9]*(?:_[a-zA-Z0-9]+)+
        |[a-z]{2,}(?:[A-Z][a-z]+)+)
    | (?<=[a-z,]\ )(?P<tool>[A-Z][A-Za-z0-9]+(?:\.js|\+\+)?)
    | (?<=`)(?P<command>[a-z][\w-]+)(?=[\ `])
    )(?![\w/]|\.\w)""",
    re.VERBOSE | re.ASCII,
)
_KINDS = {"kind_of_service": "service", "command": "tool"}
_NO_TOOL = re.compile(
    r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)days?|January|February|March|April|May|June|July|August"
    r"|(?:Septem|Octo|Novem|Decem)ber|English|UTC|[KMG]B|OK|NOT|IDs?|PRs?|APIs?|UP|ONLY|NEVER"
)


def entities_in(text: str) -> dict[str, str]:
    """Give the kind of each entity that a text names, by the entity's name."""
    found: dict[str, str] = {}
    for match in _ENTITY.finditer(text, 0, MAX_CHARS):
        name = match[0]
        if len(name) > MAX_NAME_CHARS or _NO_TOOL.fullmatch(name):
            continue
        group = match.lastgroup or ""
        found.setdefault(name, _KINDS.get(group, group))
        if len(found) == MAX_ENTITIES:
            break
    return found
