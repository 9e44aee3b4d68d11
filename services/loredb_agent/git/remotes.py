"""Which of a checkout's remotes says where it is from, and which is its upstream."""

import re
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from loredb_agent.git.addresses import Address, Url, hosted_address, local_address, parse_url
from loredb_agent.git.commands import PATIENT_S, ask_git
from loredb_agent.git.directory import common_directory, written_remotes

MAX_LOCAL_CLONES = 8  # in a chain, each of the one before


class Addresses(NamedTuple):
    """Where a checkout is from, and the repository that this is a fork of, if any."""

    own: Address
    upstream: Address | None


def addresses_of(git: Path, deadline: float | None = None) -> Addresses:
    """Give the addresses of a checkout's own remote and of its upstream.

    A clone of a local repository has that repository's, and one with no remote has its own path.
    """
    deadline = deadline or monotonic() + PATIENT_S
    upstream = None
    for _ in range(MAX_LOCAL_CLONES):
        remotes = _remotes(git, deadline)
        if not remotes:
            break
        # It is origin, or else the oldest. It is upstream only if there is no other.
        own_remote = min(remotes, key=lambda name: (name != "origin", name == "upstream"))
        if not upstream and own_remote != "upstream" and "upstream" in remotes:
            upstream = _address(remotes["upstream"])
        source = remotes[own_remote]
        if isinstance(source, Url):
            return Addresses(hosted_address(source), upstream)
        git = source
    return Addresses(local_address(git), upstream)


def _address(source: Url | Path) -> Address:
    return hosted_address(source) if isinstance(source, Url) else local_address(source)


def _remotes(git: Path, deadline: float) -> dict[str, Url | Path]:
    """Give each remote's URL or git directory, oldest first, with `insteadOf` applied."""
    written = written_remotes(git)
    expanded = dict(written)
    for line in ask_git(git, deadline, "remote", "--verbose"):
        if match := re.fullmatch(r"(.+?)\t(.+) \(fetch\)(?: \[.*\])?", line):
            expanded[match[1]] = match[2]
    remotes: dict[str, Url | Path] = {}
    for name, text in expanded.items():
        url = parse_url(text)
        as_written = parse_url(written.get(name, ""))
        # A real host that is rewritten to another is one user's mirror, not the project's home.
        if as_written and "." in as_written.host and not (url and url.host == as_written.host):
            url = as_written
        remotes[name] = url or _local_repository(git, text)
    return remotes


def _local_repository(git: Path, url: str) -> Path:
    """Give the git directory of a remote that is a path."""
    path = (git.parent / re.sub(r"^file://(?:localhost)?", "", url)).resolve()
    bare = Path(f"{path}.git")
    if not path.exists() and bare.exists():
        return bare
    return common_directory(path) or path
