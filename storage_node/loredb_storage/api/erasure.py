"""Erase and Erasures: what an erasure takes, and where copies of it may remain.

It cannot be undone, so only an admin's takes a memory of another user.
"""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Iterator

from loredb.internal.storage_pb2 import ReadResponse
from loredb.model.access import Caller, is_internal, namespace_of
from loredb.model.collections import ARCHIVE, DISTILLED, SHOWN
from loredb.model.errors import Code, not_found, refused
from loredb.model.ids import ARCHIVED, FIRST_INTERNAL_ID, SHARD_SHIFT
from loredb.model.limits import MAX_BATCH, MIB
from loredb.model.memories import whole_session
from loredb.runtime.tasks import Pacer
from loredb.v1.record_pb2 import Filter, Memory
from loredb.v1.safety_pb2 import EraseRequest, EraseResponse, ErasuresRequest, ErasuresResponse
from loredb.v1.sync_pb2 import SyncEraseRequest, SyncEraseResponse
from loredb_storage.api.base import Calls
from loredb_storage.disk.format_pb2 import SyncRecord
from loredb_storage.index.pool import IndexPool
from loredb_storage.index.unindexed import passing
from loredb_storage.ledger import erased_sessions, retraction, sync_records
from loredb_storage.ledger.catalog import require_grant, require_public
from loredb_storage.ledger.erasure import with_archived_copies
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.reach import Reach, may_erase
from loredb_storage.ledger.view import Version, View, is_visible


class ErasureCalls(Calls):
    """Taking chosen memories off the disk, and telling clients which sessions lost something."""

    async def erase(self, request: EraseRequest, caller: Caller) -> EraseResponse:
        self._require_writable(caller)
        reach = Reach(self._view, caller)
        await reach.extend(await self._chosen_ids(request, caller))
        working = await self._chosen_working(request, caller)
        own_working = [memory for memory in working if caller.controls(memory.author)]
        public = [memory_id for memory_id in reach.doomed if memory_id < FIRST_INTERNAL_ID]
        response = EraseResponse(
            erased=len(reach.chosen),
            ids=await _visible_ids(self._view, public, caller),
            kept=len(reach.kept) + len(working) - len(own_working),
            working=len(own_working),
            dry_run=request.dry_run,
        )
        if not request.dry_run:
            for memory in own_working:
                self._working.remove(memory)
            session_records = []
            if session_id := whole_session(request.filter):
                namespace = namespace_of(request)
                session_records = await self._erase_session(namespace, session_id, caller)
            if reach.kept:
                await _retract_kept_turns(self.log, public, caller)
            await self._remove([*reach.doomed, *session_records], [reach], caller)
        # Counted last, as the erasure also takes what was derived while it ran.
        taken = sum(memory_id < FIRST_INTERNAL_ID for memory_id in reach.doomed)
        response.derived = taken - len(reach.chosen)
        if reach.doomed:
            oldest = min(reach.doomed) % (1 << SHARD_SHIFT)
            response.snapshots.extend(self._snapshots.holding(lambda made: made.next_id > oldest))
        return response

    async def erasures(self, request: ErasuresRequest, caller: Caller) -> ErasuresResponse:
        require_grant(caller, request.namespace)
        return erased_sessions.read_erasures(
            self._view, request, caller.user, self.log.committed_seq, self.log.now()
        )

    async def read_chosen(self, request: SyncEraseRequest, caller: Caller) -> ReadResponse:
        self._require_writable(caller)
        require_grant(caller, request.namespace, write=True)
        response = ReadResponse()
        size = 0
        for version, record in _awaiting_erasure(self._view, request):
            if not (record.was_chosen and may_erase(caller, version.content)):
                continue
            if size > MIB:
                response.truncated = True
                break
            if is_visible(version.content, caller):
                response.records.append(version.content)
                size += version.content.ByteSize()
        return response

    async def sync_erase(self, request: SyncEraseRequest, caller: Caller) -> SyncEraseResponse:
        self._require_writable(caller)
        require_grant(caller, request.namespace, write=True)
        response = SyncEraseResponse()
        by_author = defaultdict(list)
        chosen = set()
        for version, record in _awaiting_erasure(self._view, request):
            memory_id = record.id
            if may_erase(caller, version.content):
                by_author[version.content.author].append(memory_id)
                if record.was_chosen:
                    chosen.add(memory_id)
            elif is_visible(version.content, caller):
                response.kept.append(memory_id)
        doomed: dict[int, None] = {}
        reaches = []
        for author, ids in by_author.items():
            # With an admin's reach, one user's erasure elsewhere would take others' memories here.
            reach = Reach(self._view, Caller(author))
            # The server where they were chosen may have lacked some of what goes with them.
            await reach.extend(each for each in ids if each in chosen)
            await reach.extend_from_elsewhere(ids)
            doomed |= reach.doomed
            reaches.append(reach)
        await self._remove(list(doomed), reaches, caller)
        return response

    async def _remove(self, doomed: list[int], reaches: list[Reach], caller: Caller) -> None:
        """Take memories off the disk, with their copies in the archive."""
        # The derived first: were this cut short, a repeat would still find its way to them.
        ids = with_archived_copies(doomed[::-1])
        await _open_indexes(self._view, self._pool, ids)
        await self._eraser.remove(ids, caller.user, reaches)
        await self._eraser.scrub()

    async def _chosen_ids(self, request: EraseRequest, caller: Caller) -> list[int]:
        """List the memory that the request names, or all that have ever passed its filter."""
        where = request.filter
        namespace = namespace_of(request)
        require_public(where.collection)
        if request.HasField("id"):
            memory_id = request.id % ARCHIVED
            _require_erasable(self._view, memory_id, namespace, where.collection, caller)
            return [memory_id]
        names = [where.collection] if where.collection else ["", ARCHIVE]
        chosen = []
        for name in names:
            for collection in self._view.catalog.select(caller, namespace, name):
                require_grant(caller, collection.namespace.name, write=True)
                chosen += await self._searcher.ever_matching(collection, where, caller)
        return [memory_id % ARCHIVED for memory_id in chosen]

    async def _chosen_working(self, request: EraseRequest, caller: Caller) -> list[Memory]:
        """List the working memories that pass the request's filter."""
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

    async def _erase_session(
        self, namespace: str | None, session_id: str, caller: Caller
    ) -> list[int]:
        """Record that a session is erased whole, and list the server's own records of it."""
        catalog = self._view.catalog
        where = Filter(session_id=session_id)
        owners = set()
        for collection in catalog.select(caller, namespace, ""):
            ids = await self._searcher.ever_matching(collection, where, caller)
            authors = {version.content.author async for version in _latest_of(self._view, ids)}
            if namespace is not None:
                authors.add(caller.user)  # the client may hold turns that it has yet to send
            home = collection.namespace.name
            owners |= {(home, author) for author in authors if caller.controls(author)}
        async with self.log.transaction(caller.user) as transaction:
            for home, author in owners:
                erased_sessions.note_sessions(transaction, home, author, [session_id], whole=True)
            if owners:  # the records are read by the sequence of a log entry, so it needs one
                named = None if namespace is None else catalog.namespaces.get(namespace)
                transaction.note("erase_session", named)
        records = []
        for name in (DISTILLED, SHOWN):
            for collection in catalog.select(caller, namespace, name):
                records += await self._searcher.ever_matching(collection, where, caller)
        return records


