"""`purge` and `erase`: what they take, and where copies of it may remain.

Neither can be undone, so only an admin's takes a memory of another user.
"""

from collections.abc import Iterable, Iterator

from loredb.model.access import Caller, is_internal, namespace_of
from loredb.model.collections import ARCHIVE, DISTILLED, ENTITIES
from loredb.model.errors import Code, not_found, refused
from loredb.model.ids import ARCHIVED, FIRST_INTERNAL_ID, SHARD_SHIFT
from loredb.model.limits import MAX_BATCH
from loredb.model.memories import whole_session
from loredb.runtime.tasks import Pacer
from loredb.v1.memory_pb2 import PurgeRequest, PurgeResponse
from loredb.v1.record_pb2 import Filter, Memory
from loredb.v1.safety_pb2 import EraseRequest, EraseResponse
from loredb_storage.backup.snapshots import Snapshots
from loredb_storage.index.pool import IndexPool
from loredb_storage.index.unindexed import passing
from loredb_storage.ledger import erased_sessions, retraction
from loredb_storage.ledger.catalog import Collection, require_grant
from loredb_storage.ledger.erasure import Eraser
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.reach import Reach, may_erase
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import View, is_visible
from loredb_storage.ledger.working_memory import WorkingMemory
from loredb_storage.search.searcher import Searcher


