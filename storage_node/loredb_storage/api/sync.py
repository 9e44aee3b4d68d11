"""SyncRead and SyncWrite. SyncErase is with the other erasures.

A read first lists the namespace, and then follows the log from where that was when the listing
began. It gives each memory as it is now, so a position only says which memories to look at.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from loredb.model import limits
from loredb.model.access import ANYONE, Caller, is_internal
from loredb.model.collections import ARCHIVE
from loredb.model.errors import Code, refused
from loredb.model.ids import ARCHIVED
from loredb.model.memories import owner_of
from loredb.runtime.tasks import Pacer
from loredb.v1 import sync_pb2 as api
from loredb_storage.api.base import Calls
from loredb_storage.api.changes import Position, parse_position, position_text
from loredb_storage.disk import keys
from loredb_storage.disk.format_pb2 import Change, SyncRecord
from loredb_storage.ledger import sync_records
from loredb_storage.ledger.catalog import Collection, require_grant
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.quotas import indexes_full
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import View
from loredb_storage.sync.listing import Bookmark, Found, listed
from loredb_storage.sync.offering import is_carried, offer
from loredb_storage.sync.people import Courier
from loredb_storage.sync.receiving import receive
from loredb_storage.sync.tracking import Tracker, copy_of

PAGE_ITEMS = 100  # other writes wait while a page is staged
STEPS_PER_PAGE = 20_000  # log entries or stored values, however few of them count
_LISTING = "/"  # in a position, between the log's and a listing's bookmark


class _Step(NamedTuple):
    """One stored value or logged change that a read has passed."""

    found: Found | None
    position: Position  # after it
    listing: str = ""  # during a listing, _LISTING and the bookmark after it


class SyncCalls(Calls):
    """Giving memories out to other servers, and taking theirs in."""

    async def sync_read(self, request: api.SyncReadRequest, caller: Caller) -> api.SyncReadResponse:
        require_grant(caller, request.namespace)
        self._require_writable(ANYONE)  # it records what it gives out
        log = self.log
        page = _Page(log, request, _courier(self._view, request.peer, caller))
        if request.HasField("after") and not request.after and page.collections:
            await self._note_export(caller, "export", request.namespace)
        found = await page.find()
        if found:
            async with log.transaction(caller.user) as transaction:
                await page.fill(transaction, found)
        # Neither a stamp nor a position may be given out that a power cut could take back.
        if found or log.durable_seq < log.committed_seq:
            await log.sync()
        return page.response

    async def sync_write(
        self, request: api.SyncWriteRequest, caller: Caller
    ) -> api.SyncWriteResponse:
        self._require_writable(caller)
        require_grant(caller, request.namespace, write=True)
        courier = _courier(self._view, request.peer, caller)
        async with self.log.transaction(caller.user) as transaction:
            results = await receive(transaction, request, courier)
            if self.upkeep.indexes_full and any(each.outcome == "added" for each in results):
                raise indexes_full()
        await self.log.sync()  # also for a repeat, as replicas may not have the first try yet
        return api.SyncWriteResponse(results=results, copy=_copy_named(self.log, request.namespace))


def _copy_named(log: Log, name: str) -> str:
    namespace = log.view.catalog.namespaces.get(name)
    return f"{copy_of(log.view, log.counters.lineage, namespace):016x}" if namespace else ""


def _courier(view: View, peer: api.SyncPeer, caller: Caller) -> Courier:
    link = view.digest(f"link {peer.link}\0{caller.user}")[:8] if peer.link else b""
    return Courier(caller, peer.user, int.from_bytes(link))


class _Page:
    """The answer to one SyncRead."""

    def __init__(self, log: Log, request: api.SyncReadRequest, courier: Courier) -> None:
        self._log = log
        self._view = log.view
        self._request = request
        self._courier = courier
        self._newly_shared: dict[int, Collection] = {}  # by the memory's id
        caller = courier.caller
        self.response = api.SyncReadResponse(
            position=request.after,
            copy=_copy_named(log, request.namespace),
            protocol=limits.SYNC_PROTOCOL,
            user=caller.user,
            may_write=caller.may_write(request.namespace),
        )
        self.collections: dict[str, Collection] = {}  # those that travel
        if namespace := log.view.catalog.namespaces.get(request.namespace):
            self.collections = {
                name: collection
                for name, collection in namespace.collections.items()
                if not is_internal(name) and name not in request.without_collections
            }
        self._end_seq = log.committed_seq  # no later commit's collection would be known here

    async def find(self) -> list[Found]:
        """List the memories that the page is about, and move its position past them."""
        request = self._request
        if not request.HasField("after"):
            return [
                Found(self.collections[each.collection], uid=bytes.fromhex(each.uid))
                for each in request.wanted
                if each.collection in self.collections
            ]
        found: dict[Found, None] = {}
        pacer = Pacer()
        step = None
        for count, step in enumerate(self._steps(), start=1):
            if step.found:
                found[step.found] = None
            if len(found) == PAGE_ITEMS or count == STEPS_PER_PAGE:
                self.response.has_more = True
                break
            await pacer.yield_if_due()
        if step:
            self.response.position = position_text(self._log, step.position) + step.listing
        return list(found)

    async def fill(self, transaction: Transaction, found: list[Found]) -> None:
        """Add the states of those memories, or once the page is full, their names."""
        trackers = {each: Tracker(transaction, each) for each in self.collections.values()}
        response = self.response
        size = 0
        pacer = Pacer()
        for each in found:
            await pacer.yield_if_due()
            if transaction.collection(each.collection.number) is None:
                return  # it has been purged meanwhile
            tracker = trackers[each.collection]
            record = self._record_of(tracker, each)
            if record is None or (self._request.after and self._came_this_way(record)):
                continue
            state = offer(tracker, record, self._courier)
            if state is None:
                continue
            item = api.SyncItem(uid=record.uid.hex(), collection=each.collection.name)
            if size > limits.MIB or len(response.items) == PAGE_ITEMS:
                response.also.append(item)
            else:
                item.state = state.SerializeToString()
                size += len(item.state)
                response.items.append(item)
        for memory_id, collection in self._newly_shared.items():
            self._add_sources(trackers[collection], memory_id)
            await pacer.yield_if_due()

    def _record_of(self, tracker: Tracker, found: Found) -> SyncRecord | None:
        """Give a memory's record. None is made for a memory that does not travel."""
        uid = found.uid or tracker.uid_of(found.id)
        if uid is None:
            return None
        transaction = tracker.transaction
        has_record = sync_records.read(transaction, found.collection, uid) is not None
        if has_record or is_carried(transaction.latest(tracker.id_of(uid)), self._courier):
            return tracker.find(uid)
        return None

    def _came_this_way(self, record: SyncRecord) -> bool:
        return record.level_with == self._courier.link != 0

    def _add_sources(self, tracker: Tracker, memory_id: int) -> None:
        """Name the memories whose edges to this one were left out while it was private."""
        transaction = tracker.transaction
        if not is_carried(transaction.latest(memory_id), self._courier):
            return
        prefix = keys.item(tracker.collection.number, keys.EDGES_IN, memory_id)
        edges = islice(transaction.database.scan(prefix), limits.MAX_BATCH)
        for source_id in {keys.source_of(key) for key, _ in edges}:
            uid = tracker.uid_of(source_id)
            if uid and is_carried(transaction.latest(source_id), self._courier):
                self.response.also.add(uid=uid.hex(), collection=tracker.collection.name)

    def _steps(self) -> Iterator[_Step]:
        log = self._log
        text, is_listing, bookmark = self._request.after.partition(_LISTING)
        position = parse_position(log, text) if text else Position(self._end_seq)
        if is_listing or not text:
            start = Bookmark.parse(bookmark) if is_listing else Bookmark()
            for found, after in listed(self._view, list(self.collections.values()), start):
                yield _Step(found, position, f"{_LISTING}{after}")
            yield _Step(None, position)
        yield from self._logged(position)

    def _logged(self, start: Position) -> Iterator[_Step]:
        """Go through the changes after a position."""
        log = self._log
        passed = start.further
        for seq in range(start.seq, self._end_seq):
            if seq < log.counters.trimmed_seq:
                raise refused(Code.OUT_OF_RANGE, "after", "is before retention: start afresh")
            changes = log.entry(seq + 1).changes[passed:]
            for further, change in enumerate(changes, start=passed + 1):
                yield _Step(self._changed(change), Position(seq, further))
            passed = 0
            yield _Step(None, Position(seq + 1))

    def _changed(self, change: Change) -> Found | None:
        """Give the memory that a change is to, if that is in a collection which travels."""
        view = self._view
        collection = view.collection(change.collection)
        if collection and collection.name == ARCHIVE and change.kind == Change.KIND_ERASE:
            collection = collection.beside("")  # retention may have left only that copy
        if collection is None or self.collections.get(collection.name) is not collection:
            return None
        version = view.at(collection, change.row) if change.kind == Change.KIND_UPDATE else None
        if version and owner_of(version.content) is None:
            before = view.previous(version)
            if before and owner_of(before.content) is not None:
                self._newly_shared[change.id] = collection
        return Found(collection, change.id % ARCHIVED)
