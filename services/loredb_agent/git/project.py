"""The project that a folder belongs to, and what is checked out in it."""

import re
from pathlib import Path
from typing import NamedTuple

from loredb_agent.git.directory import common_directory, own_directory, read_text, short_digest
from loredb_agent.state.places import state_folder

SETTINGS_FILE = ".loredb.toml"
_HEAD_OF_REFTABLE = "ref: refs/heads/.invalid"


class Project(NamedTuple):
    """A git worktree, or else a plain folder."""

    root: Path
    git: Path | None  # the directory that all of its worktrees share

    @property
    def settings_file(self) -> Path:
        """The project's settings. A linked worktree that lacks them goes by the main worktree's."""
        own = self.root / SETTINGS_FILE
        main = self.git.parent / SETTINGS_FILE if self.git else own
        return main if main.exists() and not own.exists() else own

    def head(self) -> tuple[str, str]:
        """Give the commit and the branch that are checked out. Either may be empty."""
        if not self.git:
            return "", ""
        own = own_directory(self.root)
        pointer = read_text(own / "HEAD").strip()
        if pointer == _HEAD_OF_REFTABLE:
            from loredb_agent.git.reftable import head_of

            # A linked worktree has its HEAD in tables of its own, and its branch in the shared.
            tables = [read_text(each / "reftable/tables.list") for each in (own, self.git)]
            return head_of(self.root, tables)
        if not pointer.startswith("ref: refs/heads/") or ".." in pointer:
            return pointer, ""
        ref = pointer.removeprefix("ref: ")
        return _commit_of(self.git, ref), ref.removeprefix("refs/heads/")

    def hash_name(self) -> str:
        """Name the hash that the repository's ids are made with, as hashlib does."""
        config = read_text(self.git / "config") if self.git else ""
        is_sha256 = re.search(r"(?im)^[ \t]*objectformat\s*=\s*sha256", config)
        return "sha256" if is_sha256 else "sha1"

    def stamp(self) -> str:
        """Give a text that changes with the commit, and with what is staged."""
        commit, _ = self.head()
        index = own_directory(self.root) / "index"
        return f"{commit} {index.exists() and index.stat().st_mtime_ns}"

    def default_namespace(self) -> str:
        """Give the name that the project would like. Only the server knows whether it is free."""
        if not self.git:
            from loredb_agent.git.names import local_name

            return local_name(self.root)

        from loredb_agent.git.remotes import addresses_of

        return addresses_of(self.git).own.name


def find_project(folder: Path) -> Project:
    """Find the worktree around a folder, else the nearest settings file's folder, else itself."""
    folder = folder.resolve()
    candidates = (folder, *folder.parents)
    for root in candidates:
        if git := common_directory(root):
            return Project(root, git)
    for root in candidates:
        if (root / SETTINGS_FILE).exists():
            return Project(root, None)
    return Project(folder, None)


def settlement_path(git: Path, server_address: str) -> Path:
    """Give the file in which this machine remembers a checkout's namespace on one server."""
    return state_folder() / "checkouts" / short_digest(server_address) / short_digest(str(git), 24)


def _commit_of(git: Path, ref: str) -> str:
    """Look a ref up in its own file, and then among the packed ones."""
    if commit := read_text(git / ref).strip():
        return commit
    up_to_the_ref = read_text(git / "packed-refs").partition(f" {ref}\n")[0]
    return up_to_the_ref.rpartition("\n")[2]
