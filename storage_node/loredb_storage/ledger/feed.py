"""The latest writes, kept in memory for followers.

They are sent as they were written, so a replica also gets what the log leaves out, such as vectors
and recall counts. A position is a write's number and the random mark of the process that made
it: two nodes that agree on both have had the same writes.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from time import monotonic
from typing import NamedTuple

from loredb.model.errors import Code, LoreError
from loredb.model.limits import MIB
from loredb.runtime.tasks import wait_for_event
from loredb.v1.stats_pb2 import Replication
from loredb.v1.storage_pb2 import FollowRequest, FollowResponse
from loredb_storage.disk.codec import Codec
from loredb_storage.disk.database import Range
from loredb_storage.disk.format_pb2 import Shipment
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.transaction import Transaction

KEPT_BYTES, KEPT_S = 128 * MIB, 300
SHIPMENT_BYTES, SHIPMENT_WRITES = MIB, 256
ITEM_BYTES = 150  # what Python adds to each
FOLLOWING_S = 5.0
PLACE = b"shipment"


class _Write(NamedTuple):
    position: tuple[int, int]
    seq: int
    end_bytes: int  # of all writes up to this one
    made_at: float
    changes: dict[bytes, bytes | None]
    ranges: list[Range]


def identity_of(log: Log) -> bytes:
    return log.view.digest("the database")


class Feed:
    def __init__(self, log: Log) -> None:
        self._log, counters = log, log.counters
        # The first is there for its position alone.
        self._writes = deque([_Write((counters.writes, counters.run), counters.seq, 0, 0, {}, [])])
        self._followers: dict[str, float] = {}
        self._news = asyncio.Event()
        # Set on a shard's leader. It sends writes before they are committed, as that waits for
        # the followers, and it is told how far each has got.
        self.on_arrival: Callable[[str, int | None], None] | None = None
        log.on_write.append(self._keep)
        log.on_progress.append(self._news.set)

    async def follow(self, request: FollowRequest) -> FollowResponse:
        log = self._log
        codec = self._codec_shared_with(request)
        if request.embedding_dim != log.config.embedding_dim:
            raise LoreError(
                Code.FORBIDDEN, f"the primary has --embedding-dim {log.config.embedding_dim}"
            )
        if request.identity and request.identity != identity_of(log):
            rule = "the primary has another database than this replica, which keeps its own"
            raise LoreError(Code.FORBIDDEN, f"{rule}: to follow it all the same, empty --data-dir")
        self._followers[request.follower] = monotonic()
        if self.on_arrival:
            self.on_arrival(
                request.follower, None if self._after(request) is None else request.writes
            )
        give_up = monotonic() + request.wait_ms / 1000
        while (due := self._after(request)) == [] and monotonic() < give_up:
            self._news.clear()
            await wait_for_event(self._news, give_up - monotonic())
        if due is None:
            if codec.fingerprint != log.view.database.codec.fingerprint:
                raise LoreError(Code.FORBIDDEN, "a snapshot needs the primary's newest key")
            return FollowResponse(needs_snapshot=True, epoch=log.counters.epoch)
        shipment = Shipment()
        for write in due:
            part = shipment.writes.add(bounds=[key for bounds in write.ranges for key in bounds])
            part.keys.extend([key for key, value in write.changes.items() if value is not None])
            part.values.extend([value for value in write.changes.values() if value is not None])
            part.deleted.extend([key for key, value in write.changes.items() if value is None])
        return FollowResponse(
            shipment=codec.seal(PLACE, shipment.SerializeToString()),
            committed_seq=log.committed_seq,
            epoch=log.counters.epoch,
            lag_bytes=self._writes[-1].end_bytes - due[-1].end_bytes if due else 0,
        )

    def _codec_shared_with(self, request: FollowRequest) -> Codec:
        """Choose a key that both have. While keys are rotated, they restart one at a time."""
        codec = self._log.view.database.codec
        theirs = request.key_fingerprint.split(",")
        for fingerprint in codec.fingerprints:
            if fingerprint in theirs:
                return codec.with_key(fingerprint)
        raise LoreError(Code.FORBIDDEN, "a replica needs its primary's --encryption-key-file")

    @property
    def first_write(self) -> int:
        return self._writes[0].position[0]

    def forget_old(self) -> None:
        now, writes = monotonic(), self._writes
        while len(writes) > 1 and (
            writes[1].made_at < now - KEPT_S
            or writes[-1].end_bytes - writes[1].end_bytes > KEPT_BYTES
        ):
            writes.popleft()
            writes[0] = writes[0]._replace(changes={})

    def status(self) -> Replication:
        self._followers = {
            f: at for f, at in self._followers.items() if at > monotonic() - FOLLOWING_S
        }
        return Replication(
            role="primary", replicas=len(self._followers), log_generation=self._log.counters.epoch
        )

    def _keep(self, transaction: Transaction) -> None:
        counters, changes = transaction.counters, transaction.changes
        size = ITEM_BYTES * len(changes) + sum(map(len, filter(None, changes.values())))
        position, end_bytes = (counters.writes, counters.run), self._writes[-1].end_bytes + size
        self._writes.append(
            _Write(
                position, counters.seq, end_bytes, monotonic(), changes, transaction.deleted_ranges
            )
        )
        self.forget_old()
        if self.on_arrival or counters.seq <= self._log.committed_seq:
            self._news.set()

    def _after(self, request: FollowRequest) -> list[_Write] | None:
        """The next committed writes. None if the follower's position is not among those kept."""
        writes, start = self._writes, request.writes - self._writes[0].position[0]
        if not (
            request.identity
            and 0 <= start < len(writes)
            and writes[start].position[1] == request.run
        ):
            return None
        due, full_at = [], writes[start].end_bytes + SHIPMENT_BYTES
        for write in map(
            writes.__getitem__, range(start + 1, min(start + 1 + SHIPMENT_WRITES, len(writes)))
        ):
            if write.seq > self._log.committed_seq and not self.on_arrival:
                break
            due.append(write)
            if write.end_bytes > full_at:
                break
        return due
