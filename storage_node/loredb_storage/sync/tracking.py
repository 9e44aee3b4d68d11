"""One collection's memories as sync knows them: their uids, and when each part last changed."""

from collections.abc import MutableMapping
from copy import copy
from hashlib import blake2b
from itertools import islice

from loredb.internal.sync_state_pb2 import SyncState
from loredb.model import limits, vectors
from loredb.model.memories import owner_of, written_at
from loredb.rpc.messages import altered
from loredb.v1.record_pb2 import Edge, Memory
from loredb_storage.disk import keys
from loredb_storage.disk.format_pb2 import SyncRecord
from loredb_storage.ledger import sync_records, synced_imports
from loredb_storage.ledger.catalog import Collection, Namespace
from loredb_storage.ledger.merge import Name
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import Version, View
from loredb_storage.sync.joining import set_clock
from loredb_storage.sync.parts import DELETION, encoded, number_of, parts_of, text_of

MAX_REMOVED_PARTS = 256  # that a record remembers. An earlier one may come back from elsewhere
MAX_VERSIONS_READ = 1000  # in search of who wrote a text
_ABSENT = 0  # the digest of a part that has been removed

Stamps = MutableMapping[int, SyncRecord.Stamp]


def copy_of(view: View, lineage: int, namespace: Namespace) -> int:
    """Give the number that stands for this server's copy of a namespace, until a restore."""
    return int.from_bytes(view.digest(f"copy {lineage} {namespace.number}")[:8])


def link_number(edge: Edge) -> int:
    """Give the number under which a record has an edge's stamp."""
    return number_of((edge.kind, str(edge.to_id)))


