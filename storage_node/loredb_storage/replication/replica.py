"""A storage node that follows a primary, and starts again from a snapshot when it cannot."""

import asyncio
import logging
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from time import monotonic
from typing import Any
from uuid import uuid4

from loredb import TOKENS
from loredb.access import ANYONE, SYSTEM, SYSTEM_NAMESPACE, Caller
from loredb.errors import Code, LoreError
from loredb.interfaces import StorageService
from loredb.manifest import Manifest
from loredb.tasks import RETRY_S, repeating
from loredb.v1 import safety_pb2 as safe
from loredb.v1 import storage_pb2 as st
from loredb.v1.stats_pb2 import Replication, StatsResponse
from loredb_storage.config import StorageConfig
from loredb_storage.disk.directory import Directory, rename_durably, sync_path
from loredb_storage.disk.format_pb2 import Shipment
from loredb_storage.metrics import report
from loredb_storage.node import StorageNode, open_storage
from loredb_storage.replication.feed import PLACE, identity_of

POLL_MS, ANSWER_S = 1000, 10.0
CATCH_UP_S = 0.25  # how long a read waits for the writes that came before it
_READS = {"read", "candidates", "scan", "count", "edges", "history", "changes", "conflicts"}
_WRITES = {
    "write",
    "ingest",
    "put_vectors",
    "purge",
    "erase",
    "namespace_rename",
    "claim_rows",
    "put_progress",
}

logger = logging.getLogger(__name__)


@asynccontextmanager
async def open_replica(config: StorageConfig, primary: StorageService) -> AsyncIterator["Replica"]:
    async with AsyncExitStack() as opened:
        replica = Replica(replace(config, read_only=True), primary, opened)
        await replica.open()
        async with repeating(replica.follow_once):
            yield replica


