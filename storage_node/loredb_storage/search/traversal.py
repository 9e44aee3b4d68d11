"""One level of a traversal: the edges that lead to live memories which the caller can see."""

from collections.abc import Iterator

from loredb.internal.storage_pb2 import EdgesRequest, EdgesResponse
from loredb.model.access import Caller, namespace_of
from loredb.model.collections import ENTITIES
from loredb.model.edge_kinds import MENTIONS
from loredb.model.limits import MAX_TIME
from loredb.model.memories import is_true_at
from loredb.rpc.messages import optional
from loredb.runtime.tasks import Pacer
from loredb.v1 import record_pb2 as rec
from loredb_storage.ledger.catalog import Collection, require_history
from loredb_storage.ledger.view import Version, View


async def follow_edges(
    view: View, request: EdgesRequest, caller: Caller, now: int
) -> EdgesResponse:
    """List the first edge from the request's memories to each one that it has not visited."""
    namespace = namespace_of(request)
    as_of = optional(request, "as_of")
    valid_at = optional(request, "valid_at")
    kinds = set(request.kinds)
    entities = MENTIONS in kinds
    time = MAX_TIME if as_of is None else as_of

    def latest(memory_id: int) -> Version | None:
        return view.find(memory_id, caller, namespace, request.collection, entities)

    def live(memory_id: int) -> Version | None:
        version = view.live(latest(memory_id), caller, as_of, now)
        if version and (valid_at is None or is_true_at(version.content, valid_at)):
            return version
        return None

    response = EdgesResponse()
    pacer = Pacer()
    seen = set(request.visited)
    find_origin = latest if request.from_deleted else live
    for origin in filter(None, map(find_origin, request.ids)):
        require_history([origin.collection], as_of)
        for other, edge, direction in edges_of(view, origin, request.direction, time, entities):
            await pacer.yield_if_due()
            if other in seen or (kinds and edge.kind not in kinds):
                continue
            if (valid_at is None or is_true_at(edge, valid_at)) and live(other):
                seen.add(other)
                via = rec.Traversal(
                    via_id=origin.content.id, via_kind=edge.kind, via_direction=direction
                )
                response.steps.add(id=other, traversal=via)
                if len(response.steps) >= request.limit:
                    return response
        await pacer.yield_if_due()
    return response


def edges_of(
    view: View, origin: Version, direction: rec.Direction, as_of: int, entities: bool = False
) -> Iterator[tuple[int, rec.Edge, rec.Direction]]:
    """Yield the other end of each of a memory's edges at a time, the edge, and its direction.

    `origin` is the version of that time. With `entities`, the edges from those come too.
    """
    if direction != rec.DIRECTION_IN:
        for edge in view.edges(origin):
            yield edge.to_id, edge, rec.DIRECTION_OUT
    if direction in (rec.DIRECTION_IN, rec.DIRECTION_BOTH):
        sources: list[Collection | None] = [origin.collection]
        if entities:
            sources.append(origin.collection.beside(ENTITIES))
        for collection in sources:
            for edge in view.edges_to(collection, origin.content.id, as_of):
                yield edge.from_id, edge, rec.DIRECTION_IN
