"""The indexes in memory: loaded on demand, tended in the background, dropped when idle."""

import asyncio
import heapq
from collections import defaultdict
from math import inf
from time import monotonic

from loredb.model.access import is_internal
from loredb.runtime.priority import foreground
from loredb.runtime.tasks import wait_for_event
from loredb.runtime.timeline import Stage
from loredb_storage.disk.format_pb2 import Change
from loredb_storage.index.checkpoints import Checkpoints
from loredb_storage.index.index import Index
from loredb_storage.index.linking import link_batch
from loredb_storage.index.vectors import VectorSpace
from loredb_storage.ledger.catalog import Collection
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.transaction import Transaction

MAX_LOADED = 256  # beyond this, those too small for a checkpoint make room
WARMED_AT_START = 4
IDLE_S = 1800.0
QUIET_S = 1.0
GATHER_S = 0.02  # lets writes pile up, so that they are indexed together
ROWS_PER_STEP = 32  # about two milliseconds of work
FEW_ROWS = 1000  # a request may as well wait for so many
BURST_ROWS = 100  # this many in a burst are a bulk load
BURST_GAP_S = 0.05  # a longer pause between commits ends a burst
MAX_LAG_ROWS = 100_000  # the first read after a bulk load waits for these
# The share of an index that must be unsaved for a checkpoint: once it is quiet, and once overdue.
SETTLED_SHARE = 0.1
OVERDUE_SHARE = 0.01

_NO_BURST = (-inf, 0)


