"""What a checkout says of itself, from which its namespace is chosen."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from loredb_agent.git.addresses import Address, local_address
from loredb_agent.git.directory import birthmark, common_directory, fingerprint, written_remotes
from loredb_agent.git.history import History
from loredb_agent.git.names import fitted, local_name
from loredb_agent.git.remotes import addresses_of

_HOSTED_IN_0_1_0 = re.compile(
    r"(?:\w+://(?:[^/]*@)?([^/:]+)[^/]*/|(?:[^/@]+@)?([^/:]+):(?!//))([^?#]+)"
)


class Repository(NamedTuple):
    """A checkout at one moment. It is saved as JSON, and holds no URL."""

    fingerprint: str
    birthmark: str
    address: Address
    upstream: Address | None
    has_remote: bool
    commits: tuple[str, ...]  # an old one and the newest; none if it is empty
    is_whole: bool  # it has commits, and is not shallow
    former_namespace: str  # what release 0.1.0 would use for it
    unhosted_names: tuple[str, ...]  # what it had before it had a remote, and before `git init`

    @classmethod
    def from_json(cls, saved: Sequence[Any]) -> "Repository":
        """Rebuild one from the list that it became in JSON."""
        plain = cls(*saved)
        upstream = Address(*plain.upstream) if plain.upstream else None
        return plain._replace(address=Address(*plain.address), upstream=upstream)


def describe(root: Path, git: Path, deadline: float) -> Repository:
    """Gather the facts of a checkout. TimeoutError if git does not give them by the deadline."""
    before = fingerprint(git)  # first, so that a remote that changes meanwhile is noticed later
    own, upstream = addresses_of(git, deadline)
    commits = History(root, deadline).landmarks()
    return Repository(
        fingerprint=before,
        birthmark=birthmark(git),
        address=own,
        upstream=upstream,
        has_remote=own != local_address(git),
        commits=commits,
        is_whole=bool(commits) and not (git / "shallow").exists(),
        former_namespace=_namespace_in_0_1_0(git),
        unhosted_names=(local_name(git), local_name(root)),
    )


def _namespace_in_0_1_0(git: Path) -> str:
    """Work out where release 0.1.0 kept a checkout's memories. This rule must never change."""

    def remote_of(place: Path) -> str:
        urls = written_remotes(place)
        return urls.get("upstream") or urls.get("origin") or next(iter(urls.values()), "")

    url = remote_of(git)
    if url and not _HOSTED_IN_0_1_0.match(url):
        origin = (git.parent / url.removeprefix("file://")).resolve()
        git = common_directory(origin) or origin
        url = remote_of(git)
    if not (match := _HOSTED_IN_0_1_0.match(url)):
        return local_name(git)
    path = match[3].strip("/").removesuffix(".git")
    return fitted((path if "/" in path else f"{match[1] or match[2]}/{path}").lower())
