"""The storage node's background work."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from loredb.runtime.priority import foreground
from loredb.runtime.tasks import Pacer, repeating, wait_for_event
from loredb.v1.stats_pb2 import IndexMemory
from loredb_storage.backup.snapshots import Snapshots
from loredb_storage.index.pool import IndexPool
from loredb_storage.index.sizes import index_memory
from loredb_storage.ledger.audit import trim_log
from loredb_storage.ledger.erasure import Eraser
from loredb_storage.ledger.feed import Feed
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.timers import fire_timers
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.usage import Usage
from loredb_storage.ledger.working_memory import WorkingMemory

TICK_S = 1.0
SHORTEST_TICK_S = 0.02
SLOW_TICK_S = 10.0
DOWNLOAD_IDLE_S = 600.0


@dataclass
class Upkeep:
    """The jobs that run beside requests. Each method does one round of its job."""

    log: Log
    pool: IndexPool
    eraser: Eraser
    usage: Usage
    working: WorkingMemory
    snapshots: Snapshots
    feed: Feed | None
    indexes_full: bool = False  # they have reached --max-index-bytes
    _timer_is_near: asyncio.Event = field(default_factory=asyncio.Event)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Do the background work, and at the end leave nothing for the next start to redo."""
        self.log.on_write.append(self._note_timers)
        jobs = [
            self.pool.index_writes,
            self.pool.grow_graphs,
            self._tidy_indexes,
            self.pool.rebuild_stale,
            self._fire_timers,
            self._tidy_memory,
        ]
        if self.log.config.durability == "interval":
            jobs.append(self._sync_at_interval)
        try:
            async with repeating(*jobs):
                yield
        finally:
            try:
                await self._flush_usage()
                await self.pool.close()
            finally:
                await self.log.close()

    async def _tidy_indexes(self) -> None:
        await asyncio.sleep(TICK_S)
        if limit := self.log.config.max_index_bytes:
            self.indexes_full = self.index_memory().index_bytes_total >= limit
        if self.eraser.pending:
            await self.eraser.scrub()
        await self.pool.tidy()

    async def _fire_timers(self) -> None:
        """Fire timers, on time because what an expired memory had replaced waits for that."""
        self._timer_is_near.clear()
        wait_s = TICK_S
        if self.log.takes_writes:
            await fire_timers(self.log, self.pool.level_if_wanted)
            await trim_log(self.log)
            wait_s = min(wait_s, (self.log.next_timer - self.log.now()) / 1000)
        await asyncio.sleep(SHORTEST_TICK_S)
        await wait_for_event(self._timer_is_near, wait_s - SHORTEST_TICK_S)

    def _note_timers(self, transaction: Transaction) -> None:
        if transaction.timers and min(transaction.timers) < transaction.now + 1000 * TICK_S:
            self._timer_is_near.set()

    async def _tidy_memory(self) -> None:
        await asyncio.sleep(SLOW_TICK_S)
        if self.feed:
            self.feed.forget_old()
        await self.snapshots.end_downloads(DOWNLOAD_IDLE_S)
        await self._flush_usage()
        pacer = Pacer()
        for _ in self.working.sweep(self.log.now()):
            await pacer.yield_if_due()

    async def _sync_at_interval(self) -> None:
        await asyncio.sleep(self.log.config.fsync_interval_ms / 1000)
        if self.log.durable_seq < self.log.counters.seq:
            await self.log.sync()

    async def _flush_usage(self) -> None:
        while await self.usage.flush():
            await foreground.give_way()

    def index_memory(self) -> IndexMemory:
        """Estimate the memory that the loaded indexes and the unflushed counts take."""
        usage_bytes = 0 if self.log.config.no_usage_feedback else self.usage.size_bytes()
        return index_memory(self.pool.loaded.values(), usage_bytes)