class IndexPool:
    """The loaded indexes, by their collections' numbers, and the jobs that tend them."""

    def __init__(self, log: Log, checkpoints: Checkpoints) -> None:
        self._log = log
        self._config = log.config
        self._checkpoints = checkpoints
        self.loaded: dict[int, Index] = {}
        self._rebuilding: Index | None = None
        self._loading: dict[int, asyncio.Task[Index]] = {}
        collections = log.view.catalog.collections.values()
        recent = heapq.nlargest(WARMED_AT_START, collections, lambda each: each.state.written_at)
        self._written = dict.fromkeys(recent)  # an ordered set, of those whose index may be behind
        self._work = asyncio.Event()  # something has been added to `_written`
        self._unlinked = asyncio.Event()  # some graph lacks vectors
        self._bursts: dict[int, tuple[float, int]] = {}  # the last write, and rows without a gap
        log.on_commit.append(self._note_commit)
        log.on_write.append(self._note_removals)

    def note_change(self, collection: Collection) -> None:
        """Have a collection's index brought level in the background."""
        self._written[collection] = None
        self._work.set()

    async def open(self, collection: Collection) -> Index:
        """Return a collection's index, loading it if need be. It may be behind the log."""
        number = collection.number
        if index := self.loaded.get(number):
            return index
        if number not in self._loading:
            self._loading[number] = asyncio.create_task(self._load(collection))
        with Stage("index"):
            return await asyncio.shield(self._loading[number])

    async def level(self, collection: Collection) -> Index:
        """Return a collection's index once it has all that is committed now."""
        index = await self.open(collection)
        await index.catch_up()
        return index

    async def level_if_wanted(self, collection: Collection) -> None:
        """Bring a collection's index level, unless it is one that is loaded only for a query."""
        if self._is_wanted(collection):
            await self.level(collection)

    async def level_loaded(self) -> None:
        """Bring in the last few writes, so that figures about the loaded indexes include them."""
        for collection in list(self._written):
            index = self.loaded.get(collection.number)
            lag = collection.committed_rows - (index.applied_row if index else 0)
            if lag <= FEW_ROWS and self._is_wanted(collection):
                await self.level(collection)

    async def erase(self, number: int) -> None:
        """Remove a collection's checkpoint. Its index goes on answering until it is rebuilt."""
        if loading := self._loading.get(number):
            await asyncio.wait([loading])
        await self._checkpoints.remove(number)

    async def rebuild_stale(self) -> None:
        """Do one round of replacing the indexes that hold removed memories, one at a time."""
        await asyncio.sleep(QUIET_S)
        for number, old in list(self.loaded.items()):
            if not (old.is_stale and self.loaded.get(number) is old):
                continue
            new = self._rebuilding = self._empty_index(old.collection)
            try:
                await self._build(new)
                await new.catch_up()  # with what was written meanwhile
            finally:
                self._rebuilding = None
            if self.loaded.get(number) is old:
                new.read_at = old.read_at
                self.loaded[number] = new
                self.note_change(new.collection)

    async def index_writes(self) -> None:
        """Do one round of applying new rows."""
        if not self._written:
            self._work.clear()
            await wait_for_event(self._work, IDLE_S)
            await asyncio.sleep(GATHER_S)
        postponed = False
        for collection in list(self._written):
            del self._written[collection]
            if not self._is_wanted(collection):
                continue
            index = await self.open(collection)
            if self._is_bulk_loading(index):
                self._written[collection] = None
                postponed = True
                continue
            if self._may_lag(index):
                await foreground.give_way()
            await index.catch_up(ROWS_PER_STEP)
            if not index.is_level:
                self._written[collection] = None
            if any(map(self._needs_linking, index.spaces)):
                self._unlinked.set()
        await asyncio.sleep(GATHER_S if postponed else 0)

    async def grow_graphs(self) -> None:
        """Do one round of linking: a batch for each graph that lacks vectors."""
        await self._unlinked.wait()
        self._unlinked.clear()
        for index in list(self.loaded.values()):
            for space in filter(self._needs_linking, index.spaces):
                await link_batch(index, space)
                self._unlinked.set()

    async def tidy(self) -> None:
        """Save the indexes that are due, and drop those that are idle."""
        for number, index in list(self.loaded.items()):
            idle = monotonic() - _used_at(index) > IDLE_S
            if self._worth_saving(index) and (idle or self._is_due(index)):
                await self._checkpoints.save(index)
            if idle:
                self.loaded.pop(number, None)

    async def close(self) -> None:
        """Save every index that is worth it."""
        await asyncio.gather(*self._loading.values(), return_exceptions=True)
        for index in filter(self._worth_saving, list(self.loaded.values())):
            await self._checkpoints.save(index)

    def _note_commit(self, collection: Collection, rows: int) -> None:
        now = monotonic()
        last_at, earlier_rows = self._bursts.get(collection.number, _NO_BURST)
        if now - last_at < BURST_GAP_S:
            rows += earlier_rows
        self._bursts[collection.number] = now, rows
        self.note_change(collection)

    def _note_removals(self, transaction: Transaction) -> None:
        """Drop the indexes of what a write purges, and mask in the others what it removes."""
        for number in transaction.erased:
            if self._log.view.collection(number) is None:
                self.loaded.pop(number, None)
                self._bursts.pop(number, None)
        if not (transaction.erased or self._rebuilding):
            return
        removed = defaultdict(list)
        for change in transaction.entry.changes:
            if change.kind in (Change.KIND_ERASE, Change.KIND_RETIRE):
                removed[change.collection].append(change.id)
        for number, ids in removed.items():
            for index in (self.loaded.get(number), self._rebuilding):
                if index and index.collection.number == number:
                    index.forget(ids)

    def _empty_index(self, collection: Collection) -> Index:
        return Index(collection, self._log.view, self._config)

    async def _load(self, collection: Collection) -> Index:
        try:
            index = self._empty_index(collection)
            await self._checkpoints.restore(index)
            if index.erasures != collection.state.erasures:  # an erasure came meanwhile
                index = self._empty_index(collection)
        finally:
            del self._loading[collection.number]
        if len(self.loaded) >= MAX_LOADED:
            self._make_room()
        if self._log.view.collection(collection.number):
            self.loaded[collection.number] = index
            self.note_change(collection)
        return index

    def _make_room(self) -> None:
        """Drop the small index that has gone unused for longest, if there is a small one."""
        small = [index for index in self.loaded.values() if not self._is_large(index.collection)]
        if small:
            del self.loaded[min(small, key=_used_at).collection.number]

    async def _build(self, index: Index) -> None:
        """Fill an index that nobody reads yet, graphs and all, with what is committed now."""
        last_row = index.collection.committed_rows
        while index.applied_row < last_row:
            await foreground.give_way()
            await index.catch_up(ROWS_PER_STEP)
        for space in index.spaces:
            while self._needs_linking(space):
                await link_batch(index, space)

    def _is_bulk_loading(self, index: Index) -> bool:
        """Say whether writes pour in and nobody reads, so that indexing would only slow them."""
        last_at, rows = self._bursts.get(index.collection.number, _NO_BURST)
        pouring = rows >= BURST_ROWS and monotonic() - last_at < BURST_GAP_S
        unread = monotonic() - index.read_at > QUIET_S
        return pouring and unread and self._may_lag(index)

    def _may_lag(self, index: Index) -> bool:
        """Say whether an index may fall further behind, so that requests can go first."""
        lag = index.collection.committed_rows - index.applied_row
        # A limit on the indexes' size needs their true size.
        return lag < MAX_LAG_ROWS and not self._config.max_index_bytes

    def _is_large(self, collection: Collection) -> bool:
        return collection.committed_rows >= self._config.checkpoint_min_rows

    def _is_wanted(self, collection: Collection) -> bool:
        """Say whether a collection's index is kept level without a query asking for it."""
        if self._log.view.collection(collection.number) is None:
            return False
        if is_internal(collection.name):  # such as the archive, which is seldom searched
            return collection.number in self.loaded
        roomy = len(self.loaded) < MAX_LOADED
        return roomy or collection.number in self.loaded or self._is_large(collection)

    def _needs_linking(self, space: VectorSpace) -> bool:
        return space.in_graph < len(space) and len(space) >= self._config.ann_threshold

    def _worth_saving(self, index: Index) -> bool:
        if not self._config.checkpoint_sec or self._log.failure or index.is_stale:
            return False
        return index.unsaved >= self._config.checkpoint_min_rows

    def _is_due(self, index: Index) -> bool:
        """Say whether there is a fair share of new work, as a checkpoint rewrites all of it."""
        now = monotonic()
        share = index.unsaved / max(index.progress, 1)
        linked = not any(map(self._needs_linking, index.spaces))
        settled = linked and now - max(index.changed_at, index.saved_at) > QUIET_S
        overdue = now - index.saved_at > self._config.checkpoint_sec
        return (settled and share > SETTLED_SHARE) or (overdue and share > OVERDUE_SHARE)


def _used_at(index: Index) -> float:
    return max(index.read_at, index.changed_at)
