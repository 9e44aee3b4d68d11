"""What a checkout says of itself: where it is from, and what history it has."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

from loredb_agent.config.git import ask_git
from loredb_agent.config.project import (
    birthmark,
    common_directory,
    fingerprint,
    fitted,
    local_name,
    written_remotes,
)
from loredb_agent.projects.addresses import Address, Url, hosted_address, local_address, parse_url

GIT_S = 10
MAX_LOCAL_CLONES = 8  # in a chain, each of the one before
# Finding the root of a long history takes seconds. Every full clone has a commit this old too.
COMMITS_BACK = 1000
_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_HOSTED_IN_0_1_0 = re.compile(
    r"(?:\w+://(?:[^/]*@)?([^/:]+)[^/]*/|(?:[^/@]+@)?([^/:]+):(?!//))([^?#]+)"
)


class Addresses(NamedTuple):
    own: Address
    upstream: Address | None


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
        plain = cls(*saved)
        upstream = Address(*plain.upstream) if plain.upstream else None
        return plain._replace(address=Address(*plain.address), upstream=upstream)


class History:
    """Asks whether commits and files are a checkout's. The ids may come from anyone."""

    def __init__(self, root: Path, deadline: float) -> None:
        self._root = root
        self._deadline = deadline

    def present(self, ids: Iterable[str]) -> list[str]:
        """Give those of the ids that name an object of the repository."""
        valid = [each for each in ids if _OBJECT_ID.fullmatch(each)]
        if not valid:
            return []
        lines = self._git("cat-file", "--batch-check=%(objectname)", stdin="\n".join(valid) + "\n")
        return [line for line in lines if line in valid]

    def head_shares(self, commits: Iterable[str]) -> bool:
        """Tell whether HEAD has history in common with one of the commits.

        Having them is not enough: a checkout that was pointed at another project keeps its old
        objects.
        """
        return any(self._git("merge-base", each, "HEAD") for each in self.present(commits)[::-1])

    def origin_shares(self, commits: Iterable[str]) -> bool | None:
        """Tell whether origin, as last fetched, has one of the commits. None if it never was."""
        of_origin = ("for-each-ref", "--count=1", "refs/remotes/origin/")
        if not self._git(*of_origin):
            return None
        containing = [f"--contains={each}" for each in self.present(commits)]
        return bool(containing and self._git(*of_origin, *containing))

    def continues(self, commits: Sequence[str]) -> bool:
        """Tell whether both the checkout and its origin are of the commits' history."""
        return self.head_shares(commits) and self.origin_shares(commits) is not False

    def has_file(self, path: str) -> bool:
        try:
            return (self._root / path).is_file()
        except OSError:
            return False

    def landmarks(self) -> tuple[str, ...]:
        """Give the root commit, or in a long history an old one, and then the newest."""
        commits = self._git("rev-list", "--first-parent", f"-n{COMMITS_BACK}", "HEAD", "--")
        return tuple(dict.fromkeys(commits[-1:] + commits[:1]))

    def _git(self, *arguments: str, stdin: str = "") -> list[str]:
        return ask_git(self._root, self._deadline, *arguments, stdin=stdin)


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


def addresses_of(git: Path, deadline: float | None = None) -> Addresses:
    """Give the addresses of a checkout's own remote and of its upstream.

    A clone of a local repository has that repository's, and one with no remote has its own path.
    """
    deadline = deadline or monotonic() + GIT_S
    upstream = None
    for _ in range(MAX_LOCAL_CLONES):
        remotes = _remotes(git, deadline)
        if not remotes:
            break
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
