"""`purge` and `erase`: what they take, and where copies of it may remain."""

from loredb import DERIVED_FROM
from loredb.access import Caller, is_internal, namespace_of
from loredb.errors import Code, not_found, refused
from loredb.limits import MAX_BATCH
from loredb.tasks import Pacer
from loredb.v1.memory_pb2 import PurgeRequest, PurgeResponse
from loredb.v1.record_pb2 import DIRECTION_IN, Filter
from loredb.v1.safety_pb2 import EraseRequest, EraseResponse
from loredb_storage.backup.snapshots import Snapshots
from loredb_storage.edges import edges_of
from loredb_storage.finding.finder import Finder
from loredb_storage.ledger.catalog import require_grant
from loredb_storage.ledger.erasure import Eraser
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.view import is_visible
from loredb_storage.working import WorkingMemory


class Erasing:
    def __init__(
        self, log: Log, finder: Finder, eraser: Eraser, snapshots: Snapshots, working: WorkingMemory
    ) -> None:
        self._view, self._finder, self._eraser = log.view, finder, eraser
        self._snapshots, self._working = snapshots, working

    async def purge(self, request: PurgeRequest, caller: Caller) -> PurgeResponse:
        name = request.namespace
        require_grant(caller, name, write=True)
        response = PurgeResponse(namespace=name, dry_run=request.dry_run)
        if namespace := self._view.catalog.namespaces.get(name):
            for collection in list(namespace.collections.values()):
                response.purged += await self._finder.count(collection, Filter(), caller)
        if not request.dry_run:
            self._working.purge(name)
            await self._eraser.unlist(name, caller.user)
            if request.compact or not request.HasField("compact"):
                await self._eraser.scrub()
                response.compacted = response.purged > 0
        if namespace:
            response.snapshots.extend(
                self._snapshots.holding(lambda made: made.last_number >= namespace.number)
            )
        return response

    async def erase(self, request: EraseRequest, caller: Caller) -> EraseResponse:
        chosen = await self._chosen(request, caller)
        doomed, pacer = await self._with_derived(chosen), Pacer()
        response = EraseResponse(
            erased=len(chosen), derived=len(doomed) - len(chosen), dry_run=request.dry_run
        )
        for version in filter(None, map(self._view.latest, doomed)):
            if len(response.ids) == MAX_BATCH:
                break
            response.ids.extend([version.content.id] * is_visible(version.content, caller))
            await pacer.breathe()
        if not request.dry_run:
            if [field.name for field, _ in request.filter.ListFields()] == ["session_id"]:
                for note in self._working.session(
                    caller, namespace_of(request), request.filter.session_id, 0
                ):
                    require_grant(caller, note.namespace, write=True)
                    self._working.remove(note)
            # The derived first: were this cut short, a repeat would still find its way to them.
            await self._eraser.remove(doomed[::-1], caller.user)
            await self._eraser.scrub()
        if oldest := min(doomed, default=0):
            response.snapshots.extend(self._snapshots.holding(lambda made: made.next_id > oldest))
        return response

    async def _chosen(self, request: EraseRequest, caller: Caller) -> list[int]:
        view, where, namespace = self._view, request.filter, namespace_of(request)
        if is_internal(where.collection):
            raise refused(Code.FORBIDDEN, "collection", "names that start with _ are the server's")
        if request.HasField("id"):
            if (version := view.find(request.id, caller, namespace, where.collection)) is None:
                raise not_found("id")
            require_grant(caller, version.collection.namespace.name, write=True)
            return [request.id]
        chosen = []
        for collection in view.catalog.select(caller, namespace, where.collection):
            require_grant(caller, collection.namespace.name, write=True)
            chosen += await self._finder.ever_matching(collection, where, caller)
        return chosen

    async def _with_derived(self, chosen: list[int]) -> list[int]:
        view, doomed, known, pacer = self._view, list(chosen), set(chosen), Pacer()
        for origin in filter(None, map(view.latest, doomed)):  # the list grows meanwhile
            for other, kind, *_ in edges_of(view, origin, DIRECTION_IN):
                if kind == DERIVED_FROM and other not in known and (derived := view.latest(other)):
                    sources = {
                        edge.to_id for edge in view.edges(derived) if edge.kind == DERIVED_FROM
                    }
                    if not any(map(view.latest, sources - known)):
                        known.add(other)
                        doomed.append(other)
            await pacer.breathe()
        return doomed
