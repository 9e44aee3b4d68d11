"""Changes: the log as a stream.

A reader has only its position, so a slow one costs nobody anything.
"""

import asyncio
import re
from collections.abc import Iterator
from typing import NamedTuple

from loredb.model import limits
from loredb.model.access import Caller, namespace_of
from loredb.model.errors import Code, invalid, refused
from loredb.runtime.tasks import Pacer
from loredb.v1.changes_pb2 import Change, ChangesRequest, ChangesResponse
from loredb.v1.record_pb2 import Filter, Memory
from loredb_storage.api.base import Calls
from loredb_storage.disk import format_pb2 as disk
from loredb_storage.ledger.catalog import require_grant
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.view import Version, View, is_visible

ENTRIES_PER_REPLY = 20_000  # however few of them match
FULL_REPLY_BYTES = limits.MIB
# A shard, its lineage, a sequence, perhaps how far into the next commit, and the time of the last
# commit that was read. The positions that clients keep from release 0.1.0 have no time.
_POSITION = re.compile(
    r"(\d{1,4})\.(\d{1,10})\.(\d{1,19})(?:\+(\d{1,9}))?(?:-(\d{1,19}))?", re.ASCII
)


class Position(NamedTuple):
    """How far into the log a reader has got."""

    seq: int  # of the last commit that has been given whole
    further: int = 0  # how many changes of the next have been passed

    @property
    def last_read(self) -> int:
        """The sequence of the last commit that has been given, whole or in part."""
        return self.seq + 1 if self.further else self.seq


class ChangeCalls(Calls):
    """Reading the changes after a position, and waiting for some if there are none."""

    async def changes(self, request: ChangesRequest, caller: Caller) -> ChangesResponse:
        if request.HasField("namespace"):
            require_grant(caller, request.namespace)
        log = self.log
        loop = asyncio.get_running_loop()
        response = ChangesResponse()
        position = _start(log, request)
        give_up = loop.time() + min(request.wait_ms, limits.MAX_WAIT_MS) / 1000
        while True:
            if position.seq < log.committed_seq:
                async with self._watchers.turn_to_read:
                    await asyncio.sleep(0)
                    position = await self._add_changes(position, request, caller, response)
            response.has_more = position.seq < log.committed_seq
            if response.changes or response.has_more or loop.time() >= give_up:
                response.position = position_text(log, position)
                return response
            position = Position(await self._watchers.wait(request, give_up))

    async def _add_changes(
        self, start: Position, request: ChangesRequest, caller: Caller, into: ChangesResponse
    ) -> Position:
        """Add whole commits until the reply is full. Only one that is too large alone is split."""
        log = self.log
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
            for place, change in self._visible_changes(entry, request, caller):
                change.seq = seq + 1
                change.time = entry.time
                change.user = entry.actor
                size += change.ByteSize()
                if size > limits.GRPC_PAGE_BYTES and of_earlier_commits:
                    del into.changes[of_earlier_commits:]
                    return Position(seq)
                if size > limits.GRPC_PAGE_BYTES and into.changes:
                    return Position(seq, passed + place)
                into.changes.append(change)
                await pacer.yield_if_due()
            seq += 1
            passed = 0
            if pacer.is_due():
                await pacer.yield_if_due()
        return Position(seq, passed)

    def _visible_changes(
        self, entry: disk.LogEntry, request: ChangesRequest, caller: Caller
    ) -> Iterator[tuple[int, Change]]:
        """Yield the changes that the caller is told of, each with its place in the entry."""
        view = self._view
        namespace = namespace_of(request)
        is_purge = entry.action == "purge"
        if is_purge and namespace is not None and entry.name_digest == view.digest(namespace):
            yield 0, Change(kind=Change.KIND_PURGE, namespace=namespace)
        for place, logged in enumerate(entry.changes):
            collection = view.collection(logged.collection)
            if collection is None or collection.name != request.collection:
                continue
            home = collection.namespace.name
            if namespace not in (None, home) or not caller.may_read(home):
                continue
            kind = disk.Change.Kind.Name(logged.kind)
            if logged.kind == disk.Change.KIND_ERASE:
                if not logged.HasField("owner") or caller.controls(logged.owner):
                    yield place, Change(kind=kind, namespace=home, id=logged.id)
                continue
            version = view.at(collection, logged.row)
            if version and _matches(version.content, request) and _may_see(view, version, caller):
                change = Change(kind=kind, namespace=home, id=logged.id)
                self._records.render(version, caller, change.record)
                yield place, change


def _start(log: Log, request: ChangesRequest) -> Position:
    """Find where a request starts: after its position, else at its time, else at the end."""
    if request.after:
        return parse_position(log, request.after)
    if not request.HasField("since"):
        return Position(log.committed_seq)
    if 0 < request.since <= log.counters.trimmed_time:
        rule = f"is before retention: changes are kept from {log.counters.trimmed_time + 1}"
        raise refused(Code.OUT_OF_RANGE, "since", rule)
    return Position(log.first_from(request.since) - 1)


def position_text(log: Log, position: Position) -> str:
    """Write a position as clients hold it."""
    text = f"{log.config.shard}.{log.counters.lineage}.{position.seq}"
    if position.further:
        text += f"+{position.further}"
    return f"{text}-{log.entry(position.last_read).time}"


def parse_position(log: Log, text: str) -> Position:
    """Read this shard's part of a position, which has one for each shard."""
    for part in text.split(","):
        found = _POSITION.fullmatch(part)
        if found is None:
            raise invalid("after", "must be a position from an earlier response")
        shard, lineage, seq, further, time = map(int, found.groups(default="0"))
        if shard != log.config.shard:
            continue
        if lineage != log.counters.lineage or seq > log.committed_seq:
            rule = "is from another database, or from before a restore: start afresh"
            raise refused(Code.OUT_OF_RANGE, "after", rule)
        position = Position(seq, further)
        if time and log.has_lost(position.last_read, time):
            rule = "is after writes that the server no longer has: start afresh"
            raise refused(Code.OUT_OF_RANGE, "after", rule)
        return position
    return Position(0)  # this shard has been added since


def _may_see(view: View, version: Version, caller: Caller) -> bool:
    """Say whether the caller may see a version. A memory made private takes its past along."""
    if caller.admin:
        return True
    latest = view.latest(version.content.id)
    if latest is None:
        return False
    return is_visible(version.content, caller) and is_visible(latest.content, caller)


def _matches(memory: Memory, request: ChangesRequest) -> bool:
    if request.key not in ("", memory.key) or not memory.key.startswith(request.key_prefix):
        return False
    if request.type not in (0, memory.type):
        return False
    tagged = (tag in memory.tags for tag in request.tags)
    return any(tagged) if request.tags and request.match == Filter.MATCH_ANY else all(tagged)
