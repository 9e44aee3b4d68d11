"""Searching and counting by the fixed formulas that memory.proto states.

Unlike recall, a search uses no model of the server's: only words, and the caller's own vectors.
"""

from math import nan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from loredb.model import limits
from loredb.model.access import Caller, namespace_of
from loredb.model.errors import Code, refused
from loredb.model.weights import search_weight
from loredb.rpc.interfaces import StorageService
from loredb.runtime.tasks import Pacer
from loredb.v1.memory_pb2 import CountRequest, CountResponse, SearchRequest, SearchResponse
from loredb.v1.record_pb2 import Filter, Memory
from loredb.v1.storage_pb2 import WEIGHTING_SEARCH, CandidatesRequest, ReadRequest, ScanRequest
from loredb_query.api import validation
from loredb_query.api.group import RpcGroup
from loredb_query.api.responses import with_records_of
from loredb_query.recall.explanation import explain_match
from loredb_query.recall.stages.fusion import RRF_K

DEFAULT_TOP_K = 10
MIN_HALF_LIFE_MS = 1000
BM25_B = 0.75


class _Hit(NamedTuple):
    """A memory on the page that was asked for, and how it came by its score."""

    id: int
    locator: int
    weight: float = 1.0
    bm25: float = 0.0
    similarity: float = nan
    score: float = 0.0
    lexical_rank: int = 0
    semantic_rank: int = 0


class _Columns(NamedTuple):
    """Storage's candidates, with a list for each of the first five fields of a hit."""

    ids: list[int]
    locators: list[int]
    weights: list[float]
    bm25: list[float]
    similarities: list[float]

    def hit(self, row: int, score: float, lexical_rank: int = 0, semantic_rank: int = 0) -> _Hit:
        return _Hit(
            self.ids[row],
            self.locators[row],
            self.weights[row],
            self.bm25[row],
            self.similarities[row],
            score,
            lexical_rank,
            semantic_rank,
        )


class SearchRpcs(RpcGroup):
    """The RPCs that `--query-scan-cap` bounds."""

    async def search(self, request: SearchRequest, caller: Caller) -> SearchResponse:
        validation.check_filter(request.filter)
        validation.check_size("query", request.query, limits.MAX_QUERY_BYTES)
        validation.check_number("min_score", request.min_score)
        if request.HasField("embedding"):
            validation.check_vectors("embeddings", [request.embedding])

        offset = min(request.offset, limits.MAX_OFFSET)
        page = slice(offset, offset + min(request.top_k or DEFAULT_TOP_K, limits.MAX_TOP_K))
        if request.query or request.HasField("embedding"):
            hits = await _ranked(self.storage, request, caller, page)
        else:
            hits = await _listed(self.storage, request, caller, page, self.config.query_scan_cap)

        read = ReadRequest(
            locators=[hit.locator for hit in hits],
            include_embeddings=request.include_embeddings,
            include_usage=True,
            track_usage=request.track_usage or not request.HasField("track_usage"),
        )
        if request.filter.HasField("as_of"):
            read.as_of = request.filter.as_of
        found = await self.storage.read(read, caller)
        if found.truncated:
            rule = f"these records exceed the {limits.MAX_REPLY_BYTES} bytes of a reply"
            raise refused(Code.PAYLOAD_TOO_LARGE, "top_k", f"{rule}: ask for fewer")
        if request.explain:
            by_id = {hit.id: hit for hit in hits}
            for record in found.records:
                _explain(record, by_id[record.id])
        response = with_records_of(found, SearchResponse)
        response.total = len(found.records)
        return response

    async def count(self, request: CountRequest, caller: Caller) -> CountResponse:
        validation.check_filter(request.filter)
        response = await self.storage.count(request, caller)
        scan_cap = self.config.query_scan_cap
        if 0 < scan_cap < response.count and _is_capped(request.filter):
            return CountResponse(count=scan_cap, capped=True)
        return response


def _is_capped(where: Filter) -> bool:
    """Say whether the scan cap applies. It spares a filter that has tags and no range of time."""
    return not where.tags or where.HasField("start_time") or where.HasField("end_time")


