"""Which shard holds a namespace. It is settled at the first write, and never changes.

A namespace with no entry is shard 0's: that is how a single node becomes the first shard as it is.
"""

import asyncio
from collections import Counter
from contextlib import aclosing, suppress

from loredb.access import SYSTEM, SYSTEM_NAMESPACE
from loredb.cluster.etcd import Etcd
from loredb.cluster.topology import PLACEMENT, Topology, placement_key
from loredb.errors import LoreError
from loredb.tasks import RETRY_S
from loredb.v1.storage_pb2 import PositionRequest
from loredb_query.shards.leaders import Leaders

REWATCH_S = 600.0


class Placement:
    def __init__(self, etcd: Etcd, topology: Topology, leaders: Leaders) -> None:
        self._etcd, self._topology, self._leaders = etcd, topology, leaders
        self._known = {placement_key(SYSTEM_NAMESPACE): 0}
        self.sizes = Counter[int]()

    async def follow(self) -> None:
        """One round of background work."""
        with suppress(LoreError, TimeoutError):
            changes = self._etcd.watch(PLACEMENT, await self._read(PLACEMENT))
            async with asyncio.timeout(REWATCH_S), aclosing(changes):
                async for key, entry in changes:
                    self._learn(key, entry.value)
        await asyncio.sleep(RETRY_S)

    async def find(self, namespace: str) -> int | None:
        """None if nothing has been written to it since there was a cluster."""
        if (key := placement_key(namespace)) not in self._known:
            await self._read(key)  # the watch may be a moment behind
        return self._known.get(key)

    async def place(self, namespace: str, wanted: int | None = None) -> int:
        """Where it is, or else now goes: to `wanted`, or to the shard that has fewest."""
        while (number := await self.find(namespace)) is None:
            first = await self._leaders.call(
                0, "position", PositionRequest(namespace=namespace), SYSTEM
            )
            led = (each for each in self._topology.founded if self._topology[each].leader)
            emptiest = min(led, key=self.sizes.__getitem__, default=0)
            chosen = 0 if first.has_namespace else emptiest if wanted is None else wanted
            await self._etcd.change(
                {placement_key(namespace): 0}, {placement_key(namespace): chosen}
            )
        return number

    async def _read(self, prefix: str) -> int:
        entries, revision = await self._etcd.read(prefix)
        for key, entry in entries.items():
            self._learn(key, entry.value)
        return revision

    def _learn(self, key: str, number: int | None) -> None:
        if key not in self._known and number is not None:
            self._known[key] = number
            self.sizes[number] += 1
