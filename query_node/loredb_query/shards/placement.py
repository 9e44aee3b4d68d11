"""Which shard holds a namespace. It is settled at the first write, and never changes.

etcd has `placement/DIGEST`, so no name reaches it. A namespace with no entry is shard 0's: that
is how a single node's data becomes the first shard as it is.
"""

import asyncio
from collections import Counter
from contextlib import aclosing, suppress
from hashlib import sha256

from loredb.access import SYSTEM, SYSTEM_NAMESPACE
from loredb.cluster.etcd import Etcd
from loredb.cluster.topology import Topology
from loredb.errors import LoreError
from loredb.tasks import RETRY_S
from loredb.v1.storage_pb2 import PositionRequest
from loredb_query.shards.leaders import Leaders

PREFIX = "placement/"
REWATCH_S = 600.0


class Placement:
    def __init__(self, etcd: Etcd, topology: Topology, leaders: Leaders) -> None:
        self._etcd, self._topology, self._leaders = etcd, topology, leaders
        self._known = {_key(SYSTEM_NAMESPACE): 0}
        self.sizes = Counter[int]()

    async def follow(self) -> None:
        """One round of background work."""
        with suppress(LoreError, TimeoutError):
            changes = self._etcd.watch(PREFIX, await self._read(PREFIX))
            async with asyncio.timeout(REWATCH_S), aclosing(changes):
                async for key, entry in changes:
                    self._learn(key, entry.value)
        await asyncio.sleep(RETRY_S)

    async def find(self, namespace: str) -> int | None:
        """None if nothing has been written to it since there was a cluster."""
        if (key := _key(namespace)) not in self._known:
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
            await self._etcd.change({_key(namespace): 0}, {_key(namespace): chosen})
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


def _key(namespace: str) -> str:
    return PREFIX + sha256(namespace.encode()).hexdigest()[:32]
