"""`recall`: embed the question, gather candidates, rank them, and read and pack the winners."""

import asyncio
from time import monotonic, perf_counter, time_ns

from loredb.model import limits, vectors
from loredb.model.access import Caller, namespace_of
from loredb.model.limits import DAY_MS
from loredb.model.vectors import Floats
from loredb.rpc.interfaces import StorageService
from loredb.runtime.tasks import Pacer
from loredb.v1 import storage_pb2 as st
from loredb.v1.memory_pb2 import LeftOut, RecallRequest, RecallResponse
from loredb.v1.record_pb2 import Memory
from loredb_query.metrics import metrics
from loredb_query.models.embedder import Embedder, Space
from loredb_query.models.remote import EmbeddingError
from loredb_query.models.reranker import Reranker
from loredb_query.recall.packer import Packer, budget_of
from loredb_query.recall.pool import Pool
from loredb_query.recall.question import read_question
from loredb_query.recall.ranking import Ranking
from loredb_query.recall.stages import DAYS_AFTER
from loredb_query.records.usage import note_answer

DEFAULT_TOP_K = 10
CANDIDATES_PER_STREAM = 50
SPARES = 5  # read beyond top_k, to stand in for winners that are left out
MAX_READS = 4
RERANKED, ORDERED = 20, 50
MAX_LEFT_OUT = 20
BM25_B = 0.4  # a longer memory usually says more, so length is held against it only lightly
VECTOR_WAIT_MS = 300
READ_GRACE_S = 0.1  # so that a search that ends just in time is not wasted
NOTICEABLE_BACKLOG = 0.01
# How much of the deadline may be gone when each step gives up.
EMBEDDING_SHARE, INDEX_SHARE, RERANK_SHARE = 0.5, 0.8, 0.9


class Recaller:
    def __init__(
        self, storage: StorageService, embedder: Embedder, reranker: Reranker | None
    ) -> None:
        self.storage, self.embedder, self.reranker = storage, embedder, reranker
        self.under_way = 0

    async def recall(self, request: RecallRequest, caller: Caller) -> RecallResponse:
        started = perf_counter()
        pacer = Pacer()
        recall = _Recall(self, request, caller)
        await pacer.breathe()  # a long question takes a while to read
        self.under_way += 1
        try:
            locators = await recall.run()
        finally:
            self.under_way -= 1
        note_answer(self.storage, caller, request, recall.response, started, locators)
        recall.response.degraded = bool(recall.response.degraded_reasons)
        metrics().outcomes[
            "answered" if locators else "abstained" if request.unprompted else "empty"
        ].inc()
        metrics().degraded.inc(recall.response.degraded)
        return recall.response


