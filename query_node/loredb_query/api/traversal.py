"""Breadth-first walks, with one storage call for each level."""

from loredb.model import limits
from loredb.model.access import Caller, namespace_of
from loredb.model.edge_kinds import MENTIONS
from loredb.rpc.interfaces import StorageService
from loredb.rpc.messages import optional
from loredb.v1.memory_pb2 import TraverseRequest, TraverseResponse
from loredb.v1.record_pb2 import Traversal
from loredb.v1.storage_pb2 import EdgesRequest, ReadRequest


async def traverse(
    storage: StorageService, request: TraverseRequest, caller: Caller
) -> TraverseResponse:
    namespace, collection = namespace_of(request), request.collection
    max_depth = min(request.depth, limits.MAX_DEPTH) if request.HasField("depth") else 1
    times = {name: optional(request, name) for name in ("as_of", "valid_at")}
    reached, level = {request.id: Traversal()}, [request.id]
    for depth in range(1, max_depth + 1):
        if not level or len(reached) > limits.MAX_TRAVERSED:
            break
        edges = EdgesRequest(
            namespace=namespace,
            collection=collection,
            ids=level,
            direction=request.direction,
            kinds=request.kinds,
            visited=reached,
            **times,
            limit=limits.MAX_TRAVERSED + 1 - len(reached),  # one more shows that there is more
        )
        steps = (await storage.edges(edges, caller)).steps
        level = [step.id for step in steps]
        for step in steps:
            step.traversal.depth = depth
            reached[step.id] = step.traversal

    read = ReadRequest(
        namespace=namespace,
        collection=collection,
        ids=list(reached)[: limits.MAX_TRAVERSED],
        include_embeddings=request.include_embeddings,
        with_entities=MENTIONS in request.kinds,
        **times,
    )
    found = await storage.read(read, caller)
    for record in found.records:
        record.traversal.SetInParent()
        record.traversal.MergeFrom(reached[record.id])
    capped = found.truncated or len(reached) > limits.MAX_TRAVERSED
    return TraverseResponse(records=found.records, total=len(found.records), capped=capped or None)
