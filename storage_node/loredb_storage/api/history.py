"""History: a memory's versions, a page at a time."""

from loredb.model import limits
from loredb.model.access import Caller, namespace_of
from loredb.model.errors import invalid, not_found
from loredb.runtime.tasks import Pacer
from loredb.v1.memory_pb2 import HistoryRequest, HistoryResponse
from loredb.v1.record_pb2 import Edge
from loredb_storage.api.base import Calls
from loredb_storage.ledger.records import page_bytes
from loredb_storage.ledger.view import Version, View, is_visible, standing_edges


class HistoryCalls(Calls):
    """Pages go back in time. A cursor is the row of the oldest version that has been come to."""

    async def history(self, request: HistoryRequest, caller: Caller) -> HistoryResponse:
        view = self._view
        latest = view.find(request.id, caller, namespace_of(request), request.collection)
        if latest is None:
            raise not_found("id")
        first, valid_to = _start_of_page(view, latest, request.cursor)
        edge_changes = await self._known_edge_changes(latest, caller)
        response = HistoryResponse(id=request.id)
        room_bytes = page_bytes(request.max_bytes)
        room_edges = limits.MAX_PAGE_EDGES
        pacer = Pacer()
        later = latest
        for version in view.back_from(first):
            if is_visible(version.content, caller):
                room_bytes -= self._records.reply_bytes(version, request.include_embeddings)
                room_edges -= version.row.edges
                if response.versions and min(room_bytes, room_edges) < 0:
                    response.cursor = later.row_number
                    break
                record = response.versions.add()
                self._records.render_content(version, record, request.include_embeddings)
                record.relationships.extend(standing_edges(edge_changes, version))
                record.valid_to = valid_to
            valid_to = version.row.memory.updated
            later = version
            await pacer.yield_if_due()
        response.versions.reverse()
        response.count = len(response.versions)
        return response

    async def _known_edge_changes(self, latest: Version, caller: Caller) -> list[tuple[int, Edge]]:
        """List the changes to those of a memory's edges that the caller may be shown."""
        pacer = Pacer()
        known = []
        for number, edge in self._view.edge_changes(latest):
            if self._records.may_know_of(edge.to_id, caller):
                known.append((number, edge))
            await pacer.yield_if_due()
        return known


def _start_of_page(view: View, latest: Version, cursor: int) -> tuple[Version | None, int]:
    """Return the newest version of a page, and until when that was current."""
    if not cursor:
        return latest, 0
    later = view.at(latest.collection, cursor) if cursor <= latest.row_number else None
    if later is None or later.content.id != latest.content.id:
        raise invalid("cursor", "must be the previous page's")
    return view.previous(later), later.row.memory.updated