async def _listed(
    storage: StorageService, request: SearchRequest, caller: Caller, page: slice, scan_cap: int
) -> list[_Hit]:
    """Give a page of a search that has neither words nor a vector, in order of time."""
    is_capped = scan_cap > 0 and _is_capped(request.filter)
    # Under a cap only the newest are considered, unless the oldest are asked for by name.
    is_scanned_backwards = is_capped and not request.order
    scan = ScanRequest(namespace=namespace_of(request), filter=request.filter)
    if is_scanned_backwards:
        scan.order = ScanRequest.ORDER_NEWEST
        scan.limit = scan_cap
    else:
        newest_first = request.order == SearchRequest.ORDER_NEWEST
        scan.order = ScanRequest.ORDER_NEWEST if newest_first else ScanRequest.ORDER_OLDEST
        scan.limit = min(page.stop, scan_cap) if is_capped else page.stop
    found = await storage.scan(scan, caller)
    rows = list(zip(found.ids[:], found.locators[:], strict=True))
    if is_scanned_backwards:
        rows.reverse()
    return [_Hit(memory_id, locator) for memory_id, locator in rows[page]]


async def _ranked(
    storage: StorageService, request: SearchRequest, caller: Caller, page: slice
) -> list[_Hit]:
    """Give a page of a search by words, by a vector or by both, best first."""
    search = CandidatesRequest(
        namespace=namespace_of(request), filter=request.filter, text=request.query, bm25_b=BM25_B
    )
    if request.HasField("embedding"):
        search.vector.CopyFrom(request.embedding)
        if request.HasField("min_score"):
            search.min_similarity = request.min_score
    is_fused = bool(request.query) and request.HasField("embedding")
    if is_fused:
        search.limit = 4 * page.stop + 32  # a memory that is middling in both lists can still win
    else:
        search.limit = page.stop
        search.weighting = WEIGHTING_SEARCH
        if request.half_life_ms:
            search.half_life_ms = max(request.half_life_ms, MIN_HALF_LIFE_MS)
    found = await storage.candidates(search, caller)

    pacer = Pacer()
    lists = []
    for column in (found.ids, found.locators, found.weights, found.bm25, found.similarities):
        lists.append(column[:])
        if pacer.is_due():  # a deep page has very many candidates
            await pacer.yield_if_due()
    columns = _Columns._make(lists)
    return _by_reciprocal_rank(columns, page) if is_fused else _by_score(columns, page)


def _by_score(columns: _Columns, page: slice) -> list[_Hit]:
    """Rank by the one raw score that the search has, times the weight. Ties go by id."""
    rows = zip(columns.weights, columns.bm25, columns.similarities, strict=True)
    scores = [weight * (bm25 or similarity) for weight, bm25, similarity in rows]
    best_first = sorted(range(len(scores)), key=columns.ids.__getitem__)
    best_first.sort(key=scores.__getitem__, reverse=True)
    return [columns.hit(row, scores[row]) for row in best_first[page]]


def _by_reciprocal_rank(columns: _Columns, page: slice) -> list[_Hit]:
    """Rank by each memory's places in the list by words and the list by vector. Ties go by id."""
    ids = np.array(columns.ids, np.uint64)
    bm25 = np.array(columns.bm25)
    lexical = _ranks(np.where(bm25 == 0, np.nan, bm25), ids)
    semantic = _ranks(np.array(columns.similarities), ids)
    scores = np.where(lexical > 0, 1 / (RRF_K + lexical), 0)
    scores += np.where(semantic > 0, 1 / (RRF_K + semantic), 0)
    return [
        columns.hit(row, float(scores[row]), int(lexical[row]), int(semantic[row]))
        for row in np.lexsort((ids, -scores))[page].tolist()
    ]


def _ranks(scores: NDArray[np.float64], ids: NDArray[np.uint64]) -> NDArray[np.int64]:
    """Give each row's place from 1, best first and then by id, or 0 if its score is NaN."""
    ranks = np.empty(len(ids), np.int64)
    ranks[np.lexsort((ids, -scores))] = np.arange(1, len(ids) + 1)  # NaN sorts last
    ranks[np.isnan(scores)] = 0
    return ranks


def _explain(record: Memory, hit: _Hit) -> None:
    explain = record.explain
    explain.score = hit.score
    explain.importance = record.importance
    explain.confidence = record.confidence
    explain_match(explain, hit.bm25, hit.similarity)
    explain.weight = 1.0
    explain.recency_factor = 1.0
    if hit.lexical_rank or hit.semantic_rank:
        explain.rrf = explain.score
        explain.lexical_rank = hit.lexical_rank
        explain.semantic_rank = hit.semantic_rank
    elif explain.lexical or explain.semantic:
        explain.weight = search_weight(record)
        explain.recency_factor = hit.weight / explain.weight
    else:
        explain.weight = record.importance * record.confidence
