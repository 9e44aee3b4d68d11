"""Follow, Position, ClusterStatus and Switchover, as a node that is in no shard answers them."""

from loredb.internal import storage_pb2 as st
from loredb.model.access import Caller
from loredb.model.errors import Code, LoreError
from loredb.runtime.tasks import Pacer
from loredb.v1 import cluster_pb2 as cluster
from loredb_storage.api.base import Calls, require
from loredb_storage.disk import keys
from loredb_storage.disk.format_pb2 import Shipment

NO_CLUSTER = "this server runs without --etcd, so it has one shard and no failover"


class ReplicationCalls(Calls):
    """Shipping writes to followers, and as a follower, making the writes that were shipped."""

    async def follow(self, request: st.FollowRequest, caller: Caller) -> st.FollowResponse:
        require(caller.system)
        if self.feed is None:
            raise LoreError(Code.NOT_READY, "this node keeps no writes for replicas")
        return await self.feed.follow(request)

    async def position(self, request: st.PositionRequest, caller: Caller) -> st.PositionResponse:
        namespaces = self._view.catalog.namespaces
        return st.PositionResponse(
            committed_seq=self.log.committed_seq,
            has_namespace=request.HasField("namespace") and request.namespace in namespaces,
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
        """Make a primary's writes. This is no RPC: a Follower calls it with Follow's answer."""
        pacer = Pacer()
        for write in shipment.writes:
            # An index learns of a deletion from its row, so it must read the row before it goes.
            removed = (key for key in write.deleted if key.startswith(keys.COLLECTIONS))
            for number in set(map(keys.number_of, removed)):
                if index := self._pool.loaded.get(number):
                    await self.log.commit()
                    await index.catch_up()
            transaction = await self.log.repeat(write)
            for collection in transaction.states:
                self._pool.note_change(collection)
            await pacer.yield_if_due()
        await self.log.commit()
        self._backlog.progress.set()
