"""Showing the state of the cluster, and handing a shard to another leader."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from time import monotonic

from prometheus_client import Gauge

from loredb.cluster.topology import Node, Topology
from loredb.internal.storage_pb2 import PositionRequest, PositionResponse
from loredb.model.access import SYSTEM, Caller
from loredb.model.errors import Code, LoreError, invalid
from loredb.rpc.interfaces import Dial
from loredb.v1 import cluster_pb2 as api
from loredb_query.routing.leaders import Leaders
from loredb_query.routing.placement import Placement

ANSWER_S = 1.5  # for a node to say how far it has got
TAKE_OVER_S = 15.0
POLL_S = 0.05


def no_such_shard(shards: Sequence[int]) -> LoreError:
    """Make the refusal of a request that must name one of these shards."""
    return invalid("shard", f"must be one of {', '.join(map(str, shards))}")


class ClusterAdmin:
    """The router's RPCs about the cluster itself, and the gauges of its health."""

    def __init__(
        self, topology: Topology, leaders: Leaders, placement: Placement, dial: Dial
    ) -> None:
        self._topology = topology
        self._leaders = leaders
        self._placement = placement
        self._dial = dial
        Gauge("loredb_etcd_missing", "1 while etcd does not answer.").set_function(
            lambda: bool(topology.complaint)
        )
        Gauge("loredb_shards_without_leader", "As etcd last had it.").set_function(
            lambda: sum(topology[number].leader is None for number in topology.founded)
        )

    async def cluster_status(
        self, request: api.ClusterStatusRequest, caller: Caller
    ) -> api.ClusterStatusResponse:
        """Describe every shard, as etcd last had it if etcd does not answer now."""
        with suppress(LoreError):
            await self._topology.refresh()
        shards = await asyncio.gather(*map(self._status, self._topology.founded))
        return api.ClusterStatusResponse(shards=shards, etcd_answers=not self._topology.complaint)

    async def switchover(
        self, request: api.SwitchoverRequest, caller: Caller
    ) -> api.SwitchoverResponse:
        """Ask a shard's leader to step down, and wait until its successor takes writes."""
        await self._topology.refresh()
        old_epoch = self._topology[request.shard].epoch
        if not old_epoch:
            raise no_such_shard(self._topology.founded)
        await self._leaders.call(request.shard, "switchover", request, caller)
        give_up = monotonic() + TAKE_OVER_S
        while True:
            status = await self._status(request.shard)
            if status.epoch != old_epoch and not status.obstacle:
                return api.SwitchoverResponse(shard=status)
            if monotonic() > give_up:
                reason = f"the leader has stepped down, but {status.obstacle}"
                raise LoreError(Code.UNAVAILABLE, reason)
            await asyncio.sleep(POLL_S)

    async def _status(self, number: int) -> api.ShardStatus:
        shard = self._topology[number]
        status = api.ShardStatus(
            shard=number, epoch=shard.epoch, namespaces=self._placement.sizes[number]
        )
        if shard.leader:
            status.obstacle = f"the leader of shard {number} does not answer"  # until it does
        else:
            status.obstacle = shard.why_leaderless
        nodes = sorted(shard.nodes.values(), key=lambda node: node.name)
        positions = await asyncio.gather(*map(self._position, nodes))
        for node, position in zip(nodes, positions, strict=True):
            leads = shard.leader is not None and shard.leader.id == node.id
            shown = status.nodes.add(
                name=node.name, address=node.address, leader=leads, in_sync=node.id in shard.in_sync
            )
            if position is not None:
                shown.seq = position.committed_seq
                if leads:
                    status.obstacle = position.obstacle
        return status

    async def _position(self, node: Node) -> PositionResponse | None:
        with suppress(LoreError, TimeoutError):
            async with asyncio.timeout(ANSWER_S):
                storage = await self._dial(node.address)
                return await storage.position(PositionRequest(), SYSTEM)
        return None
