"""A storage node in a shard. It leads while etcd says so, and otherwise follows whoever does."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext, suppress
from dataclasses import asdict, replace
from functools import partial
from math import inf
from time import monotonic
from typing import Any
from uuid import uuid4

from loredb.cluster.etcd import Etcd
from loredb.cluster.topology import Node, Shard, Topology, placement_key
from loredb.internal import storage_pb2 as st
from loredb.model.access import Caller
from loredb.model.errors import NOT_BEGUN, Code, LoreError, StartupError, invalid
from loredb.rpc.interfaces import Dial
from loredb.rpc.methods import STORAGE
from loredb.runtime.tasks import Interruptions, repeating, wait_for_event
from loredb.v1.cluster_pb2 import SwitchoverRequest, SwitchoverResponse
from loredb_storage.cluster import decisions
from loredb_storage.cluster.config import FailoverConfig
from loredb_storage.cluster.follower import Follower
from loredb_storage.cluster.identity import Identity
from loredb_storage.cluster.metrics import ShardMetrics
from loredb_storage.cluster.presence import Presence
from loredb_storage.cluster.term import LAGGING_S, Term
from loredb_storage.config import StorageConfig
from loredb_storage.ledger.log import Log

TICK_S = 0.1
SETTLING_S = 3 * TICK_S  # without a leader, in which the nodes announce how far they have got
CUT_OFF_S = 1.5 * LAGGING_S  # a leader that no replica has reached for this long hands over
DRAIN_S = 3.0  # how long a switchover waits for the replicas to have everything
KEYS_PER_CHANGE = 100  # etcd takes 128
_FOR_REPLICAS = {name for name, method in STORAGE.items() if method.storage.for_replicas}
_WAITING = {name for name, method in STORAGE.items() if method.call.long_poll} - _FOR_REPLICAS

logger = logging.getLogger(__name__)


@asynccontextmanager
async def open_member(
    config: StorageConfig, place: FailoverConfig, etcd: Etcd, dial: Dial
) -> AsyncIterator["Member"]:
    """Open the data directory, and take part in its shard while the block lasts."""
    if config.durability != "sync" or config.read_only:
        raise StartupError("--etcd cannot go with --read-only, or with any --durability but sync")
    async with AsyncExitStack() as opened:
        follower = Follower(config, opened)
        await follower.open()
        made = follower.node.log.config.shard
        if made != config.shard:
            raise StartupError(f"{config.data_dir} holds shard {made}: pass --shard {made}")
        member = Member(follower, place, etcd, dial)
        try:
            async with repeating(follower.follow_once, *member.jobs):
                yield member
        finally:
            member.step_down("it is stopping")
            await member.presence.leave()


class Member:
    """StorageService. Only a leader serves; calls that are not defined here go to its node."""

    def __init__(self, follower: Follower, place: FailoverConfig, etcd: Etcd, dial: Dial) -> None:
        self._follower = follower
        self._place = place
        self._etcd = etcd
        self._dial = dial
        self._number = self._log.config.shard
        self._identity = Identity(self._log.config.data_dir, bool(self._log.counters.writes))
        self._topology = Topology(etcd, self._number)
        self.presence = Presence(etcd, self._number, place.lease_sec, self._describe)
        self.jobs = self._topology.follow, self.presence.keep, self._steer
        self._term: Term | None = None  # while it leads
        self._last_epoch = 0  # that it led in
        self._led_at = monotonic()  # when the shard was last led, by anyone
        self._span = 0, 0  # the first and last write in its feed, as last announced
        self._is_leaving = False
        self._steering = asyncio.Lock()  # held while it acts on the shard's state
        self._news = asyncio.Event()  # that state has changed
        self._waits = Interruptions()  # the long polls, which end with its term
        self._topology.on_change.append(self._news.set)
        self._metrics = ShardMetrics(
            self._number,
            leader=lambda: self._term is not None,
            writable=lambda: not self._write_obstacle(),
            in_sync_replicas=lambda: len(self._term.successors()) if self._term else 0,
        )
        follower.name = self._identity.id
        follower.fenced = True
        follower.before_replacing = self._become_new
        follower.on_open = self._guard_log
        follower.source_has_all = lambda: self._identity.is_copy_of(self._shard)
        self._guard_log()

    @property
    def unreadiness(self) -> str:
        """Why it is not ready. Ready is in sync, so a rolling restart takes one such at a time."""
        shard = self._shard
        if self._identity.id in shard.in_sync:
            return ""
        if self._topology.complaint:
            return self._topology.complaint
        return "catching up" if shard.leader else shard.why_leaderless

    def __getattr__(self, name: str) -> Callable[[Any, Caller], Awaitable[Any]]:
        return partial(self._serve, name)

    async def _serve(self, name: str, request: Any, caller: Caller) -> Any:
        """Make a call on the node, and answer only if it led from before the call until after."""
        term = self._term
        for_replica = name in _FOR_REPLICAS and caller.system
        obstacle = self._lead_obstacle() if for_replica else self._read_obstacle()
        if obstacle:
            raise LoreError(Code.UNAVAILABLE, obstacle, NOT_BEGUN)
        if term and for_replica:
            term.heard_at = monotonic()
            if name == "follow" and request.epoch > term.epoch:
                raise LoreError(Code.UNAVAILABLE, f"its epoch, {term.epoch}, is over")
        response = None
        with suppress(TimeoutError):  # which is how stepping down ends a long poll
            async with self._waits.wait() if name in _WAITING else nullcontext():
                response = await self._follower.call(name, request, caller)
        if response is None or term is not self._term or self._lead_obstacle():
            raise LoreError(Code.UNAVAILABLE, f"shard {self._number} has changed leader")
        return response

    async def position(self, request: st.PositionRequest, caller: Caller) -> st.PositionResponse:
        """Answer whether it leads or not."""
        response: st.PositionResponse = await self._follower.call("position", request, caller)
        return response

    async def switchover(self, request: SwitchoverRequest, caller: Caller) -> SwitchoverResponse:
        """Stop taking writes, let the replicas catch up, and hand over to one of them."""
        async with self._steering:
            term = self._term
            obstacle = self._write_obstacle()
            if term is None or obstacle:
                raise LoreError(Code.UNAVAILABLE, obstacle, NOT_BEGUN)
            successors = term.successors()
            fit = [node for node in self._shard.nodes.values() if node.id in successors]
            chosen = next((node for node in fit if request.to in ("", node.name)), None)
            if chosen is None:
                names = ", ".join(sorted(node.name for node in fit)) or "none"
                raise invalid("to", f"must be an in-sync replica, and there are: {names}")
            term.is_ending = True
            try:
                await self._drain(term, fit)
                await self._hand_over(chosen.id, f"{chosen.name} is to take over")
            finally:
                term.is_ending = False
        return SwitchoverResponse()

    async def leave(self) -> None:
        """Hand over before stopping, so that the shard need not wait for the lease to run out."""
        self._is_leaving = True
        with suppress(LoreError):
            await self.switchover(SwitchoverRequest(), Caller())

    def step_down(self, reason: str) -> None:
        """Cease to act as the leader, if it does. This tells etcd nothing."""
        if self._term is None:
            return
        logger.warning("no longer leading shard %d: %s", self._number, reason)
        self._log.give_up_waiting(f"shard {self._number} has lost its leader")
        self._term = None
        self._log.replicated = lambda: inf
        if feed := self._follower.node.feed:
            feed.on_arrival = None
        self._waits.interrupt()
        self._log.release()  # no caller sees this: a follower serves none

    @property
    def _log(self) -> Log:
        return self._follower.node.log

    @property
    def _shard(self) -> Shard:
        return self._topology[self._number]

    def _lead_obstacle(self) -> str:
        """Say why it may not even serve its replicas. The next two obstacles build on this."""
        if self._term is None:
            return f"this node does not lead shard {self._number}"
        if not self.presence.is_valid:
            return f"the leader of shard {self._number} cannot renew its lease, as etcd is away"
        return ""

    def _read_obstacle(self) -> str:
        if obstacle := self._lead_obstacle():
            return obstacle
        if self._term and not self._term.has_served:
            return f"the new leader of shard {self._number} is waiting for its replicas"
        return ""

    def _write_obstacle(self) -> str:
        obstacle = self._read_obstacle()
        if obstacle or self._term is None:
            return obstacle
        if self._term.is_ending:
            return f"shard {self._number} is changing leader"
        return self._term.shortage()

    def _guard_log(self) -> None:
        self._log.obstacle = self._write_obstacle

    def _become_new(self) -> None:
        self._identity.renew()
        self._follower.name = self._identity.id

    def _describe(self) -> Node:
        """Make its entry for etcd. How far it has got is brought up to date only in an election."""
        feed = self._follower.node.feed
        if feed and not (self._term or self._shard.leader):
            self._span = feed.first_write, self._log.counters.writes
        return Node(self._identity.id, self._place.node_name, self._place.advertise, *self._span)

    async def _steer(self) -> None:
        """Do one round of acting on what etcd says of the shard."""
        await wait_for_event(self._news, TICK_S)
        self._news.clear()
        async with self._steering:
            shard = self._shard
            if shard.epoch:
                self._identity.join()
            if self._is_level_with(shard) and not self._log.failure:
                self._identity.note_in_sync(shard)
            if shard.leader:
                self._led_at = monotonic()
            with suppress(LoreError):  # etcd is away, which the topology reports
                await self._take_role(shard)

    async def _take_role(self, shard: Shard) -> None:
        term = self._term
        is_mine = bool(shard.leader) and shard.leader_lease == self.presence.lease
        if term and is_mine and shard.epoch == term.epoch:
            await self._lead(term, shard)
        elif term:
            self.step_down("its lease has ended")
        elif is_mine and shard.epoch > self._last_epoch:
            await self._begin_term(shard)
        elif is_mine:  # it has stepped down from this epoch, and etcd has yet to hear of it
            await self._swap(shard, shard, leader=None)
        elif shard.leader and shard.leader.id != self._identity.id:
            self._follower.follow(await self._dial(shard.leader.address))
        elif shard.leader is None and not self._topology.complaint:
            await self._stand_for_election(shard)

    def _is_level_with(self, shard: Shard) -> bool:
        """Say whether its log is the leader's. It stays listed even if it is run without etcd."""
        is_led = self._term is not None or self._follower.status.connected
        return is_led and self._identity.id in shard.in_sync

    async def _stand_for_election(self, shard: Shard) -> None:
        """Try to take the lead of a shard that has no leader, or to found one that never had."""
        self._follower.follow(None)
        async with self._follower.changing:
            await self.presence.announce()
            own = self._describe()
            if not self._should_lead(own, shard):
                return
            if not shard.epoch:
                await self._claim_namespaces()
            led = replace(
                shard,
                epoch=max(shard.epoch, self._log.counters.epoch) + 1,
                in_sync=shard.in_sync or frozenset([own.id]),
                founding=shard.founding or uuid4().hex,
            )
            await self._swap(shard, led, leader=asdict(own))

    def _should_lead(self, own: Node, shard: Shard) -> bool:
        if self._log.failure or self._is_leaving or not self.presence.is_valid:
            return False
        if not shard.epoch:
            return self._place.founder in ("self", own.name) and not self._identity.has_joined
        leaderless_s = monotonic() - self._led_at
        is_settled = shard.successor == own.id or leaderless_s > SETTLING_S
        return is_settled and decisions.should_promote(own.id, shard, leaderless_s)

    async def _claim_namespaces(self) -> None:
        """Tell etcd which namespaces are here.

        That lets a cluster be founded again on its data, after a restore or the loss of etcd.
        """
        keys = list(map(placement_key, self._log.view.catalog.namespaces))
        for start in range(0, len(keys), KEYS_PER_CHANGE):
            placements = dict.fromkeys(keys[start : start + KEYS_PER_CHANGE], self._number)
            await self._etcd.change({}, placements)

    async def _begin_term(self, shard: Shard) -> None:
        self._follower.follow(None)
        async with self._follower.changing:
            self._last_epoch = shard.epoch
            log = self._log
            feed = self._follower.node.feed
            if self._identity.id not in shard.in_sync or feed is None:
                return  # its data has been replaced since it stood
            term = Term(log, shard, self._identity.id, self._place.min_replicas)
            log.replicated = term.replicated
            log.next_timer = 0  # as a follower it kept no track of timers
            feed.on_arrival = term.note_arrival
            self._term = term
            term.first_seq = await log.begin_epoch(shard.epoch, self._place.node_name)
        if shard.epoch > 1:  # founding a shard is no promotion
            cause = "switchover" if shard.successor == self._identity.id else "failover"
            self._metrics.promotions[cause].inc()
        logger.info("leading shard %d in epoch %d", self._number, shard.epoch)

    async def _lead(self, term: Term, shard: Shard) -> None:
        """Hand over if another would lead better, and else keep the list of in-sync nodes true."""
        own_id = self._identity.id
        min_replicas = self._place.min_replicas
        if obstacle := self._lead_obstacle() or term.shortage():
            self._log.give_up_waiting(obstacle)
        better = decisions.better_leader(own_id, shard, min_replicas)
        if better and (self._log.failure or monotonic() - term.heard_at > CUT_OFF_S):
            await self._hand_over(better, self._log.failure or "no replica reaches it")
            return
        in_sync = decisions.next_in_sync(own_id, shard, term.level(), min_replicas, term.has_served)
        is_stale = in_sync != shard.in_sync or in_sync - {own_id} != term.listed
        if (is_stale or shard.successor or term.awaits_a_laggard) and self.presence.is_valid:
            await self._swap(shard, replace(shard, in_sync=in_sync, successor=""), term)

    async def _drain(self, term: Term, replicas: list[Node]) -> None:
        """Wait a while for every write to be committed, and to be on these replicas."""
        give_up = monotonic() + DRAIN_S
        while monotonic() < give_up:
            is_committed = self._log.committed_seq == self._log.counters.seq
            if is_committed and all(term.holds_all(node.id) for node in replicas):
                return
            await asyncio.sleep(0.005)

    async def _hand_over(self, successor: str, reason: str) -> None:
        self.step_down(reason)
        await self._swap(self._shard, replace(self._shard, successor=successor), leader=None)

    async def _swap(self, old: Shard, new: Shard, term: Term | None = None, **keys: Any) -> None:
        """Change the state, and any key named, unless someone has changed either since `old`."""
        state = old.key("state")
        leader = old.key("leader")
        values = {state: new.state} | {old.key(name): value for name, value in keys.items()}
        unchanged = {state: old.revision, leader: old.leader_revision}
        is_swapped = await self._etcd.change(unchanged, values, {leader: self.presence.lease})
        if is_swapped and term:
            term.relist(new.in_sync)
        await self._topology.refresh()
