"""The log, and group commit.

A write goes to RocksDB at once, in order, under one lock. It is *committed* (acknowledged and
shown to readers) only after a sync that began after it, unless --durability asks for less. Writes
that arrive during a sync share the next one. On a shard's leader, a write is committed only once
its replicas hold it too.

After a failed write or sync nobody knows what the disk holds, so writes stop.
"""

import asyncio
import logging
import os
from bisect import bisect_left
from collections import deque
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import replace
from itertools import chain
from math import inf
from typing import NamedTuple

from loredb.model.errors import NOT_BEGUN, Code, LoreError, StartupError
from loredb.runtime.tasks import Pacer
from loredb.runtime.timeline import Stage
from loredb_storage.config import StorageConfig
from loredb_storage.disk import keys
from loredb_storage.disk.crash_points import crash_point
from loredb_storage.disk.database import Batch, Database
from loredb_storage.disk.format_pb2 import Identity, LogEntry, Shipment
from loredb_storage.disk.recovery import SyncedMark, counters_of
from loredb_storage.ledger import shipments
from loredb_storage.ledger.catalog import Catalog, Collection
from loredb_storage.ledger.clock import Milliseconds, SteadyClock
from loredb_storage.ledger.metrics import metrics
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import View

logger = logging.getLogger(__name__)


def new_identity(config: StorageConfig) -> Identity:
    """Make the identity of a new database, with a salt of its own."""
    return Identity(salt=os.urandom(16), embedding_dim=config.embedding_dim, shard=config.shard)


def _identify(database: Database, config: StorageConfig) -> Identity:
    """Read the database's identity, or give it one, and refuse another width of vectors."""
    if stored := database.get(keys.IDENTITY):
        identity = Identity.FromString(stored)
    else:
        identity = new_identity(config)
        database.write({keys.IDENTITY: identity.SerializeToString()})
    if identity.embedding_dim != config.embedding_dim:
        raise StartupError(
            f"{config.data_dir} was made with --embedding-dim {identity.embedding_dim}, "
            f"not {config.embedding_dim}: pass that, or another --data-dir"
        )
    return identity


class _Group(NamedTuple):
    """The writes that share a sync."""

    writes: int  # the number of the last
    seq: int  # of the last log entry
    rows: dict[Collection, int]  # the last row of each collection that they add to
    waiters: list[asyncio.Future[None]]


