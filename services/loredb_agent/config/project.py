"""The project that a folder belongs to, read from git's files: running git would be too slow."""

import os
import re
from _blake2 import blake2b  # hashlib would load OpenSSL
from pathlib import Path
from typing import NamedTuple

from loredb.limits import MAX_NAME_BYTES

SETTINGS_FILE = ".loredb.toml"
MAX_GIT_FILE_BYTES = 1 << 20


class Project(NamedTuple):
    root: Path
    git: Path | None  # the directory that all of its worktrees share

    @property
    def settings_file(self) -> Path:
        """A linked worktree that lacks one goes by the main worktree's."""
        own = self.root / SETTINGS_FILE
        main = self.git.parent / SETTINGS_FILE if self.git else own
        return main if main.exists() and not own.exists() else own

    def head(self) -> tuple[str, str]:
        """The commit and the branch that are checked out."""
        pointer = _read(_own_directory(self.root) / "HEAD").strip()
        if not (self.git and pointer.startswith("ref: refs/heads/")) or ".." in pointer:
            return pointer * bool(self.git), ""
        ref = pointer.removeprefix("ref: ")
        commit = (
            _read(self.git / ref).strip()
            or _read(self.git / "packed-refs").partition(f" {ref}\n")[0].rpartition("\n")[2]
        )
        return commit, ref.removeprefix("refs/heads/")

    def stamp(self) -> str:
        """Changes with the commit, and with what is staged."""
        index = _own_directory(self.root) / "index"
        return f"{self.head()[0]} {index.exists() and index.stat().st_mtime_ns}"

    def default_namespace(self) -> str:
        """The same for every clone and worktree, and different for unrelated folders."""
        place = self.git or self.root
        remote = _remote_of(place) if self.git else ""
        if remote and (hosted := _hosted_name(remote)):
            return _fitted(hosted)
        if remote:  # a path: a clone goes by the name of what it was cloned from
            origin = (place.parent / remote.removeprefix("file://")).resolve()
            place = _common_directory(origin) or origin
            if hosted := _hosted_name(_remote_of(place)):
                return _fitted(hosted)
        name = place.parent.name if place.name == ".git" else place.name.removesuffix(".git")
        return _fitted(f"{name or 'root'}-{_digest(str(place))}")


def find_project(folder: Path) -> Project:
    folder = folder.resolve()
    candidates = (folder, *folder.parents)
    for root in candidates:
        if git := _common_directory(root):
            return Project(root, git)
    return Project(next((c for c in candidates if (c / SETTINGS_FILE).exists()), folder), None)


def _own_directory(root: Path) -> Path:
    git = root / ".git"
    return root / _read(git).removeprefix("gitdir:").strip() if git.is_file() else git


def _common_directory(root: Path) -> Path | None:
    git = _own_directory(root)
    return (git / _read(git / "commondir").strip()).resolve() if git.is_dir() else None


def _remote_of(git: Path) -> str:
    """Upstream comes first, so that a fork shares its memory."""
    urls: dict[str, str] = {}
    remote = None
    for line in _read(git / "config").splitlines():
        name, _, value = (part.strip() for part in line.partition("="))
        if name.startswith("["):
            remote = name.split('"')[1] if name.lower().startswith('[remote "') else None
        elif remote and name.lower() == "url":
            urls.setdefault(remote, value.strip('"'))
    return urls.get("upstream") or urls.get("origin") or next(iter(urls.values()), "")


def _hosted_name(url: str) -> str:
    """OWNER/NAME. The host is left out, as teammates reach it by different names."""
    match = re.match(
        r"(?:\w+://(?:[^/]*@)?([^/:]+)[^/]*/|(?:[^/@]+@)?([^/:]+):(?!//))([^?#]+)", url
    )
    if not match:
        return ""
    path = match[3].strip("/").removesuffix(".git")
    return (path if "/" in path else f"{match[1] or match[2]}/{path}").lower()


def _fitted(name: str) -> str:
    """As a name that a token's grant can hold."""
    name = "".join(c if c.isprintable() and c not in " *" else "-" for c in name)
    if len(raw := name.encode()) <= MAX_NAME_BYTES:
        return name
    return f"{raw[: MAX_NAME_BYTES - 9].decode(errors='ignore')}-{_digest(name)}"


def _digest(text: str) -> str:
    return blake2b(os.fsencode(text)).hexdigest()[:8]


def _read(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return os.fsdecode(file.read(MAX_GIT_FILE_BYTES))
