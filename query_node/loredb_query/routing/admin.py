"""`cluster_status` and `switchover`."""

import asyncio
from contextlib import suppress
from time import monotonic

from prometheus_client import Gauge

from loredb.cluster.topology import Node, Topology
from loredb.model.access import SYSTEM, Caller
from loredb.model.errors import Code, LoreError, invalid
from loredb.rpc.interfaces import Dial
from loredb.v1 import cluster_pb2 as api
from loredb.v1.storage_pb2 import PositionRequest, PositionResponse
from loredb_query.routing.leaders import Leaders
from loredb_query.routing.placement import Placement

ANSWER_S, TAKE_OVER_S = 1.5, 15.0


class Overseer:
    def __init__(
        self, topology: Topology, leaders: Leaders, placement: Placement, dial: Dial
    ) -> None:
        self._topology, self._leaders, self._placement, self._dial = (
            topology,
            leaders,
            placement,
            dial,
        )
        Gauge("loredb_etcd_missing", "1 while etcd does not answer.").set_function(
            lambda: bool(topology.complaint)
        )
        Gauge("loredb_shards_without_leader", "As etcd last had it.").set_function(
            lambda: sum(topology[number].leader is None for number in topology.founded)
        )

    async def cluster_status(
        self, request: api.ClusterStatusRequest, caller: Caller
    ) -> api.ClusterStatusResponse:
        with suppress(LoreError):
            await self._topology.refresh()
        shards = await asyncio.gather(*map(self._status, self._topology.founded))
        return api.ClusterStatusResponse(shards=shards, etcd_answers=not self._topology.complaint)

    async def switchover(
        self, request: api.SwitchoverRequest, caller: Caller
    ) -> api.SwitchoverResponse:
        await self._topology.refresh()
        if not (epoch := self._topology[request.shard].epoch):
            raise invalid("shard", f"must be one of {', '.join(map(str, self._topology.founded))}")
        await self._leaders.call(request.shard, "switchover", request, caller)
        give_up = monotonic() + TAKE_OVER_S
        while (status := await self._status(request.shard)).obstacle or status.epoch == epoch:
            if monotonic() > give_up:
                raise LoreError(
                    Code.UNAVAILABLE, f"the leader has stepped down, but {status.obstacle}"
                )
            await asyncio.sleep(0.05)
        return api.SwitchoverResponse(shard=status)

    async def _status(self, number: int) -> api.ShardStatus:
        shard = self._topology[number]
        silent = f"the leader of shard {number} does not answer"
        status = api.ShardStatus(
            shard=number,
            epoch=shard.epoch,
            namespaces=self._placement.sizes[number],
            obstacle=silent if shard.leader else shard.why_leaderless,
        )
        nodes = sorted(shard.nodes.values(), key=lambda node: node.name)
        for node, position in zip(
            nodes, await asyncio.gather(*map(self._position, nodes)), strict=True
        ):
            leads = shard.leader is not None and shard.leader.id == node.id
            shown = status.nodes.add(
                name=node.name, address=node.address, leader=leads, in_sync=node.id in shard.in_sync
            )
            if position is not None:
                shown.seq = position.committed_seq
                status.obstacle = position.obstacle if leads else status.obstacle
        return status

    async def _position(self, node: Node) -> PositionResponse | None:
        with suppress(LoreError, TimeoutError):
            async with asyncio.timeout(ANSWER_S):
                return await (await self._dial(node.address)).position(PositionRequest(), SYSTEM)
        return None
