"""The calls that read indexes: candidates, scans and counts."""

import asyncio
import heapq
from collections import Counter
from collections.abc import Callable
from itertools import islice
from time import monotonic
from typing import TypeVar

import numpy as np

from loredb.model.access import SYSTEM, Caller, is_internal, namespace_of
from loredb.model.errors import Code, refused
from loredb.model.limits import MAX_TIME
from loredb.model.vectors import check_width
from loredb.rpc.messages import optional
from loredb.runtime.tasks import Pacer
from loredb.v1 import storage_pb2 as st
from loredb.v1.record_pb2 import Filter
from loredb_storage.index.arrays import Mask, view
from loredb_storage.index.index import Index
from loredb_storage.index.pool import IndexPool
from loredb_storage.ledger.backlog import Backlog, unembedded
from loredb_storage.ledger.catalog import Collection, require_history
from loredb_storage.ledger.log import Log
from loredb_storage.search.context import ContextSearch
from loredb_storage.search.scan import Listed, first_of, id_sign
from loredb_storage.search.streams import Search, visible_to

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
            collection, where, lambda index: int(np.count_nonzero(self._mask(index, where, caller)))
        )

    async def ever_matching(
        self, collection: Collection, where: Filter, caller: Caller
    ) -> list[int]:
        """The ids of the memories of which any version matches, deleted ones too."""

        def ids(index: Index) -> list[int]:
            seen = index.table.ever_visible(None if caller.admin else caller.user)
            matching = view(index.table.columns.id)[index.matching(seen, where)]
            return list(dict.fromkeys(matching.tolist()))

        return await self._read(collection, where, ids)

    async def conflicts(self, collection: Collection, as_of: int | None) -> list[tuple[int, int]]:
        """Give the ids of each pair of notes that conflict, newer first."""
        where = Filter(as_of=as_of, notes=True)
        time = MAX_TIME if as_of is None else min(as_of, MAX_TIME)

        def pairs(index: Index) -> list[tuple[int, int]]:
            notes = set(view(index.table.columns.id)[self._mask(index, where, SYSTEM)].tolist())
            return [pair for pair in index.links.conflicts(time) if notes.issuperset(pair)]

        return await self._read(collection, where, pairs)

    async def scan(self, request: st.ScanRequest, caller: Caller) -> st.ScanResponse:
        where, by_key = request.filter, request.order == st.ScanRequest.ORDER_KEY

        def first(index: Index) -> list[Listed]:
            if request.with_deleted:
                last = index.table.last_versions(None if caller.admin else caller.user)
                mask = index.matching(last, where)
            else:
                mask = self._mask(index, where, caller)
            if request.last_of_sessions:
                mask = index.table.last_of_sessions(mask, caller.user)
            return first_of(index, mask, request)

        collections = self._catalog.select(caller, namespace_of(request), where.collection)
        pages = [await self._read(collection, where, first, by_key) for collection in collections]
        rows = list(
            islice(heapq.merge(*pages, reverse=by_key and request.descending), request.limit)
        )
        response = st.ScanResponse(
            ids=[abs(row.signed_id) for row in rows],
            locators=[row.locator for row in rows],
            ranks=[row.rank for row in rows],
            keys=[row.key for row in rows] if by_key else (),
            id_sign=id_sign(request),
            now=self._log.now(),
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
            await self._read(
                collection, request.filter, lambda index: search.best_of_streams(index, response)
            )
        return response

    async def _in_context(
        self, request: st.CandidatesRequest, caller: Caller, response: st.CandidatesResponse
    ) -> None:
        context, started = request.context, monotonic()
        names = dict.fromkeys(context.namespaces) or [namespace_of(request)]
        collections = [
            c for n in names for c in self._catalog.select(caller, n, request.filter.collection)
        ]
        require_history(collections, optional(request.filter, "as_of"))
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
                await index.fields.prepare(request.filter)
                pacer = Pacer()
                await self._read_as_is(index, search.pool_statistics)
                await pacer.breathe()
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

    async def _read(
        self,
        collection: Collection,
        where: Filter,
        read: Callable[[Index], T],
        by_key: bool = False,
    ) -> T:
        require_history([collection], optional(where, "as_of"))
        index = await self._pool.open(collection)
        index.read_at = monotonic()
        await index.catch_up()
        await index.fields.prepare(where, by_key)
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
        return index.matching(visible_to(caller, index, where, self._log.now()), where)
