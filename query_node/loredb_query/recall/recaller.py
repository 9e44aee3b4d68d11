"""A recall, in four steps: embed the question, search storage, rank, and pack the winners.

A step that cannot be done in time is done without, and the answer is marked as degraded.
"""

import asyncio
from copy import copy
from itertools import islice
from math import inf
from time import monotonic, perf_counter

from loredb.internal.storage_pb2 import (
    CandidatesRequest,
    CandidatesResponse,
    ReadRequest,
)
from loredb.model import limits, vectors
from loredb.model.access import Caller
from loredb.model.errors import LoreError
from loredb.rpc.interfaces import StorageService
from loredb.rpc.messages import optional
from loredb.runtime.tasks import Pacer
from loredb.runtime.timeline import Stage
from loredb.v1.memory_pb2 import RecallRequest, RecallResponse
from loredb.v1.record_pb2 import Memory
from loredb_query.language.question import read_question
from loredb_query.models.embedder import Embedder
from loredb_query.models.remote import EmbeddingError
from loredb_query.models.reranker import Reranker
from loredb_query.models.space import Embedding
from loredb_query.recall import selection, stages
from loredb_query.recall.candidates import add_surroundings, search_by_words
from loredb_query.recall.explanation import explain_omissions, explain_record
from loredb_query.recall.metrics import metrics, timed_step
from loredb_query.recall.packer import Packer, budget_of
from loredb_query.recall.pool import Pool
from loredb_query.recall.ranking import Ranking, Shortlist
from loredb_query.records.clock import now_ms
from loredb_query.records.usage import note_answer

DEFAULT_TOP_K = 10
SPARES = 5  # read beyond top_k, to stand in for winners that are left out
MAX_READS = 4
MAX_RERANKED = 20
NOTICEABLE_BACKLOG = 0.01  # the share of memories that have no vector yet

# How much of the deadline may be gone when each of these gives up.
EMBEDDING_SHARE = 0.5
INDEX_SHARE = 0.8
RERANK_SHARE = 0.9
# How long storage may wait for the last few vectors: this share of the deadline, up to a limit.
VECTOR_WAIT_SHARE = 0.25
MAX_VECTOR_WAIT_MS = 300
WORDS_GRACE_S = 0.02  # after the embedding, for the ranking by words that was begun beside it
READ_GRACE_S = 0.1  # so that a search that ends just in time is not wasted


class Recaller:
    """Answers questions, for the RPC and for whatever else in the node searches by meaning."""

    def __init__(
        self, storage: StorageService, embedder: Embedder, reranker: Reranker | None
    ) -> None:
        self.storage = storage
        self.embedder = embedder
        self.reranker = reranker
        self._metrics = metrics()

    async def recall(self, request: RecallRequest, caller: Caller) -> RecallResponse:
        """Answer a request that has been validated, and count the answer."""
        started = perf_counter()
        pacer = Pacer()
        recall = _Recall(self, request, caller)
        await pacer.yield_if_due()  # a long question takes a while to read
        await recall.run()

        response = recall.response
        note_answer(self.storage, caller, request, response, started, recall.locators)
        if response.records:
            self._metrics.answered.inc()
        elif request.unprompted:
            self._metrics.abstained.inc()
        else:
            self._metrics.empty.inc()
        response.degraded = bool(response.degraded_reasons)
        if response.degraded:
            self._metrics.degraded.inc()
        return response


