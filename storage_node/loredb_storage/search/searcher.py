"""The calls that read indexes: candidates, scans and counts."""

import asyncio
import heapq
from collections import Counter
from collections.abc import Callable
from itertools import islice
from time import monotonic
from typing import TypeVar

import numpy as np

from loredb.internal import storage_pb2 as st
from loredb.model.access import SYSTEM, Caller, is_internal, namespace_of
from loredb.model.errors import Code, refused
from loredb.model.limits import MAX_TIME
from loredb.model.vectors import check_width
from loredb.rpc.messages import optional
from loredb.runtime.tasks import Pacer
from loredb.v1.record_pb2 import Filter
from loredb.v1.sessions_pb2 import SessionsRequest
from loredb_storage.index.arrays import Mask, view
from loredb_storage.index.index import Index
from loredb_storage.index.pool import IndexPool
from loredb_storage.ledger.backlog import Backlog, unembedded
from loredb_storage.ledger.catalog import Collection, require_history
from loredb_storage.ledger.log import Log
from loredb_storage.search import versions
from loredb_storage.search.context import ContextSearch
from loredb_storage.search.groups import documents_in, sessions_in
from loredb_storage.search.scan import Listed, first_of, id_sign
from loredb_storage.search.streams import Search, viewer_of

T = TypeVar("T")

# Vectors are waited for when at most this many are missing, and they are at least this share.
FEW_UNEMBEDDED = 64
NOTICEABLE_SHARE = 0.01
MAX_POOLED = 64  # indexes; holding every one at once could exhaust memory


