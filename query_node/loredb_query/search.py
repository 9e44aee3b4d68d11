"""`search`: the fixed formulas that memory.proto states, over words and the caller's vectors."""

from math import isnan
from typing import NamedTuple

from loredb import limits
from loredb.access import Caller, namespace_of
from loredb.errors import Code, refused
from loredb.interfaces import StorageService
from loredb.v1 import storage_pb2 as st
from loredb.v1.memory_pb2 import SearchRequest, SearchResponse
from loredb.v1.record_pb2 import Filter, Memory
from loredb.weights import search_weight
from loredb_query.messages import with_records_of

DEFAULT_TOP_K = 10
MIN_HALF_LIFE_MS = 1000
BM25_B = 0.75
RRF_K = 60


class Hit(NamedTuple):
    negated_score: float  # first, so that hits sort best first and then by id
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
    if request.query or request.HasField("embedding"):
        hits = (await _ranked(storage, request, caller, end))[offset:end]
    else:
        hits = (await _listed(storage, request, caller, end, scan_cap))[offset:end]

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
    storage: StorageService, request: SearchRequest, caller: Caller, end: int, scan_cap: int
) -> list[Hit]:
    newest = request.order == SearchRequest.ORDER_NEWEST
    capped = scan_cap > 0 and scan_cap_applies(request.filter)
    # Under a cap only the newest are considered, unless the oldest are asked for by name.
    backwards = capped and not request.order
    scan = st.ScanRequest(
        namespace=namespace_of(request),
        filter=request.filter,
        order=st.ScanRequest.ORDER_NEWEST if newest or backwards else st.ScanRequest.ORDER_OLDEST,
        limit=scan_cap if backwards else min(end, scan_cap) if capped else end,
    )
    found = await storage.scan(scan, caller)
    rows = list(zip(found.ids[:], found.locators[:], strict=True))
    return [Hit(-0.0, *row) for row in (rows[::-1] if backwards else rows)[:end]]


async def _ranked(
    storage: StorageService, request: SearchRequest, caller: Caller, end: int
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
        ask.limit = 4 * end + 32  # a memory that is middling in both lists can still win
    else:
        ask.limit, ask.weighting = end, st.WEIGHTING_SEARCH
        if request.half_life_ms:
            ask.half_life_ms = max(request.half_life_ms, MIN_HALF_LIFE_MS)
    found = await storage.candidates(ask, caller)
    columns = found.ids, found.locators, found.weights, found.bm25, found.similarities
    rows = list(zip(*(column[:] for column in columns), strict=True))
    if fused:
        return _by_reciprocal_rank(rows, end)
    return sorted(Hit(-row[2] * (row[3] or row[4]), *row) for row in rows)


def _by_reciprocal_rank(rows: list[tuple[int, int, float, float, float]], end: int) -> list[Hit]:
    by_words = sorted((-row[3], row[0]) for row in rows if row[3])
    by_vector = sorted((-row[4], row[0]) for row in rows if not isnan(row[4]))
    lexical = {memory_id: rank for rank, (_, memory_id) in enumerate(by_words, 1)}
    semantic = {memory_id: rank for rank, (_, memory_id) in enumerate(by_vector, 1)}
    scored = []
    for row in rows:
        a, b = lexical.get(row[0], 0), semantic.get(row[0], 0)
        scored.append((-((a and 1 / (RRF_K + a)) + (b and 1 / (RRF_K + b))), *row, a, b))
    return [Hit(*fields) for fields in sorted(scored)[:end]]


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
