"""One node's time as its shard's leader: which replicas it waits for, and how far each has got."""

from dataclasses import dataclass
from math import inf
from time import monotonic

from loredb.cluster.topology import Shard
from loredb_storage.ledger.log import Log

LAGGING_S = 2.0  # a replica that has not been level for this long holds nobody up any more
JOINING_S = 0.7


@dataclass
class _Replica:
    held: int = 0  # the last write on its disk
    level_at: float = -inf
    asked_at: float = -inf
    due: float = inf  # the leader's last write at that time


class Term:
    def __init__(self, log: Log, shard: Shard, own_id: str, min_replicas: int) -> None:
        self.epoch, self._log, self._min_replicas = shard.epoch, log, min_replicas
        self._name = f"shard {shard.number}"
        self.listed = shard.in_sync - {own_id}
        self.awaited = set(self.listed)  # never fewer than are listed, or may be by now
        self._replicas = {each: _Replica(level_at=monotonic()) for each in self.listed}
        self.heard_at = monotonic()
        self.first_seq: float = inf  # of its own first entry
        self.is_ending = False

    @property
    def has_served(self) -> bool:
        """Until that entry is committed, it may hold writes that a successor would not."""
        return self._log.committed_seq >= self.first_seq

    def note_arrival(self, replica_id: str, held: int | None) -> None:
        now, last = monotonic(), self._log.counters.writes
        self.heard_at = now
        if held is not None:
            replica = self._replicas.setdefault(replica_id, _Replica())
            if held >= min(last, replica.due):
                replica.level_at = now if held == last else max(replica.asked_at, replica.level_at)
            replica.held, replica.asked_at, replica.due = held, now, last
            if now - replica.level_at < JOINING_S:
                self.awaited.add(replica_id)
            self._log.release()

    def replicated(self) -> float:
        return min((self._replicas[each].held for each in self.awaited), default=inf)

    def level(self) -> set[str]:
        """Those that may be listed, or stay so."""
        whole = self._log.committed_writes
        return {
            e for e in self._keeping_up() if e in self.listed or self._replicas[e].held >= whole
        }

    def relist(self, in_sync: frozenset[str]) -> None:
        """Call it only after a swap that succeeded: until then, an earlier one might still land."""
        self.listed = in_sync & self._replicas.keys()
        self.awaited = self._keeping_up() | self.listed
        self._log.release()

    @property
    def awaits_a_laggard(self) -> bool:
        return bool(self.awaited - self.listed - self._keeping_up())

    def holds_all(self, replica_id: str) -> bool:
        return self._replicas[replica_id].held == self._log.counters.writes

    def shortage(self) -> str:
        if (count := len(self._keeping_up() & self.listed)) >= self._min_replicas:
            return ""
        need = f"{self._min_replicas} in-sync replica{'s' * (self._min_replicas > 1)}"
        return f"{self._name} refuses writes: it needs {need} to hold them, and has {count}"

    def _keeping_up(self) -> set[str]:
        since = monotonic() - LAGGING_S
        return {each for each in self.awaited if self._replicas[each].level_at > since}
