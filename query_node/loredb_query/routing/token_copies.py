"""A copy of the tokens on every shard, so that sign-in goes on while shard 0 is down.

Tokens change only on shard 0, and each change rewrites a marker there. Before a change is
acknowledged, etcd is told the marker's new stamp. A copy's own marker holds the stamp that it is a
copy of, and it is used only while etcd has that stamp. So no copy can bring a revoked token back.
"""

import asyncio
import logging
from contextlib import suppress
from typing import Any

from loredb.cluster.etcd import Etcd
from loredb.cluster.topology import LAST_TOKEN_CHANGE, Topology
from loredb.internal import storage_pb2 as st
from loredb.model import ids
from loredb.model.access import SYSTEM, SYSTEM_NAMESPACE, Caller
from loredb.model.collections import TOKENS
from loredb.model.errors import Code, LoreError
from loredb.model.limits import MAX_BATCH
from loredb.runtime.tasks import wait_for_event
from loredb.v1.memory_pb2 import Condition, DeleteRequest
from loredb.v1.record_pb2 import MEMORY_TYPE_SEMANTIC, Filter, Memory
from loredb_query.routing.leaders import Leaders

MARKER = "revision"  # its key, as the gateway writes it
UNFINISHED = "unfinished"  # in place of a stamp, while a copy is being made
CHECK_S = 1.0
COPY_WAIT_S = 1.0  # how long a change waits for the copies; the background does any that are left
ENTRIES_PER_WRITE = 32

_PLACE: dict[str, Any] = {"namespace": SYSTEM_NAMESPACE, "collection": TOKENS}
_READ_MARKER = st.ReadRequest(key=MARKER, **_PLACE)

log = logging.getLogger(__name__)


def is_about_tokens(namespace: str, collection: str) -> bool:
    """Say whether this is where the tokens are kept."""
    return namespace == SYSTEM_NAMESPACE and collection == TOKENS


