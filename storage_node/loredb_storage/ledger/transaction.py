"""The one path by which a version is stored, along with everything derived from it.

A version has new content (`put`), changes one edge (`link`), or is a deletion (`delete`).
"""

from copy import copy
from itertools import chain

from loredb.model.limits import DAY_MS
from loredb.model.memories import owner_of, written_at
from loredb.rpc.messages import altered
from loredb.v1.record_pb2 import Edge, Memory
from loredb_storage.config import StorageConfig
from loredb_storage.disk import keys
from loredb_storage.disk.format_pb2 import (
    Change,
    CollectionState,
    Counters,
    Row,
)
from loredb_storage.ledger.catalog import Collection
from loredb_storage.ledger.staging import Staging
from loredb_storage.ledger.view import Version, View


class Transaction(Staging):
    """Stages new versions of memories, and reads edges with the staged changes to them."""

    def __init__(self, view: View, config: StorageConfig, counters: Counters, now: int) -> None:
        super().__init__(view, config, counters, now)
        self.editor = ""  # of the versions that are staged from now on
        self.content_bytes = 0  # of the versions that have been staged
        self.versions_before: dict[int, int] = {}  # of the memories that have gained one, by id
        self.staged_edges: dict[int, list[Edge]] = {}  # the changes to edges, by their source's id
        self._edges_by_ends: dict[tuple[int, int], dict[str, Edge]] = {}

    def put(
        self,
        collection: Collection,
        content: Memory,
        vectors: bytes,
        previous: Version | None,
        promised_id: int = 0,
        created: int = 0,
        former_holder: Version | None = None,
    ) -> Version:
        """Store `content` as a new memory, or as the version after `previous`.

        A new memory counts its versions on from those of its key's `former_holder`, so that a
        condition on a key and a version never holds for two memories.
        """
        state = self.state(collection)
        row = Row() if previous is None else _row_after(previous)
        memory = row.memory
        memory.CopyFrom(content)
        if previous is None:
            memory.id = promised_id or self.new_id(collection)
            memory.version = 1
            memory.created = created or self.now
            memory.updated = self.now
            memory.editor = self.editor
            if former_holder:
                memory.version = former_holder.row.memory.version + 1
                row.former_holder = former_holder.content.id
        else:
            self._number_after(previous, memory)
            memory.created = previous.content.created
            is_rewritten = memory.data != previous.content.data
            memory.written_at = 0 if is_rewritten else written_at(previous.content)
            self._end_content(previous, row)
        row.content_row = state.rows + 1
        row.vectors = len(vectors) // (4 * self.config.embedding_dim)
        row.size = memory.ByteSize() + len(vectors) + row.edges_size
        count_live(state, row, +1)
        self.content_bytes += content_size(row)

        if vectors:
            self.changes[keys.item(collection.number, keys.VECTORS, row.content_row)] = vectors
        if memory.key:
            place = self.key_place(collection.number, memory.key, owner_of(memory))
            self.changes[place] = keys.ID.pack(memory.id)
        if memory.expires_at:
            self.set_timer(memory.expires_at, keys.Timer.EXPIRE, keys.ID.pack(memory.id))
        kind = Change.KIND_UPDATE if previous else Change.KIND_INSERT
        return self._append(kind, collection, row, memory)

    def put_next(self, previous: Version, content: Memory) -> Version:
        """Store `content` as the version after `previous`, with the same vectors."""
        return self.put(previous.collection, content, self.vectors(previous), previous)

    def set_end(self, version: Version, time: int | None) -> None:
        """Store a version that stopped being true at this time, or with None, still is."""
        version = self.current(version)
        content = copy(version.content)
        content.ClearField("ended_at")
        if time is not None:
            content.ended_at = time
        self.put_next(version, content)

    def link(self, source: Version, edge: Edge) -> None:
        """Store a version of the source that adds or changes an edge."""
        source = self.current(source)
        row = self._contentless_row(source)
        value = edge.SerializeToString()
        row.edges += 1
        row.edges_size += len(value)
        row.size += len(value)
        self.state(source.collection).bytes += len(value)
        number = source.collection.number
        version = row.memory.version
        self.changes[keys.edge_out(number, edge.from_id, version)] = value
        self.changes[keys.edge_in(number, edge.to_id, edge.from_id, version)] = value
        self._last_changes(source, edge.to_id)[edge.kind] = edge
        self.staged_edges.setdefault(edge.from_id, []).append(edge)
        self._append(Change.KIND_RELATE, source.collection, row, source.content)

    def unlink(
        self,
        source: Version,
        to_id: int,
        kind: str,
        by_teammate: bool = False,
        edited_at: int | None = None,
    ) -> None:
        """Store a version of the source without an edge, if it has that edge.

        If an edit is the cause, its time is kept as the removal's `ended_at`.
        """
        if self.has_edge(source, to_id, kind):
            removal = Edge(from_id=source.content.id, to_id=to_id, kind=kind, removed=True)
            removal.by_teammate = by_teammate
            if edited_at is not None:
                removal.ended_at = edited_at
            self.link(source, removal)

    def delete(
        self, version: Version, kind: Change.Kind = Change.KIND_DELETE, archived: bool = False
    ) -> None:
        """Store a deletion. The memory's history stays until the retention period is over."""
        version = self.current(version)
        row = self._contentless_row(version)
        row.memory.deleted = True
        row.memory.archived = archived
        self._end_content(version, row)
        self.state(version.collection).tombstones += 1
        if self.config.retention_days:
            due = row.memory.updated + self.config.retention_days * DAY_MS
            self.set_timer(due, keys.Timer.RETIRE, keys.ID.pack(row.memory.id))
        self._append(kind, version.collection, row, version.content)

    def edges(self, version: Version) -> list[Edge]:
        staged = self.staged_edges.get(version.content.id, ())
        edges = {(edge.to_id, edge.kind): edge for edge in (*super().edges(version), *staged)}
        return [edge for edge in edges.values() if not edge.removed]

    def all_edge_changes(self, source: Version) -> list[Edge]:
        """List every change to a memory's outgoing edges, the staged ones last."""
        stored = [edge for _, edge in self.edge_changes(source)] if source.row.edges else []
        return stored + self.staged_edges.get(source.content.id, [])

    def last_change(self, source: Version, to_id: int, kind: str) -> Edge | None:
        """Return an edge as it was last written, which may have been to remove it."""
        return self._last_changes(source, to_id).get(kind)

    def has_edge(self, source: Version, to_id: int, kind: str) -> bool:
        edge = self.last_change(source, to_id, kind)
        return edge is not None and not edge.removed

    def is_new(self, source: Version, edge: Edge) -> bool:
        """Say whether an edge adds anything. A teammate's adds nothing to the author's own."""
        last = self.last_change(source, edge.to_id, edge.kind)
        return last not in (edge, altered(edge, by_teammate=False))

    def ever_linked_to(
        self,
        version: Version,
        kind: str,
        within: Collection | None = None,
        by_teammates_too: bool = True,
    ) -> list[Version]:
        """List the sources of such edges to a memory, even if the edge or its source has gone.

        They are looked for in the memory's own collection, unless `within` names another.
        """
        memory_id = version.content.id
        number = (within or version.collection).number
        stored = self.database.scan(keys.item(number, keys.EDGES_IN, memory_id))
        edges = chain((Edge.FromString(value) for _, value in stored), *self.staged_edges.values())
        ids = {
            edge.from_id
            for edge in edges
            if (edge.to_id, edge.kind) == (memory_id, kind)
            and (by_teammates_too or not edge.by_teammate)
        }
        return list(filter(None, map(self.latest, sorted(ids))))

    def _last_changes(self, source: Version, to_id: int) -> dict[str, Edge]:
        """Return the last change to each kind of edge between two memories, reading them once."""
        ends = source.content.id, to_id
        if ends not in self._edges_by_ends:
            between = keys.edges_between(source.collection.number, to_id, source.content.id)
            stored = (Edge.FromString(value) for _, value in self.database.scan(between))
            self._edges_by_ends[ends] = {edge.kind: edge for edge in stored}
        return self._edges_by_ends[ends]

    def _contentless_row(self, previous: Version) -> Row:
        """Start the row of a version that shares the content of the one before."""
        row = _row_after(previous)
        row.content_row = previous.row.content_row
        row.vectors = previous.row.vectors
        row.size = previous.row.size
        self._number_after(previous, row.memory)
        return row

    def _number_after(self, previous: Version, memory: Memory) -> None:
        """Give a version its id, number, editor and a time later than that of the one before."""
        old = previous.row.memory
        memory.id = old.id
        memory.version = old.version + 1
        memory.updated = max(self.now, old.updated + 1)
        memory.editor = self.editor
        self.versions_before.setdefault(old.id, old.version)

    def _end_content(self, version: Version, successor: Row) -> None:
        """Account for a version that is being replaced or deleted."""
        state = self.state(version.collection)
        if version.row.memory.deleted:  # its key is being written again
            state.tombstones -= 1
        else:
            successor.ended_row = version.row.content_row
            count_live(state, version.row, -1)
            state.history_bytes += content_size(version.row)

    def _append(
        self, kind: Change.Kind, collection: Collection, row: Row, content: Memory
    ) -> Version:
        """Stage a finished row as the collection's next, and as its memory's head."""
        state = self.state(collection)
        state.rows += 1
        state.written_at = max(state.written_at, self.now)
        number = collection.number
        row_number = state.rows
        memory_id = content.id
        self.changes[keys.item(number, keys.ROWS, row_number)] = row.SerializeToString()
        self.changes[keys.head(memory_id)] = keys.HEAD.pack(number, row_number)
        self.entry.changes.add(kind=kind, collection=number, row=row_number, id=memory_id)
        return Version(collection, row_number, row, content)


def count_live(state: CollectionState, row: Row, sign: int) -> None:
    """Add a live memory to its collection's counts, or with a sign of -1, take it out of them."""
    state.records += sign
    state.bytes += sign * row.size
    state.vectors += sign * row.vectors
    if row.content_row > state.embedded_row:
        state.unembedded += sign


def content_size(row: Row) -> int:
    """Return the bytes of a version's content and vectors, without its edges."""
    return row.size - row.edges_size


def _row_after(previous: Version) -> Row:
    """Start a row with what every version takes over from the one before."""
    old = previous.row
    return Row(
        previous_row=previous.row_number,
        edges=old.edges,
        edges_size=old.edges_size,
        former_holder=old.former_holder,
    )
