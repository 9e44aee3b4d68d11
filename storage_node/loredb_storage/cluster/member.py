"""A storage node in a shard. It leads while etcd says so, and otherwise follows whoever does."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import asdict, replace
from math import inf
from time import monotonic
from typing import Any
from uuid import uuid4

from loredb.cluster.etcd import Etcd
from loredb.cluster.topology import Node, Shard, Topology, placement_key
from loredb.model.access import Caller
from loredb.model.errors import NOT_BEGUN, Code, LoreError, StartupError, invalid
from loredb.rpc.interfaces import Dial
from loredb.rpc.methods import STORAGE
from loredb.runtime.tasks import Interruptions, repeating, wait_for_event
from loredb.v1 import storage_pb2 as st
from loredb.v1.cluster_pb2 import SwitchoverRequest, SwitchoverResponse
from loredb_storage.cluster import decisions
from loredb_storage.cluster.config import FailoverConfig
from loredb_storage.cluster.follower import Follower
from loredb_storage.cluster.presence import Identity, Presence
from loredb_storage.cluster.term import LAGGING_S, Term
from loredb_storage.config import StorageConfig
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.metrics import ShardMetrics

TICK_S = 0.1
CUT_OFF_S = 1.5 * LAGGING_S
DRAIN_S = 3.0
KEYS_PER_CHANGE = 100  # etcd takes 128
_FOR_REPLICAS = {name for name, method in STORAGE.items() if method.storage.for_replicas}
_WAITING = {name for name, method in STORAGE.items() if method.call.long_poll} - _FOR_REPLICAS

logger = logging.getLogger(__name__)


@asynccontextmanager
async def open_member(
    config: StorageConfig, place: FailoverConfig, etcd: Etcd, dial: Dial
) -> AsyncIterator["Member"]:
    if config.durability != "sync" or config.read_only:
        raise StartupError("--etcd cannot go with --read-only, or with any --durability but sync")
    async with AsyncExitStack() as opened:
        await (follower := Follower(config, opened)).open()
        if (made := follower.node.log.config.shard) != config.shard:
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
        self._follower, self._place, self._etcd, self._dial = follower, place, etcd, dial
        self._number = self._log.config.shard
        self._identity = Identity(self._log.config.data_dir, bool(self._log.counters.writes))
        self._topology = Topology(etcd, self._number)
        self.presence = Presence(etcd, self._number, place.lease_sec, self._describe)
        self.jobs = self._topology.follow, self.presence.keep, self._steer
        self._term: Term | None = None
        self._last_epoch = 0  # that it led in
        self._led_at = monotonic()  # by anyone
        self._span = 0, 0
        self._is_leaving = False
        self._steering, self._news, self._waits = asyncio.Lock(), asyncio.Event(), Interruptions()
        self._topology.on_change.append(self._news.set)
        self._metrics = ShardMetrics(
            self._number,
            leader=lambda: self._term is not None,
            writable=lambda: not self._write_obstacle(),
            in_sync_replicas=lambda: (
                len(self._term.level() & self._term.listed) if self._term else 0
            ),
        )
        follower.name, follower.fenced = self._identity.id, True
        follower.before_replacing, follower.on_open = self._become_new, self._guard_log
        follower.source_has_all = lambda: self._identity.is_copy_of(self._shard)
        self._guard_log()

    @property
    def unreadiness(self) -> str:
        """Ready is in sync, so that a rolling restart takes one such node at a time."""
        shard = self._shard
        if self._identity.id in shard.in_sync:
            return ""
        return self._topology.complaint or ("catching up" if shard.leader else shard.why_leaderless)

    def __getattr__(self, name: str) -> Callable[[Any, Caller], Awaitable[Any]]:
        async def call(request: Any, caller: Caller) -> Any:
            term, for_replica = self._term, name in _FOR_REPLICAS and caller.system
            if obstacle := self._lead_obstacle() if for_replica else self._read_obstacle():
                raise LoreError(Code.UNAVAILABLE, obstacle, NOT_BEGUN)
            if term and for_replica:
                term.heard_at = monotonic()
                if name == "follow" and request.epoch > term.epoch:
                    raise LoreError(Code.UNAVAILABLE, f"its epoch, {term.epoch}, is over")
            response = None
            with suppress(TimeoutError):
                async with self._waits.wait() if name in _WAITING else AsyncExitStack():
                    response = await self._follower.call(name, request, caller)
            if response is None or term is not self._term or self._lead_obstacle():
                raise LoreError(Code.UNAVAILABLE, f"shard {self._number} has changed leader")
            return response

        return call

    async def position(self, request: st.PositionRequest, caller: Caller) -> st.PositionResponse:
        response: st.PositionResponse = await self._follower.call("position", request, caller)
        return response

    async def switchover(self, request: SwitchoverRequest, caller: Caller) -> SwitchoverResponse:
        async with self._steering:
            if (term := self._term) is None or self._write_obstacle():
                raise LoreError(Code.UNAVAILABLE, self._write_obstacle(), NOT_BEGUN)
            fit = [n for n in self._shard.nodes.values() if n.id in term.level() & term.listed]
            if not (chosen := [node for node in fit if request.to in ("", node.name)]):
                names = ", ".join(sorted(node.name for node in fit)) or "none"
                raise invalid("to", f"must be an in-sync replica, and there are: {names}")
            term.is_ending, give_up = True, monotonic() + DRAIN_S
            try:
                while monotonic() < give_up and not (
                    all(term.holds_all(node.id) for node in fit)
                    and self._log.committed_seq == self._log.counters.seq
                ):
                    await asyncio.sleep(0.005)
                await self._hand_over(chosen[0].id, f"{chosen[0].name} is to take over")
            finally:
                term.is_ending = False
        return SwitchoverResponse()

    async def leave(self) -> None:
        """Before stopping, so that the shard need not wait for the lease to run out."""
        self._is_leaving = True
        with suppress(LoreError):
            await self.switchover(SwitchoverRequest(), Caller())

    def step_down(self, reason: str) -> None:
        if self._term:
            logger.warning("no longer leading shard %d: %s", self._number, reason)
            self._log.give_up_waiting(f"shard {self._number} has lost its leader")
            self._term, self._log.replicated = None, lambda: inf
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
        if self._term is None:
            return f"this node does not lead shard {self._number}"
        if not self.presence.is_valid:
            return f"the leader of shard {self._number} cannot renew its lease, as etcd is away"
        return ""

    def _read_obstacle(self) -> str:
        waits = self._term and not self._term.has_served
        starting = f"the new leader of shard {self._number} is waiting for its replicas"
        return self._lead_obstacle() or (starting if waits else "")

    def _write_obstacle(self) -> str:
        if (obstacle := self._read_obstacle()) or self._term is None:
            return obstacle
        return (
            f"shard {self._number} is changing leader"
            if self._term.is_ending
            else self._term.shortage()
        )

    def _guard_log(self) -> None:
        self._log.obstacle = self._write_obstacle

    def _become_new(self) -> None:
        self._identity.renew()
        self._follower.name = self._identity.id

    def _describe(self) -> Node:
        feed = self._follower.node.feed
        if feed and not (self._term or self._shard.leader):
            self._span = feed.first_write, self._log.counters.writes
        return Node(self._identity.id, self._place.node_name, self._place.advertise, *self._span)

    async def _steer(self) -> None:
        """One round of background work."""
        await wait_for_event(self._news, TICK_S)
        self._news.clear()
        async with self._steering:
            shard, term = self._shard, self._term
            if shard.epoch:
                self._identity.join()
            if self._is_level_with(shard) and not self._log.failure:
                self._identity.note_in_sync(shard)
            if shard.leader:
                self._led_at = monotonic()
            is_mine = bool(shard.leader) and shard.leader_lease == self.presence.lease
            with suppress(LoreError):  # etcd is away, which the topology reports
                if term and is_mine and shard.epoch == term.epoch:
                    await self._lead(term, shard)
                elif term:
                    self.step_down("its lease has ended")
                elif is_mine and shard.epoch > self._last_epoch:
                    await self._begin_term(shard)
                elif is_mine:
                    await self._swap(shard, shard, leader=None)
                elif shard.leader and shard.leader.id != self._identity.id:
                    self._follower.follow(await self._dial(shard.leader.address))
                elif shard.leader is None and not self._topology.complaint:
                    await self._stand(shard)

    def _is_level_with(self, shard: Shard) -> bool:
        """Say whether its log is the leader's. It stays listed even if it is run without etcd."""
        is_led = self._term is not None or self._follower.status.connected
        return is_led and self._identity.id in shard.in_sync

    async def _stand(self, shard: Shard) -> None:
        self._follower.follow(None)
        async with self._follower.changing:
            await self.presence.announce()
            own, waited_s = self._describe(), monotonic() - self._led_at
            if self._log.failure or self._is_leaving or not self.presence.is_valid:
                return
            if shard.epoch:
                # A moment passes first, in which the others announce how far they have got.
                settled = shard.successor == own.id or waited_s > 3 * TICK_S
                if not (settled and decisions.should_promote(own.id, shard, waited_s)):
                    return
            elif self._place.founder not in ("self", own.name) or self._identity.has_joined:
                return
            else:
                await self._claim_namespaces()
            epoch = max(shard.epoch, self._log.counters.epoch) + 1
            in_sync = shard.in_sync or frozenset([own.id])
            founding = shard.founding or uuid4().hex
            led = replace(shard, epoch=epoch, in_sync=in_sync, founding=founding)
            await self._swap(shard, led, leader=asdict(own))

    async def _claim_namespaces(self) -> None:
        """So that a cluster can be founded again on its data, after a restore or etcd's loss."""
        keys = list(map(placement_key, self._log.view.catalog.namespaces))
        for start in range(0, len(keys), KEYS_PER_CHANGE):
            await self._etcd.change(
                {}, dict.fromkeys(keys[start : start + KEYS_PER_CHANGE], self._number)
            )

    async def _begin_term(self, shard: Shard) -> None:
        self._follower.follow(None)
        async with self._follower.changing:
            log, feed, self._last_epoch = self._log, self._follower.node.feed, shard.epoch
            if self._identity.id not in shard.in_sync or feed is None:
                return  # its data has been replaced since it stood
            term = Term(log, shard, self._identity.id, self._place.min_replicas)
            log.replicated, log.next_timer, feed.on_arrival = term.replicated, 0, term.note_arrival
            self._term = term
            term.first_seq = await log.begin_epoch(shard.epoch, self._place.node_name)
        cause = "switchover" if shard.successor == self._identity.id else "failover"
        self._metrics.promotions[cause].inc(shard.epoch > 1)
        logger.info("leading shard %d in epoch %d", self._number, shard.epoch)

    async def _lead(self, term: Term, shard: Shard) -> None:
        own_id, least = self._identity.id, self._place.min_replicas
        if obstacle := self._lead_obstacle() or term.shortage():
            self._log.give_up_waiting(obstacle)
        better = decisions.better_leader(own_id, shard, least)
        if better and (self._log.failure or monotonic() - term.heard_at > CUT_OFF_S):
            await self._hand_over(better, self._log.failure or "no replica reaches it")
            return
        in_sync = decisions.next_in_sync(own_id, shard, term.level(), least, term.has_served)
        is_stale = in_sync != shard.in_sync or in_sync - {own_id} != term.listed
        if (is_stale or shard.successor or term.awaits_a_laggard) and self.presence.is_valid:
            await self._swap(shard, replace(shard, in_sync=in_sync, successor=""), term)

    async def _hand_over(self, successor: str, reason: str) -> None:
        self.step_down(reason)
        await self._swap(self._shard, replace(self._shard, successor=successor), leader=None)

    async def _swap(self, old: Shard, new: Shard, term: Term | None = None, **keys: Any) -> None:
        """Change the state, and any key named, unless someone has changed either since `old`."""
        state, leader = old.key("state"), old.key("leader")
        values = {state: new.state} | {old.key(name): value for name, value in keys.items()}
        unchanged = {state: old.revision, leader: old.leader_revision}
        if await self._etcd.change(unchanged, values, {leader: self.presence.lease}) and term:
            term.relist(new.in_sync)
        await self._topology.refresh()
