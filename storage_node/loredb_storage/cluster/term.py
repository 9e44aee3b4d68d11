"""One node's time as its shard's leader: which replicas it waits for, and how far each has got."""

from dataclasses import dataclass
from math import inf
from time import monotonic

from loredb.cluster.topology import Shard
from loredb_storage.ledger.log import Log

LAGGING_S = 2.0  # a replica that has not been level for this long holds nobody up any more
JOINING_S = 0.7  # one that has been level this recently is waited for from then on


@dataclass
class _Replica:
    held: int = 0  # the last write on its disk
    level_at: float = -inf
    asked_at: float = -inf
    due: float = inf  # the leader's last write at that time


class Term:
    """Tracks a leader's replicas. etcd has some `listed`, and commits wait for the `awaited`."""

    def __init__(self, log: Log, shard: Shard, own_id: str, min_replicas: int) -> None:
        self.epoch = shard.epoch
        self._log = log
        self._min_replicas = min_replicas
        self._name = f"shard {shard.number}"
        self.listed = shard.in_sync - {own_id}
        self.awaited = set(self.listed)  # never fewer than are listed, or may be by now
        self._replicas = {each: _Replica(level_at=monotonic()) for each in self.listed}
        self.heard_at = monotonic()  # from any replica
        self.first_seq: float = inf  # of its own first entry
        self.is_ending = False  # a switchover has stopped its writes

    @property
    def has_served(self) -> bool:
        """Whether its first entry is committed. Until then, a successor may lack its writes."""
        return self._log.committed_seq >= self.first_seq

    def note_arrival(self, replica_id: str, held: int | None) -> None:
        """Note that a replica holds the writes up to `held`, or with None, needs a snapshot."""
        now = monotonic()
        self.heard_at = now
        if held is None:
            return
        last = self._log.counters.writes
        replica = self._replicas.setdefault(replica_id, _Replica())
        if held == last:
            replica.level_at = now
        elif held >= min(last, replica.due):  # it has all that there was when it last asked
            replica.level_at = max(replica.asked_at, replica.level_at)
        replica.held = held
        replica.asked_at = now
        replica.due = last
        if now - replica.level_at < JOINING_S:
            self.awaited.add(replica_id)
        self._log.release()

    def replicated(self) -> float:
        """Return the last write that every awaited replica holds."""
        return min((self._replicas[each].held for each in self.awaited), default=inf)

    def level(self) -> set[str]:
        """Return the replicas that may be listed, or stay so."""
        committed = self._log.committed_writes
        return {
            replica_id
            for replica_id in self._keeping_up()
            if replica_id in self.listed or self._replicas[replica_id].held >= committed
        }

    def successors(self) -> set[str]:
        """Return the replicas that could take over, and are keeping up."""
        return self._keeping_up() & self.listed

    def relist(self, in_sync: frozenset[str]) -> None:
        """Take over what etcd now lists.

        Call it only after a swap that succeeded: until then, an earlier one might still land.
        """
        self.listed = in_sync & self._replicas.keys()
        self.awaited = self._keeping_up() | self.listed
        self._log.release()

    @property
    def awaits_a_laggard(self) -> bool:
        """Whether commits wait for a replica that is neither listed nor keeping up."""
        return bool(self.awaited - self.listed - self._keeping_up())

    def holds_all(self, replica_id: str) -> bool:
        return self._replicas[replica_id].held == self._log.counters.writes

    def shortage(self) -> str:
        """Say why there are too few replicas to take writes, if there are."""
        count = len(self.successors())
        if count >= self._min_replicas:
            return ""
        noun = "replicas" if self._min_replicas > 1 else "replica"
        need = f"{self._min_replicas} in-sync {noun}"
        return f"{self._name} refuses writes: it needs {need} to hold them, and has {count}"

    def _keeping_up(self) -> set[str]:
        since = monotonic() - LAGGING_S
        return {each for each in self.awaited if self._replicas[each].level_at > since}