class Searcher:
    """Opens the indexes that a request needs, brings them level, and reads them."""

    def __init__(self, log: Log, pool: IndexPool, backlog: Backlog) -> None:
        self._log = log
        self._catalog = log.view.catalog
        self._pool = pool
        self._backlog = backlog
        self.vector_plans: Counter[str] = Counter()

    async def count(self, collection: Collection, where: Filter, caller: Caller) -> int:
        """Count the memories that the caller can see and that pass a filter."""

        def count(index: Index) -> int:
            return int(np.count_nonzero(self._mask(index, where, caller)))

        return await self._read(collection, where, count)

    async def count_deleted(self, collection: Collection, where: Filter, caller: Caller) -> int:
        """Count the deletions that have not been undone, of memories that pass a filter."""

        def count(index: Index) -> int:
            _, rows = versions.versions_in(index, viewer_of(caller), where, only_deletions=True)
            return len(rows)

        return await self._read(collection, where, count)

    async def ever_matching(
        self, collection: Collection, where: Filter, caller: Caller
    ) -> list[int]:
        """List the ids of the memories of which any version matches, deleted ones too."""

        def ids(index: Index) -> list[int]:
            seen = index.table.ever_visible(viewer_of(caller))
            matching = view(index.table.columns.id)[index.matching(seen, where)]
            return list(dict.fromkeys(matching.tolist()))

        return await self._read(collection, where, ids)

    async def conflicts(self, collection: Collection, as_of: int | None) -> list[tuple[int, int]]:
        """List the ids of each pair of notes that conflict, newer first."""
        where = Filter(as_of=as_of, notes=True)
        time = MAX_TIME if as_of is None else min(as_of, MAX_TIME)

        def pairs(index: Index) -> list[tuple[int, int]]:
            notes = set(view(index.table.columns.id)[self._mask(index, where, SYSTEM)].tolist())
            return [pair for pair in index.links.conflicts(time) if notes.issuperset(pair)]

        return await self._read(collection, where, pairs)

    async def scan(self, request: st.ScanRequest, caller: Caller) -> st.ScanResponse:
        """List the first of what passes a filter, merged from every namespace in reach."""
        where = request.filter
        by_key = request.order == st.ScanRequest.ORDER_KEY

        def first(index: Index) -> list[Listed]:
            if request.order in versions.ORDERS:
                return versions.latest_versions(index, viewer_of(caller), request)
            if request.with_deleted:
                last = index.table.last_versions(viewer_of(caller))
                mask = index.matching(last, where)
            else:
                mask = self._mask(index, where, caller)
            if request.visibility:
                mask = index.table.with_visibility(mask, request.visibility)
            if request.last_of_sessions:
                mask = index.table.last_of_sessions(mask, caller.user)
            return first_of(index, mask, request)

        collections = self._catalog.select(caller, namespace_of(request), where.collection)
        pages = [await self._read(collection, where, first, by_key) for collection in collections]
        merged = heapq.merge(*pages, reverse=by_key and request.descending)
        rows = list(islice(merged, request.limit))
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

    async def sessions(
        self, collection: Collection, request: SessionsRequest, caller: Caller
    ) -> st.ScanSessionsResponse:
        """Describe a page of the sessions of which the caller can see something."""
        where = Filter(as_of=optional(request, "as_of"), session_id=request.session_id)

        def page(index: Index) -> st.ScanSessionsResponse:
            return sessions_in(index, self._mask(index, where, caller), request, caller.user)

        return await self._read(collection, where, page)

    async def documents(
        self, collection: Collection, request: st.ScanDocumentsRequest, caller: Caller
    ) -> st.ScanDocumentsResponse:
        """List the documents that have a section which the caller can see, and has not ended."""
        where = Filter(as_of=optional(request, "as_of"))
        now = request.as_of if request.HasField("as_of") else self._log.now()

        def listed(index: Index) -> st.ScanDocumentsResponse:
            current = index.table.not_ended(self._mask(index, where, caller), now)
            return documents_in(index, current, request)

        index = await self._pool.open(collection)
        await index.catch_up()
        await index.documents.prepare()
        return await self._read(collection, where, listed)

    async def candidates(
        self, request: st.CandidatesRequest, caller: Caller
    ) -> st.CandidatesResponse:
        """Find the best of each stream in every namespace in reach."""
        config = self._log.config
        response = st.CandidatesResponse()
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
        """Find candidates for a recall, which waits only so long for vectors and indexes."""
        started = monotonic()
        vectors_by = started + request.context.vector_wait_ms / 1000
        indexes_by = started + request.context.index_wait_ms / 1000
        collections = []
        for namespace in dict.fromkeys(request.context.namespaces) or [namespace_of(request)]:
            collections += self._catalog.select(caller, namespace, request.filter.collection)
        require_history(collections, optional(request.filter, "as_of"))
        search = ContextSearch(request, caller, self._log, self.vector_plans)
        pooled = []
        for collection in collections:
            if request.model and _awaits_a_few_vectors(collection, request.model):
                wait_s = vectors_by - monotonic()
                await self._backlog.wait_until_embedded(collection, request.model, wait_s)
            index = self._pool.loaded.get(collection.number)
            if not (index and index.is_level):
                try:
                    async with asyncio.timeout(indexes_by - monotonic()):
                        index = await self._pool.open(collection)
                        index.read_at = monotonic()
                        await index.catch_up()
                except TimeoutError:
                    response.partial = True
            if index:
                await index.fields.prepare(request.filter)
                pacer = Pacer()
                await self._read_as_is(index, search.pool_statistics)
                await pacer.yield_if_due()
                pooled.append(index)
            if len(pooled) == MAX_POOLED:
                await self._gather(pooled, search, response)
        await self._gather(pooled, search, response)
        if request.model and (records := sum(each.state.records for each in collections)):
            missing = sum(unembedded(each, request.model) for each in collections)
            response.unembedded = missing / records

    async def _gather(
        self, indexes: list[Index], search: ContextSearch, response: st.CandidatesResponse
    ) -> None:
        """Add the candidates of each index, and take it off the list."""
        pacer = Pacer()
        while indexes:
            await self._read_as_is(indexes.pop(), lambda index: search.gather(index, response))
            await pacer.yield_if_due()

    async def _read(
        self,
        collection: Collection,
        where: Filter,
        read: Callable[[Index], T],
        by_key: bool = False,
    ) -> T:
        """Call `read` on a collection's index, once that is level and ready for the filter."""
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
        """Call `read`, and drop the index if that fails."""
        try:
            return read(index)
        except Exception:
            # The traceback keeps views of the columns alive, so they could not grow.
            self._pool.loaded.pop(index.collection.number, None)
            raise

    def _mask(self, index: Index, where: Filter, caller: Caller) -> Mask:
        """Mark what the caller can see and the filter passes."""
        visible = index.table.visible(viewer_of(caller), optional(where, "as_of"), self._log.now())
        return index.matching(visible, where)


def _awaits_a_few_vectors(collection: Collection, model: str) -> bool:
    missing = unembedded(collection, model)
    return NOTICEABLE_SHARE * collection.state.records <= missing <= FEW_UNEMBEDDED