class _Recall:
    def __init__(self, recaller: Recaller, request: RecallRequest, caller: Caller) -> None:
        self._using, self._request, self._caller = recaller, request, caller
        self.response = RecallResponse()
        self._degrade = self.response.degraded_reasons.append
        self._top_k = min(request.top_k or DEFAULT_TOP_K, limits.MAX_TOP_K)
        self._without = set(request.without)
        self._started = self._stage_started = monotonic()
        self._deadline_s = (
            min(request.deadline_ms or limits.DEFAULT_DEADLINE_MS, limits.MAX_DEADLINE_MS) / 1000
        )
        now = request.asked_at or max(request.filter.as_of, 0) or time_ns() // 1_000_000
        self._question = read_question(request.query, now)

    async def run(self) -> list[int]:
        """Fill in the response, and return its records' locators."""
        if self._request.unprompted and self._question.is_small_talk:
            return []
        ask = self._ask()
        embedded = None if RecallRequest.STAGE_MEANING in self._without else await self._embed(ask)
        self._end_stage("embed")
        ask.context.index_wait_ms = max(round(self._left_s(INDEX_SHARE) * 1000), 0)
        try:
            async with asyncio.timeout(self._left_s(1)):
                found = await self._using.storage.candidates(ask, self._caller)
        except TimeoutError:
            self._degrade("the deadline passed before the search finished")
            return []
        self._end_stage("search")
        for shard in found.missing_shards:
            self._degrade(f"shard {shard} did not answer, so its namespaces are left out")
        if found.partial:
            self._degrade("the deadline came before the latest memories were indexed")
        if found.unembedded > NOTICEABLE_BACKLOG:
            self._degrade("some memories are not embedded yet, and were matched by words alone")
        if not found.ids:
            return []
        ranking = Ranking(Pool(found, embedded), self._question, self._request)
        self._end_stage("rank")
        locators = await self._answer(ranking)
        self._end_stage("pack")
        return locators

    def _end_stage(self, stage: str) -> None:
        metrics().stages[stage].observe((now := monotonic()) - self._stage_started)
        self._stage_started = now

    def _left_s(self, share: float) -> float:
        return self._started + share * self._deadline_s - monotonic()

    def _ask(self) -> st.CandidatesRequest:
        request, question, stages = self._request, self._question, RecallRequest

        def unless(stage: int, text: str) -> str:
            return "" if stage in self._without else text

        named = namespace_of(request)
        context = st.Context(
            namespaces=[*([] if named is None else [named]), *request.namespaces],
            current_only=not request.filter.HasField("valid_at"),
            vector_wait_ms=min(VECTOR_WAIT_MS, round(self._deadline_s * 250)),
            names=unless(stages.STAGE_GRAPH, question.keywords),
            speakers=unless(stages.STAGE_SPEAKER, question.text),
            turns=not self._without >= {stages.STAGE_NEIGHBOURS, stages.STAGE_ENDING},
        )
        if question.span and stages.STAGE_DATES not in self._without:
            context.span_start = question.span[0]
            context.span_end = question.span[1] + DAYS_AFTER * DAY_MS // 2
        return st.CandidatesRequest(
            filter=request.filter,
            text=unless(stages.STAGE_WORDS, question.keywords),
            bm25_b=BM25_B,
            limit=max(CANDIDATES_PER_STREAM, self._top_k + SPARES + len(request.exclude_ids)),
            weighting=st.WEIGHTING_RECALL,
            context=context,
        )

    async def _embed(self, ask: st.CandidatesRequest) -> tuple[Space, Floats] | None:
        try:
            async with asyncio.timeout(self._left_s(EMBEDDING_SHARE)):
                space, vector = await self._using.embedder.embed_question(self._question.text)
        except (TimeoutError, EmbeddingError) as error:
            cause = str(error) or "embedding the question would have missed the deadline"
            self._degrade(f"matched by words alone: {cause}")
            return None
        ask.model = space.id
        ask.vector.CopyFrom(vectors.from_bytes(vector.tobytes()))
        return space, vector

    async def _answer(self, ranking: Ranking) -> list[int]:
        request, response, pool = self._request, self.response, ranking.pool
        budget = budget_of(request)
        packer, candidates = (
            Packer(budget, RecallRequest.STAGE_DUPLICATES in self._without),
            ranking.candidates(),
        )
        locators: list[int] = []
        pacer = Pacer()
        left_out: list[tuple[int, LeftOut.Reason]] = []
        reranker = None if RecallRequest.STAGE_RERANK in self._without else self._using.reranker

        # One read is nearly always enough. More follow only if duplicates filled the first.
        for attempt in range(MAX_READS):
            wanted, batch = max((self._top_k + SPARES) << attempt, RERANKED if reranker else 0), []
            for index, reason in candidates:
                left_out += [(index, reason)] if reason else []
                batch += [] if reason else [index]
                if len(batch) == wanted:
                    break
            try:
                async with asyncio.timeout(max(self._left_s(1), 0) + READ_GRACE_S):
                    records = await self._read(pool, batch)
            except TimeoutError:
                self._degrade("the deadline passed before the memories had been read")
                break
            if reranker and not attempt:
                await self._rerank(reranker, ranking, records)
            if not attempt and RecallRequest.STAGE_AMENDMENT not in self._without:
                ranking.add_amendments(records)
            if not attempt and ranking.conflicts:
                leading = records[: min(self._top_k, ORDERED)]
                ranking.order_conflicts(leading)
                records[: len(leading)] = leading
            for record in records:
                index = pool.index_of[record.id]
                if len(locators) == self._top_k:
                    break
                if pacer.is_due():
                    await pacer.breathe()
                record.conflicts_with.extend(ranking.conflicts.get(record.id, ()))
                if reason := packer.add(record):
                    left_out.append((index, reason))
                else:
                    ranking.annotate(record, index)
                    response.records.append(record)
                    locators.append(pool.found.locators[index])
            full = len(locators) == self._top_k or 2 * packer.tokens >= budget
            if full or len(batch) < wanted:
                break
            if self._left_s(1) <= 0:
                self._degrade("the deadline passed before duplicates could be made up for")
                break

        response.context, response.tokens = "".join(packer.lines), packer.tokens
        if request.explain:
            self._explain_omissions(ranking, left_out)
        return locators

    async def _read(self, pool: Pool, indices: list[int]) -> list[Memory]:
        if not indices:
            return []
        where = self._request.filter
        read = st.ReadRequest(
            collection=where.collection,
            as_of=where.as_of if where.HasField("as_of") else None,
            include_embeddings=self._request.include_embeddings,
            include_usage=True,
        )
        if pool.found.partial:  # by id, so that what has since been deleted or hidden is not read
            read.ids.extend(pool.ids[index] for index in indices)
        else:
            read.locators.extend([pool.found.locators[index] for index in indices])
        return (await self._using.storage.read(read, self._caller)).records[:]

    async def _rerank(self, reranker: Reranker, ranking: Ranking, records: list[Memory]) -> None:
        texts, index_of = [record.data for record in records[:RERANKED]], ranking.pool.index_of
        until = monotonic() + self._left_s(RERANK_SHARE)
        verdicts = await reranker.scores(self._question.text, texts, until)
        if len(verdicts) < len(texts):
            cause = "the deadline came first" if reranker.loader.model else reranker.loader.status
            self._degrade(f"not all were reranked: {cause}")
        if verdicts:
            ranking.add_reranking([index_of[r.id] for r in records[: len(verdicts)]], verdicts)
            records.sort(key=lambda record: -ranking.scores[index_of[record.id]])

    def _explain_omissions(
        self, ranking: Ranking, left_out: list[tuple[int, LeftOut.Reason]]
    ) -> None:
        records = self.response.records
        floor = records[-1].score if len(records) == self._top_k else -float("inf")
        for index, reason in sorted(left_out, key=lambda pair: -ranking.scores[pair[0]])[
            :MAX_LEFT_OUT
        ]:
            if (score := ranking.scores[index]) >= floor:
                chance = ranking.relevance[index]
                self.response.left_out.add(
                    id=ranking.pool.ids[index], reason=reason, score=score, relevance=chance
                )
