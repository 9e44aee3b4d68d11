"""The calls that read indexes: candidates, scans and counts."""

import heapq
from collections import Counter
from collections.abc import Callable
from itertools import chain, islice
from time import monotonic
from typing import TypeVar

import numpy as np

from loredb.access import Caller, namespace_of
from loredb.errors import Code, refused
from loredb.v1 import storage_pb2 as st
from loredb.v1.record_pb2 import Filter
from loredb.vectors import check_width, to_array
from loredb_storage.index.arrays import Mask, Positions, best, view
from loredb_storage.index.index import Index
from loredb_storage.index.pool import IndexPool
from loredb_storage.index.selection import Selection
from loredb_storage.index.tokenizer import query_terms
from loredb_storage.index.vectors import unit
from loredb_storage.ledger.backlog import Backlog, unembedded
from loredb_storage.ledger.catalog import Collection
from loredb_storage.ledger.log import Log
from loredb_storage.records import ROW_BITS

T = TypeVar("T")

# Vectors are waited for when at most this many are missing, and they are at least this share.
FEW_UNEMBEDDED = 64
NOTICEABLE_SHARE = 0.01


class Finder:
    def __init__(self, log: Log, pool: IndexPool, backlog: Backlog) -> None:
        self._log = log
        self._catalog = log.view.catalog
        self._pool = pool
        self._backlog = backlog
        self.vector_plans: Counter[str] = Counter()

    async def count(self, collection: Collection, where: Filter, caller: Caller) -> int:
        return await self._read(
            collection, lambda index: int(np.count_nonzero(self._masks(index, where, caller)[1]))
        )

    async def scan(self, request: st.ScanRequest, caller: Caller) -> st.ScanResponse:
        def first(index: Index) -> list[tuple[int, int, int]]:
            columns, mask = index.table.columns, self._masks(index, request.filter, caller)[1]
            if request.after_id:
                mask = mask & (view(columns.id) > min(request.after_id, np.iinfo(np.int64).max))
            positions = np.flatnonzero(mask)
            ids = view(columns.id)
            keys = view(columns.created)[positions] if request.order else ids[positions]
            newest = request.order == st.ScanRequest.ORDER_NEWEST
            # Newest first is oldest first backwards, ties included.
            ties = -ids if newest else ids
            chosen = best(keys if newest else -keys, positions, ties, request.limit)
            sign, positions = -1 if newest else 1, positions[chosen]
            order = (sign * keys[chosen]).tolist(), ties[positions].tolist()
            return list(zip(*order, _locators(index, positions), strict=True))

        collections = self._catalog.select(caller, namespace_of(request), request.filter.collection)
        pages = [await self._read(collection, first) for collection in collections]
        rows = list(islice(heapq.merge(*pages), request.limit))
        return st.ScanResponse(ids=[abs(row[1]) for row in rows], locators=[row[2] for row in rows])

    async def candidates(
        self, request: st.CandidatesRequest, caller: Caller
    ) -> st.CandidatesResponse:
        if request.text and self._log.config.no_lexical_index and not request.model:
            raise refused(Code.NOT_READY, "query", "this server runs with --no-lexical-index")
        if request.HasField("vector") and not request.model:
            check_width([request.vector], self._log.config.embedding_dim)
        terms, response = query_terms(request.text), st.CandidatesResponse()
        collections = self._catalog.select(caller, namespace_of(request), request.filter.collection)
        give_up = monotonic() + request.vector_wait_ms / 1000
        for collection in collections:
            if request.model:
                missing = unembedded(collection, request.model)
                if NOTICEABLE_SHARE * collection.state.records <= missing <= FEW_UNEMBEDDED:
                    wait_s = give_up - monotonic()
                    await self._backlog.wait_until_embedded(collection, request.model, wait_s)
                response.records += collection.state.records
                response.embedding_backlog += unembedded(collection, request.model)
            await self._read(collection, lambda i: self._rank(i, request, terms, caller, response))
        return response

    async def _read(self, collection: Collection, read: Callable[[Index], T]) -> T:
        index = await self._pool.open(collection)
        index.read_at = monotonic()
        await index.catch_up()
        async with index.graph_lock:
            return self._read_now(index, read)

    def _read_now(self, index: Index, read: Callable[[Index], T]) -> T:
        try:
            return read(index)
        except Exception:
            # The traceback keeps views of the columns alive, so they could not grow.
            self._pool.loaded.pop(index.collection.number, None)
            raise

    def _masks(self, index: Index, where: Filter, caller: Caller) -> tuple[Mask, Mask]:
        """What the caller can see, and the part of it that passes the filter."""
        as_of = where.as_of if where.HasField("as_of") else None
        visible = index.table.visible(_viewer(caller), as_of, self._log.now())
        return visible, index.table.matching(visible, where)

    def _rank(
        self,
        index: Index,
        request: st.CandidatesRequest,
        terms: list[str],
        caller: Caller,
        into: st.CandidatesResponse,
    ) -> None:
        where = request.filter
        in_the_past = where.HasField("as_of")
        now = where.as_of if in_the_past else self._log.now()
        visible, mask = self._masks(index, where, caller)
        if request.current_only:
            mask = index.table.not_ended(mask, now)
        weighting, half_life_ms = request.weighting, request.half_life_ms
        selection = Selection(index.table, mask, request.limit, weighting, half_life_ms, now)

        by_words: dict[int, float] = {}
        by_vector: dict[int, float] = {}
        words = query = None
        if terms:
            if in_the_past:
                corpus = index.text.corpus(visible)
            else:
                corpus = index.current_corpus(_viewer(caller), visible)
            words = index.text.query(terms, corpus, visible, request.bm25_b)
            by_words = words.top(selection).as_dict()
        space = index.model_vectors if request.model else index.caller_vectors
        if request.HasField("vector") and len(space) and request.model in ("", index.model):
            query = unit(to_array(request.vector))
            floor = request.min_similarity if request.HasField("min_similarity") else -np.inf
            ef = self._log.config.ann_ef_search
            by_vector = space.top(query, selection, floor, ef, self.vector_plans).as_dict()

        found = list(dict.fromkeys(chain(by_words, by_vector)))
        positions = np.array(found, np.int64)
        into.locators.extend(_locators(index, positions))
        into.ids.extend(view(index.table.columns.id)[positions].tolist())
        into.weights.extend(selection.weights(positions).tolist())
        if request.score_all and words:
            into.bm25.extend(words.scores(positions).tolist())
        else:
            into.bm25.extend([by_words.get(position, 0.0) for position in found])
        if request.score_all and query is not None:
            into.similarities.extend(space.similarities(query, positions).tolist())
        else:
            into.similarities.extend([by_vector.get(position, np.nan) for position in found])


def _viewer(caller: Caller) -> str | None:
    return None if caller.admin else caller.user


def _locators(index: Index, positions: Positions) -> list[int]:
    base = index.collection.number << ROW_BITS
    return [base | row for row in view(index.table.columns.latest_row)[positions].tolist()]
