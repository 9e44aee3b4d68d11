"""A storage node that makes another's writes, and starts again from a snapshot when it cannot."""

import asyncio
import logging
import shutil
from collections.abc import Callable
from contextlib import AsyncExitStack, closing, suppress
from time import monotonic
from typing import Any
from uuid import uuid4

from loredb.internal import storage_pb2 as st
from loredb.model.access import SYSTEM, Caller
from loredb.model.errors import Code, LoreError, StartupError
from loredb.rpc.interfaces import StorageService
from loredb.runtime.manifest import Manifest
from loredb.runtime.syncing import sync_path
from loredb.runtime.tasks import RETRY_S, Interruptions
from loredb.v1 import safety_pb2 as safety
from loredb.v1.stats_pb2 import Replication
from loredb_storage.cluster.divergence import is_part_of
from loredb_storage.config import StorageConfig
from loredb_storage.disk.database import Database
from loredb_storage.disk.directory import Directory, rename_durably
from loredb_storage.disk.format_pb2 import Shipment
from loredb_storage.ledger.feed import identity_of
from loredb_storage.ledger.metrics import export_gauge
from loredb_storage.ledger.shipments import PLACE
from loredb_storage.node import StorageNode, open_storage

POLL_MS = 500  # how long the source may wait for a write before it answers
ANSWER_S = 10.0  # a source that takes longer is not answering

logger = logging.getLogger(__name__)