class TokenCopies:
    """Reads tokens from whichever shard can give them, and keeps the copies up to date."""

    def __init__(self, etcd: Etcd, topology: Topology, leaders: Leaders) -> None:
        self._etcd = etcd
        self._topology = topology
        self._leaders = leaders
        self._shards_changed = asyncio.Event()
        self._led: set[int] = set()
        topology.on_change.append(self._note_leaders)

    async def scan(self, request: st.ScanRequest, caller: Caller) -> Any:
        """List the tokens. A later page comes from the shard that gave the one before."""
        if request.after_id:
            return await self._leaders.call(ids.shard_of(request.after_id), "scan", request, caller)
        return await self.read("scan", request, caller)

    async def read(self, name: str, request: Any, caller: Caller) -> Any:
        """Make a call that reads tokens, of shard 0 or of a shard whose copy is up to date."""
        leaders = self._leaders
        has_copies = len(self._topology.founded) > 1
        choices = leaders.led() if has_copies else []
        for number in choices:
            if number == 0 or await self._is_up_to_date(number):
                answer = await leaders.call_briefly(number, name, request, caller)
                if answer is not None:
                    return answer
        try:
            return await leaders.call(0, name, request, caller)
        except LoreError as error:
            if error.code is not Code.UNAVAILABLE:
                raise
            raise LoreError(error.code, f"tokens cannot be checked: {error.message}") from None

    async def announce(self) -> None:
        """Make a change on shard 0 hold everywhere. Call it before acknowledging that change."""
        stamp = await self._publish_stamp()
        with suppress(TimeoutError):
            async with asyncio.timeout(COPY_WAIT_S):
                await self._copy_to_all(stamp)

    async def keep(self) -> None:
        """Do one round of mending the copies of shards that are new, or were away."""
        self._shards_changed.clear()
        with suppress(LoreError):
            if len(self._topology.founded) > 1:
                await self._copy_to_all(await self._publish_stamp())
        await wait_for_event(self._shards_changed, CHECK_S)

    def _note_leaders(self) -> None:
        """Wake `keep` for a shard that has just come up, whose copy may be behind."""
        led = set(self._leaders.led())
        if led - self._led:
            self._shards_changed.set()
        self._led = led

    async def _is_up_to_date(self, number: int) -> bool:
        found = await self._leaders.call_briefly(number, "read", _READ_MARKER, SYSTEM)
        if found is None:
            return False
        with suppress(LoreError):
            return bool((await self._etcd.get(LAST_TOKEN_CHANGE)).value == _marker_in(found).data)
        return False

    async def _publish_stamp(self) -> str:
        """Tell etcd shard 0's stamp. Reading etcd first keeps an older one from overwriting it."""
        while True:
            known = await self._etcd.get(LAST_TOKEN_CHANGE)
            stamp = _stamp_of(await self._marker(0))
            if known.value == stamp:
                return stamp
            unchanged = {LAST_TOKEN_CHANGE: known.revision}
            if await self._etcd.change(unchanged, {LAST_TOKEN_CHANGE: stamp}):
                return stamp

    async def _copy_to_all(self, stamp: str) -> None:
        async def copy_if_behind(number: int) -> None:
            with suppress(LoreError):  # it is away, or another query node is copying to it
                marker = await self._marker(number)
                if marker.data != stamp:
                    await self._copy_to(number, marker)
                    log.info("shard %d has a new copy of the tokens", number)

        others = [number for number in self._leaders.led() if number != 0]
        await asyncio.gather(*map(copy_if_behind, others))

    async def _copy_to(self, number: int, marker: Memory) -> None:
        """Make a shard's copy the same as shard 0's, unless its marker has changed meanwhile."""
        stamp = _stamp_of(await self._marker(0))  # first, so that the entries are no older
        wanted = await self._entries(0)
        held = await self._entries(number)
        changes = [
            st.Mutation(delete=DeleteRequest(key=key, **_PLACE)) for key in held.keys() - wanted
        ]
        changes += [
            st.Mutation(insert=_memory(key, *entry))
            for key, entry in wanted.items()
            if held.get(key) != entry
        ]
        version = marker.version
        for start in range(0, max(len(changes), 1), ENTRIES_PER_WRITE):
            end = start + ENTRIES_PER_WRITE
            write = st.WriteRequest(namespace=SYSTEM_NAMESPACE)
            write.mutations.add(check=Condition(collection=TOKENS, key=MARKER, version=version))
            write.mutations.extend(changes[start:end])
            if end < len(changes):
                write.mutations.add(insert=_memory(MARKER, UNFINISHED))
            elif stamp:
                write.mutations.add(insert=_memory(MARKER, stamp))
            elif version:  # shard 0 has been restored to before there were tokens
                write.mutations.add(delete=DeleteRequest(key=MARKER, **_PLACE))
            done = await self._leaders.call(number, "write", write, SYSTEM)
            version = next((each.version for each in done.records if each.key == MARKER), 0)

    async def _marker(self, number: int) -> Memory:
        return _marker_in(await self._leaders.call(number, "read", _READ_MARKER, SYSTEM))

    async def _entries(self, number: int) -> dict[str, tuple[str, str]]:
        """Give the text and the source of each of a shard's entries but the marker, by key."""
        entries: dict[str, tuple[str, str]] = {}
        scan = st.ScanRequest(
            namespace=SYSTEM_NAMESPACE, filter=Filter(collection=TOKENS), limit=MAX_BATCH
        )
        while (found := await self._leaders.call(number, "scan", scan, SYSTEM)).ids:
            read = st.ReadRequest(locators=found.locators)
            page = await self._leaders.call(number, "read", read, SYSTEM)
            entries |= {each.key: (each.data, each.source) for each in page.records}
            scan.after_id = page.records[-1].id if page.truncated else found.ids[-1]
        entries.pop(MARKER, None)
        return entries


def _marker_in(found: st.ReadResponse) -> Memory:
    return next(iter(found.records), Memory())


def _stamp_of(marker: Memory) -> str:
    """Name the change that wrote shard 0's marker. It is empty if there has been none."""
    return f"{marker.version}-{marker.updated}" if marker.id else ""


def _memory(key: str, text: str, source: str = "") -> Memory:
    return Memory(type=MEMORY_TYPE_SEMANTIC, key=key, data=text, source=source, **_PLACE)
