"""The log as a stream of changes.

A reader has only its position, so a slow one costs nobody anything. One that waits is filed
under a topic, and a commit wakes just those whose topic it touches.
"""

import asyncio
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import product
from typing import NamedTuple

from loredb.model import limits
from loredb.model.access import Caller, namespace_of
from loredb.model.errors import Code, invalid, refused
from loredb.runtime.tasks import Pacer
from loredb.v1.changes_pb2 import Change, ChangesRequest, ChangesResponse
from loredb.v1.record_pb2 import Filter, Memory
from loredb_storage.api.records import Records
from loredb_storage.disk import format_pb2 as disk
from loredb_storage.ledger.catalog import require_grant
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.view import is_visible

ENTRIES_PER_REPLY = 20_000  # however few of them match
FULL_REPLY_BYTES = limits.MIB
READERS_AT_ONCE = 4
_POSITION = re.compile(r"(\d{1,4})\.(\d{1,10})\.(\d{1,19})(?:\+(\d{1,9}))?", re.ASCII)

Place = tuple[str | None, str]  # a namespace or any, and a collection


class _Position(NamedTuple):
    seq: int  # of the last commit that has been given whole
    further: int = 0  # how many changes of the next have been passed


class _Waiting:
    """The readers of one place. Each is given the last sequence that it can pass over."""

    def __init__(self) -> None:
        self.by_topic: dict[Hashable, set[asyncio.Future[int]]] = defaultdict(set)
        self.prefix_lengths = Counter[int]()

    def touched_by(self, memory: Memory | None) -> list[asyncio.Future[int]]:
        topics: list[Hashable] = list(self.by_topic) if memory is None else [("type", 0)]
        if memory is not None:
            topics += [("type", memory.type), ("key", memory.key)]
            topics += [("tag", tag) for tag in memory.tags]
            topics += [("prefix", memory.key[:length]) for length in +self.prefix_lengths]
        return [reader for topic in topics for reader in self.by_topic.get(topic, ())]


