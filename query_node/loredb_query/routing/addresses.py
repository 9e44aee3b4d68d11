"""Which shards a request is for, going by its ids or its namespace."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from loredb.cluster.topology import Topology
from loredb.internal.storage_pb2 import Mutation
from loredb.model.access import Caller, namespace_of
from loredb.model.ids import shard_of
from loredb_query.routing.leaders import Leaders
from loredb_query.routing.placement import Placement


class Addresses:
    """Gives the numbers of shards. An id or a locator holds its own; a namespace is looked up."""

    def __init__(self, topology: Topology, leaders: Leaders, placement: Placement) -> None:
        self._topology = topology
        self._leaders = leaders
        self._placement = placement

    async def of_request(self, request: Any) -> list[int]:
        """Give the shard of a request's first id, or else of its namespace, or else all shards."""
        fields = request.DESCRIPTOR.fields_by_name
        if "id" in fields:
            if request.HasField("id"):
                return [self._existing(shard_of(request.id))]
        elif "ids" in fields and request.ids:
            return [self._existing(shard_of(request.ids[0]))]
        if "namespace" in fields:
            is_left_open = fields["namespace"].has_presence and namespace_of(request) is None
            if not is_left_open:
                return [await self._placement.shard_to_ask(request.namespace)]
        return self._topology.founded

    async def of_mutation(self, mutation: Mutation, caller: Caller, *, dry_run: bool) -> int:
        """Give the shard of the memory that a mutation names, or else of its namespace."""
        if mutation.HasField("insert"):
            return await self.of_namespace(mutation.insert.namespace, caller, adds=not dry_run)
        request = getattr(mutation, mutation.WhichOneof("kind") or "")
        if target := getattr(request, "to_id", 0) or getattr(request, "id", 0):
            return self._existing(shard_of(target))
        return await self._placement.shard_to_ask(request.namespace)

    async def of_namespace(self, namespace: str, caller: Caller, *, adds: bool) -> int:
        """Give a namespace's shard. A new one is placed only by a call that may add to it."""
        if adds and caller.may_write(namespace):
            return await self._placement.place(namespace)
        return await self._placement.shard_to_ask(namespace)

    def grouped(
        self, references: Iterable[int], shard_in: Callable[[int], int]
    ) -> dict[int, list[int]]:
        """Sort ids or locators by the shard that is to be asked about each."""
        groups = defaultdict(list)
        for reference in references:
            groups[self._existing(shard_in(reference))].append(reference)
        return groups

    def _existing(self, number: int) -> int:
        """Give that shard if it exists. If not, any other can say that there is no such memory."""
        exists = self._topology[number].epoch or number in self._placement.roll.numbers
        return number if exists else self._leaders.any_shard()
