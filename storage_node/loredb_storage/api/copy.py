"""Copy and CopyVectors: every row that there is, and then the log from where the reading began.

As with Changes, a reader has only its position. What is written during the reading comes again
from the log, so the copy is exact once it has caught up.
"""

import asyncio
import re
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass

from loredb.model import limits, vectors
from loredb.model.access import Caller, namespace_of
from loredb.model.errors import Code, LoreError, invalid, refused
from loredb.runtime.tasks import Pacer
from loredb.v1.copy_pb2 import (
    CopyChange,
    CopyRequest,
    CopyResponse,
    CopyVectorsRequest,
    CopyVectorsResponse,
    MemoryVectors,
)
from loredb.v1.record_pb2 import Vector
from loredb_storage.api.base import Calls
from loredb_storage.disk import keys
from loredb_storage.ledger.backlog import embedded_row
from loredb_storage.ledger.catalog import require_grant
from loredb_storage.ledger.copies import Copy
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.view import Version

STEPS_PER_REPLY = 20_000  # rows or changes, however few of them are copied
FULL_REPLY_BYTES = limits.MIB // 2
# One memory's history is never split. A longer one is read row by row, in a new copy.
MAX_HISTORY_BYTES = limits.MAX_REPLY_BYTES // 2
_PART = re.compile(r"\d{1,19}(?:\.\d{1,19}){6}", re.ASCII)  # a _Position's numbers


@dataclass
class _Position:
    """How far a copy has got on one shard."""

    shard: int
    mark: int  # of the database, its lineage and the copy's scope
    seq: int  # of the last commit that has been given whole
    time: int  # of that commit, which tells it from another that has taken its place
    further: int = 0  # how many changes of the next have been passed
    collection: int = 0  # whose rows are being read; zero once all have been
    row: int = 0  # the last of them that has been passed

    def __str__(self) -> str:
        return ".".join(map(str, astuple(self)))


class _Reply:
    """Fills a response in steps, each of which goes in whole."""

    def __init__(self) -> None:
        self.response = CopyResponse()
        self._pacer = Pacer()
        self._size = 0
        self._steps = 0

    @property
    def is_full(self) -> bool:
        return self._size >= FULL_REPLY_BYTES or self._steps >= STEPS_PER_REPLY

    async def add(self, changes: Iterable[CopyChange | None]) -> None:
        self._steps += 1
        step_bytes = 0
        for change in changes:
            if step_bytes > MAX_HISTORY_BYTES:
                raise _start_again("is before a change to a very long history")
            if change is not None:
                step_bytes += change.ByteSize()
                self.response.changes.append(change)
            await self._pacer.yield_if_due()
        self._size += step_bytes
        await self._pacer.yield_if_due()


