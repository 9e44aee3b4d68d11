"""Erasing memories, with their counterparts in other namespaces.

Storage follows edges, and no edge leaves a namespace. But a turn in which people speak of
themselves gives a note in their personal namespace, and each must be erased with the other.
"""

from collections import defaultdict
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from loredb.internal.storage_pb2 import ReadRequest
from loredb.model.access import Caller, namespace_of
from loredb.model.collections import ARCHIVE
from loredb.model.errors import Code, LoreError, invalid
from loredb.model.ids import ARCHIVED
from loredb.model.limits import MAX_BATCH, MAX_NAME_BYTES
from loredb.model.memories import owner_of, whole_session
from loredb.model.notes import details_of, is_captured, metadata_of
from loredb.rpc.interfaces import StorageService
from loredb.rpc.messages import altered
from loredb.runtime.tasks import Pacer
from loredb.v1.record_pb2 import MEMORY_TYPE_EPISODIC, Filter, Memory
from loredb.v1.safety_pb2 import EraseRequest, EraseResponse, ErasuresRequest, ErasuresResponse
from loredb.v1.sync_pb2 import SyncEraseRequest
from loredb_query.api import validation
from loredb_query.api.group import RpcGroup
from loredb_query.notes.details import Details
from loredb_query.notes.episodes import NOTED_IN, SAID_IN
from loredb_query.records.paging import matching_records


@dataclass(frozen=True)
class _Place:
    """One author's part of one session, in one namespace."""

    namespace: str
    session_id: str
    author: str


@dataclass
class _Wanted:
    """What is to be erased in one place."""

    notes_of: set[str] = field(default_factory=set)  # the keys of turns, whose notes are to go
    turns: set[str] = field(default_factory=set)  # the keys of turns that are to go themselves
    all_notes: bool = False


class ErasureRpcs(RpcGroup):
    """The RPCs that erase for good, and list what was erased."""

    async def erase(self, request: EraseRequest, caller: Caller) -> EraseResponse:
        filter_fields = {descriptor.name for descriptor, _ in request.filter.ListFields()}
        if not request.HasField("id"):
            validation.check_selective(request.filter)
        elif filter_fields - {"collection"}:
            raise invalid("id", "cannot go with a filter")
        validation.check_label("personal_namespace", request.personal_namespace, MAX_NAME_BYTES)
        return await _erase(self.storage, request, caller)

    async def erasures(self, request: ErasuresRequest, caller: Caller) -> ErasuresResponse:
        validation.check_namespace(request.namespace, caller)
        if not request.HasField("namespace"):
            request.namespace = ""  # the default one, and not every shard
        return await self.storage.erasures(request, caller)


async def erase_counterparts(
    storage: StorageService, request: SyncEraseRequest, caller: Caller
) -> None:
    """Erase what other namespaces hold of the memories that were chosen on another server."""
    wanted: dict[_Place, _Wanted] = defaultdict(_Wanted)
    async for memory in _chosen_elsewhere(storage, request, caller):
        if is_captured(memory):
            _want_counterparts(memory, wanted)
    await _erase_each(storage, await _counterparts(storage, wanted, caller), caller, dry_run=False)


async def _erase(storage: StorageService, request: EraseRequest, caller: Caller) -> EraseResponse:
    """Erase what the request chooses, and its counterparts in other namespaces."""
    wanted = await _wanted_by_place(storage, request, caller)
    counterparts = await _counterparts(storage, wanted, caller)
    if not counterparts:
        return await storage.erase(request, caller)
    await storage.erase(altered(request, dry_run=True), caller)  # it may be refused
    # These first: were this cut short, a repeat would still find its way to them.
    parts = await _erase_each(storage, counterparts, caller, request.dry_run)
    response = await storage.erase(request, caller)
    for part in parts:
        if not set(part.ids) <= set(response.ids):  # a dry run can come to a memory twice
            response.derived += part.erased + part.derived
            response.ids.extend(part.ids[: MAX_BATCH - len(response.ids)])
        response.snapshots.extend(each for each in part.snapshots if each not in response.snapshots)
    return response


async def _erase_each(
    storage: StorageService, memories: list[Memory], caller: Caller, dry_run: bool
) -> list[EraseResponse]:
    """Erase memories one at a time, each in its own namespace."""
    responses = []
    for memory in memories:
        one = EraseRequest(namespace=memory.namespace, id=memory.id, dry_run=dry_run)
        try:
            responses.append(await storage.erase(one, caller))
        except LoreError as error:
            if error.code is not Code.NOT_FOUND:  # else it went with an earlier one
                raise
    return responses