class Changes:
    def __init__(self, log: Log, records: Records) -> None:
        self._log, self._view, self._records = log, log.view, records
        self._waiting: dict[Place, _Waiting] = {}
        self._noticed = log.committed_seq
        self._readers = asyncio.Semaphore(READERS_AT_ONCE)
        log.on_progress.append(self._wake)

    async def read(self, request: ChangesRequest, caller: Caller) -> ChangesResponse:
        if request.HasField("namespace"):
            require_grant(caller, request.namespace)
        log = self._log
        loop = asyncio.get_running_loop()
        response = ChangesResponse()
        position = self._start(request)
        give_up = loop.time() + min(request.wait_ms, limits.MAX_WAIT_MS) / 1000
        while True:
            if position.seq < log.committed_seq:
                # A commit may wake thousands, who must not all run in one round of the loop.
                async with self._readers:
                    await asyncio.sleep(0)
                    position = await self._collect(position, request, caller, response)
            response.has_more = position.seq < log.committed_seq
            if response.changes or response.has_more or loop.time() >= give_up:
                response.position = f"{log.config.shard}.{log.counters.lineage}.{position.seq}"
                if position.further:
                    response.position += f"+{position.further}"
                return response
            position = _Position(await self._sleep(request, give_up))

    def _start(self, request: ChangesRequest) -> _Position:
        log = self._log
        if not request.after:
            if 0 < request.since <= log.counters.trimmed_time:
                rule = f"is before retention: changes are kept from {log.counters.trimmed_time + 1}"
                raise refused(Code.OUT_OF_RANGE, "since", rule)
            since = request.HasField("since")
            return _Position(log.first_from(request.since) - 1 if since else log.committed_seq)
        for part in request.after.split(","):  # one for each shard
            if not (found := _POSITION.fullmatch(part)):
                raise invalid("after", "must be a position from an earlier response")
            shard, lineage, seq, further = map(int, found.groups("0"))
            if shard == log.config.shard:
                if lineage != log.counters.lineage or seq > log.committed_seq:
                    rule = "is from another database, or from before a restore: start afresh"
                    raise refused(Code.OUT_OF_RANGE, "after", rule)
                return _Position(seq, further)
        return _Position(0)  # this shard has been added since

    async def _collect(
        self, start: _Position, request: ChangesRequest, caller: Caller, into: ChangesResponse
    ) -> _Position:
        """Add whole commits until the reply is full. Only one that is too large alone is split."""
        log = self._log
        pacer = Pacer()
        size = 0
        seq, passed = start
        last = seq + ENTRIES_PER_REPLY
        while seq < min(log.committed_seq, last) and size < FULL_REPLY_BYTES:
            if seq < log.counters.trimmed_seq:
                raise refused(Code.OUT_OF_RANGE, "after", "is before retention: start afresh")
            entry = log.entry(seq + 1)
            del entry.changes[:passed]
            of_earlier_commits = len(into.changes)
            for place, change in self._seen(entry, request, caller):
                change.seq = seq + 1
                change.time = entry.time
                change.user = entry.actor
                size += change.ByteSize()
                if size > limits.GRPC_PAGE_BYTES and of_earlier_commits:
                    del into.changes[of_earlier_commits:]
                    return _Position(seq)
                if size > limits.GRPC_PAGE_BYTES and into.changes:
                    return _Position(seq, passed + place)
                into.changes.append(change)
                await pacer.breathe()
            seq += 1
            passed = 0
            if pacer.is_due():
                await pacer.breathe()
        return _Position(seq, passed)

    def _seen(
        self, entry: disk.LogEntry, request: ChangesRequest, caller: Caller
    ) -> Iterator[tuple[int, Change]]:
        """Give the changes that the caller is told of, each with its place in the entry."""
        view, named = self._view, namespace_of(request)
        if (
            entry.action == "purge"
            and named is not None
            and entry.name_digest == view.digest(named)
        ):
            yield 0, Change(kind=Change.KIND_PURGE, namespace=named)
        for place, each in enumerate(entry.changes):
            collection = view.collection(each.collection)
            if collection is None or collection.name != request.collection:
                continue
            home = collection.namespace.name
            if named not in (None, home) or not caller.may_read(home):
                continue
            kind = disk.Change.Kind.Name(each.kind)
            if each.kind == disk.Change.KIND_ERASE:
                if caller.admin or not each.HasField("owner") or each.owner == caller.user:
                    yield place, Change(kind=kind, namespace=home, id=each.id)
            elif (version := view.at(collection, each.row)) and _matches(version.content, request):
                # A memory that has been made private takes its past along.
                latest = version if caller.admin else view.latest(each.id)
                if (
                    latest
                    and is_visible(version.content, caller)
                    and is_visible(latest.content, caller)
                ):
                    change = Change(kind=kind, namespace=home, id=each.id)
                    self._records.render(version, caller, False, change.record)
                    yield place, change

    async def _sleep(self, request: ChangesRequest, until: float) -> int:
        """Call it level with the log."""
        loop, place = asyncio.get_running_loop(), (namespace_of(request), request.collection)
        waiting = self._waiting.setdefault(place, _Waiting())
        woken, topics = loop.create_future(), _topics(request)
        timer = loop.call_at(
            until, lambda: None if woken.done() else woken.set_result(self._noticed)
        )
        waiting.prefix_lengths[len(request.key_prefix)] += 1
        for topic in topics:
            waiting.by_topic[topic].add(woken)
        try:
            seq: int = await woken
            return seq
        finally:
            timer.cancel()
            waiting.prefix_lengths[len(request.key_prefix)] -= 1
            for topic in topics:
                waiting.by_topic[topic].remove(woken)
                if not waiting.by_topic[topic]:
                    del waiting.by_topic[topic]
            if not waiting.by_topic:
                del self._waiting[place]

    def _wake(self) -> None:
        first, self._noticed = self._noticed + 1, self._log.committed_seq
        for seq in range(first, self._noticed + 1) if self._waiting else ():
            for reader in self._touched_by(self._log.entry(seq)):
                if not reader.done():
                    reader.set_result(seq - 1)

    def _touched_by(self, entry: disk.LogEntry) -> Iterator[asyncio.Future[int]]:
        for waiting in self._waiting.values() if entry.action == "purge" else ():
            yield from waiting.touched_by(None)
        for change in entry.changes:
            if collection := self._view.collection(change.collection):
                places = product((collection.namespace.name, None), [collection.name])
                for waiting in filter(None, map(self._waiting.get, places)):
                    version = self._view.at(collection, change.row)
                    if version or change.kind == disk.Change.KIND_ERASE:
                        yield from waiting.touched_by(version.content if version else None)


def _topics(request: ChangesRequest) -> set[Hashable]:
    """Whatever matches the request touches one of these."""
    if request.key or request.key_prefix:
        return {("key", request.key) if request.key else ("prefix", request.key_prefix)}
    return {("tag", tag) for tag in request.tags} or {("type", request.type)}


def _matches(memory: Memory, request: ChangesRequest) -> bool:
    tagged = (tag in memory.tags for tag in request.tags)
    return (
        request.key in ("", memory.key)
        and memory.key.startswith(request.key_prefix)
        and request.type in (0, memory.type)
        and (any(tagged) if request.tags and request.match == Filter.MATCH_ANY else all(tagged))
    )