class CopyCalls(Calls):
    """Giving a copy its next changes, and the vectors that are stored after them."""

    async def copy(self, request: CopyRequest, caller: Caller) -> CopyResponse:
        log = self.log
        copy = self._copy_for(request, caller)
        mark = int.from_bytes(self._view.digest(f"{log.counters.lineage} {copy.scope()}")[:6])
        position = _parse_position(log, request, mark)
        if position is None:
            await self._note_export(caller, "export", namespace_of(request))
            seq = log.committed_seq
            position = _Position(log.config.shard, mark, seq, log.entry(seq).time, collection=1)

        loop = asyncio.get_running_loop()
        give_up = loop.time() + min(request.wait_ms, limits.MAX_WAIT_MS) / 1000
        while True:
            reply = _Reply()
            async with self._watchers.turn_to_read:
                await self._add_rows(copy, position, reply)
                await self._add_entries(copy, position, reply)
            response = reply.response
            response.unfinished = bool(position.collection or position.further)
            response.has_more = response.unfinished or position.seq < log.committed_seq
            if response.changes or response.has_more or loop.time() >= give_up:
                response.position = str(position)
                return response
            await self._watchers.wait_for_any_commit(give_up)

    async def copy_vectors(
        self, request: CopyVectorsRequest, caller: Caller
    ) -> CopyVectorsResponse:
        copy = self._copy_for(request, caller)
        response = CopyVectorsResponse()
        room_bytes = limits.GRPC_PAGE_BYTES
        pacer = Pacer()
        for version in filter(None, map(copy.latest, request.memory_ids)):
            if found := self._vectors_of(version, request.model):
                room_bytes -= found.ByteSize()
                if room_bytes < 0 and response.memories:
                    break
                response.memories.append(found)
            await pacer.yield_if_due()
        return response

    def _copy_for(self, request: CopyRequest | CopyVectorsRequest, caller: Caller) -> Copy:
        if request.HasField("namespace"):
            require_grant(caller, request.namespace)
        return Copy(self.log, self._records, caller, namespace_of(request), request.include_private)

    async def _add_rows(self, copy: Copy, position: _Position, reply: _Reply) -> None:
        """Go on with the first reading, by collection and row, and move the position along."""
        if not position.collection:
            return
        collections = self._view.catalog.collections
        for number in sorted(each for each in collections if each >= position.collection):
            collection = collections.get(number)
            if collection is None or not copy.covers(collection):
                continue
            if number > position.collection:
                position.collection = number
                position.row = 0
            start = keys.item(number, keys.ROWS, position.row + 1)
            for key, _ in self._view.database.pages(keys.section(number, keys.ROWS), start):
                if keys.row_of(key) > collection.committed_rows:
                    break
                if reply.is_full:
                    return
                position.row = keys.row_of(key)
                await reply.add(copy.of_row(collection, position.row))
        position.collection = 0
        position.row = 0

    async def _add_entries(self, copy: Copy, position: _Position, reply: _Reply) -> None:
        """Add what has been committed since a position, and move that along."""
        log = self.log
        while position.seq < log.committed_seq and not reply.is_full:
            if position.seq < log.counters.trimmed_seq:
                raise _start_again("is before retention")
            entry = log.entry(position.seq + 1)
            if entry.action == "rename":  # grants go by name, so anything may have come or gone
                raise _start_again("is from before a namespace was renamed")
            await reply.add([copy.of_purge(entry)] if entry.action == "purge" else ())
            for logged in entry.changes[position.further :]:
                if reply.is_full:
                    return
                await reply.add(copy.of_change(logged))
                position.further += 1
            position.seq += 1
            position.time = entry.time
            position.further = 0

    def _vectors_of(self, version: Version, model: str) -> MemoryVectors | None:
        """Give a version's vectors, unless it is a deletion or the model has yet to come to it."""
        collection = version.collection
        row = version.row.content_row
        if version.row.memory.deleted or (model and row > embedded_row(collection, model)):
            return None
        found = MemoryVectors(id=version.content.id)
        found.embeddings.extend(_split(self._view.vectors(version), self.log.config.embedding_dim))
        if model and (
            made := self._view.get(keys.item(collection.number, keys.MODEL_VECTORS, row))
        ):
            found.model_embeddings.extend(_split(made, collection.state.model_dim))
        return found


def _split(raw: bytes, width: int) -> Iterator[Vector]:
    size = 4 * width
    return (vectors.from_bytes(raw[start : start + size]) for start in range(0, len(raw), size))


def _parse_position(log: Log, request: CopyRequest, mark: int) -> _Position | None:
    """Read this shard's part of a position, or give None if the copy has nothing of it yet."""
    for part in filter(None, request.after.split(",")):
        if not _PART.fullmatch(part):
            raise invalid("after", "must be a position from an earlier response")
        position = _Position(*map(int, part.split(".")))
        if position.shard != log.config.shard:
            continue
        if position.mark != mark:
            raise _start_again("is from another server, token or scope, or from before a restore")
        if log.has_lost(position.seq, position.time):
            raise _start_again("is after writes that the server no longer has")
        return position
    # A copy of everything goes on when a shard is added. Any other was made of something else.
    if request.after and (request.HasField("namespace") or log.config.shard == 0):
        raise _start_again("is from another shard")
    return None


def _start_again(reason: str) -> LoreError:
    return refused(Code.OUT_OF_RANGE, "after", reason)
