"""`purge` and `erase`: what they take, and where copies of it may remain."""

from collections.abc import Iterator

from loredb import ARCHIVE, DERIVED_FROM, ENTITIES, MENTIONS, MERGED, PRECEDES
from loredb.access import Caller, is_internal, namespace_of
from loredb.errors import Code, not_found, refused
from loredb.ids import ARCHIVED, FIRST_INTERNAL_ID, SHARD_SHIFT
from loredb.limits import MAX_BATCH
from loredb.tasks import Pacer
from loredb.v1.memory_pb2 import PurgeRequest, PurgeResponse
from loredb.v1.record_pb2 import Edge, Filter
from loredb.v1.safety_pb2 import EraseRequest, EraseResponse
from loredb_storage.backup.snapshots import Snapshots
from loredb_storage.disk import keys
from loredb_storage.finding.finder import Finder
from loredb_storage.ledger.catalog import require_grant
from loredb_storage.ledger.erasure import Eraser
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.view import Version, is_visible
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
        public = [memory_id for memory_id in doomed if memory_id < FIRST_INTERNAL_ID]
        response = EraseResponse(
            erased=len(chosen), derived=len(public) - len(chosen), dry_run=request.dry_run
        )
        for version in filter(None, map(self._either, public)):
            if len(response.ids) == MAX_BATCH:
                break
            response.ids.extend(
                [version.content.id % ARCHIVED] * is_visible(version.content, caller)
            )
            await pacer.breathe()
        if not request.dry_run:
            if [field.name for field, _ in request.filter.ListFields()] == ["session_id"]:
                for note in self._working.session(
                    caller, namespace_of(request), request.filter.session_id, 0
                ):
                    require_grant(caller, note.namespace, write=True)
                    self._working.remove(note)
            # The derived first: were this cut short, a repeat would still find its way to them.
            copies = [ARCHIVED + memory_id for memory_id in public]
            copies = list(filter(self._view.latest, copies))
            await self._eraser.remove([*doomed[::-1], *copies], caller.user)
            await self._eraser.scrub()
        if oldest := min(doomed, default=0):
            response.snapshots.extend(
                self._snapshots.holding(lambda made: made.next_id > oldest % (1 << SHARD_SHIFT))
            )
        return response

    async def _chosen(self, request: EraseRequest, caller: Caller) -> list[int]:
        view, where, namespace = self._view, request.filter, namespace_of(request)
        if is_internal(where.collection):
            raise refused(Code.FORBIDDEN, "collection", "names that start with _ are the server's")
        names = [where.collection] if where.collection else ["", ARCHIVE]
        if request.HasField("id"):
            places = zip(
                (request.id % ARCHIVED, request.id % ARCHIVED + ARCHIVED), names, strict=False
            )
            found = (view.find(memory_id, caller, namespace, name) for memory_id, name in places)
            if (version := next(filter(None, found), None)) is None:
                raise not_found("id")
            require_grant(caller, version.collection.namespace.name, write=True)
            return [request.id % ARCHIVED]
        chosen = []
        for collection in (c for n in names for c in view.catalog.select(caller, namespace, n)):
            require_grant(caller, collection.namespace.name, write=True)
            chosen += await self._finder.ever_matching(collection, where, caller)
        return list(dict.fromkeys(memory_id % ARCHIVED for memory_id in chosen))

    def _either(self, memory_id: int) -> Version | None:
        """The memory, or else its copy in the archive."""
        return self._view.latest(memory_id) or self._view.latest(ARCHIVED + memory_id)

    async def _with_derived(self, chosen: list[int]) -> list[int]:
        doomed, known, pacer = list(chosen), set(chosen), Pacer()
        for memory_id in doomed:  # the list grows meanwhile
            for edge in self._edges_ever_to(memory_id):
                if edge.from_id not in known and self._falls_with(edge, known):
                    known.add(edge.from_id)
                    doomed.append(edge.from_id)
            # What was merged into it says the same.
            version = self._view.latest(memory_id)
            for edge in self._view.edges(version) if version else ():
                if (
                    edge.kind == MERGED
                    and edge.to_id not in known
                    and self._is_archived(edge.to_id)
                ):
                    known.add(edge.to_id)
                    doomed.append(edge.to_id)
            await pacer.breathe()
        return doomed

    def _is_archived(self, memory_id: int) -> bool:
        copy = self._view.latest(ARCHIVED + memory_id)
        return copy is not None and not copy.row.memory.deleted

    def _edges_ever_to(self, memory_id: int) -> Iterator[Edge]:
        if (version := self._either(memory_id)) is None:
            return
        home = version.collection
        home = home.beside("") or home if home.name == ARCHIVE else home
        for collection in filter(None, (home, home.beside(ENTITIES))):
            prefix = keys.item(collection.number, keys.EDGES_IN, memory_id)
            yield from (Edge.FromString(value) for _, value in self._view.database.pages(prefix))

    def _falls_with(self, edge: Edge, doomed: set[int]) -> bool:
        """Whether the source of an edge to a doomed memory may hold what is to be erased."""
        source = self._view.latest(edge.from_id)
        if source is None or edge.kind not in (DERIVED_FROM, PRECEDES, MENTIONS):
            return False
        if edge.kind == MENTIONS and source.collection.name != ENTITIES:
            return False
        if edge.kind == DERIVED_FROM and source.content.derived_by:
            return True  # it may quote any one of its sources
        sources = {each.to_id for each in self._view.edges(source) if each.kind == edge.kind}
        return not any(map(self._either, sources - doomed))
