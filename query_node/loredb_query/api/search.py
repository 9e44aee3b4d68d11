"""`search`: the fixed formulas that memory.proto states, over words and the caller's vectors."""

from math import isnan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from loredb.model import limits
from loredb.model.access import Caller, namespace_of
from loredb.model.errors import Code, refused
from loredb.model.weights import search_weight
from loredb.rpc.interfaces import StorageService
from loredb.runtime.tasks import Pacer
from loredb.v1 import storage_pb2 as st
from loredb.v1.memory_pb2 import SearchRequest, SearchResponse
from loredb.v1.record_pb2 import Filter, Memory
from loredb_query.api.responses import with_records_of

DEFAULT_TOP_K = 10
MIN_HALF_LIFE_MS = 1000
BM25_B = 0.75
RRF_K = 60


class Hit(NamedTuple):
    negated_score: float
    id: int
    locator: int
    weight: float = 1.0
    bm25: float = 0.0
    similarity: float = float("nan")
    lexical_rank: int = 0
    semantic_rank: int = 0


async def search(
    storage: StorageService, request: SearchRequest, caller: Caller, scan_cap: int
) -> SearchResponse:
    offset = min(request.offset, limits.MAX_OFFSET)
    end = offset + min(request.top_k or DEFAULT_TOP_K, limits.MAX_TOP_K)
    page = slice(offset, end)
    if request.query or request.HasField("embedding"):
        hits = await _ranked(storage, request, caller, page)
    else:
        hits = await _listed(storage, request, caller, page, scan_cap)

    read = st.ReadRequest(
        locators=[hit.locator for hit in hits],
        include_embeddings=request.include_embeddings,
        include_usage=True,
        track_usage=request.track_usage or not request.HasField("track_usage"),
    )
    if request.filter.HasField("as_of"):
        read.as_of = request.filter.as_of
    found = await storage.read(read, caller)
    if found.truncated:
        rule = f"these records exceed the {limits.MAX_REPLY_BYTES} bytes of a reply: ask for fewer"
        raise refused(Code.PAYLOAD_TOO_LARGE, "top_k", rule)
    if request.explain:
        by_id = {hit.id: hit for hit in hits}
        for record in found.records:
            _explain(record, by_id[record.id])
    response = with_records_of(found, SearchResponse)
    response.total = len(found.records)
    return response


def scan_cap_applies(where: Filter) -> bool:
    return not where.tags or where.HasField("start_time") or where.HasField("end_time")


async def _listed(
    storage: StorageService, request: SearchRequest, caller: Caller, page: slice, scan_cap: int
) -> list[Hit]:
    newest = request.order == SearchRequest.ORDER_NEWEST
    capped = scan_cap > 0 and scan_cap_applies(request.filter)
    # Under a cap only the newest are considered, unless the oldest are asked for by name.
    backwards = capped and not request.order
    scan = st.ScanRequest(
        namespace=namespace_of(request),
        filter=request.filter,
        order=st.ScanRequest.ORDER_NEWEST if newest or backwards else st.ScanRequest.ORDER_OLDEST,
        limit=scan_cap if backwards else min(page.stop, scan_cap) if capped else page.stop,
    )
    found = await storage.scan(scan, caller)
    rows = list(zip(found.ids[:], found.locators[:], strict=True))
    return [Hit(-0.0, *row) for row in (rows[::-1] if backwards else rows)[page]]


async def _ranked(
    storage: StorageService, request: SearchRequest, caller: Caller, page: slice
) -> list[Hit]:
    ask = st.CandidatesRequest(
        namespace=namespace_of(request), filter=request.filter, text=request.query, bm25_b=BM25_B
    )
    if request.HasField("embedding"):
        ask.vector.CopyFrom(request.embedding)
        if request.HasField("min_score"):
            ask.min_similarity = request.min_score
    fused = bool(request.query) and request.HasField("embedding")
    if fused:
        ask.limit = 4 * page.stop + 32  # a memory that is middling in both lists can still win
    else:
        ask.limit = page.stop
        ask.weighting = st.WEIGHTING_SEARCH
        if request.half_life_ms:
            ask.half_life_ms = max(request.half_life_ms, MIN_HALF_LIFE_MS)
    found = await storage.candidates(ask, caller)
    pacer = Pacer()
    columns = []
    for column in (found.ids, found.locators, found.weights, found.bm25, found.similarities):
        columns.append(column[:])
        if pacer.is_due():  # a deep page has very many candidates
            await pacer.breathe()
    return _by_reciprocal_rank(columns, page) if fused else _by_score(columns, page)


def _by_score(columns: list[list[Any]], page: slice) -> list[Hit]:
    ids, _, weights, bm25, similarities = columns
    negated_scores = [
        -weight * (by_words or by_vector)
        for weight, by_words, by_vector in zip(weights, bm25, similarities, strict=True)
    ]
    best_first = sorted(range(len(ids)), key=ids.__getitem__)
    best_first.sort(key=negated_scores.__getitem__)
    return [Hit(negated_scores[row], *(each[row] for each in columns)) for row in best_first[page]]


def _by_reciprocal_rank(columns: list[list[Any]], page: slice) -> list[Hit]:
    ids = np.array(columns[0], np.uint64)
    bm25 = np.array(columns[3])
    lexical = _ranks(np.where(bm25 == 0, np.nan, bm25), ids)
    semantic = _ranks(np.array(columns[4]), ids)
    scores = (lexical > 0) / (RRF_K + lexical) + (semantic > 0) / (RRF_K + semantic)
    hits = []
    for row in np.lexsort((ids, -scores))[page].tolist():
        fields = (*(each[row] for each in columns), int(lexical[row]), int(semantic[row]))
        hits.append(Hit(-float(scores[row]), *fields))
    return hits


def _ranks(scores: NDArray[np.float64], ids: NDArray[np.uint64]) -> NDArray[np.int64]:
    """Give each row's place from 1, best first and then by id, or 0 if its score is NaN."""
    ranks = np.empty(len(ids), np.int64)
    ranks[np.lexsort((ids, -scores))] = np.arange(1, len(ids) + 1)  # NaN sorts last
    ranks[np.isnan(scores)] = 0
    return ranks


def _explain(record: Memory, hit: Hit) -> None:
    explain = record.explain
    explain.score = -hit.negated_score
    explain.importance, explain.confidence = record.importance, record.confidence
    explain.lexical, explain.semantic = hit.bm25 > 0, not isnan(hit.similarity)
    explain.weight = explain.recency_factor = 1.0
    if explain.lexical:
        explain.bm25 = hit.bm25
    if explain.semantic:
        explain.similarity = hit.similarity
    if hit.lexical_rank or hit.semantic_rank:
        explain.rrf = explain.score
        explain.lexical_rank, explain.semantic_rank = hit.lexical_rank, hit.semantic_rank
    elif explain.lexical or explain.semantic:
        explain.weight = search_weight(record)
        explain.recency_factor = hit.weight / explain.weight
    else:
        explain.weight = record.importance * record.confidence
