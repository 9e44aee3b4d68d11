"""A read replica of one primary, with no etcd."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from loredb.internal import routing_pb2 as routing
from loredb.internal import storage_pb2 as st
from loredb.model.access import ANYONE, SYSTEM, SYSTEM_NAMESPACE, Caller
from loredb.model.collections import TOKENS
from loredb.model.errors import Code, LoreError
from loredb.rpc.interfaces import StorageService
from loredb.rpc.methods import STORAGE
from loredb.runtime.tasks import repeating
from loredb.v1.stats_pb2 import StatsResponse
from loredb_storage.cluster.follower import Follower
from loredb_storage.config import StorageConfig

CATCH_UP_S = 0.25  # how long a read waits for the writes that came before it
MAX_POLL_MS = 2000  # of a call to `changes`, as replacing the data waits for every call to end


def _calls_marked(*marks: routing.OnReplica) -> set[str]:
    return {name for name, method in STORAGE.items() if method.storage.on_replica in marks}


_READS = _calls_marked(routing.ON_REPLICA_CAUGHT_UP, routing.ON_REPLICA_PREFERRED)
_WRITES = _calls_marked(routing.ON_REPLICA_REFUSED)
_ABOUT_ITSELF = _calls_marked(routing.ON_REPLICA_ALWAYS)


@asynccontextmanager
async def open_replica(config: StorageConfig, primary: StorageService) -> AsyncIterator["Replica"]:
    """Open the data directory, and follow the primary while the block lasts."""
    async with AsyncExitStack() as opened:
        follower = Follower(replace(config, read_only=True), opened)
        await follower.open()
        follower.follow(primary)
        async with repeating(follower.follow_once):
            yield Replica(follower, primary)


class Replica:
    """StorageService. Calls that are not defined here go to the follower's node."""

    def __init__(self, follower: Follower, primary: StorageService) -> None:
        self._follower = follower
        self._primary = primary
        self._status = follower.status

    @property
    def has_data(self) -> bool:
        """Whether it has a copy of the primary's data, however old."""
        if not self._follower.serving.is_set():
            return False
        return self._status.connected or bool(self._follower.node.log.counters.writes)

    def __getattr__(self, name: str) -> Callable[[Any, Caller], Awaitable[Any]]:
        return partial(self._serve, name)

    async def _serve(self, name: str, request: Any, caller: Caller) -> Any:
        """Make a call on the node, if it is one that a replica can answer now."""
        if name in _WRITES:
            raise LoreError(Code.READ_ONLY, "this is a replica: write to its primary")
        if name in _READS:
            has_caught_up = await self._catch_up()
            if caller.fresh and not has_caught_up:
                raise LoreError(Code.UNAVAILABLE, "this replica is behind its primary")
        await self._follower.serving.wait()
        # Its own gateway must be able to look for tokens, or it could not start.
        if not (self.has_data or name in _ABOUT_ITSELF or caller.system):
            why = self._follower.complaint or "it is fetching the data"
            raise LoreError(
                Code.UNAVAILABLE, f"this replica has not yet synced with its primary: {why}"
            )
        # Its gateway may have let the call in just before the tokens arrived.
        catalog = self._follower.node.log.view.catalog
        if caller == ANYONE and catalog.select(SYSTEM, SYSTEM_NAMESPACE, TOKENS):
            raise LoreError(Code.UNAVAILABLE, "tokens have just been turned on: try again")
        if name == "read":
            request.track_usage = False
        elif name == "changes":
            request.wait_ms = min(request.wait_ms, MAX_POLL_MS)
        return await self._follower.call(name, request, caller)

    async def note_usage(
        self, request: st.NoteUsageRequest, caller: Caller
    ) -> st.NoteUsageResponse:
        return st.NoteUsageResponse()

    async def claim_texts(
        self, request: st.ClaimTextsRequest, caller: Caller
    ) -> st.ClaimTextsResponse:
        await asyncio.sleep(request.wait_ms / 1000)  # its vectors come from the primary
        return st.ClaimTextsResponse()

    async def stats(self, request: st.StorageStatsRequest, caller: Caller) -> StatsResponse:
        response: StatsResponse = await self._serve("stats", request, caller)
        status = self._status
        status.applied_offset = self._follower.node.log.committed_seq
        # Assigning marks these optional fields as present, so that they show even at zero.
        status.primary_offset = status.primary_offset
        status.lag_bytes = status.lag_bytes
        response.replication.CopyFrom(status)
        return response

    async def _catch_up(self) -> bool:
        """Wait a moment for what the primary has committed by now, and say whether it has come.

        That lets a client read its own writes.
        """
        if not self._status.connected:
            return False
        follower = self._follower
        with suppress(LoreError, TimeoutError):
            async with asyncio.timeout(CATCH_UP_S):
                position = await self._primary.position(st.PositionRequest(), SYSTEM)
                while follower.node.log.committed_seq < position.committed_seq:
                    follower.applied.clear()
                    await follower.applied.wait()
                return self._status.connected
        return False
