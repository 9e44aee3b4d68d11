"""The indexes in memory: loaded on demand, tended in the background, dropped when idle."""

import asyncio
import heapq
import os
from collections import defaultdict
from math import inf
from time import monotonic

from loredb.model.access import is_internal
from loredb.runtime.tasks import wait_for_event
from loredb_storage.disk.format_pb2 import Change
from loredb_storage.index.checkpoints import Checkpoints
from loredb_storage.index.graph import Graph
from loredb_storage.index.index import Index
from loredb_storage.index.vectors import VectorSpace
from loredb_storage.ledger.catalog import Collection
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.transaction import Transaction

MAX_LOADED = 256  # beyond this, those too small for a checkpoint make room
WARMED_AT_START = 4
IDLE_S = 1800.0
QUIET_S = 1.0
GATHER_S = 0.02  # lets writes pile up, so that they are indexed together
ROWS_PER_ROUND = 1000
BURST_ROWS, BURST_GAP_S = 100, 0.05
MAX_LAG_ROWS = 100_000  # the first read after a bulk load waits for these
# A search waits for the batch that is being linked, so batches shrink while searches come.
LINK_BATCH_BUSY = 16
LINK_BATCH_QUIET = 512


class IndexPool:
    def __init__(self, log: Log, checkpoints: Checkpoints) -> None:
        self._log = log
        self._config = log.config
        self._checkpoints = checkpoints
        self.loaded: dict[int, Index] = {}
        self._rebuilding: Index | None = None
        self._loading: dict[int, asyncio.Task[Index]] = {}
        collections = log.view.catalog.collections.values()
        recent = heapq.nlargest(WARMED_AT_START, collections, lambda c: c.state.written_at)
        self._written = dict.fromkeys(recent)  # an ordered set
        self._work, self._unlinked = asyncio.Event(), asyncio.Event()
        self._bursts: dict[int, tuple[float, int]] = {}  # the last write, and rows without a gap
        log.on_commit.append(self._note_commit)
        log.on_write.append(self._note_removals)

    def _note_commit(self, collection: Collection, rows: int) -> None:
        since, count = self._bursts.get(collection.number, (-inf, 0))
        count = rows + (count if monotonic() - since < BURST_GAP_S else 0)
        self._bursts[collection.number] = monotonic(), count
        self.note_change(collection)

    def _note_removals(self, transaction: Transaction) -> None:
        """Drop the indexes of what a write purges, and mask in the others what it removes."""
        for number in transaction.erased:
            if self._log.view.collection(number) is None:
                self._drop(number)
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

    def _drop(self, number: int) -> None:
        self.loaded.pop(number, None)
        self._bursts.pop(number, None)

    def note_change(self, collection: Collection) -> None:
        self._written[collection] = None
        self._work.set()

    async def open(self, collection: Collection) -> Index:
        """The collection's index. It may be behind the log."""
        number = collection.number
        if index := self.loaded.get(number):
            return index
        if number not in self._loading:
            self._loading[number] = asyncio.create_task(self._load(collection))
        return await asyncio.shield(self._loading[number])

    async def level(self, collection: Collection) -> Index:
        index = await self.open(collection)
        await index.catch_up()
        return index

    async def level_if_wanted(self, collection: Collection) -> None:
        if self._is_wanted(collection):
            await self.level(collection)

    async def level_loaded(self) -> None:
        """Bring in the last few writes, so that figures about the loaded indexes include them."""
        for collection in list(self._written):
            index = self.loaded.get(collection.number)
            lag = collection.committed_rows - (index.applied_row if index else 0)
            if lag <= ROWS_PER_ROUND and self._is_wanted(collection):
                await self.level(collection)

    async def erase(self, number: int) -> None:
        """Remove a collection's checkpoint. Its index goes on answering until it is rebuilt."""
        if loading := self._loading.get(number):
            await asyncio.wait([loading])
        await self._checkpoints.remove(number)

    async def rebuild_stale(self) -> None:
        """One round of replacing the indexes that hold removed memories, one at a time."""
        await asyncio.sleep(QUIET_S)
        for number, old in list(self.loaded.items()):
            if not (old.is_stale and self.loaded.get(number) is old):
                continue
            new = self._rebuilding = Index(old.collection, self._log.view.database, self._config)
            try:
                await new.catch_up()
                await new.catch_up()  # with what was written meanwhile
            finally:
                self._rebuilding = None
            if self.loaded.get(number) is old:
                new.read_at = old.read_at
                self.loaded[number] = new
                self.note_change(new.collection)

    async def index_writes(self) -> None:
        """One round of applying new rows."""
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
                self._written[collection], postponed = None, True
                continue
            await index.catch_up(ROWS_PER_ROUND)
            if not index.is_level:
                self._written[collection] = None
            if any(map(self._needs_linking, index.spaces)):
                self._unlinked.set()
        await asyncio.sleep(GATHER_S if postponed else 0)

    async def grow_graphs(self) -> None:
        """One round of linking: a batch for each graph that lacks vectors."""
        await self._unlinked.wait()
        self._unlinked.clear()
        for index in list(self.loaded.values()):
            for space in filter(self._needs_linking, index.spaces):
                await self._link(index, space)
                self._unlinked.set()

    async def tidy(self) -> None:
        """Save the indexes that are due, and drop those that are idle."""
        for number, index in list(self.loaded.items()):
            idle = monotonic() - max(index.read_at, index.changed_at) > IDLE_S
            if self._worth_saving(index) and (idle or self._is_due(index)):
                await self._checkpoints.save(index)
            if idle:
                self.loaded.pop(number, None)

    async def close(self) -> None:
        await asyncio.gather(*self._loading.values(), return_exceptions=True)
        for index in filter(self._worth_saving, list(self.loaded.values())):
            await self._checkpoints.save(index)

    async def _load(self, collection: Collection) -> Index:
        try:
            index = Index(collection, self._log.view.database, self._config)
            await self._checkpoints.restore(index)
            if index.erasures != collection.state.erasures:
                index = Index(collection, self._log.view.database, self._config)
        finally:
            del self._loading[collection.number]
        if len(self.loaded) >= MAX_LOADED:
            small = [i for i in self.loaded.values() if not self._is_large(i.collection)]
            if stalest := min(small, key=lambda i: max(i.read_at, i.changed_at), default=None):
                del self.loaded[stalest.collection.number]
        if self._log.view.collection(collection.number):
            self.loaded[collection.number] = index
            self.note_change(collection)
        return index

    async def _link(self, index: Index, space: VectorSpace) -> None:
        busy = monotonic() - index.read_at < QUIET_S
        writing = monotonic() - index.changed_at < QUIET_S
        threads = max(1, min(os.cpu_count() or 1, 8) - (busy or writing))
        async with index.graph_lock:
            space.graph = space.graph or Graph(space.dimensions)
            vectors = space.unlinked(LINK_BATCH_BUSY if busy else LINK_BATCH_QUIET)
            linking = asyncio.ensure_future(asyncio.to_thread(space.graph.add, vectors, threads))
            try:
                await asyncio.shield(linking)
            finally:
                await linking  # even when cancelled, keep the lock until the thread is done

    def _is_bulk_loading(self, index: Index) -> bool:
        """While writes pour in and nobody reads, indexing would only slow them down."""
        since, rows = self._bursts.get(index.collection.number, (-inf, 0))
        pouring = rows >= BURST_ROWS and monotonic() - since < BURST_GAP_S
        unread = monotonic() - index.read_at > QUIET_S
        lag = index.collection.committed_rows - index.applied_row
        # A limit on the indexes' size needs their true size.
        return pouring and unread and lag < MAX_LAG_ROWS and not self._config.max_index_bytes

    def _is_large(self, collection: Collection) -> bool:
        return collection.committed_rows >= self._config.checkpoint_min_rows

    def _is_wanted(self, collection: Collection) -> bool:
        if self._log.view.collection(collection.number) is None:
            return False
        if is_internal(collection.name):  # such as the archive, which is seldom searched
            return collection.number in self.loaded
        roomy = len(self.loaded) < MAX_LOADED
        return roomy or collection.number in self.loaded or self._is_large(collection)

    def _needs_linking(self, space: VectorSpace) -> bool:
        return space.in_graph < len(space) and len(space) >= self._config.ann_threshold

    def _worth_saving(self, index: Index) -> bool:
        enabled = self._config.checkpoint_sec and not self._log.failure
        return (
            bool(enabled)
            and not index.is_stale
            and index.unsaved >= self._config.checkpoint_min_rows
        )

    def _is_due(self, index: Index) -> bool:
        """A checkpoint rewrites the whole index, so it waits for a fair share of new work."""
        now, share = monotonic(), index.unsaved / max(index.progress, 1)
        linked = not any(map(self._needs_linking, index.spaces))
        settled = linked and now - max(index.changed_at, index.saved_at) > QUIET_S
        overdue = now - index.saved_at > self._config.checkpoint_sec
        return (settled and share > 0.1) or (overdue and share > 0.01)
