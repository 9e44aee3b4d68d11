"""The storage node: StorageService over one data directory."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from loredb.model.access import ANYONE, SYSTEM_NAMESPACE, Caller, namespace_of
from loredb.model.errors import Code, LoreError, refused
from loredb.runtime.tasks import Pacer
from loredb.v1 import cluster_pb2 as cluster
from loredb.v1 import curation_pb2 as cur
from loredb.v1 import memory_pb2 as api
from loredb.v1 import safety_pb2 as safe
from loredb.v1 import storage_pb2 as st
from loredb.v1.changes_pb2 import ChangesRequest, ChangesResponse
from loredb.v1.ingest_pb2 import IngestRequest, IngestResponse
from loredb.v1.stats_pb2 import StatsResponse
from loredb_storage.api import stats
from loredb_storage.api.changes import Changes
from loredb_storage.api.curation import Curating
from loredb_storage.api.erasure import Erasing
from loredb_storage.api.records import Records
from loredb_storage.api.writes import Write
from loredb_storage.backup.snapshots import Snapshots
from loredb_storage.config import StorageConfig
from loredb_storage.disk import keys
from loredb_storage.disk.directory import Directory
from loredb_storage.disk.format_pb2 import Shipment
from loredb_storage.disk.recovery import SyncedMark
from loredb_storage.disk.startup import open_data
from loredb_storage.index.checkpoints import Checkpoints
from loredb_storage.index.pool import IndexPool
from loredb_storage.index.sizes import index_counts
from loredb_storage.ledger.adoption import adopt
from loredb_storage.ledger.audit import read_audit
from loredb_storage.ledger.backlog import Backlog
from loredb_storage.ledger.catalog import require_grant
from loredb_storage.ledger.clock import Milliseconds, elapsed_ms
from loredb_storage.ledger.erased_sessions import read_erasures
from loredb_storage.ledger.erasure import Eraser
from loredb_storage.ledger.feed import Feed
from loredb_storage.ledger.ingest import ingest
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.quotas import indexes_full
from loredb_storage.ledger.usage import Usage
from loredb_storage.ledger.working_memory import WorkingMemory
from loredb_storage.search.searcher import Searcher
from loredb_storage.search.traversal import follow_edges
from loredb_storage.upkeep.jobs import Upkeep

NO_CLUSTER = "this server runs without --etcd, so it has one shard and no failover"


@asynccontextmanager
async def open_storage(
    config: StorageConfig, elapsed: Milliseconds = elapsed_ms
) -> AsyncIterator["StorageNode"]:
    with open_data(config) as (directory, database), closing(SyncedMark(directory.synced)) as mark:
        node = StorageNode(directory, Log(database, config, mark, elapsed))
        async with node.upkeep.running():
            yield node


class StorageNode:
    def __init__(self, directory: Directory, log: Log) -> None:
        self.log = log
        self._config = log.config
        self._catalog = log.view.catalog
        self._usage = Usage(log)
        self._backlog = Backlog(log)
        self._working = WorkingMemory(log.config.working_capacity)
        self._pool = IndexPool(log, Checkpoints(directory.checkpoints, log))
        self._eraser = Eraser(log, self._remove_copies)
        self._snapshots = Snapshots(directory, log)
        self._records = Records(log, self._usage)
        self._searcher = Searcher(log, self._pool, self._backlog)
        self._erasing = Erasing(
            log, self._searcher, self._pool, self._eraser, self._snapshots, self._working
        )
        self._changes = Changes(log, self._records)
        self._curating = Curating(log, self._records, self._searcher, self._backlog, self._usage)
        self.feed = Feed(log) if log.config.feeds_replicas else None
        self.upkeep = Upkeep(
            log, self._pool, self._eraser, self._usage, self._working, self._snapshots, self.feed
        )
        stats.export_gauges(
            log, directory.root, lambda: self.upkeep.index_memory().index_bytes_total
        )

    async def ping(self, request: api.PingRequest, caller: Caller) -> api.PingResponse:
        return api.PingResponse(embedding_dimensions=self._config.embedding_dim)

    async def write(self, request: st.WriteRequest, caller: Caller) -> st.WriteResponse:
        self._require_writable(caller)
        write = Write(request, caller, self._working, self.upkeep.indexes_full)
        return await write.run(self.log, self._records)

    async def ingest(self, request: IngestRequest, caller: Caller) -> IngestResponse:
        self._require_writable(caller)
        if self.upkeep.indexes_full:
            raise indexes_full()
        return await ingest(self.log, request, caller)

    async def read(self, request: st.ReadRequest, caller: Caller) -> st.ReadResponse:
        if request.exporting:
            await self._note(caller, "export", request.namespace)
        return await self._records.read(request, caller)

    async def note_usage(
        self, request: st.NoteUsageRequest, caller: Caller
    ) -> st.NoteUsageResponse:
        self._records.note_recalls(request, caller)
        if request.HasField("tally") and caller.may_read(request.namespace):
            for collection in self._catalog.select(caller, request.namespace, ""):
                self._usage.add_to_tally(collection.number, request.tally)
        return st.NoteUsageResponse()

    async def changes(self, request: ChangesRequest, caller: Caller) -> ChangesResponse:
        return await self._changes.read(request, caller)

    async def conflicts(
        self, request: cur.ConflictsRequest, caller: Caller
    ) -> cur.ConflictsResponse:
        return await self._curating.conflicts(request, caller)

    async def report(self, request: cur.ReportRequest, caller: Caller) -> cur.ReportResponse:
        return self._curating.report(request, caller)

    async def list_due(self, request: st.ListDueRequest, caller: Caller) -> st.ListDueResponse:
        _require(caller.system)
        writable = self.log.can_write and not self._config.read_only
        return st.ListDueResponse(namespaces=self._curating.due() if writable else ())

    async def claim_rows(
        self, request: st.ClaimRowsRequest, caller: Caller
    ) -> st.ClaimRowsResponse:
        _require(caller.system)
        self._require_writable(ANYONE)
        return await self._curating.claim(request)

    async def put_progress(
        self, request: st.PutProgressRequest, caller: Caller
    ) -> st.PutProgressResponse:
        require_grant(caller, request.namespace, write=True)
        self._require_writable(caller)
        await self._curating.put(request, caller.user)
        return st.PutProgressResponse()

    async def history(self, request: api.HistoryRequest, caller: Caller) -> api.HistoryResponse:
        return await self._records.history(request, caller)

    async def edges(self, request: st.EdgesRequest, caller: Caller) -> st.EdgesResponse:
        return await follow_edges(self.log.view, request, caller, self.log.now())

    async def candidates(
        self, request: st.CandidatesRequest, caller: Caller
    ) -> st.CandidatesResponse:
        return await self._searcher.candidates(request, caller)

    async def scan(self, request: st.ScanRequest, caller: Caller) -> st.ScanResponse:
        return await self._searcher.scan(request, caller)

    async def count(self, request: api.CountRequest, caller: Caller) -> api.CountResponse:
        where = request.filter
        collections = self._catalog.select(caller, namespace_of(request), where.collection)
        counts = [await self._searcher.count(each, where, caller) for each in collections]
        return api.CountResponse(count=sum(counts))

    async def list_working(
        self, request: api.ListWorkingRequest, caller: Caller
    ) -> api.ListWorkingResponse:
        now = self.log.now()
        ring = self._working.session(caller, namespace_of(request), request.session_id, now)
        response = api.ListWorkingResponse(records=ring)
        for record in () if request.include_embeddings else response.records:
            record.ClearField("embeddings")
        return response

    async def claim_texts(
        self, request: st.ClaimTextsRequest, caller: Caller
    ) -> st.ClaimTextsResponse:
        _require(caller.system)
        return await self._backlog.claim(request)

    async def put_vectors(
        self, request: st.PutVectorsRequest, caller: Caller
    ) -> st.PutVectorsResponse:
        _require(caller.system)
        if collection := await self._backlog.put(request):
            self._pool.note_change(collection)
        return st.PutVectorsResponse()

    async def purge(self, request: api.PurgeRequest, caller: Caller) -> api.PurgeResponse:
        self._require_writable(caller)
        return await self._erasing.purge(request, caller)

    async def erase(self, request: safe.EraseRequest, caller: Caller) -> safe.EraseResponse:
        self._require_writable(caller)
        return await self._erasing.erase(request, caller)

    async def erasures(
        self, request: safe.ErasuresRequest, caller: Caller
    ) -> safe.ErasuresResponse:
        require_grant(caller, request.namespace)
        log = self.log
        return read_erasures(log.view, request, caller.user, log.committed_seq, log.now())

    async def adopt(self, request: safe.AdoptRequest, caller: Caller) -> safe.AdoptResponse:
        _require(caller.admin)
        if not request.dry_run:
            self._require_writable(caller)
        return await adopt(self.log, request, caller)

    async def audit(self, request: safe.AuditRequest, caller: Caller) -> safe.AuditResponse:
        _require(caller.admin)
        return await read_audit(self.log, request)

    async def snapshot(
        self, request: safe.SnapshotRequest, caller: Caller
    ) -> safe.SnapshotResponse:
        _require(caller.admin)
        name = request.name or f"snap-{self.log.now()}"
        await self._note(caller, "snapshot", subject=name)
        return await asyncio.shield(self._snapshots.take(name))

    async def backup_start(
        self, request: safe.BackupStartRequest, caller: Caller
    ) -> safe.BackupStartResponse:
        _require(caller.admin)
        if not caller.system:
            await self._note(caller, "backup")
        return await asyncio.shield(self._snapshots.start_download(remembered=not caller.system))

    async def backup_read(
        self, request: safe.BackupReadRequest, caller: Caller
    ) -> safe.BackupReadResponse:
        _require(caller.admin)
        return await self._snapshots.read(request)

    async def backup_end(
        self, request: safe.BackupEndRequest, caller: Caller
    ) -> safe.BackupEndResponse:
        _require(caller.admin)
        await self._snapshots.end_download(request.backup)
        return safe.BackupEndResponse()

    async def namespace_list(
        self, request: api.NamespaceListRequest, caller: Caller
    ) -> api.NamespaceListResponse:
        every = stats.namespace_usage(self._catalog)
        return api.NamespaceListResponse(
            namespaces=(n for n in every if caller.may_read(n.namespace))
        )

    async def namespace_rename(
        self, request: api.NamespaceRenameRequest, caller: Caller
    ) -> api.NamespaceRenameResponse:
        _require(caller.admin and SYSTEM_NAMESPACE not in (request.old_name, request.new_name))
        self._require_writable(caller)
        async with self.log.transaction(caller.user) as transaction:
            namespace = self._catalog.namespaces.get(request.old_name)
            if namespace is None:
                raise refused(Code.NOT_FOUND, "old_name", "no such namespace")
            if request.new_name in self._catalog.namespaces or self._working.holds(
                request.new_name
            ):
                raise refused(Code.CONFLICT, "new_name", "that namespace exists already")
            transaction.note("rename", namespace)
            place = keys.numbered(keys.NAMESPACES, namespace.number)
            transaction.changes[place] = request.new_name.encode()
        self._working.rename(request.old_name, request.new_name)
        await self.log.sync()
        return api.NamespaceRenameResponse()

    async def stats(self, request: st.StorageStatsRequest, caller: Caller) -> StatsResponse:
        _require(caller.admin)
        await self._pool.level_loaded()
        indexes = list(self._pool.loaded.values())
        response = stats.ledger_stats(self.log, request.model)
        response.indexes.MergeFrom(index_counts(indexes))
        response.tenants.extend(stats.namespace_usage(self._catalog))
        response.indexes.working = len(self._working)
        response.memory.CopyFrom(self.upkeep.index_memory())
        response.memory.index_bytes_limit = self._config.max_index_bytes
        response.metrics.vector_plans.update(self._searcher.vector_plans)
        if self.feed:
            response.replication.CopyFrom(self.feed.status())
        return response

    async def follow(self, request: st.FollowRequest, caller: Caller) -> st.FollowResponse:
        _require(caller.system)
        if self.feed is None:
            raise LoreError(Code.NOT_READY, "this node keeps no writes for replicas")
        return await self.feed.follow(request)

    async def position(self, request: st.PositionRequest, caller: Caller) -> st.PositionResponse:
        return st.PositionResponse(
            committed_seq=self.log.committed_seq,
            has_namespace=request.HasField("namespace")
            and request.namespace in self._catalog.namespaces,
            obstacle=self.log.obstacle(),
        )

    async def cluster_status(
        self, request: cluster.ClusterStatusRequest, caller: Caller
    ) -> cluster.ClusterStatusResponse:
        raise LoreError(Code.NOT_READY, NO_CLUSTER)

    async def switchover(
        self, request: cluster.SwitchoverRequest, caller: Caller
    ) -> cluster.SwitchoverResponse:
        raise LoreError(Code.NOT_READY, NO_CLUSTER)

    async def apply(self, shipment: Shipment) -> None:
        """Make a primary's writes."""
        pacer = Pacer()
        for write in shipment.writes:
            # An index learns of a deletion from its row, so it must read the row before it goes.
            for number in {
                keys.number_of(k) for k in write.deleted if k.startswith(keys.COLLECTIONS)
            }:
                if index := self._pool.loaded.get(number):
                    await self.log.commit()
                    await index.catch_up()
            for collection in (await self.log.repeat(write)).states:
                self._pool.note_change(collection)
            await pacer.breathe()
        await self.log.commit()
        self._backlog.progress.set()

    async def _note(
        self, caller: Caller, action: str, namespace: str | None = None, subject: str = ""
    ) -> None:
        """A node that cannot write still lets its data out: that may be how it is saved."""
        if self.log.can_write and not self._config.read_only:
            async with self.log.transaction(caller.user) as transaction:
                named = None if namespace is None else self._catalog.namespaces.get(namespace)
                transaction.note(action, named, subject)
            await self.log.commit()

    async def _remove_copies(self, collections: set[int]) -> None:
        await self._snapshots.end_downloads()
        for number in collections:
            await self._pool.erase(number)

    def _require_writable(self, caller: Caller) -> None:
        if self._config.read_only and not caller.system:
            raise LoreError(Code.READ_ONLY, "this server runs with --read-only")


def _require(allowed: bool) -> None:
    if not allowed:
        raise LoreError(Code.FORBIDDEN, "this caller may not make that call")