class Erasing:
    def __init__(
        self,
        log: Log,
        searcher: Searcher,
        pool: IndexPool,
        eraser: Eraser,
        snapshots: Snapshots,
        working: WorkingMemory,
    ) -> None:
        self._log = log
        self._view = log.view
        self._searcher = searcher
        self._pool = pool
        self._eraser = eraser
        self._snapshots = snapshots
        self._working = working

    async def purge(self, request: PurgeRequest, caller: Caller) -> PurgeResponse:
        name = request.namespace
        require_grant(caller, name, write=True)
        checked = {collection: collection.committed_rows for collection in self._of_people(name)}
        pacer = Pacer()
        for _ in self._require_all_own(self._view, name, caller, {}):
            await pacer.breathe()
        response = PurgeResponse(namespace=name, dry_run=request.dry_run)
        for collection in checked:
            response.purged += await self._searcher.count(collection, Filter(), caller)
        namespace = self._view.catalog.namespaces.get(name)

        def check_the_latest(transaction: Transaction) -> None:
            for _ in self._require_all_own(transaction, name, caller, checked):
                pass
            self._working.purge(name)

        if not request.dry_run:
            await self._eraser.unlist(name, caller, check_the_latest)
            if request.compact or not request.HasField("compact"):
                await self._eraser.scrub()
                response.compacted = response.purged > 0
        if namespace:
            response.snapshots.extend(
                self._snapshots.holding(lambda made: made.last_number >= namespace.number)
            )
        return response

    async def erase(self, request: EraseRequest, caller: Caller) -> EraseResponse:
        reach = Reach(self._view, caller)
        await reach.extend(await self._chosen(request, caller))
        working = await self._chosen_working(request, caller)
        own_working = [memory for memory in working if caller.controls(memory.author)]
        public = [memory_id for memory_id in reach.doomed if memory_id < FIRST_INTERNAL_ID]
        response = EraseResponse(
            erased=reach.chosen,
            derived=len(public) - reach.chosen,
            ids=await self._visible_ids(public, caller),
            kept=len(reach.kept) + len(working) - len(own_working),
            working=len(own_working),
            dry_run=request.dry_run,
        )
        if not request.dry_run:
            for memory in own_working:
                self._working.remove(memory)
            progress = []
            if session_id := whole_session(request.filter):
                progress = await self._end_session(namespace_of(request), session_id, caller)
            if reach.kept:
                await self._retract_kept_turns(public, caller)
            # The derived first: were this cut short, a repeat would still find its way to them.
            copies = [ARCHIVED + memory_id for memory_id in public]
            ids = [*progress, *reversed(reach.doomed), *copies]
            await self._open_indexes(ids)
            await self._eraser.remove(ids, caller.user)
            await self._eraser.scrub()
        if oldest := min(reach.doomed, default=0):
            response.snapshots.extend(
                self._snapshots.holding(lambda made: made.next_id > oldest % (1 << SHARD_SHIFT))
            )
        return response

    def _of_people(self, name: str) -> list[Collection]:
        """List a namespace's collections, but for those that only describe the others."""
        namespace = self._view.catalog.namespaces.get(name)
        collections = namespace.collections.values() if namespace else ()
        return [each for each in collections if each.name not in (ENTITIES, DISTILLED)]

    def _require_all_own(
        self, view: View, name: str, caller: Caller, checked: dict[Collection, int]
    ) -> Iterator[None]:
        """Refuse if the namespace holds another's memory past these rows. Pauses after each."""
        if caller.admin:
            return
        rule = "holds memories of others, so only an admin may purge it: `erase` takes your own"
        for memory in self._working.held(name):
            if not may_erase(caller, memory):
                raise refused(Code.FORBIDDEN, "namespace", rule)
        for collection in self._of_people(name):
            for version in view.memories(collection, checked.get(collection, 0)):
                if version and not may_erase(caller, version.content):
                    raise refused(Code.FORBIDDEN, "namespace", rule)
                yield

    async def _chosen(self, request: EraseRequest, caller: Caller) -> list[int]:
        where = request.filter
        namespace = namespace_of(request)
        if is_internal(where.collection):
            raise refused(Code.FORBIDDEN, "collection", "names that start with _ are the server's")
        if request.HasField("id"):
            return [self._named(request.id % ARCHIVED, namespace, where.collection, caller)]
        chosen = []
        for name in [where.collection] if where.collection else ["", ARCHIVE]:
            for collection in self._view.catalog.select(caller, namespace, name):
                require_grant(caller, collection.namespace.name, write=True)
                chosen += await self._searcher.ever_matching(collection, where, caller)
        return [memory_id % ARCHIVED for memory_id in chosen]

    def _named(self, memory_id: int, namespace: str | None, collection: str, caller: Caller) -> int:
        version = self._view.find(memory_id, caller, namespace, collection)
        if version is None and not collection:
            version = self._view.find(ARCHIVED + memory_id, caller, namespace, ARCHIVE)
        if version is None:
            raise not_found("id")
        require_grant(caller, version.collection.namespace.name, write=True)
        if not may_erase(caller, version.content):
            rule = "only its author or an admin may erase it; `delete` hides it, and can be undone"
            raise refused(Code.FORBIDDEN, "id", rule)
        return memory_id

    async def _chosen_working(self, request: EraseRequest, caller: Caller) -> list[Memory]:
        if request.HasField("id"):
            return []
        where = request.filter
        within_reach = [
            memory
            for memory in self._working.held(namespace_of(request), where.session_id)
            if memory.collection == where.collection
            and caller.may_write(memory.namespace)
            and is_visible(memory, caller)
        ]
        return await passing(within_reach, where)

    async def _visible_ids(self, ids: Iterable[int], caller: Caller) -> list[int]:
        pacer = Pacer()
        visible: list[int] = []
        for memory_id in ids:
            if len(visible) == MAX_BATCH:
                break
            version = self._view.latest_or_archived(memory_id)
            if version and is_visible(version.content, caller):
                visible.append(memory_id)
            await pacer.breathe()
        return visible

    async def _end_session(
        self, namespace: str | None, session_id: str, caller: Caller
    ) -> list[int]:
        """Record that a session is erased whole, and list the records of its being distilled."""
        catalog = self._view.catalog
        where = Filter(session_id=session_id)
        owners = set()
        for collection in catalog.select(caller, namespace, ""):
            ids = await self._searcher.ever_matching(collection, where, caller)
            authors = await self._authors(ids)
            if namespace is not None:
                authors.add(caller.user)  # the client may hold turns that it has yet to send
            home = collection.namespace.name
            owners |= {(home, author) for author in authors if caller.controls(author)}
        async with self._log.transaction(caller.user) as transaction:
            for home, author in owners:
                erased_sessions.note_sessions(transaction, home, author, [session_id], whole=True)
            if owners:  # the records are read by the sequence of a log entry, so it needs one
                named = None if namespace is None else catalog.namespaces.get(namespace)
                transaction.note("erase_session", named)
        progress = []
        for collection in catalog.select(caller, namespace, DISTILLED):
            progress += await self._searcher.ever_matching(collection, where, caller)
        return progress

    async def _authors(self, ids: Iterable[int]) -> set[str]:
        pacer = Pacer()
        authors = set()
        for memory_id in ids:
            if version := self._view.latest(memory_id):
                authors.add(version.content.author)
            await pacer.breathe()
        return authors

    async def _retract_kept_turns(self, ids: Iterable[int], caller: Caller) -> None:
        """End others' turns behind these notes, as deleting the notes would."""
        pacer = Pacer()
        async with self._log.transaction(caller.user) as transaction:
            for memory_id in ids:
                if note := transaction.latest(memory_id):
                    retraction.retract(transaction, note)
                await pacer.breathe()

    async def _open_indexes(self, ids: Iterable[int]) -> None:
        """Load the indexes while they have checkpoints, so that they serve until rebuilt."""
        pacer = Pacer()
        collections = set()
        for memory_id in ids:
            if version := self._view.latest(memory_id):
                collections.add(version.collection)
            await pacer.breathe()
        for collection in collections:
            if not is_internal(collection.name):
                await self._pool.open(collection)
