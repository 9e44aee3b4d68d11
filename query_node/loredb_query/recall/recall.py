"""`recall`: embed the question, gather candidates, fuse their scores, and pack the winners."""

import asyncio
from contextlib import suppress
from math import isnan

import numpy as np

from loredb import limits, vectors
from loredb.access import Caller, namespace_of
from loredb.errors import LoreError
from loredb.interfaces import StorageService
from loredb.v1 import storage_pb2 as st
from loredb.v1.memory_pb2 import RecallRequest, RecallResponse
from loredb.v1.record_pb2 import Memory
from loredb.weights import importance_of
from loredb_query.embedding.embedder import Embedder
from loredb_query.recall.context import estimate_tokens, fewest_tokens, line_of
from loredb_query.recall.fusion import Scores, fuse
from loredb_query.recall.question import keywords

DEFAULT_TOP_K = 10
DEFAULT_BUDGET_TOKENS = 2000
DEFAULT_DEADLINE_MS = 2000
CANDIDATES_PER_STREAM = 50
SPARES = 10  # read beyond top_k, to stand in for winners that do not fit
BM25_B = 0.4  # a longer memory usually says more, so length is held against it only lightly
VECTOR_WAIT_MS = 300
NOTICEABLE_BACKLOG = 0.01


class Recaller:
    def __init__(self, storage: StorageService, embedder: Embedder) -> None:
        self._storage = storage
        self._embedder = embedder
        self._notes: set[asyncio.Task[None]] = set()

    async def recall(self, request: RecallRequest, caller: Caller) -> RecallResponse:
        response = RecallResponse()
        deadline_ms = min(request.deadline_ms or DEFAULT_DEADLINE_MS, limits.MAX_DEADLINE_MS)
        top_k = min(request.top_k or DEFAULT_TOP_K, limits.MAX_TOP_K)
        ask = st.CandidatesRequest(
            namespace=namespace_of(request),
            filter=request.filter,
            text=keywords(request.query),
            bm25_b=BM25_B,
            limit=max(CANDIDATES_PER_STREAM, top_k + SPARES),
            weighting=st.WEIGHTING_RECALL,
            score_all=True,
            current_only=not request.filter.HasField("valid_at"),
            vector_wait_ms=min(VECTOR_WAIT_MS, deadline_ms // 4),
        )
        try:
            async with asyncio.timeout(deadline_ms / 1000):
                await self._add_meaning(ask, request.query, deadline_ms / 2000, response)
                found = await self._storage.candidates(ask, caller)
        except TimeoutError:
            response.degraded_reasons.append("the deadline passed before the search finished")
        else:
            if found.embedding_backlog > NOTICEABLE_BACKLOG * found.records:
                reason = f"{found.embedding_backlog} memories are not embedded yet"
                response.degraded_reasons.append(f"{reason}, and were matched by words alone")
            await self._answer(request, caller, found, top_k, response)
        response.degraded = bool(response.degraded_reasons)
        return response

    async def _add_meaning(
        self, ask: st.CandidatesRequest, question: str, wait_s: float, response: RecallResponse
    ) -> None:
        try:
            async with asyncio.timeout(wait_s):
                vector, why_not = await self._embedder.embed_question(question), ""
        except TimeoutError:
            vector, why_not = None, "embedding the question would have missed the deadline"
        if vector is None:
            why_not = why_not or self._embedder.status
            response.degraded_reasons.append(f"matched by words alone: {why_not}")
        else:
            ask.model = self._embedder.name
            ask.vector.CopyFrom(vectors.from_bytes(vector.tobytes()))

    async def _answer(
        self,
        request: RecallRequest,
        caller: Caller,
        found: st.CandidatesResponse,
        top_k: int,
        response: RecallResponse,
    ) -> None:
        if not found.ids:
            return
        parts = fuse(found)
        scores = np.sum(list(parts.values()), axis=0)
        # Of two equal matches, the newer is more likely to be true.
        order = np.lexsort((np.array(found.ids), scores))[::-1][: top_k + SPARES].tolist()
        candidate_of = {found.ids[i]: i for i in order}
        read = st.ReadRequest(
            locators=[found.locators[i] for i in order],
            as_of=request.filter.as_of if request.filter.HasField("as_of") else None,
            include_embeddings=request.include_embeddings,
            include_usage=True,
        )
        budget = (
            request.budget_tokens if request.HasField("budget_tokens") else DEFAULT_BUDGET_TOKENS
        )
        lines: list[str] = []
        for record in (await self._storage.read(read, caller)).records:
            if len(lines) == top_k or fewest_tokens(record.data) > budget - response.tokens:
                continue
            line = line_of(record)
            if (cost := estimate_tokens(line)) <= budget - response.tokens:
                record.score = scores[candidate_of[record.id]]
                if request.explain:
                    _explain(record, found, parts, candidate_of[record.id])
                lines.append(line)
                response.tokens += cost
                response.records.append(record)
        response.context = "".join(lines)
        if lines and (request.track_usage or not request.HasField("track_usage")):
            locators = [found.locators[candidate_of[record.id]] for record in response.records]
            note = asyncio.create_task(self._note_recalls(locators, caller))
            self._notes.add(note)
            note.add_done_callback(self._notes.discard)

    async def _note_recalls(self, locators: list[int], caller: Caller) -> None:
        with suppress(LoreError):  # the answer has gone out, and a lost count does little harm
            await self._storage.note_recalls(st.NoteRecallsRequest(locators=locators), caller)


def _explain(
    record: Memory, found: st.CandidatesResponse, parts: dict[str, Scores], candidate: int
) -> None:
    explain, bm25, cosine = record.explain, found.bm25[candidate], found.similarities[candidate]
    explain.score, explain.weight, explain.recency_factor = (
        record.score,
        found.weights[candidate],
        1,
    )
    explain.importance, explain.confidence = importance_of(record), record.confidence
    explain.lexical, explain.semantic = bm25 > 0, not isnan(cosine)
    if explain.lexical:
        explain.bm25 = bm25
    if explain.semantic:
        explain.similarity = cosine
    explain.parts.update({name: float(part[candidate]) for name, part in parts.items()})