class _Recall:
    """One request on its way through the steps."""

    def __init__(self, recaller: Recaller, request: RecallRequest, caller: Caller) -> None:
        self.response = RecallResponse()
        self.locators: list[int] = []  # of the response's records
        self._left_out: list[selection.Omission] = []
        self._request = request
        self._caller = caller
        self._top_k = min(request.top_k or DEFAULT_TOP_K, limits.MAX_TOP_K)
        self._without = set(request.without)
        self._model_under_way = asyncio.Event()
        self._storage = recaller.storage
        self._embedder = recaller.embedder
        self._reranker = None if RecallRequest.STAGE_RERANK in self._without else recaller.reranker

        self._started = monotonic()
        deadline_ms = min(request.deadline_ms or limits.DEFAULT_DEADLINE_MS, limits.MAX_DEADLINE_MS)
        self._deadline_s = deadline_ms / 1000
        asked_at = request.asked_at or max(request.filter.as_of, 0) or now_ms()
        self._question = read_question(request.query, asked_at)

    async def run(self) -> None:
        """Fill in the response and the locators."""
        if self._request.unprompted and self._question.is_small_talk:
            return
        wanted = self._top_k + SPARES + len(self._request.exclude_ids)
        search = search_by_words(self._request, self._question, wanted)
        with timed_step("embed"):
            embedding = await self._embed_beside_words(search)

        with timed_step("search"):
            found = await self._search(search, embedding)
        if found is None or not found.ids:
            return

        with timed_step("rank"):
            ranking = Ranking(Pool(found, embedding), self._question, self._request)
            stages.rank(ranking)

        with timed_step("pack"):
            await self._pack(ranking)
            if self._request.explain:
                self._explain_omissions(ranking)

    async def _embed_beside_words(self, search: CandidatesRequest) -> Embedding | None:
        """Embed the question. Meanwhile storage ranks by words, which is added to the search."""
        by_meaning = RecallRequest.STAGE_MEANING not in self._without
        if not (by_meaning and self._embedder.loader.model and search.text):
            return await self._embed()
        ranking = asyncio.create_task(self._rank_by_words(search))
        try:
            embedding = await self._embed()
            if self._model_under_way.is_set() and not ranking.done():
                await asyncio.wait([ranking], timeout=WORDS_GRACE_S)
        finally:
            ranking.cancel()
        return embedding

    async def _rank_by_words(self, search: CandidatesRequest) -> None:
        """Add to the search its best by words. If they are not whole, the search finds its own."""
        await self._model_under_way.wait()
        early = copy(search)
        early.context.words_only = True
        early.context.index_wait_ms = self._index_wait_ms()
        try:
            found = await self._storage.candidates(early, self._caller)
        except LoreError:
            return  # the search will meet the same error, if it lasts
        if found.HasField("best_by_words") and not (found.partial or found.missing_shards):
            search.context.best_by_words.CopyFrom(found.best_by_words)

    async def _embed(self) -> Embedding | None:
        """Embed the question, or give None if it is to be matched by words alone."""
        if RecallRequest.STAGE_MEANING in self._without:
            return None
        try:
            async with asyncio.timeout(self._seconds_left(EMBEDDING_SHARE)):
                text = self._question.text
                return await self._embedder.embed_question(text, self._model_under_way)
        except (TimeoutError, EmbeddingError) as error:
            cause = str(error) or "embedding the question would have missed the deadline"
            self._degrade(f"matched by words alone: {cause}")
            return None

    async def _search(
        self, search: CandidatesRequest, embedding: Embedding | None
    ) -> CandidatesResponse | None:
        """Get the candidates and their raw scores from storage, or None if time runs out."""
        add_surroundings(search, self._request, self._question)
        vector_wait_ms = round(self._deadline_s * (1000 * VECTOR_WAIT_SHARE))
        search.context.vector_wait_ms = min(vector_wait_ms, MAX_VECTOR_WAIT_MS)
        search.context.index_wait_ms = self._index_wait_ms()
        if embedding:
            search.model = embedding.space.id
            search.vector.CopyFrom(vectors.from_bytes(embedding.vector.tobytes()))
        try:
            async with asyncio.timeout(self._seconds_left()):
                found = await self._storage.candidates(search, self._caller)
        except TimeoutError:
            self._degrade("the deadline passed before the search finished")
            return None
        for shard in found.missing_shards:
            self._degrade(f"shard {shard} did not answer, so its namespaces are left out")
        if found.partial:
            self._degrade("the deadline came before the latest memories were indexed")
        if found.unembedded > NOTICEABLE_BACKLOG:
            self._degrade("some memories are not embedded yet, and were matched by words alone")
        return found

    def _index_wait_ms(self) -> int:
        return max(round(self._seconds_left(INDEX_SHARE) * 1000), 0)

    async def _pack(self, ranking: Ranking) -> None:
        """Read the best candidates, run the stages that need their text, and fill the budget."""
        budget = budget_of(self._request)
        packer = Packer(budget, keeps_repeats=RecallRequest.STAGE_DUPLICATES in self._without)
        candidates = selection.best_first(ranking, self._left_out)
        pacer = Pacer()
        # One read is nearly always enough. More follow only if duplicates filled the first.
        for attempt in range(MAX_READS):
            wanted = (self._top_k + SPARES) * 2**attempt
            if self._reranker:
                wanted = max(wanted, MAX_RERANKED)
            batch = list(islice(candidates, wanted))
            try:
                async with asyncio.timeout(max(self._seconds_left(), 0) + READ_GRACE_S):
                    records = await self._read(ranking.pool, batch)
            except TimeoutError:
                self._degrade("the deadline passed before the memories had been read")
                break
            if attempt == 0:
                verdicts = await self._rerank(self._reranker, records) if self._reranker else []
                stages.reorder(ranking, Shortlist(records, self._top_k, verdicts))
            await self._add_records(records, ranking, packer, pacer)

            is_full = len(self.locators) == self._top_k or 2 * packer.tokens >= budget
            if is_full or len(batch) < wanted:
                break
            if self._seconds_left() <= 0:
                self._degrade("the deadline passed before duplicates could be made up for")
                break
        self.response.context = "".join(packer.lines)
        self.response.tokens = packer.tokens

    async def _read(self, pool: Pool, indices: list[int]) -> list[Memory]:
        if not indices:
            return []
        where = self._request.filter
        read = ReadRequest(
            collection=where.collection,
            as_of=optional(where, "as_of"),
            include_embeddings=self._request.include_embeddings,
            include_usage=True,
        )
        if pool.found.partial:  # by id, so that what has since been deleted or hidden is not read
            read.ids.extend(pool.ids[index] for index in indices)
        else:
            read.locators.extend([pool.found.locators[index] for index in indices])
        return (await self._storage.read(read, self._caller)).records[:]

    async def _rerank(self, reranker: Reranker, records: list[Memory]) -> list[float]:
        """Get the reranker's verdicts on as many of the first records as there is time for."""
        texts = [record.data for record in records[:MAX_RERANKED]]
        until = monotonic() + self._seconds_left(RERANK_SHARE)
        with Stage("rerank"):
            verdicts = await reranker.scores(self._question.text, texts, until)
        if len(verdicts) < len(texts):
            cause = "the deadline came first" if reranker.loader.model else reranker.loader.status
            self._degrade(f"not all were reranked: {cause}")
        return verdicts

    async def _add_records(
        self, records: list[Memory], ranking: Ranking, packer: Packer, pacer: Pacer
    ) -> None:
        """Add to the response, in order and up to `top_k`, the records that the packer takes."""
        for record in records:
            if len(self.locators) == self._top_k:
                return
            if pacer.is_due():
                await pacer.yield_if_due()
            index = ranking.pool.index_of[record.id]
            record.conflicts_with.extend(ranking.conflicts.get(record.id, ()))
            if reason := packer.add(record):
                self._left_out.append((index, reason))
                continue
            record.score = ranking.scores[index]
            record.relevance = ranking.relevance[index]
            if self._request.explain:
                explain_record(record, ranking, index)
            self.response.records.append(record)
            self.locators.append(ranking.pool.found.locators[index])

    def _explain_omissions(self, ranking: Ranking) -> None:
        """List what was left out, but for what a full answer would have had no place for anyway."""
        records = self.response.records
        min_score = records[-1].score if len(records) == self._top_k else -inf
        self.response.left_out.extend(explain_omissions(ranking, self._left_out, min_score))

    def _degrade(self, reason: str) -> None:
        self.response.degraded_reasons.append(reason)

    def _seconds_left(self, share: float = 1) -> float:
        """Give the time until this share of the deadline has gone."""
        return self._started + share * self._deadline_s - monotonic()
