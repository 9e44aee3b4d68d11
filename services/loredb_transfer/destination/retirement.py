"""Ending the memories whose source no longer has them. Nothing is deleted.

It is done last, so that what has only moved to another file is met before it is missed.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from loredb.model.errors import Code, LoreError
from loredb_transfer.destination.importer import Importer
from loredb_transfer.destination.items import Home
from loredb_transfer.destination.provenance import Provenance, document_digests
from loredb_transfer.destination.stored import Stored, stored_where


@dataclass
class Retirement:
    """Gathers what one path's import has learnt of its files, and then acts on it."""

    importer: Importer
    provenance: Provenance
    # By mark, or `document` digest: the name of each file that was read with nothing refused.
    _read: dict[str, str] = field(default_factory=dict)
    _deleted: dict[str, str] = field(default_factory=dict)  # likewise, as git knows
    _present: set[str] = field(default_factory=set)
    _spared: set[str] = field(default_factory=set)
    _is_listing_whole: bool = True
    _own_folder: str | None = None  # the mark below which all that is not present is gone
    _searched: list[str] = field(default_factory=list)  # marks, of folders or files
    _checkout_time: int = 0

    def note_folder(self, folder: Path, files: list[Path]) -> None:
        """Note all the files that a folder has, whether or not they are imported."""
        self._own_folder = self.provenance.own_mark(folder)
        self._searched.append(self._own_folder)
        self._present = set(map(self.provenance.own_mark, files))
        repository = self.provenance.repository_of(folder)
        if repository is None:
            return
        root = repository.project.root
        self._searched.append(self.provenance.common_mark(repository, folder.relative_to(root)))
        self._checkout_time = repository.checkout_time
        history = repository.file_history
        # A file that this checkout has never had may be on another branch, and is left alone.
        for name in {*history.changed_ms, *history.renamed_from} - repository.tracked:
            if (root / name).is_relative_to(folder):
                mark = self.provenance.common_mark(repository, PurePath(name))
                names = (mark, *document_digests(name, self.importer.user))
                self._deleted |= dict.fromkeys(names, name)

    def note_read(self, name: str, mark: str, checkout_time: int = 0, *digests: str) -> None:
        """Note that a file was read to its end, so that whatever it did not give is gone."""
        self._read |= dict.fromkeys((mark, *digests), name)
        self._checkout_time = max(self._checkout_time, checkout_time)
        if not mark.startswith(tuple(self._searched)):
            self._searched.append(mark)

    def spare(self, home: Home | None) -> None:
        """Retire nothing of a source, as some of what it still has was passed over."""
        if home:
            self._spared.add(home.mark)

    def spare_folder(self) -> None:
        """Take no file for gone by its absence, as a part of the folder could not be listed."""
        self._is_listing_whole = False

    def is_gone(self, mark: str) -> bool:
        """Tell whether the file with this mark is known to be no longer there."""
        if self._own_folder and mark.startswith(self._own_folder):
            return self._is_listing_whole and mark not in self._present
        return mark in self._deleted

    def retire(self) -> None:
        """End each memory that the import has not met, unless a person has made it their own."""
        account = self.importer.account
        for memory in self._unmet():
            file = memory.file or memory.document
            name = self._read.get(file) or self._deleted.get(file) or memory.source
            place = f"#{memory.id} of {name}" if name else f"#{memory.id}"
            if memory.is_held:
                account.remark("note", place, "gone from its source, and kept as pinned or edited")
            elif account.is_dry_run or self._end(memory):
                cause = "no longer in its source" if file in self._read else "its file is gone"
                account.remark("retired", place, cause)
            self.importer.met_ids.add(memory.id)

    def _unmet(self) -> Iterator[Stored]:
        for memory in self._candidates():
            file = memory.file or memory.document
            is_missed = memory.is_current and memory.id not in self.importer.met_ids
            if (
                not is_missed
                or file in self._spared
                or not (file in self._read or self.is_gone(file))
            ):
                continue
            if file in self._read or memory.checkout_time <= self._checkout_time:
                yield memory

    def _candidates(self) -> Iterator[Stored]:
        if not (self._read or self._own_folder):
            return
        places = {(self.provenance.namespace, ""), *self.importer.collections}
        for mark in self._searched:
            below = {"imported.file": {"$gte": mark, "$lt": f"{mark}~"}}
            for namespace, collection in places:
                yield from stored_where(self.importer, below, namespace, collection)
        yield from (section for section in self.provenance.sections if not section.file)

    def _end(self, memory: Stored) -> bool:
        """End a memory as `IngestItem.Mirror` describes, and tell whether it was still there."""
        call = self.importer.call
        address = {"id": memory.id, "namespace": memory.namespace, "collection": memory.collection}
        try:
            record = call("get", **address)["record"]
            now = time.time_ns() // 1_000_000
            edits = {"ended_at": max(now, record.get("occurred_at", now))}
            if record["type"] != "episodic":  # whose metadata cannot be changed
                retired = {"at": edits["ended_at"], "checkout_time": self._checkout_time}
                edits["metadata"] = record.get("metadata", {}) | {"retired": retired}
            call("update", expected_version=record["version"], **address, **edits)
        except LoreError as error:
            if error.code not in (Code.NOT_FOUND, Code.CONFLICT):  # someone was quicker
                raise
            return False
        return True
