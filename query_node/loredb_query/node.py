"""The query node: MemoryService, as validation in front of storage calls."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from loredb.model import limits
from loredb.model.access import Caller, namespace_of
from loredb.model.errors import LoreError, invalid, not_found
from loredb.rpc.interfaces import StorageService
from loredb.rpc.messages import optional
from loredb.runtime.tasks import Pacer, repeating
from loredb.runtime.worker import Worker
from loredb.v1 import agent_pb2 as agent
from loredb.v1 import cluster_pb2 as cluster
from loredb.v1 import curation_pb2 as cur
from loredb.v1 import distil_pb2 as distil
from loredb.v1 import memory_pb2 as api
from loredb.v1 import record_pb2 as rec
from loredb.v1 import safety_pb2 as safe
from loredb.v1 import storage_pb2 as st
from loredb.v1.changes_pb2 import ChangesRequest, ChangesResponse
from loredb.v1.ingest_pb2 import IngestRequest, IngestResponse
from loredb.v1.stats_pb2 import StatsRequest, StatsResponse
from loredb_query.api import validation as rules
from loredb_query.api.bulk_delete import delete_matching, forget
from loredb_query.api.consolidate import consolidate
from loredb_query.api.erasure import erase
from loredb_query.api.responses import with_records_of
from loredb_query.api.search import scan_cap_applies, search
from loredb_query.api.transactions import relation, transact
from loredb_query.api.transfer import export, ingest
from loredb_query.api.traversal import traverse
from loredb_query.config import QueryConfig
from loredb_query.curation.curator import Curator
from loredb_query.curation.resolution import resolve
from loredb_query.curation.wiki import wiki
from loredb_query.metrics import metrics
from loredb_query.models.embedder import Embedder
from loredb_query.models.reranker import Reranker
from loredb_query.notes.briefing import briefing
from loredb_query.notes.capture import Capturer
from loredb_query.notes.distiller import Distiller
from loredb_query.notes.own_model import OwnModel
from loredb_query.recall.recaller import Recaller
from loredb_query.records.paging import list_memories
from loredb_query.records.usage import note_usage


@asynccontextmanager
async def open_query(config: QueryConfig, storage: StorageService) -> AsyncIterator["QueryNode"]:
    embedder = Embedder(config, storage)
    reranker = Reranker(config.reranker) if config.reranker else None
    recaller = Recaller(storage, embedder, reranker)
    # Requests have a worker to themselves, so that they never queue behind curation.
    worker = Worker()
    background_worker = Worker()
    distiller = Distiller(config, recaller, background_worker)
    own_model = OwnModel(config, storage, distiller)
    curator = Curator(config, recaller, background_worker, own_model.wake)
    jobs = []
    if embedder.name:
        jobs.append(embedder.work)
    if reranker:
        jobs.append(reranker.work)
    if config.distils:
        jobs.append(own_model.work)
    if config.curate_sec:
        jobs.append(curator.work)
        worker.start()  # a server that curates has hooks, and the first cannot wait for it
    try:
        async with repeating(*jobs):
            yield QueryNode(config, recaller, curator, distiller, own_model, worker)
    finally:
        worker.stop()
        background_worker.stop()


class QueryNode:
    def __init__(
        self,
        config: QueryConfig,
        recaller: Recaller,
        curator: Curator,
        distiller: Distiller,
        own_model: OwnModel,
        worker: Worker,
    ) -> None:
        storage, embedder = recaller.storage, recaller.embedder
        self._curator = curator
        self._distiller = distiller
        self._own_model = own_model
        self._config = config
        self._storage = storage
        self._embedder = embedder
        self._recaller = recaller
        self._worker = worker
        self._capturer = Capturer(storage, worker, config.max_payload)
        metrics().model_missing.set_function(
            lambda: bool(embedder.name) and not embedder.loader.model
        )

    @property
    def loading(self) -> str:
        """What it would be better to wait for, if anything. A model that failed is done without."""
        loader = self._embedder.loader
        return loader.status if self._embedder.name and not (loader.model or loader.failed) else ""

    async def ping(self, request: api.PingRequest, caller: Caller) -> api.PingResponse:
        return await self._storage.ping(request, caller)

    async def insert(self, request: api.InsertRequest, caller: Caller) -> api.InsertResponse:
        records, pacer = request.records[:], Pacer()
        if not 0 < len(records) <= limits.MAX_BATCH:
            raise invalid("records", f"must hold 1 to {limits.MAX_BATCH} records")
        rules.check_label("idempotency_key", request.idempotency_key)
        write = st.WriteRequest(
            idempotency_key=request.idempotency_key, include_embeddings=request.include_embeddings
        )
        if caller.system and records[0].tags:  # the gateway, saying what it is doing
            write.action, write.subject = records[0].tags
        for position, memory in enumerate(records):
            try:
                rules.check_new_memory(memory, caller, self._config.max_payload)
            except LoreError as error:
                raise error.within(f"records[{position}]") if len(records) > 1 else error from None
            write.mutations.add(insert=memory)
            if pacer.is_due():
                await pacer.breathe()
        return with_records_of(await self._storage.write(write, caller), api.InsertResponse)

    async def transact(self, request: api.TransactRequest, caller: Caller) -> api.TransactResponse:
        return await transact(self._storage, request, caller, self._config.max_payload)

    async def list_memories(
        self, request: api.ListMemoriesRequest, caller: Caller
    ) -> api.ListMemoriesResponse:
        rules.check_filter(request.filter)
        return await list_memories(self._storage, request, caller)

    async def changes(self, request: ChangesRequest, caller: Caller) -> ChangesResponse:
        rules.check_filter(
            rec.Filter(type=request.type, tags=request.tags, key_prefix=request.key_prefix)
        )
        rules.check_label("key", request.key)
        rules.check_size("after", request.after, limits.MAX_QUERY_BYTES)
        return await self._storage.changes(request, caller)

    async def get(self, request: api.GetRequest, caller: Caller) -> api.GetResponse:
        rules.require_id_or_key(request)
        read = st.ReadRequest(
            namespace=namespace_of(request),
            collection=request.collection,
            ids=None if request.key else [request.id],
            key=request.key,
            as_of=optional(request, "as_of"),
            valid_at=optional(request, "valid_at"),
            include_embeddings=request.include_embeddings,
            include_usage=True,
        )
        if records := (await self._storage.read(read, caller)).records:
            return api.GetResponse(record=records[0])
        raise not_found("key" if request.key else "id")

    async def history(self, request: api.HistoryRequest, caller: Caller) -> api.HistoryResponse:
        rules.require(request, "id")
        return await self._storage.history(request, caller)

    async def update(self, request: api.UpdateRequest, caller: Caller) -> api.UpdateResponse:
        rules.require(request, "id")
        rules.check_content(request, self._config.max_payload)
        done = await self._write(st.Mutation(update=request), caller, request.include_embeddings)
        return api.UpdateResponse(record=done.records[0])

    async def delete(self, request: api.DeleteRequest, caller: Caller) -> api.DeleteResponse:
        rules.require_id_or_key(request)
        done = await self._write(st.Mutation(delete=request), caller)
        return api.DeleteResponse(id=request.id, deleted=bool(done.deleted))

    async def delete_matching(
        self, request: api.DeleteMatchingRequest, caller: Caller
    ) -> api.DeleteMatchingResponse:
        rules.check_selective(request.filter)
        return await delete_matching(self._storage, request, caller)

    async def count(self, request: api.CountRequest, caller: Caller) -> api.CountResponse:
        rules.check_filter(request.filter)
        response, cap = await self._storage.count(request, caller), self._config.query_scan_cap
        if 0 < cap < response.count and scan_cap_applies(request.filter):
            return api.CountResponse(count=cap, capped=True)
        return response

    async def search(self, request: api.SearchRequest, caller: Caller) -> api.SearchResponse:
        rules.check_filter(request.filter)
        rules.check_size("query", request.query, limits.MAX_QUERY_BYTES)
        rules.check_number("min_score", request.min_score)
        if request.HasField("embedding"):
            rules.check_vectors([request.embedding])
        return await search(self._storage, request, caller, self._config.query_scan_cap)

    async def recall(self, request: api.RecallRequest, caller: Caller) -> api.RecallResponse:
        rules.check_filter(request.filter)
        rules.check_size("query", request.query, limits.MAX_QUERY_BYTES)
        if not request.query.strip():
            raise invalid("query", "is required, and must be text that is not empty")
        rules.check_reach(request)
        rules.check_number("asked_at", request.asked_at, 0, limits.MAX_TIME)
        if request.unprompted and request.filter.notes:
            caller = caller.as_a_person()  # as for a briefing
        return await self._recaller.recall(request, caller)

    async def briefing(
        self, request: agent.BriefingRequest, caller: Caller
    ) -> agent.BriefingResponse:
        rules.check_reach(request)
        rules.check_number("as_of", request.as_of, 0, limits.MAX_TIME)
        # One person's habits would mislead another's agent, even an admin's.
        response = await briefing(self._storage, request, caller.as_a_person())
        if self._embedder.loader.failed:
            response.warnings.append(self._embedder.loader.status)
        return response

    async def capture(self, request: agent.CaptureRequest, caller: Caller) -> agent.CaptureResponse:
        rules.check_capture(request, caller)
        return await self._capturer.capture(request, caller)

    async def distil_status(
        self, request: distil.DistilStatusRequest, caller: Caller
    ) -> distil.DistilStatusResponse:
        rules.check_namespace(request.namespace, caller)
        return await self._distiller.status(request, caller.as_a_person())

    async def distil_next(
        self, request: distil.DistilNextRequest, caller: Caller
    ) -> distil.DistilNextResponse:
        rules.check_namespace(request.namespace, caller)
        rules.check_size("instructions", request.instructions, limits.MAX_QUERY_BYTES)
        return await self._distiller.next(request, caller.as_a_person())

    async def distil_submit(
        self, request: distil.DistilSubmitRequest, caller: Caller
    ) -> distil.DistilSubmitResponse:
        rules.check_submission(request, caller)
        if request.use_llm:
            return await self._own_model.answer(request, caller.as_a_person())
        return await self._distiller.submit(request, caller.as_a_person())

    async def feedback(
        self, request: agent.FeedbackRequest, caller: Caller
    ) -> agent.FeedbackResponse:
        rules.require(request, "id", "helpful")
        done = await self._write(st.Mutation(feedback=request), caller)
        tally = cur.Tally(helpful=int(request.helpful), unhelpful=int(not request.helpful))
        note_usage(self._storage, caller, done.records[0].namespace, tally)
        return agent.FeedbackResponse(record=done.records[0])

    async def list_working(
        self, request: api.ListWorkingRequest, caller: Caller
    ) -> api.ListWorkingResponse:
        if not request.session_id:
            raise invalid("session_id", "is required")
        return await self._storage.list_working(request, caller)

    async def promote(self, request: api.PromoteRequest, caller: Caller) -> api.PromoteResponse:
        rules.require(request, "working_id")
        if not request.session_id:
            raise invalid("session_id", "is required")
        rules.check_type("to_type", request.to_type)
        if request.to_type == rec.MEMORY_TYPE_WORKING:
            raise invalid("to_type", "must be episodic, semantic or procedural")
        done = await self._write(st.Mutation(promote=request), caller, request.include_embeddings)
        return api.PromoteResponse(record=done.records[0])

    async def relate(self, request: api.RelateRequest, caller: Caller) -> api.RelateResponse:
        await self._write(relation(request), caller)
        times = {name: optional(request, name) for name in ("occurred_at", "ended_at")}
        edge = rec.Edge(from_id=request.from_id, to_id=request.to_id, kind=request.kind, **times)
        return api.RelateResponse(relationship=edge)

    async def traverse(self, request: api.TraverseRequest, caller: Caller) -> api.TraverseResponse:
        rules.require(request, "id")
        rules.check_count("kinds", request.kinds, limits.MAX_KINDS)
        return await traverse(self._storage, request, caller)

    async def curate(self, request: cur.CurateRequest, caller: Caller) -> cur.CurateResponse:
        rules.check_namespace(request.namespace, caller)
        return await self._curator.curate(request, caller)

    async def conflicts(
        self, request: cur.ConflictsRequest, caller: Caller
    ) -> cur.ConflictsResponse:
        return await self._storage.conflicts(request, caller)

    async def resolve(self, request: cur.ResolveRequest, caller: Caller) -> cur.ResolveResponse:
        rules.require(request, "id", "other_id")
        return await resolve(self._storage, request, caller)

    async def undo(self, request: cur.UndoRequest, caller: Caller) -> cur.UndoResponse:
        rules.require(request, "id")
        record = (await self._write(st.Mutation(undo=request), caller)).records[0]
        note_usage(self._storage, caller, record.namespace, cur.Tally(undone=1))
        return cur.UndoResponse(record=record)

    async def wiki(self, request: cur.WikiRequest, caller: Caller) -> cur.WikiResponse:
        return await wiki(self._storage, self._worker, request, caller)

    async def report(self, request: cur.ReportRequest, caller: Caller) -> cur.ReportResponse:
        return await self._storage.report(request, caller)

    async def consolidate(
        self, request: api.ConsolidateRequest, caller: Caller
    ) -> api.ConsolidateResponse:
        rules.check_number("min_similarity", request.min_similarity)
        return await consolidate(self._storage, request, caller)

    async def forget(self, request: api.ForgetRequest, caller: Caller) -> api.ForgetResponse:
        rules.check_type("type", request.type)
        rules.check_number("min_retention", request.min_retention)
        rules.check_number("usage_weight", request.usage_weight, 0)
        return await forget(self._storage, request, caller)

    async def export(self, request: api.ExportRequest, caller: Caller) -> api.ExportResponse:
        rules.require(request, "namespace")
        return await export(self._storage, request, caller)

    async def ingest(self, request: IngestRequest, caller: Caller) -> IngestResponse:
        return await ingest(self._storage, request, caller, self._config.max_payload)

    async def purge(self, request: api.PurgeRequest, caller: Caller) -> api.PurgeResponse:
        if not request.namespace:
            raise invalid("namespace", "is required")
        return await self._storage.purge(request, caller)

    async def erase(self, request: safe.EraseRequest, caller: Caller) -> safe.EraseResponse:
        if not request.HasField("id"):
            rules.check_selective(request.filter)
        elif {field.name for field, _ in request.filter.ListFields()} - {"collection"}:
            raise invalid("id", "cannot go with a filter")
        rules.check_label("personal_namespace", request.personal_namespace, limits.MAX_NAME_BYTES)
        return await erase(self._storage, request, caller)

    async def erasures(
        self, request: safe.ErasuresRequest, caller: Caller
    ) -> safe.ErasuresResponse:
        rules.check_namespace(request.namespace, caller)
        if not request.HasField("namespace"):
            request.namespace = ""  # the default one, and not every shard
        return await self._storage.erasures(request, caller)

    async def adopt(self, request: safe.AdoptRequest, caller: Caller) -> safe.AdoptResponse:
        rules.check_label("user", request.user, limits.MAX_NAME_BYTES)
        if " " in request.user or not (request.user or request.dry_run):
            raise invalid("user", "is required, as the name on a token")
        return await self._storage.adopt(request, caller)

    async def snapshot(
        self, request: safe.SnapshotRequest, caller: Caller
    ) -> safe.SnapshotResponse:
        name = request.name
        rules.check_label("name", name, limits.MAX_NAME_BYTES)
        if request.HasField("name") and (name[:1] in ("", ".") or "/" in name or "\\" in name):
            raise invalid("name", "must not be empty, start with a dot or hold a slash")
        return await self._storage.snapshot(request, caller)

    async def audit(self, request: safe.AuditRequest, caller: Caller) -> safe.AuditResponse:
        return await self._storage.audit(request, caller)

    async def backup_start(
        self, request: safe.BackupStartRequest, caller: Caller
    ) -> safe.BackupStartResponse:
        return await self._storage.backup_start(request, caller)

    async def backup_read(
        self, request: safe.BackupReadRequest, caller: Caller
    ) -> safe.BackupReadResponse:
        return await self._storage.backup_read(request, caller)

    async def backup_end(
        self, request: safe.BackupEndRequest, caller: Caller
    ) -> safe.BackupEndResponse:
        return await self._storage.backup_end(request, caller)

    async def namespace_list(
        self, request: api.NamespaceListRequest, caller: Caller
    ) -> api.NamespaceListResponse:
        return await self._storage.namespace_list(request, caller)

    async def namespace_rename(
        self, request: api.NamespaceRenameRequest, caller: Caller
    ) -> api.NamespaceRenameResponse:
        if not request.new_name:
            raise invalid("new_name", "is required")
        rules.check_label("new_name", request.new_name)
        return await self._storage.namespace_rename(request, caller)

    async def cluster_status(
        self, request: cluster.ClusterStatusRequest, caller: Caller
    ) -> cluster.ClusterStatusResponse:
        return await self._storage.cluster_status(request, caller)

    async def switchover(
        self, request: cluster.SwitchoverRequest, caller: Caller
    ) -> cluster.SwitchoverResponse:
        return await self._storage.switchover(request, caller)

    async def stats(self, request: StatsRequest, caller: Caller) -> StatsResponse:
        loader = self._embedder.loader
        ask = st.StorageStatsRequest(model=loader.model.id if loader.model else "")
        response = await self._storage.stats(ask, caller)
        response.embedder.model, response.embedder.status = self._embedder.name, loader.status
        if not self._embedder.name:
            response.embedding_backlog = 0  # nothing is coming, so nothing waits
        return response

    async def _write(
        self, mutation: st.Mutation, caller: Caller, include_embeddings: bool = False
    ) -> st.WriteResponse:
        key = getattr(getattr(mutation, mutation.WhichOneof("kind") or ""), "idempotency_key", "")
        rules.check_label("idempotency_key", key)
        request = st.WriteRequest(
            mutations=[mutation], idempotency_key=key, include_embeddings=include_embeddings
        )
        return await self._storage.write(request, caller)
