"""What a copy outside the server is told of a row or a log entry, so that it stays the same.

Who may see a memory is judged as of now, not as of the row. Whenever that may have changed, the
copy is told to drop the memory, and is then given whatever it may have of it.
"""

from collections.abc import Iterator

from loredb.model.access import Caller, is_internal
from loredb.model.collections import ARCHIVE, ENTITIES
from loredb.model.memories import owner_of
from loredb.v1.copy_pb2 import CopyChange
from loredb.v1.record_pb2 import Edge
from loredb_storage.disk import keys
from loredb_storage.disk.format_pb2 import Change, LogEntry
from loredb_storage.ledger.catalog import Collection
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.records import Records
from loredb_storage.ledger.view import Version

_NAMESPACE_NUMBER_BITS = 32


class Copy:
    """One caller's share of the data: a namespace or all, with or without what is private."""

    def __init__(
        self, log: Log, records: Records, caller: Caller, namespace: str | None, private: bool
    ) -> None:
        self._view = log.view
        self._shard = log.config.shard
        self._records = records
        self._caller = caller
        self._namespace = namespace
        self._private = private

    def scope(self) -> str:
        """Describe all that decides what the copy holds."""
        caller = self._caller
        grants = sorted(grant.namespace for grant in caller.grants)
        reader = caller.user if self._private else None
        return repr((self._namespace, reader, caller.admin, grants))

    def covers(self, collection: Collection) -> bool:
        """Say whether a collection is copied. The server's bookkeeping is not."""
        if is_internal(collection.name) and collection.name not in (ENTITIES, ARCHIVE):
            return False
        home = collection.namespace.name
        return self._namespace in (None, home) and self._caller.may_read(home)

    def latest(self, memory_id: int) -> Version | None:
        """Read a memory's last version, if the copy may hold the memory."""
        latest = self._view.latest(memory_id)
        if latest and self.covers(latest.collection) and self._shows(latest):
            return latest
        return None

    def of_row(self, collection: Collection, row_number: int) -> Iterator[CopyChange]:
        """Yield the version in a row, if it is still there and the copy may hold its memory."""
        version = self._view.at(collection, row_number)
        if version and self.latest(version.content.id):
            yield self._version_change(version)

    def of_purge(self, entry: LogEntry) -> CopyChange:
        """Give a purge. Its namespace's name has gone, so every copy is told the number."""
        namespace_id = self._namespace_id(entry.namespace)
        return CopyChange(kind=CopyChange.KIND_PURGE, namespace_id=namespace_id)

    def of_change(self, logged: Change) -> Iterator[CopyChange | None]:
        """Yield what one change in the log means for the copy, with None at each pause."""
        collection = self._view.collection(logged.collection)
        if collection is None or not self.covers(collection):
            return
        drop = CopyChange(kind=CopyChange.KIND_DROP, id=logged.id)
        if logged.kind in (Change.KIND_ERASE, Change.KIND_RETIRE):
            owner = logged.owner if logged.HasField("owner") else None
            if logged.had_other_readers or self._may_hold(owner):
                yield drop
        elif logged.kind == Change.KIND_INSERT:
            yield from self.of_row(collection, logged.row)
            # An import may have linked to the id already, and the archive gives old ids back.
            if self.latest(logged.id):
                yield from self._edges_to(logged.id, collection)
        elif not self._alters_the_past(collection, logged):
            yield from self.of_row(collection, logged.row)
        elif latest := self.latest(logged.id):
            yield drop
            yield from self._whole(latest)
        elif self._view.latest(logged.id):  # or else its removal is further on in the log
            yield drop

    def _alters_the_past(self, collection: Collection, logged: Change) -> bool:
        """Say whether a version may have hidden, revealed or trimmed those before it."""
        version = self._view.at(collection, logged.row)
        previous = version and self._view.previous(version)
        if version is None or previous is None:  # trimmed since, so there is no telling
            return True
        is_shown = self._shows(version)
        return is_shown != self._shows(previous) or (is_shown and logged.trims_history)

    def _whole(self, latest: Version) -> Iterator[CopyChange | None]:
        """Yield a memory's versions, oldest first, and then the edges that lead to it."""
        rows = []
        for version in self._view.back_from(latest):
            rows.append(version.row_number)
            yield None
        for row_number in reversed(rows):
            yield from self.of_row(latest.collection, row_number)
        for collection in list(latest.collection.namespace.collections.values()):
            yield from self._edges_to(latest.content.id, collection)

    def _version_change(self, version: Version) -> CopyChange:
        written = version.row.memory
        collection = version.collection
        change = CopyChange(
            kind=CopyChange.KIND_VERSION,
            namespace_id=self._namespace_id(collection.namespace.number),
            id=written.id,
            version=written.version,
            time=written.updated,
        )
        if self._shows(version):
            self._records.render_content(version, change.record, embeddings=False)
            change.record.valid_to = 0  # which gives it the form of a version in JSON
        if version.row.edges:
            stored = self._view.get(keys.edge_out(collection.number, written.id, written.version))
            if stored and self.latest((edge := _parse_edge(stored)).to_id):
                change.edge.CopyFrom(edge)
        return change

    def _edges_to(self, memory_id: int, sources: Collection) -> Iterator[CopyChange | None]:
        """Yield each committed change to an edge from a collection's copied memories to one."""
        prefix = keys.item(sources.number, keys.EDGES_IN, memory_id)
        for key, stored in self._view.database.pages(prefix):
            source = self.latest(keys.source_of(key))
            if source is None or keys.version_of(key) > source.row.memory.version:
                yield None
                continue
            yield CopyChange(
                kind=CopyChange.KIND_EDGE,
                namespace_id=self._namespace_id(sources.namespace.number),
                id=source.content.id,
                version=keys.version_of(key),
                edge=_parse_edge(stored),
            )

    def _shows(self, version: Version) -> bool:
        return self._may_hold(owner_of(version.content))

    def _may_hold(self, owner: str | None) -> bool:
        return owner is None or (self._private and self._caller.controls(owner))

    def _namespace_id(self, number: int) -> int:
        return self._shard << _NAMESPACE_NUMBER_BITS | number


def _parse_edge(stored: bytes) -> Edge:
    edge = Edge.FromString(stored)
    edge.by_teammate = False  # which no reply shows
    return edge
