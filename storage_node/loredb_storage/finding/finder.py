"""The calls that read indexes: candidates, scans and counts."""

import asyncio
import heapq
from collections import Counter
from collections.abc import Callable
from itertools import islice
from time import monotonic
from typing import TypeVar

import numpy as np

from loredb.access import Caller, is_internal, namespace_of
from loredb.errors import Code, refused
from loredb.limits import MAX_TIME
from loredb.tasks import Pacer
from loredb.v1 import storage_pb2 as st
from loredb.v1.record_pb2 import Filter
from loredb.vectors import check_width
from loredb_storage.finding.context import ContextSearch
from loredb_storage.finding.search import Search, locators_of, visible_to
from loredb_storage.index.arrays import Mask, best, view
from loredb_storage.index.index import Index
from loredb_storage.index.pool import IndexPool
from loredb_storage.ledger.backlog import Backlog, unembedded
from loredb_storage.ledger.catalog import Collection
from loredb_storage.ledger.log import Log

T = TypeVar("T")

# Vectors are waited for when at most this many are missing, and they are at least this share.
FEW_UNEMBEDDED = 64
NOTICEABLE_SHARE = 0.01
MAX_POOLED = 64


class Finder:
    def __init__(self, log: Log, pool: IndexPool, backlog: Backlog) -> None:
        self._log = log
        self._catalog = log.view.catalog
        self._pool = pool
        self._backlog = backlog
        self.vector_plans: Counter[str] = Counter()

    async def count(self, collection: Collection, where: Filter, caller: Caller) -> int:
        return await self._read(
            collection, lambda index: int(np.count_nonzero(self._mask(index, where, caller)))
        )

    async def ever_matching(
        self, collection: Collection, where: Filter, caller: Caller
    ) -> list[int]:
        """The ids of the memories of which any version matches, deleted ones too."""

        def ids(index: Index) -> list[int]:
            seen = index.table.ever_visible(None if caller.admin else caller.user)
            matching = view(index.table.columns.id)[index.table.matching(seen, where)]
            return list(dict.fromkeys(matching.tolist()))

        return await self._read(collection, ids)

    async def scan(self, request: st.ScanRequest, caller: Caller) -> st.ScanResponse:
        def first(index: Index) -> list[tuple[int, int, int]]:
            columns, mask = index.table.columns, self._mask(index, request.filter, caller)
            if request.with_deleted:
                mask = index.table.last_versions(None if caller.admin else caller.user)
            if request.after_id:
                mask = mask & (view(columns.id) > min(request.after_id, np.iinfo(np.int64).max))
            positions = np.flatnonzero(mask)
            ids = view(columns.id)
            keys = view(columns.created)[positions] if request.order else ids[positions]
            if request.order == st.ScanRequest.ORDER_WEIGHTIEST:
                percent = np.rint(100 * view(columns.recall_weight)[positions]).astype(np.int64)
                keys += percent * (MAX_TIME + 1)
            newest = request.order >= st.ScanRequest.ORDER_NEWEST
            # Newest first is oldest first backwards, ties included.
            ties = -ids if newest else ids
            chosen = best(keys if newest else -keys, positions, ties, request.limit)
            sign, positions = -1 if newest else 1, positions[chosen]
            order = (sign * keys[chosen]).tolist(), ties[positions].tolist()
            return list(zip(*order, locators_of(index, positions), strict=True))

        collections = self._catalog.select(caller, namespace_of(request), request.filter.collection)
        pages = [await self._read(collection, first) for collection in collections]
        rows = list(islice(heapq.merge(*pages), request.limit))
        response = st.ScanResponse(
            ids=[abs(row[1]) for row in rows], locators=[row[2] for row in rows]
        )
        if request.with_deleted and (namespace := self._catalog.namespaces.get(request.namespace)):
            response.collections.extend(
                name for name in namespace.collections if not is_internal(name)
            )
        return response

    async def candidates(
        self, request: st.CandidatesRequest, caller: Caller
    ) -> st.CandidatesResponse:
        config, response = self._log.config, st.CandidatesResponse()
        if request.HasField("vector") and not request.model:
            check_width([request.vector], config.embedding_dim)
        if request.HasField("context"):
            await self._in_context(request, caller, response)
            return response
        if request.text and config.no_lexical_index:
            raise refused(Code.NOT_READY, "query", "this server runs with --no-lexical-index")
        search = Search(request, caller, self._log, self.vector_plans)
        collections = self._catalog.select(caller, namespace_of(request), request.filter.collection)
        for collection in collections:
            await self._read(collection, lambda index: search.best_of_streams(index, response))
        return response

    async def _in_context(
        self, request: st.CandidatesRequest, caller: Caller, response: st.CandidatesResponse
    ) -> None:
        context, started = request.context, monotonic()
        names = dict.fromkeys(context.namespaces) or [namespace_of(request)]
        collections = [
            c for n in names for c in self._catalog.select(caller, n, request.filter.collection)
        ]
        search = ContextSearch(request, caller, self._log, self.vector_plans)
        ready = []
        for collection in collections:
            if request.model:
                missing = unembedded(collection, request.model)
                if NOTICEABLE_SHARE * collection.state.records <= missing <= FEW_UNEMBEDDED:
                    wait_s = started + context.vector_wait_ms / 1000 - monotonic()
                    await self._backlog.wait_until_embedded(collection, request.model, wait_s)
            index = self._pool.loaded.get(collection.number)
            if not (index and index.is_level):
                wait_s = started + context.index_wait_ms / 1000 - monotonic()
                try:
                    async with asyncio.timeout(wait_s):
                        (index := await self._pool.open(collection)).read_at = monotonic()
                        await index.catch_up()
                except TimeoutError:
                    response.partial = True
            if index:
                await self._read_as_is(index, search.pool_statistics)
                ready.append(index)
            if len(ready) == MAX_POOLED:  # holding every index at once could exhaust memory
                await self._gather(ready, search, response)
        await self._gather(ready, search, response)
        if request.model and (records := sum(each.state.records for each in collections)):
            response.unembedded = sum(unembedded(c, request.model) for c in collections) / records

    async def _gather(
        self, indexes: list[Index], search: ContextSearch, response: st.CandidatesResponse
    ) -> None:
        pacer = Pacer()
        while indexes:
            await self._read_as_is(indexes.pop(), lambda index: search.gather(index, response))
            await pacer.breathe()

    async def _read(self, collection: Collection, read: Callable[[Index], T]) -> T:
        index = await self._pool.open(collection)
        index.read_at = monotonic()
        await index.catch_up()
        async with index.graph_lock:
            await index.catch_up()  # half of a batch may have been applied during the wait
            return self._guarded(index, read)

    async def _read_as_is(self, index: Index, read: Callable[[Index], T]) -> T:
        index.read_at = monotonic()
        async with index.graph_lock:
            return self._guarded(index, read)

    def _guarded(self, index: Index, read: Callable[[Index], T]) -> T:
        try:
            return read(index)
        except Exception:
            # The traceback keeps views of the columns alive, so they could not grow.
            self._pool.loaded.pop(index.collection.number, None)
            raise

    def _mask(self, index: Index, where: Filter, caller: Caller) -> Mask:
        return index.table.matching(visible_to(caller, index, where, self._log.now()), where)
