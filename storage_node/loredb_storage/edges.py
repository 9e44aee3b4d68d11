"""One level of a walk: the edges that lead to live memories which the caller can see."""

from collections.abc import Iterator

from loredb.access import Caller, namespace_of
from loredb.tasks import Pacer
from loredb.v1 import record_pb2 as rec
from loredb.v1.storage_pb2 import EdgesRequest, EdgesResponse
from loredb_storage.disk import keys
from loredb_storage.ledger.view import Version, View


async def follow_edges(
    view: View, request: EdgesRequest, caller: Caller, now: int
) -> EdgesResponse:
    response, pacer = EdgesResponse(), Pacer()
    seen, kinds, namespace = set(request.visited), set(request.kinds), namespace_of(request)

    def live(memory_id: int) -> Version | None:
        version = view.find(memory_id, caller, namespace, request.collection)
        return version if version and version.is_live(now) else None

    for origin in filter(None, map(live, request.ids)):
        for other, kind, direction, since in edges_of(view, origin, request.direction):
            await pacer.breathe()
            if other in seen or (kinds and kind not in kinds):
                continue
            version = live(other)
            if version and version.row.memory.version >= since:
                seen.add(other)
                via = rec.Traversal(
                    via_id=origin.content.id, via_kind=kind, via_direction=direction
                )
                response.steps.add(id=other, traversal=via)
                if len(response.steps) >= request.limit:
                    return response
        await pacer.breathe()
    return response


def edges_of(
    view: View, origin: Version, direction: rec.Direction
) -> Iterator[tuple[int, str, rec.Direction, int]]:
    """Each edge's other end, kind and direction, and the other end's first version to have it."""
    if direction != rec.DIRECTION_IN:
        for edge in view.edges(origin):
            yield edge.to_id, edge.kind, rec.DIRECTION_OUT, 0
    if direction in (rec.DIRECTION_IN, rec.DIRECTION_BOTH):
        prefix = keys.item(origin.collection.number, keys.EDGES_IN, origin.content.id)
        for key, value in view.database.pages(prefix):
            edge = rec.Edge.FromString(value)
            yield edge.from_id, edge.kind, rec.DIRECTION_IN, keys.version_of(key)
