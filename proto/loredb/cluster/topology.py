"""The shards, as etcd has them.

shards/N/state      the epoch, and who is in sync; changed only by compare-and-swap
shards/N/leader     the leading node, under its lease
shards/N/nodes/ID   each live node, under its lease
placement/DIGEST    the shard of a namespace, whose name never reaches etcd
roll                every shard that holds data, founded or not
tokens              which change of the tokens was the last
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from hashlib import sha256

from loredb.cluster.etcd import Entry, Etcd
from loredb.model.errors import LoreError

PLACEMENT = "placement/"
ROLL = "roll"
LAST_TOKEN_CHANGE = "tokens"
REREAD_S = 2.0  # a watch on an etcd member that is cut off just falls silent
RETRY_S = 0.25

log = logging.getLogger("loredb")


def placement_key(namespace: str) -> str:
    """Give the key under which etcd holds a namespace's shard."""
    return PLACEMENT + sha256(namespace.encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Node:
    """A storage node, as it describes itself to etcd."""

    id: str  # of its data: a wiped disk makes another node
    name: str
    address: str
    # The writes that it could send to a follower. Kept up to date only while it has no leader.
    first_write: int = 0
    last_write: int = 0


@dataclass(frozen=True)
class Shard:
    """What etcd holds about one shard."""

    number: int
    epoch: int = 0  # zero until it is founded
    in_sync: frozenset[str] = frozenset()  # each of these has every acknowledged write
    successor: str = ""  # whom the last leader asked to take over
    founding: str = ""  # random, and another if the shard is ever founded again
    revision: int = 0  # of the state, which is the four fields above
    leader: Node | None = None
    leader_revision: int = 0
    leader_lease: int = 0
    nodes: dict[str, Node] = field(default_factory=dict)

    def key(self, name: str) -> str:
        """Give the key in etcd of a part of this shard, such as its `leader`."""
        return f"shards/{self.number}/{name}"

    @property
    def state(self) -> dict[str, object]:
        """The value of its `state` key."""
        return {
            "epoch": self.epoch,
            "in_sync": sorted(self.in_sync),
            "successor": self.successor,
            "founding": self.founding,
        }

    @property
    def why_leaderless(self) -> str:
        """What to tell a caller while the shard has no leader."""
        if not self.epoch:
            return f"shard {self.number} has not been founded: start a node with --founder self"
        if self.in_sync.isdisjoint(self.nodes):
            return f"shard {self.number} has no leader, as no node that has all of its writes is up"
        return f"shard {self.number} is choosing a leader"


class Topology:
    """A copy of every shard, or of `only` one, that follows etcd.

    It stays as it was while etcd is away.
    """

    def __init__(self, etcd: Etcd, only: int | None = None) -> None:
        self._etcd = etcd
        self._prefix = "shards/" if only is None else f"shards/{only}/"
        self._shards: dict[int, Shard] = {}
        self._revision = 0
        self._reading = asyncio.Lock()
        self.complaint = "etcd has not answered yet"  # empty while it answers
        self.on_change: list[Callable[[], None]] = []

    def __getitem__(self, number: int) -> Shard:
        return self._shards.get(number) or Shard(number)

    @property
    def founded(self) -> list[int]:
        """The numbers of the founded shards. Shard 0 always counts, as tokens live there."""
        return sorted({0, *(number for number, shard in self._shards.items() if shard.epoch)})

    async def follow(self) -> None:
        """Read the shards, then wait a little for a change. Call this over and over."""
        try:
            await self.refresh()
            with suppress(TimeoutError):
                changes = self._etcd.watch(self._prefix, self._revision)
                async with asyncio.timeout(REREAD_S), aclosing(changes):
                    await anext(changes, None)
        except LoreError:
            await asyncio.sleep(RETRY_S)

    async def refresh(self) -> None:
        """Read the shards from etcd, and tell the listeners."""
        async with self._reading:  # so that an older answer cannot overtake a newer
            try:
                entries, self._revision = await self._etcd.read(self._prefix)
            except LoreError as error:
                if self.complaint != str(error):
                    log.warning("%s", error)
                self.complaint = str(error)
                raise
        by_shard: dict[int, dict[str, Entry]] = defaultdict(dict)
        for key, entry in entries.items():
            _, number, name = key.split("/", 2)
            by_shard[int(number)][name] = entry
        self._shards = {number: _shard(number, own) for number, own in by_shard.items()}
        self.complaint = ""
        for listener in self.on_change:
            listener()


def _shard(number: int, entries: dict[str, Entry]) -> Shard:
    absent = Entry({}, revision=0, lease=0)
    state = entries.get("state", absent)
    leader = entries.get("leader", absent)
    nodes = (Node(**entry.value) for name, entry in entries.items() if name.startswith("nodes/"))
    return Shard(
        number,
        epoch=state.value.get("epoch", 0),
        in_sync=frozenset(state.value.get("in_sync", ())),
        successor=state.value.get("successor", ""),
        founding=state.value.get("founding", ""),
        revision=state.revision,
        leader=Node(**leader.value) if leader.value else None,
        leader_revision=leader.revision,
        leader_lease=leader.lease,
        nodes={node.id: node for node in nodes},
    )
