"""The one path by which a version is stored, along with everything derived from it.

A transaction changes nothing until the log takes it, so a refused write just drops it.
"""

from collections import ChainMap
from copy import copy
from itertools import chain

from loredb.model.access import is_internal
from loredb.model.errors import Code, LoreError
from loredb.model.ids import COLLECTION_BITS, FIRST_INTERNAL_ID, SHARD_SHIFT
from loredb.model.limits import DAY_MS
from loredb.model.memories import owner_of
from loredb.rpc.messages import altered
from loredb.v1.record_pb2 import Edge, Memory
from loredb_storage.config import StorageConfig
from loredb_storage.disk import keys
from loredb_storage.disk.database import Range
from loredb_storage.disk.format_pb2 import (
    Change,
    CollectionState,
    Counters,
    LogEntry,
    Row,
    Shipment,
)
from loredb_storage.ledger.catalog import Collection, Namespace
from loredb_storage.ledger.view import Version, View


class Transaction(View):
    """Sees its own changes, and all earlier ones whether committed or not."""

    def __init__(self, view: View, config: StorageConfig, counters: Counters, now: int) -> None:
        super().__init__(view.database, view.catalog, view.salt)
        self.config = config
        self.now = now
        self.counters = Counters.FromString(counters.SerializeToString())
        self.entry = LogEntry()
        self.content_bytes = 0  # of the versions that have been staged
        self.editor = ""  # of the versions that are staged from now on
        self.changes: dict[bytes, bytes | None] = {}
        staged, stored = self.changes, view.get
        self.get = lambda key: staged[key] if key in staged else stored(key)
        self.deleted_ranges: list[Range] = []
        self.states: dict[Collection, CollectionState] = {}
        self.created: dict[int, Collection] = {}
        self.timers: list[int] = []
        self.erased: set[int] = set()  # collections
        self.versions_before: dict[int, int] = {}  # of the memories that have gained one, by id
        self._edges_by_ends: dict[tuple[int, int], dict[str, Edge]] = {}
        self._added_edges: dict[int, list[Edge]] = {}

    def collection(self, number: int) -> Collection | None:
        return self.created.get(number) or super().collection(number)

    def last_row(self, collection: Collection) -> int:
        return self.states.get(collection, collection.state).rows

    def last_change(self, source: Version, to_id: int, kind: str) -> Edge | None:
        """The edge as it was last written, which may have been to remove it."""
        return self._last_changes(source, to_id).get(kind)

    def _last_changes(self, source: Version, to_id: int) -> dict[str, Edge]:
        """Give the last change to each kind of edge between two memories, reading them once."""
        ends = source.content.id, to_id
        if ends not in self._edges_by_ends:
            between = keys.edges_between(source.collection.number, to_id, source.content.id)
            stored = (Edge.FromString(value) for _, value in self.database.scan(between))
            self._edges_by_ends[ends] = {edge.kind: edge for edge in stored}
        return self._edges_by_ends[ends]

    def has_edge(self, source: Version, to_id: int, kind: str) -> bool:
        edge = self.last_change(source, to_id, kind)
        return edge is not None and not edge.removed

    def is_new(self, source: Version, edge: Edge) -> bool:
        """Say whether an edge adds anything. A teammate's adds nothing to the author's own."""
        last = self.last_change(source, edge.to_id, edge.kind)
        return last not in (edge, altered(edge, by_teammate=False))

    def edges(self, version: Version) -> list[Edge]:
        staged = self._added_edges.get(version.content.id, ())
        edges = {(edge.to_id, edge.kind): edge for edge in (*super().edges(version), *staged)}
        return [edge for edge in edges.values() if not edge.removed]

    def ever_linked_to(
        self,
        version: Version,
        kind: str,
        within: Collection | None = None,
        by_teammates_too: bool = True,
    ) -> list[Version]:
        """The sources of such edges to the memory, even if the edge or its source has gone.

        They are looked for in the memory's own collection, unless `within` names another.
        """
        memory_id = version.content.id
        number = (within or version.collection).number
        stored = self.database.scan(keys.item(number, keys.EDGES_IN, memory_id))
        edges = chain((Edge.FromString(value) for _, value in stored), *self._added_edges.values())
        ids = {
            edge.from_id
            for edge in edges
            if (edge.to_id, edge.kind) == (memory_id, kind)
            and (by_teammates_too or not edge.by_teammate)
        }
        return list(filter(None, map(self.latest, sorted(ids))))

    def current(self, version: Version) -> Version:
        """With whatever has been staged since it was read."""
        return self.latest(version.content.id) or version

    def state(self, collection: Collection) -> CollectionState:
        """The collection's state, to be changed."""
        if (state := self.states.get(collection)) is None:
            state = self.states[collection] = CollectionState()
            state.CopyFrom(collection.state)
        return state

    def named(self, namespace_name: str, name: str) -> Collection | None:
        namespace = self.catalog.namespaces.get(namespace_name)
        if namespace and name in namespace.collections:
            return namespace.collections[name]
        place = namespace_name, name
        return next((c for c in self.created.values() if (c.namespace.name, c.name) == place), None)

    def open_collection(self, namespace_name: str, name: str) -> Collection:
        if collection := self.named(namespace_name, name):
            return collection
        new = (c.namespace for c in self.created.values() if c.namespace.name == namespace_name)
        namespace = self.catalog.namespaces.get(namespace_name) or next(new, None)
        if namespace is None:
            namespace = Namespace(self._new_number(), namespace_name)
            self.changes[keys.numbered(keys.NAMESPACES, namespace.number)] = namespace_name.encode()
        state = CollectionState(namespace=namespace.number, name=name)
        collection = Collection(self._new_number(), namespace, name, state)
        self.created[collection.number] = collection
        return collection

    def adopt(self, write: Shipment.Write) -> None:
        """Become the transaction that a primary made."""
        self.changes |= dict(zip(write.keys, write.values, strict=True)) | dict.fromkeys(
            write.deleted
        )
        self.deleted_ranges += zip(write.bounds[::2], write.bounds[1::2], strict=True)
        self.counters = Counters.FromString(self.changes[keys.COUNTERS] or b"")
        self.entry.ParseFromString(self.changes.get(keys.entry(self.counters.seq)) or b"")
        namespaces = ChainMap({}, self.catalog.by_number)
        for key, value in self.changes.items():
            if key.startswith(keys.ERASURES):
                self.erased.add(keys.number_of(key))
            elif key.startswith(keys.STATES) and value:
                number, state = keys.number_of(key), CollectionState.FromString(value)
                if (collection := self.collection(number)) is None:
                    name = (
                        self.get(keys.numbered(keys.NAMESPACES, state.namespace)) or b""
                    ).decode()
                    namespace = namespaces.setdefault(
                        state.namespace, Namespace(state.namespace, name)
                    )
                    collection = self.created[number] = Collection(
                        number, namespace, state.name, CollectionState()
                    )
                self.states[collection] = state

    def set_timer(self, due: int, kind: keys.Timer, subject: bytes) -> None:
        self.changes[keys.timer(due, kind, subject)] = b""
        self.timers.append(due)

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
        row = self._next_row(previous)
        memory = row.memory
        memory.CopyFrom(content)
        if previous is None:
            memory.id, memory.version = promised_id or self.new_id(collection), 1
            memory.created, memory.updated = created or self.now, self.now
            memory.editor = self.editor
            if former_holder:
                memory.version = former_holder.row.memory.version + 1
                row.former_holder = former_holder.content.id
        else:
            self._follow(memory, previous)
            memory.created = previous.content.created
            self._end(previous, row)
        row.content_row = state.rows + 1
        row.vectors = len(vectors) // (4 * self.config.embedding_dim)
        row.size = memory.ByteSize() + len(vectors) + row.edges_size
        self._count(state, row, +1)
        self.content_bytes += _content_size(row)

        if vectors:
            self.changes[keys.item(collection.number, keys.VECTORS, row.content_row)] = vectors
        if memory.key:
            place = self.key_place(collection.number, memory.key, owner_of(memory))
            self.changes[place] = keys.ID.pack(memory.id)
        if memory.expires_at:
            self.set_timer(memory.expires_at, keys.Timer.EXPIRE, keys.ID.pack(memory.id))
        kind = Change.KIND_UPDATE if previous else Change.KIND_INSERT
        return self._append(kind, collection, row, memory)

    def set_end(self, version: Version, time: int | None) -> None:
        """Store a version that stopped being true at this time, or with None, still is."""
        version = self.current(version)
        content = copy(version.content)
        content.ClearField("ended_at")
        if time is not None:
            content.ended_at = time
        self.put(version.collection, content, self.vectors(version), version)

    def unlink(self, source: Version, to_id: int, kind: str, by_teammate: bool = False) -> None:
        if self.has_edge(source, to_id, kind):
            removal = Edge(from_id=source.content.id, to_id=to_id, kind=kind, removed=True)
            removal.by_teammate = by_teammate
            self.link(source, removal)

    def link(self, source: Version, edge: Edge) -> None:
        source = self.current(source)
        row = self._contentless_row(source)
        value = edge.SerializeToString()
        row.edges += 1
        row.edges_size += len(value)
        row.size += len(value)
        self.state(source.collection).bytes += len(value)
        number, version = source.collection.number, row.memory.version
        self.changes[keys.edge_out(number, edge.from_id, version)] = value
        self.changes[keys.edge_in(number, edge.to_id, edge.from_id, version)] = value
        self._last_changes(source, edge.to_id)[edge.kind] = edge
        self._added_edges.setdefault(edge.from_id, []).append(edge)
        self._append(Change.KIND_RELATE, source.collection, row, source.content)

    def delete(
        self, version: Version, kind: Change.Kind = Change.KIND_DELETE, archived: bool = False
    ) -> None:
        version = self.current(version)
        row = self._contentless_row(version)
        row.memory.deleted, row.memory.archived = True, archived
        self._end(version, row)
        self.state(version.collection).tombstones += 1
        if self.config.retention_days:
            due = row.memory.updated + self.config.retention_days * DAY_MS
            self.set_timer(due, keys.Timer.RETIRE, keys.ID.pack(row.memory.id))
        self._append(kind, version.collection, row, version.content)

    def remove(self, latest: Version, kind: Change.Kind) -> None:
        """Take out a memory with its whole history."""
        collection, content = latest.collection, latest.content
        number, state, versions = (
            collection.number,
            self.state(collection),
            list(self.back_from(latest)),
        )
        doomed = [keys.head(content.id), keys.item(number, keys.USAGE, content.id)]
        doomed += _places_of(versions)
        edges = keys.item(number, keys.EDGES_OUT, content.id)
        stored = dict(self.database.scan(edges))
        if content.id in self._added_edges:
            stored |= {k: v for k, v in self.changes.items() if v and k.startswith(edges)}
        for key, value in stored.items():
            target = Edge.FromString(value).to_id
            doomed += (key, keys.edge_in(number, target, content.id, keys.version_of(key)))
        # The digest of a session's key stays, so that capturing it again does not bring it back.
        if not content.session_id:
            for user_key, owner in {(v.content.key, owner_of(v.content)) for v in versions}:
                place = self.key_place(number, user_key, owner)
                if self.get(place) == keys.ID.pack(content.id):
                    doomed.append(place)
        self.changes |= dict.fromkeys(doomed)

        if latest.row.memory.deleted:
            state.tombstones -= 1
        else:
            self._count(state, latest.row, -1)
        live_row = 0 if latest.row.memory.deleted else latest.row.content_row
        self._count_removed(state, versions, live_row)
        state.last_removed_row = max(state.last_removed_row, latest.row_number)
        if kind == Change.KIND_RETIRE:
            state.complete_from = max(state.complete_from, latest.row.memory.updated)
        self.entry.changes.add(kind=kind, collection=number, id=content.id, owner=owner_of(content))

    def trim(self, latest: Version) -> None:
        """Take out the versions before the last committed content, which readers may be at.

        Those from a memory's first edge on stay, as indexes and restores read edges from rows.
        """
        collection = latest.collection
        versions = self.back_from(latest)
        for oldest in versions:
            has_content = oldest.row.content_row == oldest.row_number
            is_committed = oldest.row_number <= collection.committed_rows
            if has_content and is_committed and not oldest.row.edges:
                break
        else:
            return
        if not (trimmed := list(versions)):
            return
        row = copy(oldest.row)
        row.previous_row = row.ended_row = 0
        self.changes |= dict.fromkeys(_places_of(trimmed))
        place = keys.item(collection.number, keys.ROWS, oldest.row_number)
        self.changes[place] = row.SerializeToString()
        self._count_removed(self.state(collection), trimmed, live_row=0)

    def mark_erasure(self, collection: Collection) -> None:
        self.changes[keys.erasure(collection.number, self.counters.seq + 1)] = b""
        self.erased.add(collection.number)

    def note(self, action: str, namespace: Namespace | None = None, subject: str = "") -> None:
        """For the audit trail."""
        self.entry.action, self.entry.subject = action, subject
        self.entry.namespace = namespace.number if namespace else 0

    def new_id(self, collection: Collection) -> int:
        first = self.config.shard << SHARD_SHIFT
        if is_internal(collection.name):
            self.counters.internal_id += 1
            return FIRST_INTERNAL_ID + first + self.counters.internal_id
        self.counters.id += 1
        return first + self.counters.id

    def _new_number(self) -> int:
        """For a namespace or a collection. A locator has no room for a larger one."""
        if self.counters.number >= (most := (1 << COLLECTION_BITS) - 1):
            raise LoreError(
                Code.QUOTA_EXCEEDED,
                f"this shard has used all {most} numbers for namespaces and collections, "
                "and purging frees none: use one that exists, or export to a new data directory",
            )
        self.counters.number += 1
        return self.counters.number

    @staticmethod
    def _next_row(previous: Version | None) -> Row:
        if previous is None:
            return Row()
        old = previous.row
        return Row(
            previous_row=previous.row_number,
            edges=old.edges,
            edges_size=old.edges_size,
            former_holder=old.former_holder,
        )

    def _contentless_row(self, previous: Version) -> Row:
        row = self._next_row(previous)
        old = previous.row
        row.content_row, row.vectors, row.size = old.content_row, old.vectors, old.size
        self._follow(row.memory, previous)
        return row

    def _follow(self, memory: Memory, previous: Version) -> None:
        old = previous.row.memory
        memory.id, memory.version = old.id, old.version + 1
        memory.updated = max(self.now, old.updated + 1)
        memory.editor = self.editor
        self.versions_before.setdefault(old.id, old.version)

    def _end(self, version: Version, successor: Row) -> None:
        state = self.state(version.collection)
        if version.row.memory.deleted:  # its key is being written again
            state.tombstones -= 1
        else:
            successor.ended_row = version.row.content_row
            self._count(state, version.row, -1)
            state.history_bytes += _content_size(version.row)

    @staticmethod
    def _count(state: CollectionState, row: Row, sign: int) -> None:
        state.records += sign
        state.bytes += sign * row.size
        state.vectors += sign * row.vectors
        if row.content_row > state.embedded_row:
            state.unembedded += sign

    @staticmethod
    def _count_removed(state: CollectionState, versions: list[Version], live_row: int) -> None:
        state.removed_rows += len(versions)
        contents = (v.row for v in versions if v.row.content_row == v.row_number != live_row)
        size = sum(map(_content_size, contents))
        state.history_bytes = max(state.history_bytes - size, 0)  # 0.1.0 did not count its own

    def _append(
        self, kind: Change.Kind, collection: Collection, row: Row, content: Memory
    ) -> Version:
        state = self.state(collection)
        state.rows += 1
        state.written_at = max(state.written_at, self.now)
        number, row_number, memory_id = collection.number, state.rows, content.id
        self.changes[keys.item(number, keys.ROWS, row_number)] = row.SerializeToString()
        self.changes[keys.head(memory_id)] = keys.HEAD.pack(number, row_number)
        self.entry.changes.add(kind=kind, collection=number, row=row_number, id=memory_id)
        return Version(collection, row_number, row, content)


def _content_size(row: Row) -> int:
    return row.size - row.edges_size


def _places_of(versions: list[Version]) -> list[bytes]:
    """List the keys of these versions' rows and vectors."""
    return [
        keys.item(version.collection.number, section, version.row_number)
        for version in versions
        for section in (keys.ROWS, keys.VECTORS, keys.MODEL_VECTORS)
    ]