class Tracker:
    """Keeps a collection's records in a transaction. Those that it gives out are up to date."""

    def __init__(self, transaction: Transaction, collection: Collection) -> None:
        self.transaction = transaction
        self.collection = collection
        self.own_copy = copy_of(transaction, transaction.counters.lineage, collection.namespace)
        self._records: dict[bytes, SyncRecord] = {}  # by uid

    def uid_of(self, memory_id: int) -> bytes | None:
        """Give a memory's uid, or None if it has gone without ever having had a record."""
        if uid := sync_records.uid_of(self.transaction, self.collection, memory_id):
            return uid
        latest = self.transaction.latest(memory_id)
        if latest is None or latest.collection is not self.collection:
            return None
        # It follows from the memory, so that a server which was restored from a backup of this one
        # knows its memories again. It ends in the id, so that they can be found with no record.
        seed = self.transaction.digest(f"memory {memory_id} {latest.content.created}")
        return seed[: limits.UID_BYTES - keys.ID.size] + keys.ID.pack(memory_id)

    def id_of(self, uid: bytes) -> int:
        """Give the id that a uid has here, or zero."""
        if record := self._stored(uid):
            return record.id
        own_id = int.from_bytes(uid[-keys.ID.size :])
        return own_id if self.uid_of(own_id) == uid else 0

    def find(self, uid: bytes) -> SyncRecord | None:
        """Give the record of a uid, if this server has ever had that memory or its erasure."""
        record = self._stored(uid)
        if record is None and (memory_id := self.id_of(uid)):
            latest = self.transaction.latest(memory_id)
            assert latest is not None
            record = SyncRecord(uid=uid, id=memory_id, created=latest.content.created)
        if record:
            self.refresh(record)
        return record

    def record_of(self, memory_id: int) -> SyncRecord | None:
        """Give a memory's record, making one if need be."""
        uid = self.uid_of(memory_id)
        return self.find(uid) if uid else None

    def latest(self, record: SyncRecord) -> Version | None:
        return self.transaction.latest(record.id)

    def refresh(self, record: SyncRecord) -> None:
        """Date whatever has changed here since the record was last written, and store it."""
        latest = self.latest(record)
        row = latest.row_number if latest else 0
        if record.is_erased or record.is_withdrawn or record.row == row:
            return
        if latest:
            self._stamp_changes(record, latest)
        else:
            self._stamp_removal(record)
        self.save(record)

    def adopt(self, record: SyncRecord, state: SyncState) -> None:
        """Record a state that has just been stored. Where the memory differs, that is a change."""
        record.text.CopyFrom(state.text)
        record.text_digest = self._digest(text_of(state.memory))
        digests = self._part_digests(state.memory)
        record.ClearField("parts")
        for number in {*state.times, *digests}:
            record.parts[number].time = state.times.get(number, 0)
            record.parts[number].digest = digests.get(number, _ABSENT)
        record.is_withdrawn = False
        latest = self.latest(record)
        assert latest is not None
        self._stamp_changes(record, latest)
        self.save(record)

    def adopt_link(self, record: SyncRecord, edge: Edge, time: int) -> None:
        """Record when an edge that has come from elsewhere was changed there."""
        stamp = record.links[link_number(edge)]
        stamp.time = time
        stamp.digest = self._edge_digest(edge)

    def date_part(self, record: SyncRecord, name: Name, time: int) -> None:
        """Record that a part has had its present value since a time, or since a later one."""
        stamp = record.parts[number_of(name)]
        stamp.time = max(time, stamp.time + 1)
        record.level_with = 0
        self.save(record)

    def save(self, record: SyncRecord) -> None:
        removed = [number for number, stamp in record.parts.items() if stamp.digest == _ABSENT]
        removed.sort(key=lambda number: record.parts[number].time)
        for number in removed[:-MAX_REMOVED_PARTS]:
            del record.parts[number]
        self._records[record.uid] = record
        for key, value in sync_records.writes_of(self.collection.number, record).items():
            if self.transaction.get(key) != value:
                self.transaction.changes[key] = value

    def state_of(self, record: SyncRecord) -> SyncState:
        """Give all of a memory's state but its links, or what is left of it after retention."""
        state = SyncState(text=record.text, original=record.original)
        state.times.update({number: stamp.time for number, stamp in record.parts.items()})
        latest = self.latest(record)
        if latest is None:
            state.fate = SyncState.FATE_GONE
            return state
        state.memory.CopyFrom(self._memory_of(latest))
        state.memory.created = record.created
        if record.is_withdrawn:  # only a deletion from before that is anyone's decision
            deletion = record.parts.get(number_of(DELETION))
            state.memory.deleted = deletion is not None and deletion.digest != _ABSENT
        return state

    def last_edge_changes(self, source: Version) -> list[Edge]:
        """List each edge that a memory has or has had, as it was last written."""
        changes = self.transaction.all_edge_changes(source)
        return list({(edge.to_id, edge.kind): edge for edge in changes}.values())

    def _stored(self, uid: bytes) -> SyncRecord | None:
        return self._records.get(uid) or sync_records.read(self.transaction, self.collection, uid)

    def _stamp_changes(self, record: SyncRecord, latest: Version) -> None:
        memory = self._memory_of(latest)
        time = latest.row.memory.updated
        edges = self.last_edge_changes(latest)
        edge_digests = {link_number(edge): self._edge_digest(edge) for edge in edges}
        changes = [
            self._stamp_text(record, latest, memory),
            _restamp(record.parts, self._part_digests(memory), time),
            _restamp(record.links, edge_digests, time),
        ]
        if any(changes):
            record.level_with = 0
        synced_imports.note(self.transaction, latest)
        record.row = latest.row_number
        record.author = memory.author
        record.is_private = owner_of(memory) is not None
        record.was_shared |= not record.is_private

    def _stamp_text(self, record: SyncRecord, latest: Version, memory: Memory) -> bool:
        """Date the text if it is new, and say whether it is."""
        digest = self._digest(text_of(memory))
        if digest == record.text_digest:
            return False
        text = record.text
        record.text_digest = digest
        text.time = max(written_at(latest.content), max(text.clock.values(), default=0) + 1)
        text.copy = self.own_copy
        text.writer = self.writer_of(latest)
        set_clock(text, dict(text.clock) | {self.own_copy: text.time})
        return True

    def _stamp_removal(self, record: SyncRecord) -> None:
        """Keep only the deletion's stamp, of a memory that retention has removed."""
        number = number_of(DELETION)
        deletion = copy(record.parts[number])
        if deletion.digest == _ABSENT:
            deletion.time += 1
            deletion.digest = self._digest(encoded(value=True))
        for field in ("row", "text_digest", "parts", "links", "level_with"):
            record.ClearField(field)
        record.parts[number].CopyFrom(deletion)

    def writer_of(self, version: Version) -> str:
        """Name the user who wrote a version's text.

        With tokens off that is nobody, which `rewritten_by` cannot tell from the author.
        """
        content = version.content
        if content.rewritten_by or not content.author:
            return content.rewritten_by
        editor = content.author
        for each in islice(self.transaction.back_from(version), MAX_VERSIONS_READ):
            if each.content.data != content.data:
                return editor and content.author
            editor = each.row.memory.editor
        return content.author

    def _memory_of(self, latest: Version) -> Memory:
        """Give a version as it travels."""
        memory = copy(latest.content)
        for field in ("id", "version", "updated", "written_at", "rewritten_by", "synced"):
            memory.ClearField(field)
        last = latest.row.memory
        memory.editor = last.editor
        # Each server lets a memory expire by itself, so that a renewal is not taken back.
        memory.deleted = last.deleted and not 0 < memory.expires_at <= last.updated
        memory.archived = memory.deleted and last.archived
        raw = self.transaction.vectors(latest)
        width = 4 * self.transaction.config.embedding_dim
        for start in range(0, len(raw), width):
            memory.embeddings.append(vectors.from_bytes(raw[start : start + width]))
        return memory

    def _part_digests(self, memory: Memory) -> dict[int, int]:
        parts = parts_of(memory).items()
        return {number_of(name): self._digest(encoded(value)) for name, value in parts}

    def _edge_digest(self, edge: Edge) -> int:
        if edge.removed:
            return self._digest(b"removed")
        return self._digest(altered(edge, by_teammate=False).SerializeToString())

    def _digest(self, value: bytes) -> int:
        return int.from_bytes(blake2b(value, digest_size=8, key=self.transaction.salt).digest())


def _restamp(stamps: Stamps, digests: dict[int, int], time: int) -> bool:
    """Date each part that is new, changed or removed, and say whether there was one."""
    has_changed = False
    for number in {*stamps, *digests}:
        stamp = stamps[number]
        digest = digests.get(number, _ABSENT)
        if digest != stamp.digest:
            stamp.time = max(time, stamp.time + 1)
            stamp.digest = digest
            has_changed = True
    return has_changed
