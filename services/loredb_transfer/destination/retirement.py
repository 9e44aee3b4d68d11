"""Ending the memories whose source no longer has them. Nothing is deleted.

It is done last, so that what has only moved to another file is met before it is missed.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import NamedTuple

from loredb.model.errors import Code, LoreError
from loredb_transfer.destination.checkouts import Stamp, is_up_to_date
from loredb_transfer.destination.importer import Importer
from loredb_transfer.destination.items import Home
from loredb_transfer.destination.marks import MarkFinder, document_digests
from loredb_transfer.destination.provenance import Provenance
from loredb_transfer.destination.stored import Stored, stored_where
from loredb_transfer.files.git import Repository


class _Read(NamedTuple):
    name: str
    home: Home
    parts: frozenset[str]  # those that a document has now


@dataclass
class Retirement:
    """Gathers what one path's import has learnt of its files, and then acts on it."""

    importer: Importer
    provenance: Provenance
    # By mark, or `document` digest: each file that was read with nothing refused.
    _read: dict[str, _Read] = field(default_factory=dict)
    _deleted: dict[str, str] = field(default_factory=dict)  # likewise, the names that git has lost
    _spared: set[str] = field(default_factory=set)
    _spared_projects: set[str] = field(default_factory=set)
    _searched: list[str] = field(default_factory=list)  # marks, of folders or files
    _own_files: MarkFinder | None = None  # those of the folder that are in no repository's care
    _repository: Repository | None = None

    def note_folder(self, folder: Path, members: Sequence[Path] | None = None) -> None:
        """Note that a whole folder is imported, or an archive that has these members."""
        self._own_files = MarkFinder(folder, self.provenance.own_mark(folder), members)
        self._searched.append(self._own_files.mark)
        repository = self.provenance.repository_of(folder)
        if repository is None:
            return
        self._repository = repository
        root = repository.project.root
        self._searched.append(self.provenance.common_mark(repository, folder.relative_to(root)))
        # A file that this checkout has never had may be on another branch, and is left alone.
        known = set(repository.file_history.last_commits)
        if repository.is_shallow:  # which lacks that history, and goes by the branch's name
            known |= self.provenance.names_imported_from(repository)
        for name in known - repository.tracked:
            if (root / name).is_relative_to(folder):
                mark = self.provenance.common_mark(repository, PurePath(name))
                names = (mark, *document_digests(name, self.importer.user))
                self._deleted |= dict.fromkeys(names, name)

    def note_read(
        self, name: str, home: Home, digests: Sequence[str], parts: Sequence[str]
    ) -> None:
        """Note that a file was read to its end, so that whatever it did not give is gone."""
        read = _Read(name, home, frozenset(parts))
        self._read |= dict.fromkeys((home.mark, *digests), read)
        if not home.mark.startswith(tuple(self._searched)):
            self._searched.append(home.mark)

    def spare(self, home: Home) -> None:
        """Retire nothing of a source, as only a part of it has been read."""
        self._spared.add(home.mark)

    def spare_project(self, name: str) -> None:
        """Retire nothing of one of another product's projects, as it has been passed over."""
        self._spared_projects.add(name)

    def is_gone(self, mark: str) -> bool:
        """Tell whether the file with this mark is known to be no longer there."""
        if self._own_files and mark.startswith(self._own_files.mark):
            return not self._own_files.may_exist(mark)
        return mark in self._deleted

    def retire(self) -> None:
        """End each memory that the import has not met, unless a person has made it their own."""
        account = self.importer.account
        for memory in filter(self._is_missed, self._candidates()):
            file = memory.known_by
            name = self._deleted.get(file) or memory.source
            if file in self._read:
                name = self._read[file].name
            place = f"#{memory.id} of {name}" if name else f"#{memory.id}"
            if memory.is_held:
                account.remark("note", place, "gone from its source, and kept as pinned or edited")
            elif account.is_dry_run or self._end(memory):
                cause = "no longer in its source" if file in self._read else "its file is gone"
                account.remark("retired", place, cause)
            self.importer.met_ids.add(memory.id)

    def _is_missed(self, memory: Stored) -> bool:
        file = memory.known_by
        if not memory.is_current or memory.id in self.importer.met_ids:
            return False
        if file in self._spared or memory.project in self._spared_projects:
            return False
        if read := self._read.get(file):
            # What the user holds privately, a teammate may have imported for everyone as well.
            may_be_a_copy = read.home.is_private or memory.part in read.parts
            return not may_be_a_copy or memory.author in ("", self.importer.user)
        if self._repository and file in self._deleted:
            return is_up_to_date(self._repository, self._deleted[file], memory.stamp)
        return self.is_gone(file)

    def _stamp_for(self, memory: Stored) -> Stamp:
        """Give the state of the file that no longer has a memory."""
        file = memory.known_by
        if self._repository and file in self._deleted:
            return Stamp.of(self._repository, self._deleted[file])
        read = self._read.get(file)
        return (read and read.home.stamp) or Stamp()

    def _candidates(self) -> Iterator[Stored]:
        places = {(self.provenance.namespace, ""), *self.importer.collections}
        for mark in self._searched:
            below = {"imported.file": {"$gte": mark, "$lt": f"{mark}~"}}
            for namespace, collection in places:
                yield from stored_where(self.importer, below, namespace, collection)
        for digest in (*self._read, *self._deleted):  # what release 0.1.0 imported has no mark
            if not digest.endswith("/"):
                yield from self.provenance.sections_by_file.get(digest, ())

    def _end(self, memory: Stored) -> bool:
        """End a memory as `IngestItem.Mirror` describes, and tell whether it was still there."""
        call = self.importer.call
        address = {"id": memory.id, "namespace": memory.namespace, "collection": memory.collection}
        try:
            record = call("get", **address)["record"]
            now = time.time_ns() // 1_000_000
            edits = {"ended_at": max(now, record.get("occurred_at", now))}
            if record["type"] != "episodic":  # whose metadata cannot be changed
                retired = {
                    "at": edits["ended_at"],
                    "checkout": self._stamp_for(memory)._asdict(),
                }
                edits["metadata"] = record.get("metadata", {}) | {"retired": retired}
            call("update", expected_version=record["version"], **address, **edits)
        except LoreError as error:
            if error.code not in (Code.NOT_FOUND, Code.CONFLICT):  # someone was quicker
                raise
            return False
        return True
