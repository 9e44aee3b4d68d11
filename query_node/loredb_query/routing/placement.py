"""Which shard holds a namespace. It is settled at the first write, and never changes.

A founder enters the namespaces that it holds before it leads. So once every shard on the roll has
been founded, a namespace with no entry exists nowhere, and any shard can say so.
"""

import asyncio
from collections import Counter
from contextlib import aclosing, suppress

from loredb.cluster.etcd import Etcd
from loredb.cluster.topology import PLACEMENT, Topology, placement_key
from loredb.internal.storage_pb2 import PositionRequest
from loredb.model.access import SYSTEM, SYSTEM_NAMESPACE
from loredb.model.errors import Code, LoreError
from loredb.runtime.tasks import RETRY_S
from loredb_query.routing.leaders import Leaders
from loredb_query.routing.roll import Roll

REWATCH_S = 600.0


class Placement:
    """This node's copy of etcd's entries, which say where each namespace is."""

    def __init__(self, etcd: Etcd, topology: Topology, leaders: Leaders) -> None:
        self._etcd = etcd
        self._leaders = leaders
        self._known = {placement_key(SYSTEM_NAMESPACE): 0}  # shards, by their entries' keys
        self.roll = Roll(etcd, topology, leaders)
        self.sizes = Counter[int]()  # how many namespaces each shard has

    async def follow(self) -> None:
        """Read all of the entries, and then watch for new ones for a while."""
        with suppress(LoreError, TimeoutError):
            revision = await self._read(PLACEMENT)
            changes = self._etcd.watch(PLACEMENT, revision)
            async with asyncio.timeout(REWATCH_S), aclosing(changes):
                async for key, entry in changes:
                    self._learn(key, entry.value)
        await asyncio.sleep(RETRY_S)

    async def find(self, namespace: str) -> int | None:
        """Give a namespace's shard, or None if nothing has been written to it."""
        key = placement_key(namespace)
        if key not in self._known:
            unfounded = await self.roll.unfounded()  # first, so that the read has all their entries
            await self._read(key)  # the watch may be a moment behind
            if unfounded and key not in self._known:
                raise LoreError(Code.UNAVAILABLE, unfounded[0].why_leaderless)
        return self._known.get(key)

    async def shard_to_ask(self, namespace: str) -> int:
        """Give a shard that can answer a call that adds nothing to this namespace."""
        home = await self.find(namespace)
        return self._leaders.any_shard() if home is None else home

    async def place(self, namespace: str, wanted: int | None = None) -> int:
        """Give its shard. A new one goes to `wanted`, or to the emptiest that takes writes."""
        key = placement_key(namespace)
        while (number := await self.find(namespace)) is None:
            chosen = await self._emptiest() if wanted is None else wanted
            await self._etcd.change({key: 0}, {key: chosen})  # unless another node was first
        return number

    async def _emptiest(self) -> int:
        candidates = sorted(self._leaders.led(), key=self.sizes.__getitem__)
        for number in candidates:
            state = await self._leaders.call_briefly(number, "position", PositionRequest(), SYSTEM)
            if state is not None and not state.obstacle:
                return number
        return self._leaders.any_shard()  # whose refusal will say why

    async def _read(self, prefix: str) -> int:
        """Learn the entries under a prefix, and give the revision at which they were read."""
        entries, revision = await self._etcd.read(prefix)
        for key, entry in entries.items():
            self._learn(key, entry.value)
        return revision

    def _learn(self, key: str, number: int | None) -> None:
        if key not in self._known and number is not None:
            self._known[key] = number
            self.sizes[number] += 1
