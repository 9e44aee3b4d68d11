"""Which shards hold data, whether or not etcd knows of them.

After a restore, or the loss of etcd, the shards are founded again one by one. A namespace of one
that is still to come must not be taken for new. So shard 0 keeps the roll among its own data, and
etcd has a copy for when shard 0 is down.
"""

import asyncio
from contextlib import suppress

from loredb.cluster.etcd import Etcd
from loredb.cluster.topology import ROLL, Shard, Topology
from loredb.internal import storage_pb2 as st
from loredb.model.access import SYSTEM, SYSTEM_NAMESPACE
from loredb.model.errors import LoreError
from loredb.model.ids import MAX_SHARDS
from loredb.runtime.tasks import RETRY_S
from loredb.v1.record_pb2 import MEMORY_TYPE_SEMANTIC, Filter, Memory
from loredb_query.routing.leaders import Leaders

COLLECTION = "_shards"  # in the system namespace; a memory for each but shard 0, keyed by number


class Roll:
    """The numbers of the shards that hold data."""

    def __init__(self, etcd: Etcd, topology: Topology, leaders: Leaders) -> None:
        self._etcd = etcd
        self._topology = topology
        self._leaders = leaders
        self._is_known = False
        self.numbers = {0}

    async def unfounded(self) -> list[Shard]:
        """List the shards that hold data but have not yet entered their namespaces in etcd."""
        if not self._is_known:
            await self._learn()
        if not all(self._topology[number].epoch for number in self.numbers):
            await self._topology.refresh()
        shards = (self._topology[number] for number in sorted(self.numbers))
        return [shard for shard in shards if not shard.epoch]

    async def keep(self) -> None:
        """Do one round of adding new shards to the roll."""
        with suppress(LoreError):
            if not self._is_known:
                await self._learn()
            if new := set(self._topology.founded) - self.numbers:
                write = st.WriteRequest()
                for number in new:
                    write.mutations.add(insert=_entry(number), if_absent=True)
                await self._leaders.call(0, "write", write, SYSTEM)
                await self._copy_to_etcd()
        await asyncio.sleep(RETRY_S / 4)

    async def _learn(self) -> None:
        copied = (await self._etcd.get(ROLL)).value
        if copied is None:
            await self._copy_to_etcd()
        else:
            self.numbers.update(copied)
        self._is_known = True

    async def _copy_to_etcd(self) -> None:
        where = Filter(collection=COLLECTION)
        scan = st.ScanRequest(
            namespace=SYSTEM_NAMESPACE,
            filter=where,
            order=st.ScanRequest.ORDER_KEY,
            limit=MAX_SHARDS,
        )
        while True:
            before = await self._etcd.get(ROLL)
            found = await self._leaders.call(0, "scan", scan, SYSTEM)
            numbers = {0, *map(int, found.keys)}
            if await self._etcd.change({ROLL: before.revision}, {ROLL: sorted(numbers)}):
                self.numbers |= numbers
                return


def _entry(number: int) -> Memory:
    return Memory(
        namespace=SYSTEM_NAMESPACE,
        collection=COLLECTION,
        type=MEMORY_TYPE_SEMANTIC,
        key=str(number),
        data=str(number),
    )
