"""Running a server: its health and statistics, the audit trail, backups and the cluster."""

from loredb.internal.storage_pb2 import StorageStatsRequest
from loredb.model import limits
from loredb.model.access import Caller
from loredb.model.errors import invalid
from loredb.v1 import cluster_pb2 as cluster
from loredb.v1 import safety_pb2 as safety
from loredb.v1.memory_pb2 import PingRequest, PingResponse
from loredb.v1.stats_pb2 import StatsRequest, StatsResponse
from loredb_query.api import validation
from loredb_query.api.group import RpcGroup


class OperationRpcs(RpcGroup):
    """The RPCs of an operator. Storage answers most of them by itself."""

    async def ping(self, request: PingRequest, caller: Caller) -> PingResponse:
        return await self.storage.ping(request, caller)

    async def stats(self, request: StatsRequest, caller: Caller) -> StatsResponse:
        loader = self.embedder.loader
        model_id = loader.model.id if loader.model else ""
        response = await self.storage.stats(StorageStatsRequest(model=model_id), caller)
        response.embedder.model = self.embedder.name
        response.embedder.status = loader.status
        if not self.embedder.name:
            response.embedding_backlog = 0  # nothing is coming, so nothing waits
        return response

    async def audit(self, request: safety.AuditRequest, caller: Caller) -> safety.AuditResponse:
        return await self.storage.audit(request, caller)

    async def snapshot(
        self, request: safety.SnapshotRequest, caller: Caller
    ) -> safety.SnapshotResponse:
        name = request.name
        validation.check_label("name", name, limits.MAX_NAME_BYTES)
        is_unusable = not name or name.startswith(".") or "/" in name or "\\" in name
        if request.HasField("name") and is_unusable:
            raise invalid("name", "must not be empty, start with a dot or hold a slash")
        return await self.storage.snapshot(request, caller)

    async def backup_start(
        self, request: safety.BackupStartRequest, caller: Caller
    ) -> safety.BackupStartResponse:
        return await self.storage.backup_start(request, caller)

    async def backup_read(
        self, request: safety.BackupReadRequest, caller: Caller
    ) -> safety.BackupReadResponse:
        return await self.storage.backup_read(request, caller)

    async def backup_end(
        self, request: safety.BackupEndRequest, caller: Caller
    ) -> safety.BackupEndResponse:
        return await self.storage.backup_end(request, caller)

    async def cluster_status(
        self, request: cluster.ClusterStatusRequest, caller: Caller
    ) -> cluster.ClusterStatusResponse:
        return await self.storage.cluster_status(request, caller)

    async def switchover(
        self, request: cluster.SwitchoverRequest, caller: Caller
    ) -> cluster.SwitchoverResponse:
        return await self.storage.switchover(request, caller)
