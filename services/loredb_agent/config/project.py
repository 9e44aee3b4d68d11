"""The project that a folder belongs to, read from git's files: running git would be too slow."""

import os
import re
from _blake2 import blake2b  # hashlib would load OpenSSL
from pathlib import Path
from typing import NamedTuple

from loredb.model.limits import MAX_NAME_BYTES
from loredb_agent.config.places import state_folder

SETTINGS_FILE = ".loredb.toml"
MAX_GIT_FILE_BYTES = 1 << 20
_HEAD_OF_REFTABLE = "ref: refs/heads/.invalid"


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
        """Give the commit and the branch that are checked out. Either may be empty."""
        if not self.git:
            return "", ""
        own = _own_directory(self.root)
        pointer = read_text(own / "HEAD").strip()
        if pointer == _HEAD_OF_REFTABLE:
            from loredb_agent.config.reftable import head_of

            # A linked worktree has its HEAD in tables of its own, and its branch in the shared.
            tables = [read_text(each / "reftable/tables.list") for each in (own, self.git)]
            return head_of(self.root, tables)
        if not pointer.startswith("ref: refs/heads/") or ".." in pointer:
            return pointer, ""
        ref = pointer.removeprefix("ref: ")
        commit = (
            read_text(self.git / ref).strip()
            or read_text(self.git / "packed-refs").partition(f" {ref}\n")[0].rpartition("\n")[2]
        )
        return commit, ref.removeprefix("refs/heads/")

    def hash_name(self) -> str:
        """Name the hash that the repository's ids are made with, as hashlib does."""
        config = read_text(self.git / "config") if self.git else ""
        is_sha256 = re.search(r"(?im)^[ \t]*objectformat\s*=\s*sha256", config)
        return "sha256" if is_sha256 else "sha1"

    def stamp(self) -> str:
        """Changes with the commit, and with what is staged."""
        index = _own_directory(self.root) / "index"
        return f"{self.head()[0]} {index.exists() and index.stat().st_mtime_ns}"

    def default_namespace(self) -> str:
        """Give the name that the project would like. Only the server knows whether it is free."""
        if not self.git:
            return local_name(self.root)
        from loredb_agent.projects.repository import addresses_of

        return addresses_of(self.git).own.name


def find_project(folder: Path) -> Project:
    folder = folder.resolve()
    candidates = (folder, *folder.parents)
    for root in candidates:
        if git := common_directory(root):
            return Project(root, git)
    return Project(next((c for c in candidates if (c / SETTINGS_FILE).exists()), folder), None)


def settlement_path(git: Path, server_address: str) -> Path:
    """Give the file in which this machine remembers a checkout's namespace on one server."""
    return state_folder() / "checkouts" / short_digest(server_address) / short_digest(str(git), 24)


def fingerprint(git: Path) -> str:
    """Digest what a checkout's namespace is derived from. The URLs may hold passwords."""
    return short_digest(repr((birthmark(git), written_remotes(git))), 24)


def birthmark(git: Path) -> str:
    """Tell a git directory from others that have had its path, here or on another machine.

    Git writes `description` once, when it makes the directory, and a move keeps the file's time.
    """
    description = git / "description"
    if description.exists():
        return short_digest(str(description.stat().st_mtime_ns))
    return short_digest(str(git.exists() and git.stat().st_ino))


def written_remotes(git: Path) -> dict[str, str]:
    """Give each remote's URL as the repository's own config has it, oldest first."""
    urls: dict[str, str] = {}
    remote = None
    for line in read_text(git / "config").splitlines():
        name, _, value = (part.strip() for part in line.partition("="))
        if name.startswith("["):
            remote = name.split('"')[1] if name.lower().startswith('[remote "') else None
        elif remote and name.lower() == "url":
            urls.setdefault(remote, value.strip('"'))
    return urls


def common_directory(root: Path) -> Path | None:
    """Give the git directory that a worktree shares with the others, if `root` is one."""
    git = _own_directory(root)
    return (git / read_text(git / "commondir").strip()).resolve() if git.is_dir() else None


def folder_name(place: Path) -> str:
    """Give what people call the folder, or the repository whose git directory this is."""
    name = place.parent.name if place.name == ".git" else place.name.removesuffix(".git")
    return name or "root"


def local_name(place: Path) -> str:
    """Name the namespace of a folder or a git directory that has no hosted remote."""
    return fitted(f"{folder_name(place)}-{short_digest(str(place))}")


def fitted(name: str) -> str:
    """Make a name one that a namespace can have, and that a token's grant can hold."""
    name = "".join(c if c.isprintable() and c not in " *" else "-" for c in name)
    if len(raw := name.encode()) <= MAX_NAME_BYTES:
        return name
    return f"{raw[: MAX_NAME_BYTES - 9].decode(errors='ignore')}-{short_digest(name)}"


def short_digest(text: str, length: int = 8) -> str:
    return blake2b(os.fsencode(text)).hexdigest()[:length]


def read_text(path: Path) -> str:
    """Read the start of a small file. Anything but a regular file is empty."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return os.fsdecode(file.read(MAX_GIT_FILE_BYTES))


def _own_directory(root: Path) -> Path:
    git = root / ".git"
    return root / read_text(git).removeprefix("gitdir:").strip() if git.is_file() else git
