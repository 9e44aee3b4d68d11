"""Recognising what a path is."""

import csv
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from loredb_agent.config.settings import Settings
from loredb_agent.git.project import find_project
from loredb_agent.hosts import every_host
from loredb_client.results import Json
from loredb_transfer.importing import documents, tables, transcripts
from loredb_transfer.importing.commits import git_output, import_commits
from loredb_transfer.importing.files import open_text
from loredb_transfer.importing.histories import Histories, session_files
from loredb_transfer.importing.importer import Importer
from loredb_transfer.importing.memory_files import import_memory_files, is_memory_folder
from loredb_transfer.importing.servers import import_export
from loredb_transfer.importing.values import DateOrder

_JSON_LINES, _CSV = (".jsonl", ".ndjson"), (".csv", ".tsv")
_NOT_OURS = re.compile(
    r"(?i)(?:^|/)(?:node_modules|vendor|third.party|subagents|\.git|\.venv|\.github|fixtures|testdata)/|(?:^|/)(?:change(?:log|s)|licen[sc]e|code.of.conduct)[^/]*$"
)


@dataclass(frozen=True)
class Sources:
    importer: Importer
    settings: Settings
    flags: Json
    renames: Mapping[str, str]
    order: DateOrder | None

    def take(self, path: Path) -> None:
        """A fault in one file is counted, and the others go on."""
        home = self.importer.namespace
        try:
            (self._folder if path.is_dir() else self._file)(path)
        except (OSError, ValueError, csv.Error) as error:
            self.importer.refuse(str(path), getattr(error, "strerror", None) or error)
        self.importer.move_to(home)

    def _folder(self, folder: Path) -> None:
        if is_memory_folder(folder):
            import_memory_files(folder, self.importer, self.settings, self.flags)
            return
        project = find_project(folder)
        # Claude Code's folders are walked like any other, for its memory files.
        keepers = [host for host in every_host() if transcripts.is_in_history(host, folder)]
        is_in_a_worktree = any(transcripts.is_in_history(host, project.root) for host in keepers)
        if keepers and keepers[0].name != "claude" and not (project.git and is_in_a_worktree):
            # The rest of what is there is the host's, and no user's document.
            for path in session_files(keepers[0]):
                if path.resolve().is_relative_to(folder.resolve()):
                    self.take(path)
            return
        if project.git and project.root == folder.resolve():
            if git_output(folder, "rev-list", "-n1", "--all"):
                import_commits(project.root, project.head()[1], self.importer)
            # An untracked file may be anyone's scratch notes, unless it is one that agents read.
            listed = git_output(folder, "ls-files", "-z").split("\0")
            listed += [name for name in ("CLAUDE.md", "AGENTS.md") if name not in listed]
            names = [n for n in listed if _is_document(Path(n)) and not n.endswith(".txt")]
        else:
            names = list(_walk(folder))
        for name in names:
            path = folder / name
            is_left_out = _NOT_OURS.search(name) or path.is_symlink()
            if not is_left_out and (path.is_file() or is_memory_folder(path)):
                self.take(path)

    def _file(self, path: Path) -> None:
        suffix = path.suffix.lower()
        if not path.is_file():
            raise ValueError("there is no such file")
        if suffix == ".md" and is_memory_folder(path.parent):
            import_memory_files(path.parent, self.importer, self.settings, self.flags, path.name)
        elif _is_document(path):
            documents.import_document(path, self.importer)
        elif suffix in _CSV:
            tables.import_rows(path, tables.csv_rows, self.importer, self.order)
        elif suffix not in (".json", *_JSON_LINES, transcripts.DATABASE):
            raise ValueError("it is none of Markdown, CSV, JSON and JSON Lines, by its name")
        elif sessions := transcripts.recognise(path, head := transcripts.head_of(path)):
            histories = Histories(self.importer, self.settings, self.flags, all_projects=True)
            histories.take_file(sessions)
        elif head and "loredb_export" in head[0]:
            if self.importer.private:
                raise ValueError("an export comes back as it was, so --private cannot apply")
            import_export(path, self.importer, self.flags["namespace"], self.renames)
        else:
            by_line = _is_by_line(path, len(head))
            tables.import_rows(
                path, tables.json_lines if by_line else tables.json_rows, self.importer, self.order
            )


def _is_document(path: Path) -> bool:
    return path.suffix.lower() in documents.SUFFIXES or path.name in documents.RULE_FILES


def _is_by_line(path: Path, objects: int) -> bool:
    """People give either kind of JSON either name."""
    with open_text(path) as file:
        start = file.read(4096).lstrip()
    if path.suffix.lower() in _JSON_LINES:
        return not start.startswith("[")
    return objects > 1 and isinstance(next(tables.json_lines(path))[1], dict)


def _walk(folder: Path) -> Iterator[str]:
    """List the files that can be imported. A folder of memory files is listed as a whole."""
    for parent, folders, names in os.walk(folder):
        folders.sort()
        if "memory" in folders and is_memory_folder(Path(parent, "memory")):
            folders.remove("memory")
            yield str(Path(parent, "memory").relative_to(folder))
        for path in (Path(parent, name) for name in sorted(names)):
            if _is_document(path) or path.suffix.lower() in (".json", *_JSON_LINES, *_CSV):
                yield str(path.relative_to(folder))
