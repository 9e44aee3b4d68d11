"""One level of a walk: the edges that lead to live memories which the caller can see."""

from collections.abc import Iterator

from loredb.model.access import Caller, namespace_of
from loredb.model.collections import ENTITIES
from loredb.model.edge_kinds import MENTIONS
from loredb.model.limits import MAX_TIME
from loredb.model.memories import is_true_at
from loredb.rpc.messages import optional
from loredb.runtime.tasks import Pacer
from loredb.v1 import record_pb2 as rec
from loredb.v1.storage_pb2 import EdgesRequest, EdgesResponse
from loredb_storage.ledger.catalog import require_history
from loredb_storage.ledger.view import Version, View


async def follow_edges(
    view: View, request: EdgesRequest, caller: Caller, now: int
) -> EdgesResponse:
    response, pacer = EdgesResponse(), Pacer()
    seen, kinds, namespace = set(request.visited), set(request.kinds), namespace_of(request)
    as_of, valid_at = optional(request, "as_of"), optional(request, "valid_at")
    entities = MENTIONS in kinds

    def latest(memory_id: int) -> Version | None:
        return view.find(memory_id, caller, namespace, request.collection, entities)

    def live(memory_id: int) -> Version | None:
        version = view.live(latest(memory_id), caller, as_of, now)
        return (
            version
            if version and (valid_at is None or is_true_at(version.content, valid_at))
            else None
        )

    for origin in filter(None, map(latest if request.from_deleted else live, request.ids)):
        require_history([origin.collection], as_of)
        time = MAX_TIME if as_of is None else as_of
        for other, edge, direction in edges_of(view, origin, request.direction, time, entities):
            await pacer.breathe()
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
        await pacer.breathe()
    return response


def edges_of(
    view: View, origin: Version, direction: rec.Direction, as_of: int, entities: bool = False
) -> Iterator[tuple[int, rec.Edge, rec.Direction]]:
    """Each edge, with its other end and its direction. `origin` is the version of that time."""
    if direction != rec.DIRECTION_IN:
        for edge in view.edges(origin):
            yield edge.to_id, edge, rec.DIRECTION_OUT
    if direction in (rec.DIRECTION_IN, rec.DIRECTION_BOTH):
        for collection in (origin.collection, origin.collection.beside(ENTITIES))[: 1 + entities]:
            for edge in view.edges_to(collection, origin.content.id, as_of):
                yield edge.from_id, edge, rec.DIRECTION_IN
