"""A new database from some of another's rows: those up to a time, or those that can be read.

Rows are the truth, so everything else is made again from them.
"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count, islice

from loredb.model.access import SYSTEM_NAMESPACE
from loredb.model.errors import StartupError
from loredb.model.ids import ARCHIVED, FIRST_INTERNAL_ID, SHARD_SHIFT
from loredb.model.memories import owner_of
from loredb.v1.record_pb2 import Edge, Memory
from loredb_storage.config import StorageConfig
from loredb_storage.disk import keys
from loredb_storage.disk.codec import DamagedError
from loredb_storage.disk.database import Database
from loredb_storage.disk.format_pb2 import CollectionState, Counters, Identity, LogEntry, Row
from loredb_storage.ledger.catalog import Catalog
from loredb_storage.ledger.log import new_identity
from loredb_storage.ledger.view import View

PROBED = (
    10_000  # where a count is lost, the search ends after this many numbers in a row are unused
)
# What a lost counter is moved on by, as the ids that it had given out are unknown.
ID_MARGIN = 1_000_000


class Rebuild:
    def __init__(self, source: Database, target: Database, config: StorageConfig) -> None:
        self._source, self._target, self._config = source, target, config
        self.losses: list[str] = []
        self._counters = Counters.FromString(self._read(keys.COUNTERS) or b"")
        self._counted = bool(self._counters.number)
        identity = self._read(keys.IDENTITY) or new_identity(config).SerializeToString()
        target.write({keys.IDENTITY: identity})
        self._view = View(target, Catalog(target), Identity.FromString(identity).salt)
        self._first_unwanted: dict[int, int] = {}  # row, by collection

    def leave_out_after(self, time: int) -> None:
        counters = self._counters
        if time < (earliest := self._earliest_time()):
            date = datetime.fromtimestamp(earliest / 1000, UTC).isoformat(timespec="milliseconds")
            raise StartupError(
                "--at is before the first memory, or before what retention has kept: "
                f"the earliest usable time is {date} (--at {earliest})"
            )
        for seq in range(counters.seq, counters.trimmed_seq, -1):
            entry = LogEntry.FromString(self._read(keys.entry(seq)) or b"")
            if entry.time <= time:
                break
            for change in (change for change in reversed(entry.changes) if change.row):
                self._first_unwanted[change.collection] = change.row

    def run(self) -> None:
        counters, last_used = self._counters, 0
        for number in count(1):
            if number > (counters.number if self._counted else last_used + PROBED // 10):
                break
            last_used = number if self._copy_collection(number) else last_used
        # The audit trail goes on as it was, and tells also of the writes that are now undone.
        unreadable = 0
        for seq in range(counters.trimmed_seq + 1, counters.seq + 1):
            unreadable += (entry := self._read(keys.entry(seq))) is None
            self._target.write({keys.entry(seq): entry or LogEntry(seq=seq).SerializeToString()})
        if unreadable:
            self.losses.append(f"{unreadable} entries of the log, and so of the audit trail")
        if not self._counted:
            counters.number, counters.id = 2 * last_used + 1, counters.id + ID_MARGIN
        self._target.write({keys.COUNTERS: counters.SerializeToString()})

    def _earliest_time(self) -> int:
        """From when there is a memory, and retention has removed nothing that was then live."""
        whole_from, firsts = self._counters.trimmed_time, list[int]()
        for number in range(1, self._counters.number + 1):
            state = CollectionState.FromString(
                self._read(keys.numbered(keys.STATES, number)) or b""
            )
            name = self._read(keys.numbered(keys.NAMESPACES, state.namespace))
            if name != SYSTEM_NAMESPACE.encode():
                whole_from = max(whole_from, state.complete_from)
                firsts += (
                    row.memory.updated for _, row in islice(self._rows(number, state.rows), 1)
                )
        return max(whole_from, min(firsts, default=0))

    def _copy_collection(self, number: int) -> bool:
        stored, damaged = self._try(keys.numbered(keys.STATES, number))
        if not (stored or damaged):
            return False
        old = CollectionState.FromString(stored or b"")
        name = self._read(keys.numbered(keys.NAMESPACES, old.namespace)) if stored else None
        state = CollectionState(
            namespace=old.namespace or number, name=old.name, written_at=old.written_at
        )
        state.complete_from, state.curation.off = old.complete_from, old.curation.off
        # Going back in time must not bring a revoked token back.
        unwanted = None if name == SYSTEM_NAMESPACE.encode() else self._first_unwanted.get(number)
        latest: dict[int, tuple[int, Row]] = {}
        kept = 0
        for row_number, row in self._rows(
            number, unwanted - 1 if unwanted else old.rows if stored else None
        ):
            if self._copy_row(number, row_number, row, latest):
                kept, state.rows = kept + 1, row_number
        if not unwanted and (lost := old.rows - old.removed_rows - kept) > 0:
            self.losses.append(f"{lost} versions in the namespace {(name or b'').decode()!r}")
        state.rows = max(state.rows, old.rows)  # no number is used again, as the log names them
        state.removed_rows = state.rows - kept
        with suppress(DamagedError):
            for key, value in self._source.pages(keys.section(number, keys.ORIGINS)):
                if int.from_bytes(value[:8]) in latest:
                    self._target.write({key: value})
            self._target.write(dict(self._source.pages(keys.section(number, keys.TALLIES))))
        for _, row in latest.values():
            state.tombstones += row.memory.deleted
            if not row.memory.deleted:
                state.records, state.bytes = state.records + 1, state.bytes + row.size
                state.vectors += row.vectors
        state.unembedded = state.records
        if kept:
            if name is None:
                name = f"salvaged-{state.namespace}".encode()
                self.losses.append(f"the name of a namespace, which is now {name.decode()}")
            self._target.write(
                {
                    keys.numbered(keys.STATES, number): state.SerializeToString(),
                    keys.numbered(keys.NAMESPACES, state.namespace): name,
                }
            )
        return bool(kept)

    def _rows(self, number: int, last: int | None) -> Iterator[tuple[int, Row]]:
        found = 0
        for row_number in count(1):
            if row_number > (found + PROBED if last is None else last):
                return
            if value := self._read(keys.item(number, keys.ROWS, row_number)):
                found = row_number
                yield row_number, Row.FromString(value)

    def _copy_row(
        self, number: int, here: int, row: Row, latest: dict[int, tuple[int, Row]]
    ) -> bool:
        memory, changes = row.memory, dict[bytes, bytes | None]()
        before_number, before = latest.get(memory.id, (0, Row()))
        has_content = row.content_row == here
        edge = None
        if not (has_content or memory.deleted):
            edge = self._read(keys.edge_out(number, memory.id, memory.version))
        if not (
            has_content
            or (before_number and not before.memory.deleted and (edge or memory.deleted))
        ):
            self.losses.append(f"version {memory.version} of memory {memory.id}")
            return False

        vectors = (
            self._read(keys.item(number, keys.VECTORS, here))
            if has_content and row.vectors
            else None
        )
        if has_content and row.vectors and not vectors:
            self.losses.append(f"the vectors of memory {memory.id}")
        row.previous_row, row.edges, row.edges_size = before_number, before.edges, before.edges_size
        row.ended_row = 0 if edge or before.memory.deleted else before.content_row
        if has_content:
            row.vectors *= bool(vectors)
            row.size = memory.ByteSize() + len(vectors or b"") + row.edges_size
        else:
            row.content_row, row.vectors, row.size = before.content_row, before.vectors, before.size
        if vectors:
            changes[keys.item(number, keys.VECTORS, here)] = vectors
        if edge:
            row.edges, row.edges_size, row.size = (
                row.edges + 1,
                row.edges_size + len(edge),
                row.size + len(edge),
            )
            changes[keys.edge_out(number, memory.id, memory.version)] = edge
            changes[
                keys.edge_in(number, Edge.FromString(edge).to_id, memory.id, memory.version)
            ] = edge
        changes[keys.item(number, keys.ROWS, here)] = row.SerializeToString()
        self._target.write(changes | self._derived(number, here, row))
        memory_id = memory.id
        memory.CopyFrom(Memory(deleted=memory.deleted))  # only the numbers are needed from here on
        latest[memory_id] = here, Row.FromString(row.SerializeToString())
        return True

    def _derived(self, number: int, here: int, row: Row) -> dict[bytes, bytes | None]:
        memory, counters, subject = row.memory, self._counters, keys.ID.pack(row.memory.id)
        given = memory.id % (1 << SHARD_SHIFT)
        if FIRST_INTERNAL_ID < memory.id < ARCHIVED:
            counters.internal_id = max(counters.internal_id, given)
        else:
            counters.id = max(counters.id, given)
        counters.time = max(counters.time, memory.updated)
        derived: dict[bytes, bytes | None] = {keys.head(memory.id): keys.HEAD.pack(number, here)}
        usage = keys.item(number, keys.USAGE, memory.id)
        if recalls := self._read(usage):
            derived[usage] = recalls
        if memory.key:
            derived[self._view.key_place(number, memory.key, owner_of(memory))] = subject
        if memory.expires_at:
            derived[keys.timer(memory.expires_at, keys.Timer.EXPIRE, subject)] = b""
        if memory.deleted:  # it is set again for the right time when it falls due
            derived[keys.timer(memory.updated, keys.Timer.RETIRE, subject)] = b""
        return derived

    def _read(self, key: bytes) -> bytes | None:
        return self._try(key)[0]

    def _try(self, key: bytes) -> tuple[bytes | None, bool]:
        try:
            return self._source.get(key), False
        except DamagedError:
            return None, True
