"""Listing a folder's files, each with the cause for which it is left out, if there is one."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from loredb_agent.git.project import find_project
from loredb_agent.hosts import every_host
from loredb_agent.hosts.claude import projects_folder
from loredb_transfer.files import kinds
from loredb_transfer.files.git import Repository
from loredb_transfer.readers import UNKNOWN_KIND, memory_files, sessions
from loredb_transfer.readers.context import Context
from loredb_transfer.sources.selection import (
    CACHE,
    GENERATED,
    VENDORED,
    Selection,
    says_it_is_generated,
)

EXCLUDED = "excluded by a pattern"
OF_A_HOST = "a host's own record"
OF_A_CHAT_EXPORT = "a chat export's attachment or account details"
# An untracked file may be anyone's scratch notes, unless it is one that agents read.
_TAKEN_UNTRACKED = ("CLAUDE.md", "AGENTS.md")
_CONVERSATIONS = re.compile(r"conversations(?:-\d+)?\.json")


class Listed(NamedTuple):
    """A file, or a folder of memory files."""

    path: Path
    left_out_as: str | None


def select(paths: Sequence[Path], selection: Selection) -> Iterator[Listed]:
    """Judge files by their paths alone, as is done for an archive's members."""
    exports = {path.parent for path in paths if _CONVERSATIONS.fullmatch(path.name)}
    for path in paths:
        verdict = selection.verdict(path)
        if verdict is False:
            yield Listed(path, EXCLUDED)
        elif verdict is None and (cause := _usual_cause(path, selection, exports)):
            yield Listed(path, cause)
        else:
            is_readable = kinds.is_document(path) or path.suffix.lower() in kinds.READABLE
            yield Listed(path, None if is_readable else UNKNOWN_KIND)


def _usual_cause(path: Path, selection: Selection, chat_exports: set[Path]) -> str | None:
    if chat_exports and not chat_exports.isdisjoint(path.parents):
        is_of_projects = "projects" in (path.stem, path.parent.name) and path.suffix == ".json"
        is_wanted = _CONVERSATIONS.fullmatch(path.name) or path.name == "memories.json"
        return None if is_wanted or is_of_projects else OF_A_CHAT_EXPORT
    if path.suffix.lower() == kinds.ARCHIVE:
        return "an archive, which is opened only if it is named"
    return selection.why_left_out(path)