async def _counterparts(
    storage: StorageService, wanted_by_place: dict[_Place, _Wanted], caller: Caller
) -> list[Memory]:
    """Find the turns and notes that are wanted in other namespaces."""
    found = {}
    for place, wanted in wanted_by_place.items():
        if not caller.may_write(place.namespace):
            continue
        where = Filter(session_id=place.session_id)
        async for memory in _ever_matching(storage, place.namespace, where, caller):
            if owner_of(memory) == place.author and _is_wanted(memory, wanted):
                found[memory.id % ARCHIVED] = memory  # once, though the archive has it too
    return list(found.values())


async def _wanted_by_place(
    storage: StorageService, request: EraseRequest, caller: Caller
) -> dict[_Place, _Wanted]:
    """Learn from the chosen memories where their counterparts are, and how to know them."""
    wanted: dict[_Place, _Wanted] = defaultdict(_Wanted)
    session_id = whole_session(request.filter)
    authors = {caller.user}
    async for memory in _chosen(storage, request, caller):
        if is_captured(memory) and caller.controls(memory.author):
            authors.add(memory.author)
            _want_counterparts(memory, wanted)
    if session_id and request.HasField("namespace"):
        # Release 0.1.0 recorded nothing of where a session's personal notes went.
        for author in authors:
            personal = {f"user/{author}", request.personal_namespace} - {"", request.namespace}
            for namespace in personal:
                wanted[_Place(namespace, session_id, author)].all_notes = True
    return wanted


def _want_counterparts(memory: Memory, wanted: dict[_Place, _Wanted]) -> None:
    """Add a turn's personal notes, or a personal note's turns, to what is wanted."""
    noted_in = metadata_of(memory).get(NOTED_IN)
    if isinstance(noted_in, str):
        wanted[_Place(noted_in, memory.session_id, memory.author)].notes_of.add(memory.key)
    said_in = details_of(memory).get(SAID_IN)
    if isinstance(said_in, str):
        wanted[_Place(said_in, memory.session_id, memory.author)].turns |= _evidence_of(memory)


def _is_wanted(memory: Memory, wanted: _Wanted) -> bool:
    if not is_captured(memory):
        return False
    if memory.type == MEMORY_TYPE_EPISODIC:
        return memory.key in wanted.turns
    return wanted.all_notes or not wanted.notes_of.isdisjoint(_evidence_of(memory))


def _evidence_of(note: Memory) -> set[str]:
    """Give the keys of the turns that a note quotes. Its metadata may be of any form."""
    keys = set()
    for support in Details.of(note).support:
        evidence = support.get("evidence")
        if not isinstance(evidence, list):
            continue
        for quotation in evidence:
            match quotation:
                case [str(key), *_]:
                    keys.add(key)
    return keys


async def _chosen(
    storage: StorageService, request: EraseRequest, caller: Caller
) -> AsyncIterator[Memory]:
    """Give the last version of each memory that the request chooses."""
    namespace = namespace_of(request)
    if request.filter.collection:
        return
    if request.HasField("id"):
        read = ReadRequest(namespace=namespace, ids=[request.id % ARCHIVED], with_deleted=True)
        for memory in (await storage.read(read, caller)).records:
            yield memory
    else:
        async for memory in _ever_matching(storage, namespace, request.filter, caller):
            yield memory


async def _chosen_elsewhere(
    storage: StorageService, request: SyncEraseRequest, caller: Caller
) -> AsyncIterator[Memory]:
    """Give those of the request's memories whose erasure someone asked for on another server."""
    left = sorted({each % ARCHIVED for each in request.ids})
    while left:
        page = await storage.read_chosen(
            SyncEraseRequest(namespace=request.namespace, ids=left), caller
        )
        for memory in page.records:
            yield memory
        if not page.truncated:
            return
        last_id = page.records[-1].id % ARCHIVED
        left = [each for each in left if each > last_id]


async def _ever_matching(
    storage: StorageService, namespace: str | None, where: Filter, caller: Caller
) -> AsyncIterator[Memory]:
    """Give the memories that pass a filter, the deleted and the archived among them."""
    pacer = Pacer()
    for collection in ("", ARCHIVE):
        within = altered(where, collection=collection)
        async for page in matching_records(storage, caller, namespace, within, with_deleted=True):
            for memory in page:
                yield memory
                await pacer.yield_if_due()
