"""Making edges between memories, and walking along them."""

from loredb.internal.storage_pb2 import EdgesRequest, Mutation, ReadRequest
from loredb.model import limits
from loredb.model.access import Caller, namespace_of
from loredb.model.edge_kinds import MENTIONS, SUPERSEDES
from loredb.model.errors import invalid
from loredb.rpc.interfaces import StorageService
from loredb.rpc.messages import optional
from loredb.v1.memory_pb2 import RelateRequest, RelateResponse, TraverseRequest, TraverseResponse
from loredb.v1.record_pb2 import Edge, Traversal
from loredb_query.api import validation
from loredb_query.api.group import RpcGroup


class GraphRpcs(RpcGroup):
    """The RPCs of edges."""

    async def relate(self, request: RelateRequest, caller: Caller) -> RelateResponse:
        await self._write_one(edge_mutation(request), caller)
        edge = Edge(
            from_id=request.from_id,
            to_id=request.to_id,
            kind=request.kind,
            occurred_at=optional(request, "occurred_at"),
            ended_at=optional(request, "ended_at"),
        )
        return RelateResponse(relationship=edge)

    async def traverse(self, request: TraverseRequest, caller: Caller) -> TraverseResponse:
        validation.require(request, "id")
        validation.check_count("kinds", request.kinds, limits.MAX_KINDS)
        return await traverse(self.storage, request, caller)


def edge_mutation(request: RelateRequest) -> Mutation:
    """Check a request to add or remove an edge, and give the mutation that does it."""
    validation.require(request, "from_id", "to_id")
    validation.check_label("kind", request.kind)
    if request.from_id == request.to_id:
        raise invalid("to_id", "must differ from from_id")
    validation.check_time("occurred_at", request.occurred_at)
    validation.check_time("ended_at", request.ended_at)
    if request.kind == SUPERSEDES and not request.remove:
        return Mutation(supersede=request)
    return Mutation(relate=request)


async def traverse(
    storage: StorageService, request: TraverseRequest, caller: Caller
) -> TraverseResponse:
    """Walk from a memory, and read the memories that the walk reaches."""
    reached = await _walk(storage, request, caller)
    read = ReadRequest(
        namespace=namespace_of(request),
        collection=request.collection,
        ids=list(reached)[: limits.MAX_TRAVERSED],
        include_embeddings=request.include_embeddings,
        with_entities=MENTIONS in request.kinds,
        as_of=optional(request, "as_of"),
        valid_at=optional(request, "valid_at"),
    )
    found = await storage.read(read, caller)
    for record in found.records:
        record.traversal.SetInParent()  # even for the start, whose own is empty
        record.traversal.MergeFrom(reached[record.id])
    capped = found.truncated or len(reached) > limits.MAX_TRAVERSED
    return TraverseResponse(records=found.records, total=len(found.records), capped=capped or None)


async def _walk(
    storage: StorageService, request: TraverseRequest, caller: Caller
) -> dict[int, Traversal]:
    """Go breadth first, with one storage call for each level, and say how each id was reached."""
    max_depth = min(request.depth, limits.MAX_DEPTH) if request.HasField("depth") else 1
    reached = {request.id: Traversal()}
    level = [request.id]
    for depth in range(1, max_depth + 1):
        if not level or len(reached) > limits.MAX_TRAVERSED:
            break
        edges = EdgesRequest(
            namespace=namespace_of(request),
            collection=request.collection,
            ids=level,
            direction=request.direction,
            kinds=request.kinds,
            visited=reached,
            as_of=optional(request, "as_of"),
            valid_at=optional(request, "valid_at"),
            limit=limits.MAX_TRAVERSED + 1 - len(reached),  # one more shows that there is more
        )
        steps = (await storage.edges(edges, caller)).steps
        level = [step.id for step in steps]
        for step in steps:
            step.traversal.depth = depth
            reached[step.id] = step.traversal
    return reached