class Follower:
    """Keeps a node open in `opened`, and makes in it the writes of whichever source is chosen."""

    def __init__(self, config: StorageConfig, opened: AsyncExitStack) -> None:
        self._config = config
        self._opened = opened
        self.name = uuid4().hex
        self.node: StorageNode
        self.status = Replication(role="replica", connected=False)
        self.complaint = ""  # why it cannot follow
        self.serving = asyncio.Event()  # clear while the node's data is being replaced
        self.applied = asyncio.Event()  # set after each shipment
        self.changing = asyncio.Lock()  # held while the source's data goes in

        # A shard's member replaces these four.
        self.before_replacing: Callable[[], None] = lambda: None
        self.on_open: Callable[[], None] = lambda: None
        # Whether the source is known to have every write that this data ever acknowledged.
        self.source_has_all: Callable[[], bool] = lambda: False
        self.fenced = False  # it refuses a source from an earlier epoch

        self._source: StorageService | None = None
        self._chosen = asyncio.Event()  # set when the source changes
        self._waits = Interruptions()  # for the source, which end then too
        self._calls = 0  # under way on the node
        self._level_at = monotonic()
        export_gauge(
            "loredb_replica_lag_seconds",
            "Time since this replica was last level with its primary.",
            self._lag_s,
        )

    async def open(self) -> None:
        self.node = await self._opened.enter_async_context(open_storage(self._config))
        self.on_open()
        self.serving.set()

    def follow(self, source: StorageService | None) -> None:
        """Choose a source or none. Once `changing` is next free, no more of the last's goes in."""
        if source is not self._source:
            self._source = source
            self.status.connected = False
            self._level_at = monotonic()
            self._waits.interrupt()
            self._chosen.set()

    async def call(self, name: str, request: Any, caller: Caller) -> Any:
        """Make a call on whichever node is open, which is not replaced until it returns."""
        await self.serving.wait()
        self._calls += 1
        try:
            return await getattr(self.node, name)(request, caller)
        finally:
            self._calls -= 1

    async def follow_once(self) -> None:
        """Do one round of asking the source for writes, and making them."""
        if not self.serving.is_set():  # reopening it failed
            await self.open()
        source = self._source
        if source is None:
            self._chosen.clear()
            await self._chosen.wait()
            return
        request = self._next_request()
        try:
            await self.node.log.commit()  # to ask is to say that it has the rest on disk
            async with self._waits.wait(ANSWER_S):
                answer = await source.follow(request, SYSTEM)
            if self.fenced and answer.epoch < request.epoch:
                raise LoreError(Code.UNAVAILABLE, f"it is of epoch {answer.epoch}, which is over")
            if answer.needs_snapshot:
                await self._start_afresh(source)
            else:
                await self._apply(source, answer)
        except (LoreError, TimeoutError) as error:
            if source is self._source:
                self._disconnect(str(error) or "it does not answer")
                await asyncio.sleep(RETRY_S / 10)

    def _next_request(self) -> st.FollowRequest:
        log = self.node.log
        connected = self.status.connected
        return st.FollowRequest(
            follower=self.name,
            identity=identity_of(log) if log.counters.writes or connected else b"",
            writes=log.counters.writes,
            run=log.counters.run,
            epoch=log.counters.epoch,
            key_fingerprint=",".join(log.view.database.codec.fingerprints),
            embedding_dim=self._config.embedding_dim,
            wait_ms=POLL_MS if connected else 0,
        )

    def _disconnect(self, complaint: str) -> None:
        self.status.connected = False
        if complaint != self.complaint:
            logger.warning("cannot follow the primary: %s", complaint)
        self.complaint = complaint

    async def _apply(self, source: StorageService, answer: st.FollowResponse) -> None:
        log = self.node.log
        shipment = Shipment.FromString(log.view.database.codec.open(PLACE, answer.shipment))
        async with self.changing:
            if source is not self._source:
                return
            self.status.connected = True
            self.status.primary_offset = answer.committed_seq
            self.status.lag_bytes = answer.lag_bytes
            await self.node.apply(shipment)
        if log.committed_seq >= answer.committed_seq:
            self._level_at = monotonic()
            self.complaint = ""
        self.applied.set()

    def _lag_s(self) -> float:
        level = self.status.connected and self.node.log.committed_seq >= self.status.primary_offset
        return 0 if level or self._source is None else monotonic() - self._level_at

    async def _start_afresh(self, source: StorageService) -> None:
        """Replace the node's data with a snapshot of the source's."""
        if self.node.log.view.database.failure:
            raise LoreError(Code.READ_ONLY, self.node.log.view.database.failure)
        logger.info("fetching a snapshot of the primary")
        self.status.connected = False
        home = Directory(self._config.data_dir)
        fetched = Directory(home.fetching)
        await asyncio.to_thread(shutil.rmtree, fetched.root, ignore_errors=True)
        async with self._waits.wait():
            made = await _fetch(source, fetched)
        async with self.changing:
            if source is not self._source:
                return
            if not (self._is_part_of(fetched) or self.source_has_all()):
                await self._set_aside()
            self.before_replacing()
            await self._close()
            _install(fetched, home)
            await asyncio.to_thread(shutil.rmtree, fetched.root)
            await self.open()
            self.status.connected = True
            self.status.primary_offset = made.seq

    async def _close(self) -> None:
        """Hold new calls back, and close the node once those under way have ended."""
        self.serving.clear()
        while self._calls:
            await asyncio.sleep(0.01)
        await self._opened.aclose()

    def _is_part_of(self, fetched: Directory) -> bool:
        """Say whether a fetched snapshot has every write that this node has."""
        own = self.node.log.view.database
        try:
            fetched.check_key(own.codec)
        except StartupError as error:
            raise LoreError(Code.FORBIDDEN, f"its snapshot cannot be used: {error}") from None
        with closing(Database(fetched.database, own.codec, read_only=True)) as theirs:
            return is_part_of(own, theirs)

    async def _set_aside(self) -> None:
        """Keep the data as a snapshot. If that fails, so does replacing it."""
        counters = self.node.log.counters
        name = f"set-aside-{counters.seq}-{counters.time}"
        made = await self.node.snapshot(safety.SnapshotRequest(name=name), SYSTEM)
        logger.error(
            "this node has writes that its primary may lack, so its data is set aside in %s",
            made.snapshot,
        )


async def _fetch(source: StorageService, into: Directory) -> Manifest:
    """Download a snapshot of the source, and check it against its manifest."""
    started = await source.backup_start(safety.BackupStartRequest(), SYSTEM)
    try:
        made = Manifest.parse(started.manifest, "the primary's answer")
        into.database.mkdir(mode=0o700, parents=True)
        for name in made.files:
            request = safety.BackupReadRequest(backup=started.backup, file=name)
            with (into.root / name).open("wb") as file:
                while content := (await source.backup_read(request, SYSTEM)).content:
                    request.offset += file.write(content)
            await asyncio.to_thread(sync_path, into.root / name)
    finally:
        with suppress(LoreError, TimeoutError):
            async with asyncio.timeout(RETRY_S):
                await source.backup_end(safety.BackupEndRequest(backup=started.backup), SYSTEM)
    if faults := await asyncio.to_thread(made.faults, into.root):
        raise LoreError(Code.UNAVAILABLE, f"its snapshot arrived damaged: {faults[0]}")
    return made


def _install(fetched: Directory, home: Directory) -> None:
    """Swap a fetched database in. In this order, a crash leaves the old data, none, or the new."""
    shutil.rmtree(home.checkpoints)
    home.synced.unlink()
    rename_durably(home.database, fetched.root / "old")
    home.write_label(*fetched.read_label())
    rename_durably(fetched.database, home.database)
