"""Ending the memories whose source no longer has them. Nothing is deleted.

It is done last, so that what has only moved to another file is met before it is missed.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from loredb.model.errors import Code, LoreError
from loredb_transfer.destination.checkouts import Stamp, is_up_to_date
from loredb_transfer.destination.importer import Importer
from loredb_transfer.destination.items import Home
from loredb_transfer.destination.marks import MarkFinder, document_digests
from loredb_transfer.destination.provenance import Provenance
from loredb_transfer.destination.stored import Stored, stored_where
from loredb_transfer.files.git import Repository


@dataclass
class Retirement:
    """Gathers what one path's import has learnt of its files, and then acts on it."""

    importer: Importer
    provenance: Provenance
    # By mark, or `document` digest: the name of each file that was read with nothing refused.
    _read: dict[str, str] = field(default_factory=dict)
    _deleted: dict[str, str] = field(default_factory=dict)  # likewise, as git knows
    _spared: set[str] = field(default_factory=set)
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
        known = set(repository.file_history.committed_s)
        if repository.is_shallow:  # which lacks that history, and goes by the branch's name
            known |= self.provenance.names_imported_from(repository)
        for name in known - repository.tracked:
            if (root / name).is_relative_to(folder):
                mark = self.provenance.common_mark(repository, PurePath(name))
                names = (mark, *document_digests(name, self.importer.user))
                self._deleted |= dict.fromkeys(names, name)

    def note_read(
        self, name: str, home: Home, repository: Repository | None, digests: Sequence[str]
    ) -> None:
        """Note that a file was read to its end, so that whatever it did not give is gone."""
        self._read |= dict.fromkeys((home.mark, *digests), name)
        self._repository = self._repository or repository
        if not home.mark.startswith(tuple(self._searched)):
            self._searched.append(home.mark)

    def spare(self, home: Home | None) -> None:
        """Retire nothing of a source, as only a part of it has been read."""
        if home:
            self._spared.add(home.mark)

    def is_gone(self, mark: str) -> bool:
        """Tell whether the file with this mark is known to be no longer there."""
        if self._own_files and mark.startswith(self._own_files.mark):
            return not self._own_files.may_exist(mark)
        return mark in self._deleted

    def retire(self) -> None:
        """End each memory that the import has not met, unless a person has made it their own."""
        account = self.importer.account
        for memory in filter(self._is_missed, self._candidates()):
            file = memory.file or memory.document
            name = self._read.get(file) or self._deleted.get(file) or memory.source
            place = f"#{memory.id} of {name}" if name else f"#{memory.id}"
            if memory.is_held:
                account.remark("note", place, "gone from its source, and kept as pinned or edited")
            elif account.is_dry_run or self._end(memory):
                cause = "no longer in its source" if file in self._read else "its file is gone"
                account.remark("retired", place, cause)
            self.importer.met_ids.add(memory.id)

    def _is_missed(self, memory: Stored) -> bool:
        file = memory.file or memory.document
        if not memory.is_current or memory.id in self.importer.met_ids or file in self._spared:
            return False
        if self._repository and file in self._deleted:
            return is_up_to_date(self._repository, self._deleted[file], memory.stamp)
        return file in self._read or self.is_gone(file)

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
                    "checkout": Stamp.of(self._repository)._asdict(),
                }
                edits["metadata"] = record.get("metadata", {}) | {"retired": retired}
            call("update", expected_version=record["version"], **address, **edits)
        except LoreError as error:
            if error.code not in (Code.NOT_FOUND, Code.CONFLICT):  # someone was quicker
                raise
            return False
        return True