class Replica:
    """StorageService. Calls that are not defined here go to whichever node is open."""

    def __init__(
        self, config: StorageConfig, primary: StorageService, opened: AsyncExitStack
    ) -> None:
        self._config, self._primary, self._opened = config, primary, opened
        self._name = uuid4().hex
        self._node: StorageNode
        self._serving, self._applied = asyncio.Event(), asyncio.Event()
        self._calls = 0
        self._status = Replication(role="replica", connected=False)
        self._level_at, self._complaint = monotonic(), ""
        report("loredb_replica_lag_seconds", self._lag_s)

    @property
    def has_data(self) -> bool:
        return self._serving.is_set() and (
            self._status.connected or bool(self._node.log.counters.writes)
        )

    async def open(self) -> None:
        self._node = await self._opened.enter_async_context(open_storage(self._config))
        self._serving.set()

    def __getattr__(self, name: str) -> Callable[[Any, Caller], Awaitable[Any]]:
        async def call(request: Any, caller: Caller) -> Any:
            if name in _WRITES:
                raise LoreError(Code.READ_ONLY, "this is a replica: write to its primary")
            if name in _READS and not await self._has_caught_up() and caller.fresh:
                raise LoreError(Code.UNAVAILABLE, "this replica is behind its primary")
            if name == "read":
                request.track_usage = False
            await self._serving.wait()
            # Its gateway may have let the call in just before the tokens arrived.
            if caller == ANYONE and self._node.log.view.catalog.select(
                SYSTEM, SYSTEM_NAMESPACE, TOKENS
            ):
                raise LoreError(Code.UNAVAILABLE, "tokens have just been turned on: try again")
            self._calls += 1
            try:
                return await getattr(self._node, name)(request, caller)
            finally:
                self._calls -= 1

        return call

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
        response: StatsResponse = await self.__getattr__("stats")(request, caller)
        status = self._status
        status.applied_offset = self._node.log.committed_seq
        # Assigning marks these optional fields as present, so that they show even at zero.
        status.primary_offset, status.lag_bytes = status.primary_offset, status.lag_bytes
        response.replication.CopyFrom(status)
        return response

    async def follow_once(self) -> None:
        if not self._serving.is_set():  # reopening it failed
            await self.open()
        log = self._node.log
        ask = st.FollowRequest(
            follower=self._name,
            identity=identity_of(log) if log.counters.writes or self._status.connected else b"",
            writes=log.counters.writes,
            run=log.counters.run,
            key_fingerprint=log.view.database.codec.fingerprint,
            embedding_dim=self._config.embedding_dim,
            wait_ms=POLL_MS * self._status.connected,
        )
        try:
            async with asyncio.timeout(ANSWER_S):
                answer = await self._primary.follow(ask, SYSTEM)
            await (self._start_afresh() if answer.needs_snapshot else self._apply(answer))
        except (LoreError, TimeoutError) as error:
            self._status.connected = False
            if (complaint := str(error) or "it does not answer") != self._complaint:
                logger.warning("cannot follow the primary: %s", complaint)
            self._complaint = complaint
            await asyncio.sleep(RETRY_S / 4)

    async def _apply(self, answer: st.FollowResponse) -> None:
        status, log = self._status, self._node.log
        status.connected, status.primary_offset, status.lag_bytes = (
            True,
            answer.committed_seq,
            answer.lag_bytes,
        )
        await self._node.apply(
            Shipment.FromString(log.view.database.codec.open(PLACE, answer.shipment))
        )
        if log.committed_seq >= answer.committed_seq:
            self._level_at, self._complaint = monotonic(), ""
        self._applied.set()

    async def _has_caught_up(self) -> bool:
        """With what the primary has committed by now, so that a client reads its own writes."""
        with suppress(LoreError, TimeoutError):
            async with asyncio.timeout(CATCH_UP_S):
                if self._status.connected:
                    seq = (await self._primary.position(st.PositionRequest(), SYSTEM)).committed_seq
                    while self._node.log.committed_seq < seq:
                        self._applied.clear()
                        await self._applied.wait()
                    return self._status.connected
        return False

    def _lag_s(self) -> float:
        level = (
            self._status.connected and self._node.log.committed_seq >= self._status.primary_offset
        )
        return 0 if level else monotonic() - self._level_at

    async def _start_afresh(self) -> None:
        logger.info("fetching a snapshot of the primary")
        self._status.connected = False
        home = Directory(self._config.data_dir)
        fetched = Directory(home.root / "loredb.fetching")
        await asyncio.to_thread(shutil.rmtree, fetched.root, ignore_errors=True)
        made = await self._fetch(fetched)
        self._serving.clear()
        while self._calls:
            await asyncio.sleep(0.01)
        await self._opened.aclose()
        # In this order, a crash leaves the old data, or none, or the new.
        shutil.rmtree(home.checkpoints)
        home.synced.unlink()
        rename_durably(home.database, fetched.root / "old")
        home.write_label(*fetched.read_label())
        rename_durably(fetched.database, home.database)
        await asyncio.to_thread(shutil.rmtree, fetched.root)
        await self.open()
        self._status.connected, self._status.primary_offset = True, made.seq

    async def _fetch(self, into: Directory) -> Manifest:
        started = await self._primary.backup_start(safe.BackupStartRequest(), SYSTEM)
        try:
            made = Manifest.parse(started.manifest, "the primary's answer")
            into.database.mkdir(mode=0o700, parents=True)
            for name in made.files:
                ask = safe.BackupReadRequest(backup=started.backup, file=name)
                with (into.root / name).open("wb") as file:
                    while content := (await self._primary.backup_read(ask, SYSTEM)).content:
                        ask.offset += file.write(content)
                await asyncio.to_thread(sync_path, into.root / name)
        finally:
            with suppress(LoreError):
                await self._primary.backup_end(safe.BackupEndRequest(backup=started.backup), SYSTEM)
        if faults := await asyncio.to_thread(made.faults, into.root):
            raise LoreError(Code.UNAVAILABLE, f"its snapshot arrived damaged: {faults[0]}")
        return made