def _require_erasable(
    view: View, memory_id: int, namespace: str | None, collection: str, caller: Caller
) -> None:
    version = view.find(memory_id, caller, namespace, collection)
    if version is None and not collection:
        version = view.find(ARCHIVED + memory_id, caller, namespace, ARCHIVE)
    if version is None:
        raise not_found("id")
    require_grant(caller, version.collection.namespace.name, write=True)
    if not may_erase(caller, version.content):
        rule = "only its author or an admin may erase it; `delete` hides it, and can be undone"
        raise refused(Code.FORBIDDEN, "id", rule)


def _awaiting_erasure(
    view: View, request: SyncEraseRequest
) -> Iterator[tuple[Version, SyncRecord]]:
    """Yield each of the request's memories of which SyncWrite has been told that it is erased."""
    for memory_id in request.ids:
        version = view.latest_or_archived(memory_id)
        if version is None or version.collection.namespace.name != request.namespace:
            continue
        if found := sync_records.find_home_and_record(view, version):
            _, record = found
            if record.is_erased_elsewhere:
                yield version, record


async def _visible_ids(view: View, ids: Iterable[int], caller: Caller) -> list[int]:
    """List the first of these memories that the caller can see, as many as a reply names."""
    pacer = Pacer()
    visible: list[int] = []
    for memory_id in ids:
        if len(visible) == MAX_BATCH:
            break
        version = view.latest_or_archived(memory_id)
        if version and is_visible(version.content, caller):
            visible.append(memory_id)
        await pacer.yield_if_due()
    return visible


async def _retract_kept_turns(log: Log, ids: Iterable[int], caller: Caller) -> None:
    """End others' turns behind these notes, as deleting the notes would."""
    async with log.transaction(caller.user) as transaction:
        async for note in _latest_of(transaction, ids):
            retraction.retract(transaction, note)


async def _open_indexes(view: View, pool: IndexPool, ids: Iterable[int]) -> None:
    """Load their indexes while those have checkpoints, so that they serve until rebuilt."""
    for collection in {version.collection async for version in _latest_of(view, ids)}:
        if not is_internal(collection.name):
            await pool.open(collection)


async def _latest_of(view: View, ids: Iterable[int]) -> AsyncIterator[Version]:
    """Yield the last version of each of these memories that exists, letting others run between."""
    pacer = Pacer()
    for memory_id in ids:
        if version := view.latest(memory_id):
            yield version
        await pacer.yield_if_due()