class Log:
    """Takes transactions, writes them, and says when they are committed."""

    def __init__(
        self, database: Database, config: StorageConfig, mark: SyncedMark, elapsed: Milliseconds
    ) -> None:
        identity = _identify(database, config)
        self.config = replace(config, shard=identity.shard)
        self.view = View(database, Catalog(database), identity.salt)
        self.failure = database.failure  # why the disk takes no more writes
        self.next_timer = 0  # nothing is due before this

        # How far it has got: written, then synced, then committed.
        self.counters = counters_of(database)
        self.durable_seq = self.counters.seq
        self.committed_seq = self.counters.seq
        self.committed_writes = self.counters.writes

        # Listeners. The first two are called as a write is applied, before it is committed.
        self.on_erasure: list[Callable[[int], None]] = []  # told the collection, before any reader
        self.on_write: list[Callable[[Transaction], None]] = []
        self.on_commit: list[Callable[[Collection, int], None]] = []  # told how many rows
        self.on_progress: list[Callable[[], None]] = []  # of committed_seq

        # A shard's member replaces these two.
        self.obstacle: Callable[[], str] = lambda: ""  # why it may not write of its own accord
        self.replicated: Callable[[], float] = lambda: inf  # the last write that is safe elsewhere

        self._mark = mark
        self._run = int.from_bytes(os.urandom(8))  # marks the writes of this process
        self._time = self.counters.time
        self._clock = SteadyClock(config.clock, elapsed)
        self._lock = asyncio.Lock()
        self._uncommitted: dict[Collection, int] = {}  # last rows, for the next group
        self._waiters: list[asyncio.Future[None]] = []  # for the next sync
        self._syncing_for: list[asyncio.Future[None]] = []  # for the one under way
        self._is_syncing = False
        self._sync_ended = asyncio.Event()
        self._held: deque[_Group] = deque()  # on this disk, and waiting for replicas
        self._thread = ThreadPoolExecutor(1, "fsync")
        database.sync()  # what a killed process left in the page cache is about to be served
        mark.set(self.durable_seq)

    def now(self) -> int:
        """Read the clock, except that the time never steps back."""
        self._time = max(self._time, self._clock.now())
        return self._time

    def entry(self, seq: int) -> LogEntry:
        """Read a log entry. It is empty if retention has removed it."""
        return LogEntry.FromString(self.view.get(keys.entry(seq)) or b"")

    def has_lost(self, seq: int, time: int) -> bool:
        """Say whether the entry that had this sequence and time is gone, other than by retention.

        A replica that is promoted by hand gives the sequences that it lacked to other writes.
        """
        if seq > self.committed_seq:
            return True
        return seq > self.counters.trimmed_seq and self.entry(seq).time != time

    def first_from(self, time: int) -> int:
        """Find the sequence of the first kept entry at or after a time."""
        kept = range(self.counters.trimmed_seq + 1, self.committed_seq + 1)
        return kept.start + bisect_left(kept, time, key=lambda seq: self.entry(seq).time)

    @asynccontextmanager
    async def transaction(
        self, actor: str = "", dry_run: bool = False
    ) -> AsyncIterator[Transaction]:
        """Write what the block stages, unless it raises. Follow with `commit`."""
        async with self._lock:
            self._require_no_obstacle()
            transaction = self._begin()
            transaction.entry.actor = actor
            transaction.editor = actor
            yield transaction
            self._require_no_obstacle()
            if not dry_run and self._complete(transaction):
                batch = await self._batch_of(transaction)
                self._require_no_obstacle()
                self._apply(transaction, batch)

    async def begin_epoch(self, epoch: int, leader: str) -> int:
        """Write the entry that marks a new leader, and return its sequence without waiting."""
        async with self._lock:
            transaction = self._begin()
            transaction.counters.epoch = epoch
            transaction.note("lead", subject=leader)
            self._complete(transaction)
            self._apply(transaction, await self._batch_of(transaction))
        self._join_next_sync().cancel()
        return transaction.counters.seq

    async def repeat(self, write: Shipment.Write) -> Transaction:
        """Make a primary's write here too. Follow with `commit`."""
        async with self._lock:
            transaction = self._begin()
            shipments.unpack(write, transaction)
            self._apply(transaction, await self._batch_of(transaction))
            self._time = max(self._time, self.counters.time)
            return transaction

    async def commit(self) -> None:
        """Return once everything written so far is committed."""
        config = self.config
        unsynced = self.counters.seq - self.durable_seq
        if config.durability == "sync":
            if self.counters.seq > self.committed_seq:
                await self.sync()
        elif config.durability == "batch" and unsynced >= config.fsync_batch:
            await self.sync()
        else:
            uncommitted = self._uncommitted
            self._uncommitted = {}
            self._publish(self.counters.seq, uncommitted)

    async def sync(self) -> None:
        """Return once everything written so far is on disk."""
        with Stage("commit"):
            await self._join_next_sync()

    async def end_of_sync(self) -> None:
        """Wait out any sync that is under way. What the caller then writes is in the next one."""
        if self._is_syncing:
            await self._sync_ended.wait()

    def release(self) -> None:
        """Commit what the replicas now hold."""
        while self._held and self._held[0].writes <= self.replicated():
            group = self._held.popleft()
            self.committed_writes = group.writes
            self._publish(group.seq, group.rows)
            for waiter in group.waiters:
                if not waiter.done():
                    waiter.set_result(None)

    def give_up_waiting(self, reason: str) -> None:
        """Fail every caller who waits for a commit. Their writes stay, and may yet be committed."""
        held = (group.waiters for group in self._held)
        for waiter in chain(self._waiters, self._syncing_for, *held):
            if not waiter.done():
                error = LoreError(Code.UNAVAILABLE, f"{reason}; this write may be lost")
                waiter.set_exception(error)

    @property
    def delays_writes(self) -> bool:
        """Whether a write made now must wait for a sync to end before its own can begin."""
        return self._is_syncing and self.config.durability == "sync"

    @property
    def can_write(self) -> bool:
        return not (self.failure or self.obstacle())

    @property
    def takes_writes(self) -> bool:
        """Whether it can write, and the server does not run with --read-only."""
        return self.can_write and not self.config.read_only

    async def close(self) -> None:
        if not self.failure:
            await self.sync()
        self._thread.shutdown()

    def _require_no_obstacle(self) -> None:
        if obstacle := self.obstacle():
            raise LoreError(Code.UNAVAILABLE, obstacle, NOT_BEGUN)

    def _begin(self) -> Transaction:
        if self.failure:
            raise LoreError(Code.READ_ONLY, self._failure_message())
        return Transaction(self.view, self.config, self.counters, self.now())

    def _complete(self, transaction: Transaction) -> bool:
        """Stage the log entry, states and counters, and say whether there is anything to write."""
        counters = transaction.counters
        changes = transaction.changes
        transaction.stage_entry()
        for collection, state in transaction.states.items():
            changes[keys.numbered(keys.STATES, collection.number)] = state.SerializeToString()
        if not (changes or transaction.deleted_ranges):
            return False
        counters.writes += 1
        counters.run = self._run
        changes[keys.COUNTERS] = counters.SerializeToString()
        return True

    async def _batch_of(self, transaction: Transaction) -> Batch:
        batch = Batch(self.view.database.codec, transaction.deleted_ranges)
        pacer = Pacer()
        for key, value in transaction.changes.items():
            batch.put(key, value)
            if pacer.is_due():
                await pacer.yield_if_due()
        return batch

    def _apply(self, transaction: Transaction, batch: Batch) -> None:
        """Give RocksDB a write, and bring what is in memory level with it, without a pause."""
        crash_point("commit:before-write")
        try:
            self.view.database.write_batch(batch)
        except Exception as error:
            raise self._fail(error) from error

        self.counters = transaction.counters
        self.next_timer = min([self.next_timer, *transaction.timers])
        catalog = self.view.catalog
        for collection in transaction.created.values():
            catalog.add(collection)
        for collection, state in transaction.states.items():
            if state.rows > collection.state.rows:
                self._uncommitted[collection] = state.rows
            collection.state = state
        entry = transaction.entry
        if entry.action == "rename":
            name = transaction.changes[keys.numbered(keys.NAMESPACES, entry.namespace)] or b""
            catalog.rename(catalog.by_number[entry.namespace], name.decode())
        elif entry.action == "purge":
            catalog.remove(catalog.by_number[entry.namespace])
        for number in transaction.erased:
            for erasure_listener in self.on_erasure:
                erasure_listener(number)
        for write_listener in self.on_write:
            write_listener(transaction)

    def _join_next_sync(self) -> asyncio.Future[None]:
        """Join the next group, and start its sync unless one is under way."""
        waiter = asyncio.get_running_loop().create_future()
        self._waiters.append(waiter)
        if not self._is_syncing:
            self._start_sync()
        return waiter

    def _start_sync(self) -> None:
        group = _Group(self.counters.writes, self.counters.seq, self._uncommitted, self._waiters)
        self._syncing_for = group.waiters
        self._is_syncing = True
        self._sync_ended.clear()
        self._waiters = []
        self._uncommitted = {}
        self._thread.submit(self._sync_in_thread, group, asyncio.get_running_loop())

    def _sync_in_thread(self, group: _Group, loop: asyncio.AbstractEventLoop) -> None:
        try:
            crash_point("commit:before-sync")
            with metrics().fsync.time():
                self.view.database.sync()
            if not self.failure:
                self._mark.set(group.seq)
            crash_point("commit:before-reply")
            loop.call_soon_threadsafe(self._finish_sync, group, None)
        except Exception as error:
            loop.call_soon_threadsafe(self._finish_sync, group, error)

    def _finish_sync(self, group: _Group, error: Exception | None) -> None:
        self._syncing_for = []
        # In this order, those who waited for its end have written before the next one starts.
        self._sync_ended.set()
        asyncio.get_running_loop().call_soon(self._start_next_sync)
        # A sync can succeed after an earlier one failed and lost its pages.
        if error or self.failure:
            refusal = self._fail(error)
            for waiter in group.waiters:
                if not waiter.done():
                    waiter.set_exception(refusal)
        else:
            self.durable_seq = group.seq
            self._held.append(group)
            self.release()

    def _start_next_sync(self) -> None:
        self._is_syncing = False
        if self._waiters:
            self._start_sync()

    def _publish(self, seq: int, rows_by_collection: dict[Collection, int]) -> None:
        """Show readers everything up to a sequence, and up to these last rows."""
        self.committed_seq = max(self.committed_seq, seq)
        for collection, rows in rows_by_collection.items():
            added = max(rows - collection.committed_rows, 0)
            collection.committed_rows += added
            for listener in self.on_commit:
                listener(collection, added)
        for watcher in self.on_progress:
            watcher()

    def _fail(self, error: Exception | None) -> LoreError:
        """Turn writes off, and make the error for a write whose fate is now unknown."""
        if not self.failure:
            self.failure = str(error)
            logger.error(self._failure_message())
        return LoreError(Code.INTERNAL, f"{self._failure_message()}; this write may be lost")

    def _failure_message(self) -> str:
        return f"writes are off until the server restarts, as the disk failed one: {self.failure}"
