"""The host behind an SSH alias. `ssh -G` would know too, but runs the commands of `Match exec`."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from loredb_agent.git.directory import read_text

MAX_INCLUDE_DEPTH = 4


def real_host(alias: str) -> str:
    """Give the `HostName` that the user's ~/.ssh/config has for a host, or else the host."""
    names = _host_names(Path.home() / ".ssh/config", alias, MAX_INCLUDE_DEPTH)
    try:
        return next(names, alias).replace("%h", alias).lower()
    except (OSError, ValueError):  # ssh itself will say what is wrong with the file
        return alias


def _host_names(path: Path, alias: str, depth: int) -> Iterator[str]:
    """Give each `HostName` in a file that applies to the alias. For ssh, the first one holds."""
    applies = True
    for line in read_text(path).splitlines():
        keyword, *values = re.findall(r'[^\s="]+', line.partition("#")[0]) or [""]
        match keyword.lower():
            case "host":
                applies = _matches(alias, values)
            case "match":
                applies = False
            case "hostname" if applies:
                yield from values[:1]
            case "include" if applies and depth:
                for included in _included(values):
                    yield from _host_names(included, alias, depth - 1)


def _matches(alias: str, patterns: list[str]) -> bool:
    """Tell whether a `Host` line applies: one of its patterns matches, and no negated one."""
    matching = [each for each in patterns if fnmatchcase(alias, each.lower().removeprefix("!"))]
    return bool(matching) and not any(each.startswith("!") for each in matching)


def _included(patterns: list[str]) -> Iterator[Path]:
    """Give the files that an `Include` line names. A relative path is under ~/.ssh."""
    for pattern in patterns:
        path = Path.home() / ".ssh" / re.sub(r"^~/", "../", pattern)
        yield from sorted(Path("/").glob(str(path.relative_to("/"))))