class Folder:
    """A repository, a folder within or outside of one, or a host's own folder."""

    def __init__(self, path: Path, context: Context) -> None:
        self.path = path.resolve()
        self._context = context
        self._repository = context.provenance.repository_of(self.path)
        options = context.options
        project = find_project(self.path)
        self._selection = Selection(self.path, project, options.include, options.exclude)

    @property
    def as_repository(self) -> Repository | None:
        """Give the repository, if this is its root."""
        is_root = self._repository and self._repository.project.root == self.path
        return self._repository if is_root else None

    @cached_property
    def paths(self) -> list[Path]:
        """List all of its files that git does not ignore, and its folders of memory files."""
        if repository := self.as_repository:
            names = sorted({*repository.tracked, *_TAKEN_UNTRACKED})
            return [self.path / name for name in names if os.path.lexists(self.path / name)]
        if self._repository and not self._is_a_hosts:
            name = str(self.path.relative_to(self._repository.project.root))
            if not self._repository.ignores(name):  # if it does, the user has still named it
                return self._unignored(self._repository, self.path)
        return list(self._walk())

    def listed(self) -> Iterator[Listed]:
        """Give what is to be imported or counted. A repository's code is neither."""
        memory_folders = {path for path in self.paths if _is_memory_folder(path)}
        yield from (Listed(path, self._excluded(path)) for path in sorted(memory_folders))
        files = [path for path in self.paths if path not in memory_folders and self._counts(path)]
        for path, cause in select(files, self._selection):
            # A tracked folder of that name is the code of a cache, with its documents.
            if cause is None or (cause == CACHE and self.as_repository):
                yield Listed(path, self._cause_on_disk(path))
            else:
                yield Listed(path, cause)

    def _excluded(self, path: Path) -> str | None:
        return EXCLUDED if self._selection.verdict(path / "MEMORY.md") is False else None

    def _counts(self, path: Path) -> bool:
        if not self.as_repository or kinds.is_markup(path):
            return True
        return path.suffix.lower() in kinds.OTHER_DOCUMENTS or bool(self._selection.verdict(path))

    def _cause_on_disk(self, path: Path) -> str | None:
        if path.is_symlink() or not path.is_file():
            return "a link, or not a regular file"
        if self._selection.verdict(path):
            return None
        if self._is_a_hosts_record(path):
            return OF_A_HOST
        if self.as_repository and not kinds.is_markup(path):
            return "a repository's text or data file, which --include takes"
        if path in self._marked:
            return self._marked[path]
        try:
            return GENERATED if says_it_is_generated(path) else None
        except OSError:
            return None  # reading it will say why

    @cached_property
    def _marked(self) -> dict[Path, str]:
        """Give the files that .gitattributes calls vendored or generated."""
        if self._repository is None:
            return {}
        root = self._repository.project.root
        causes = {"linguist-vendored": VENDORED, "linguist-generated": GENERATED}
        marked = self._repository.marked
        return {root / name: cause for each, cause in causes.items() for name in marked(each)}

    @cached_property
    def _is_a_hosts(self) -> bool:
        """Tell whether this lies where a host keeps sessions, and is not a worktree kept there."""
        root = self._repository.project.root if self._repository else None
        keepers = (host for host in every_host() if sessions.is_in_history(host, self.path))
        return any(not (root and sessions.is_in_history(host, root)) for host in keepers)

    def _is_a_hosts_record(self, path: Path) -> bool:
        """Tell whether a file is one that a host keeps for itself beside its sessions."""
        for folder, session_files in self._histories.items():
            if path.is_relative_to(folder):
                return path not in session_files
        claude_home = projects_folder().resolve().parent
        if path.is_relative_to(claude_home) and not self._is_in_a_worktree_of(claude_home):
            return path.relative_to(claude_home).parts[0] not in ("CLAUDE.md", "rules")
        return False

    def _is_in_a_worktree_of(self, folder: Path) -> bool:
        root = self._repository.project.root if self._repository else None
        return root is not None and root != folder and root.is_relative_to(folder)

    @cached_property
    def _histories(self) -> dict[Path, set[Path]]:
        """Give each host's folder that overlaps this one, with its files of sessions."""
        histories = {}
        for host in every_host():
            folder = history[0].resolve() if (history := host.history()) else None
            if folder is None or self._is_in_a_worktree_of(folder):
                continue
            if folder.is_relative_to(self.path) or self.path.is_relative_to(folder):
                histories[folder] = {path.resolve() for path in sessions.session_files(host)}
        return histories

    def _unignored(self, repository: Repository, folder: Path) -> list[Path]:
        root = repository.project.root
        names = {*repository.tracked, *repository.untracked(str(folder.relative_to(root)))}
        paths = (root / name for name in sorted(names))
        return [path for path in paths if path.is_relative_to(folder) and os.path.lexists(path)]

    def _walk(self) -> Iterator[Path]:
        def refuse(error: OSError) -> None:
            self._context.account.refuse(error.filename, error)

        for name, folders, files in os.walk(self.path, onerror=refuse):
            parent = Path(name)
            repository = (
                self._context.provenance.repository_of(parent) if ".git" in folders else None
            )
            if repository:
                folders.clear()
                yield from self._unignored(repository, parent)
                continue
            folders.sort()
            if "memory" in folders and memory_files.is_memory_folder(parent / "memory"):
                folders.remove("memory")
                yield parent / "memory"
            yield from (parent / file for file in sorted(files))


def _is_memory_folder(path: Path) -> bool:
    return path.name == "memory" and path.is_dir() and memory_files.is_memory_folder(path)
