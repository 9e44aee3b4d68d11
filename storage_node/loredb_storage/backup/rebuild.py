"""A new database from some of another's rows: those up to a time, or those that can be read.

Rows are the truth, so everything else is made again from them.
"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count, islice
from typing import NamedTuple

from loredb.model.access import SYSTEM_NAMESPACE
from loredb.model.errors import StartupError
from loredb.model.ids import ARCHIVED, FIRST_INTERNAL_ID, SHARD_SHIFT
from loredb.model.memories import owner_of
from loredb.v1.record_pb2 import Edge, Memory
from loredb_storage.config import StorageConfig
from loredb_storage.disk import keys
from loredb_storage.disk.codec import DamagedError
from loredb_storage.disk.database import Database, Writes
from loredb_storage.disk.format_pb2 import (
    CollectionState,
    Counters,
    Identity,
    LogEntry,
    Row,
    SyncRecord,
)
from loredb_storage.ledger import sync_records
from loredb_storage.ledger.catalog import Catalog
from loredb_storage.ledger.log import new_identity
from loredb_storage.ledger.view import View

# Where a count is lost, the search ends after this many numbers in a row are unused.
PROBED_ROWS = 10_000
PROBED_COLLECTIONS = 1000
# What a lost counter is moved on by, as the ids that it had given out are unknown.
ID_MARGIN = 1_000_000


class _Copied(NamedTuple):
    """The last version of a memory that has been copied so far, without its content."""

    row_number: int
    row: Row


class Rebuild:
    """Fills an empty database from a source that may be damaged, and lists its `losses`."""

    def __init__(self, source: Database, target: Database, config: StorageConfig) -> None:
        self._source = source
        self._target = target
        self.losses: list[str] = []
        self._counters = Counters.FromString(self._read(keys.COUNTERS) or b"")
        self._has_counters = bool(self._counters.number)
        identity = self._read(keys.IDENTITY) or new_identity(config).SerializeToString()
        target.write({keys.IDENTITY: identity})
        self._view = View(target, Catalog(target), Identity.FromString(identity).salt)
        self._first_unwanted: dict[int, int] = {}  # row, by collection

    def leave_out_after(self, time: int) -> None:
        """Have `run` pass over the rows that were written after a time."""
        earliest = self._earliest_time()
        if time < earliest:
            date = datetime.fromtimestamp(earliest / 1000, UTC).isoformat(timespec="milliseconds")
            raise StartupError(
                "--at is before the first memory, or before what retention has kept: "
                f"the earliest usable time is {date} (--at {earliest})"
            )
        for seq in range(self._counters.seq, self._counters.trimmed_seq, -1):
            entry = LogEntry.FromString(self._read(keys.entry(seq)) or b"")
            if entry.time <= time:
                break
            for change in reversed(entry.changes):
                if change.row:
                    self._first_unwanted[change.collection] = change.row

    def run(self) -> None:
        """Copy the collections, the log and the counters."""
        counters = self._counters
        last_used = 0
        for number in count(1):
            last = counters.number if self._has_counters else last_used + PROBED_COLLECTIONS
            if number > last:
                break
            if self._copy_collection(number):
                last_used = number
        self._copy_log()
        if not self._has_counters:
            counters.number = 2 * last_used + 1
            counters.id += ID_MARGIN
        self._target.write({keys.COUNTERS: counters.SerializeToString()})

    def _earliest_time(self) -> int:
        """Find from when there is a memory, and retention has removed nothing then live."""
        whole_from = self._counters.trimmed_time
        first_times = []
        for number in range(1, self._counters.number + 1):
            stored = self._read(keys.numbered(keys.STATES, number))
            state = CollectionState.FromString(stored or b"")
            name = self._read(keys.numbered(keys.NAMESPACES, state.namespace))
            if name == SYSTEM_NAMESPACE.encode():
                continue
            whole_from = max(whole_from, state.complete_from)
            for _, row in islice(self._rows(number, state.rows), 1):
                first_times.append(row.memory.updated)
        return max(whole_from, min(first_times, default=0))

    def _copy_log(self) -> None:
        """Let the audit trail go on as it was. It tells also of the writes that are now undone."""
        unreadable = 0
        for seq in range(self._counters.trimmed_seq + 1, self._counters.seq + 1):
            entry = self._read(keys.entry(seq))
            if entry is None:
                unreadable += 1
            self._target.write({keys.entry(seq): entry or LogEntry(seq=seq).SerializeToString()})
        if unreadable:
            self.losses.append(f"{unreadable} entries of the log, and so of the audit trail")

    def _copy_collection(self, number: int) -> bool:
        """Copy the collection with this number if there is one, and say whether any row is kept."""
        try:
            stored = self._source.get(keys.numbered(keys.STATES, number))
            if not stored:
                return False
        except DamagedError:
            stored = b""
        old = CollectionState.FromString(stored)
        name = self._read(keys.numbered(keys.NAMESPACES, old.namespace)) if stored else None
        # Going back in time must not bring a revoked token back.
        unwanted = None if name == SYSTEM_NAMESPACE.encode() else self._first_unwanted.get(number)
        last_row = old.rows if stored else None
        if unwanted:
            last_row = unwanted - 1

        copied: dict[int, _Copied] = {}  # by id
        kept = 0
        for row_number, row in self._rows(number, last_row):
            if self._copy_row(number, row_number, row, copied):
                kept += 1
        lost = old.rows - old.removed_rows - kept
        if lost > 0 and not unwanted:
            self.losses.append(f"{lost} versions in the namespace {(name or b'').decode()!r}")
        self._copy_origins_and_tallies(number, copied)
        has_removals = self._copy_sync_records(number, copied)
        if not (kept or has_removals):
            return False
        self._write_state(number, name, _new_state(number, old, copied, kept))
        return True

    def _copy_sync_records(self, number: int, copied: dict[int, _Copied]) -> bool:
        """Copy what sync knows of kept and of removed memories, and say if there was the latter.

        What is undone here was no edit or deletion, and must not reach other servers as one.
        """
        has_removals = False
        with suppress(DamagedError):
            for _, value in self._source.pages(keys.section(number, keys.SYNCED)):
                record = SyncRecord.FromString(value)
                last = copied.get(record.id)
                is_removed = record.is_erased or not (last or record.row)
                if last and last.row_number < record.row:
                    sync_records.forget_stamps(record)
                if last or is_removed:
                    self._target.write(sync_records.writes_of(number, record))
                has_removals |= is_removed
            for key, value in self._source.pages(keys.section(number, keys.SYNCED_IMPORTS)):
                if int.from_bytes(value) in copied:
                    self._target.write({key: value})
        return has_removals

    def _copy_origins_and_tallies(self, number: int, copied: dict[int, _Copied]) -> None:
        with suppress(DamagedError):
            for key, value in self._source.pages(keys.section(number, keys.ORIGINS)):
                if int.from_bytes(value[: keys.ID.size]) in copied:
                    self._target.write({key: value})
            self._target.write(dict(self._source.pages(keys.section(number, keys.TALLIES))))

    def _write_state(self, number: int, name: bytes | None, state: CollectionState) -> None:
        """Store a collection's state and its namespace's name, making one up if that is lost."""
        if name is None:
            name = f"salvaged-{state.namespace}".encode()
            self.losses.append(f"the name of a namespace, which is now {name.decode()}")
        self._target.write(
            {
                keys.numbered(keys.STATES, number): state.SerializeToString(),
                keys.numbered(keys.NAMESPACES, state.namespace): name,
            }
        )

    def _rows(self, number: int, last: int | None) -> Iterator[tuple[int, Row]]:
        """Yield a collection's readable rows up to the `last`, or with None, as far as they go."""
        last_found = 0
        for row_number in count(1):
            end = last_found + PROBED_ROWS if last is None else last
            if row_number > end:
                return
            if value := self._read(keys.item(number, keys.ROWS, row_number)):
                last_found = row_number
                yield row_number, Row.FromString(value)

    def _copy_row(self, number: int, row_number: int, row: Row, copied: dict[int, _Copied]) -> bool:
        """Copy a row, linked to the last that was copied of its memory, and say whether it was."""
        memory = row.memory
        previous_row, before = copied.get(memory.id, _Copied(0, Row()))
        has_content = row.content_row == row_number
        edge = None
        if not (has_content or memory.deleted):
            edge = self._read(keys.edge_out(number, memory.id, memory.version))
        follows_a_live_version = previous_row and not before.memory.deleted
        if not (has_content or (follows_a_live_version and (edge or memory.deleted))):
            self.losses.append(f"version {memory.version} of memory {memory.id}")
            return False

        row.previous_row = previous_row
        row.edges = before.edges
        row.edges_size = before.edges_size
        row.ended_row = 0 if edge or before.memory.deleted else before.content_row
        changes: Writes = {}
        if has_content:
            vectors = self._read_vectors(number, row)
            row.size = memory.ByteSize() + len(vectors) + row.edges_size
            if vectors:
                changes[keys.item(number, keys.VECTORS, row_number)] = vectors
            else:
                row.vectors = 0
        else:
            row.content_row = before.content_row
            row.vectors = before.vectors
            row.size = before.size
        if edge:
            row.edges += 1
            row.edges_size += len(edge)
            row.size += len(edge)
            to_id = Edge.FromString(edge).to_id
            changes[keys.edge_out(number, memory.id, memory.version)] = edge
            changes[keys.edge_in(number, to_id, memory.id, memory.version)] = edge
        changes[keys.item(number, keys.ROWS, row_number)] = row.SerializeToString()
        self._target.write(changes | self._derived(number, row_number, memory))
        self._advance_counters(memory)
        copied[memory.id] = _Copied(row_number, _without_content(row))
        return True

    def _read_vectors(self, number: int, row: Row) -> bytes:
        if not row.vectors:
            return b""
        vectors = self._read(keys.item(number, keys.VECTORS, row.content_row))
        if not vectors:
            self.losses.append(f"the vectors of memory {row.memory.id}")
        return vectors or b""

    def _derived(self, number: int, row_number: int, memory: Memory) -> Writes:
        """Make the head, the recall count, the key's entry and the timers that go with a row."""
        packed_id = keys.ID.pack(memory.id)
        derived: Writes = {keys.head(memory.id): keys.HEAD.pack(number, row_number)}
        usage = keys.item(number, keys.USAGE, memory.id)
        if recalls := self._read(usage):
            derived[usage] = recalls
        if memory.key:
            derived[self._view.key_place(number, memory.key, owner_of(memory))] = packed_id
        if memory.expires_at:
            derived[keys.timer(memory.expires_at, keys.Timer.EXPIRE, packed_id)] = b""
        if memory.deleted:  # it is set again for the right time when it falls due
            derived[keys.timer(memory.updated, keys.Timer.RETIRE, packed_id)] = b""
        return derived

    def _advance_counters(self, memory: Memory) -> None:
        """Make sure that this memory's id is never given out again, nor its time gone back on."""
        counters = self._counters
        serial = memory.id % (1 << SHARD_SHIFT)
        if FIRST_INTERNAL_ID < memory.id < ARCHIVED:
            counters.internal_id = max(counters.internal_id, serial)
        else:
            counters.id = max(counters.id, serial)
        counters.time = max(counters.time, memory.updated)

    def _read(self, key: bytes) -> bytes | None:
        """Return a value of the source, or None if it is missing or damaged."""
        try:
            return self._source.get(key)
        except DamagedError:
            return None


def _without_content(row: Row) -> Row:
    """Copy only what the memory's next row and the collection's counts are made from."""
    return Row(
        memory=Memory(deleted=row.memory.deleted),
        content_row=row.content_row,
        vectors=row.vectors,
        edges=row.edges,
        size=row.size,
        edges_size=row.edges_size,
    )


def _new_state(
    number: int, old: CollectionState, copied: dict[int, _Copied], kept_rows: int
) -> CollectionState:
    """Count up a collection from the last version of each memory that was copied."""
    state = CollectionState(
        namespace=old.namespace or number,
        name=old.name,
        written_at=old.written_at,
        complete_from=old.complete_from,
    )
    state.curation.off = old.curation.off
    last_copied = max(each.row_number for each in copied.values()) if copied else 0
    state.rows = max(last_copied, old.rows)  # no number is used again, as the log names them
    state.removed_rows = state.rows - kept_rows
    for _, row in copied.values():
        if row.memory.deleted:
            state.tombstones += 1
        else:
            state.records += 1
            state.bytes += row.size
            state.vectors += row.vectors
    state.unembedded = state.records
    return state
