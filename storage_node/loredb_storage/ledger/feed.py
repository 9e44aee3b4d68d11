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

from loredb.internal.storage_pb2 import FollowRequest, FollowResponse
from loredb.model.errors import Code, LoreError
from loredb.model.limits import MIB
from loredb.runtime.tasks import wait_for_event
from loredb.v1.stats_pb2 import Replication
from loredb_storage.disk.codec import Codec
from loredb_storage.disk.database import Range, Writes
from loredb_storage.disk.format_pb2 import Shipment
from loredb_storage.ledger import shipments
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.transaction import Transaction

KEPT_BYTES = 128 * MIB
KEPT_S = 300
SHIPMENT_BYTES = MIB
SHIPMENT_WRITES = 256
ITEM_BYTES = 150  # what Python adds to each key and value
FOLLOWING_S = 5.0  # a follower counts as one for this long after it last asked


class _Write(NamedTuple):
    number: int
    run: int
    seq: int
    end_bytes: int  # of all writes up to this one
    made_at: float
    changes: Writes
    ranges: list[Range]


def identity_of(log: Log) -> bytes:
    """Return a digest that all copies of a database share, and that no other has."""
    return log.view.digest("the database")


class Feed:
    """Keeps each write for a while, and answers the followers who ask for it."""

    def __init__(self, log: Log) -> None:
        self._log = log
        # The first is there for its position alone.
        counters = log.counters
        self._writes = deque([_Write(counters.writes, counters.run, counters.seq, 0, 0, {}, [])])
        self._asked_at: dict[str, float] = {}  # by follower
        self._news = asyncio.Event()
        # Set on a shard's leader. It sends writes before they are committed, as that waits for
        # the followers, and it is told how far each has got.
        self.on_arrival: Callable[[str, int | None], None] | None = None
        log.on_write.append(self._keep)
        log.on_progress.append(self._news.set)

    @property
    def first_write(self) -> int:
        """The earliest position from which a follower can go on without a snapshot."""
        return self._writes[0].number

    async def follow(self, request: FollowRequest) -> FollowResponse:
        """Ship the writes after the follower's position, waiting for some if there are none."""
        log = self._log
        codec = self._codec_shared_with(request)
        self._require_same_database(request)
        self._asked_at[request.follower] = monotonic()
        if self.on_arrival:
            held = None if self._after(request) is None else request.writes
            self.on_arrival(request.follower, held)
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
            shipments.pack(write.changes, write.ranges, shipment)
        return FollowResponse(
            shipment=codec.seal(shipments.PLACE, shipment.SerializeToString()),
            committed_seq=log.committed_seq,
            epoch=log.counters.epoch,
            lag_bytes=self._writes[-1].end_bytes - due[-1].end_bytes if due else 0,
        )

    def forget_old(self) -> None:
        """Drop the writes that are too old, or that do not fit in what is kept."""
        writes = self._writes
        horizon = monotonic() - KEPT_S
        while len(writes) > 1 and (
            writes[1].made_at < horizon or writes[-1].end_bytes - writes[1].end_bytes > KEPT_BYTES
        ):
            writes.popleft()
            writes[0] = writes[0]._replace(changes={})

    def status(self) -> Replication:
        """Describe this node as a primary, for `stats`."""
        horizon = monotonic() - FOLLOWING_S
        self._asked_at = {name: time for name, time in self._asked_at.items() if time > horizon}
        return Replication(
            role="primary", replicas=len(self._asked_at), log_generation=self._log.counters.epoch
        )

    def _codec_shared_with(self, request: FollowRequest) -> Codec:
        """Choose a key that both have. While keys are rotated, they restart one at a time."""
        codec = self._log.view.database.codec
        theirs = request.key_fingerprint.split(",")
        for fingerprint in codec.fingerprints:
            if fingerprint in theirs:
                return codec.with_key(fingerprint)
        raise LoreError(Code.FORBIDDEN, "a replica needs its primary's --encryption-key-file")

    def _require_same_database(self, request: FollowRequest) -> None:
        width = self._log.config.embedding_dim
        if request.embedding_dim != width:
            raise LoreError(Code.FORBIDDEN, f"the primary has --embedding-dim {width}")
        if request.identity and request.identity != identity_of(self._log):
            rule = "the primary has another database than this replica, which keeps its own"
            raise LoreError(Code.FORBIDDEN, f"{rule}: to follow it all the same, empty --data-dir")

    def _keep(self, transaction: Transaction) -> None:
        counters = transaction.counters
        changes = transaction.changes
        size = ITEM_BYTES * len(changes) + sum(map(len, filter(None, changes.values())))
        write = _Write(
            number=counters.writes,
            run=counters.run,
            seq=counters.seq,
            end_bytes=self._writes[-1].end_bytes + size,
            made_at=monotonic(),
            changes=changes,
            ranges=transaction.deleted_ranges,
        )
        self._writes.append(write)
        self.forget_old()
        if self.on_arrival or counters.seq <= self._log.committed_seq:
            self._news.set()

    def _after(self, request: FollowRequest) -> list[_Write] | None:
        """List the next writes to ship, or return None if the follower's position is not kept."""
        writes = self._writes
        start = request.writes - writes[0].number
        if not (request.identity and 0 <= start < len(writes) and writes[start].run == request.run):
            return None
        due = []
        full_at = writes[start].end_bytes + SHIPMENT_BYTES
        for place in range(start + 1, min(start + 1 + SHIPMENT_WRITES, len(writes))):
            write = writes[place]
            if write.seq > self._log.committed_seq and not self.on_arrival:
                break
            due.append(write)
            if write.end_bytes > full_at:
                break
        return due
