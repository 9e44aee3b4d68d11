"""Searching and counting by the fixed formulas that memory.proto states.

Unlike recall, a search uses no model of the server's: only words, and the caller's own vectors.
"""

from operator import mul
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from loredb.internal.storage_pb2 import (
    WEIGHTING_SEARCH,
    CandidatesRequest,
    CandidatesResponse,
    ReadRequest,
    ScanRequest,
)
from loredb.model import limits
from loredb.model.access import Caller, namespace_of
from loredb.model.errors import Code, refused
from loredb.model.weights import search_weight
from loredb.rpc.interfaces import StorageService
from loredb.v1.memory_pb2 import CountRequest, CountResponse, SearchRequest, SearchResponse
from loredb.v1.record_pb2 import Filter, Memory
from loredb_query.api import validation
from loredb_query.api.group import RpcGroup
from loredb_query.api.responses import with_records_of
from loredb_query.recall.explanation import explain_match
from loredb_query.recall.stages.fusion import RRF_K

DEFAULT_TOP_K = 10
MIN_HALF_LIFE_MS = 1000
BM25_B = 0.75


class _Ranked(NamedTuple):
    """Storage's candidates in order. A row is a candidate's place in every column."""

    found: CandidatesResponse
    rows: list[int]  # of the page that was asked for, best first
    scores: list[float]
    lexical_ranks: NDArray[np.int64] | None = None  # these two, if two lists were fused
    semantic_ranks: NDArray[np.int64] | None = None

    def locators(self) -> list[int]:
        locators = self.found.locators
        return [locators[row] for row in self.rows]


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
        ranked = None
        if request.query or request.HasField("embedding"):
            ranked = await _ranked(self.storage, request, caller, page)
            locators = ranked.locators()
        else:
            scan_cap = self.config.query_scan_cap
            locators = await _listed(self.storage, request, caller, page, scan_cap)

        read = ReadRequest(
            locators=locators,
            as_json=request.as_json and not request.explain,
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
            _explain(found.records[:], ranked)
        response = with_records_of(found, SearchResponse)
        response.total = len(found.records_json or found.records)
        return response

    async def count(self, request: CountRequest, caller: Caller) -> CountResponse:
        validation.check_filter(request.filter)
        if request.deleted:
            caller = caller.as_a_person()  # as for the list of them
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
) -> list[int]:
    """Give a page of locators for a search with neither words nor a vector, in order of time."""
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
    locators = (await storage.scan(scan, caller)).locators[:]
    if is_scanned_backwards:
        locators.reverse()
    return locators[page]


async def _ranked(
    storage: StorageService, request: SearchRequest, caller: Caller, page: slice
) -> _Ranked:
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
    if is_fused:
        return _by_reciprocal_rank(found, page)
    raw_scores = found.bm25 if request.query else found.similarities
    return _by_score(found, raw_scores[:], page)


def _by_score(found: CandidatesResponse, raw_scores: list[float], page: slice) -> _Ranked:
    """Rank by the one raw score that the search has, times the weight. Ties go by id."""
    scores = list(map(mul, raw_scores, found.weights[:]))
    rows = sorted(range(len(scores)), key=found.ids[:].__getitem__)
    rows.sort(key=scores.__getitem__, reverse=True)
    return _Ranked(found, rows[page], scores)


def _by_reciprocal_rank(found: CandidatesResponse, page: slice) -> _Ranked:
    """Rank by each memory's places in the list by words and the list by vector. Ties go by id."""
    ids = np.asarray(found.ids)
    bm25 = np.asarray(found.bm25)
    lexical = _ranks(np.where(bm25 == 0, np.nan, bm25), ids)
    semantic = _ranks(np.asarray(found.similarities), ids)
    scores = np.where(lexical > 0, 1 / (RRF_K + lexical), 0)
    scores += np.where(semantic > 0, 1 / (RRF_K + semantic), 0)
    rows = np.lexsort((ids, -scores))[page]
    return _Ranked(found, rows.tolist(), scores.tolist(), lexical, semantic)


def _ranks(scores: NDArray[np.float64], ids: NDArray[np.uint64]) -> NDArray[np.int64]:
    """Give each row's place from 1, best first and then by id, or 0 if its score is NaN."""
    ranks = np.empty(len(ids), np.int64)
    ranks[np.lexsort((ids, -scores))] = np.arange(1, len(ids) + 1)  # NaN sorts last
    ranks[np.isnan(scores)] = 0
    return ranks


def _explain(records: list[Memory], ranked: _Ranked | None) -> None:
    """Say on each record how it came by its place."""
    row_of = {ranked.found.ids[row]: row for row in ranked.rows} if ranked else {}
    for record in records:
        explain = record.explain
        explain.importance = record.importance
        explain.confidence = record.confidence
        explain.weight = record.importance * record.confidence
        explain.recency_factor = 1.0
        if ranked:
            _explain_score(record, ranked, row_of[record.id])


def _explain_score(record: Memory, ranked: _Ranked, row: int) -> None:
    explain = record.explain
    found = ranked.found
    explain.score = ranked.scores[row]
    explain_match(explain, found.bm25[row], found.similarities[row])
    if ranked.lexical_ranks is None or ranked.semantic_ranks is None:
        explain.weight = search_weight(record)
        explain.recency_factor = found.weights[row] / explain.weight
        return
    explain.weight = 1.0
    explain.rrf = explain.score
    explain.lexical_rank = ranked.lexical_ranks[row]
    explain.semantic_rank = ranked.semantic_ranks[row]
