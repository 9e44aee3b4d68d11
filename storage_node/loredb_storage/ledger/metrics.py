"""The storage node's metrics. No label names a namespace, so their number is bounded."""

from collections.abc import Callable
from functools import cache

from prometheus_client import Counter, Gauge, Histogram

from loredb.rpc.telemetry import SECONDS

_GAUGES = {
    "loredb_memories": "Live memories in default collections.",
    "loredb_disk_bytes": "The size of the database.",
    "loredb_disk_free_bytes": "The room left on its file system.",
    "loredb_disk_failed": "1 once the disk has failed a write, and writes are off.",
    "loredb_index_bytes": "The size of the indexes in memory.",
    "loredb_embedding_backlog": "Memories that wait for a vector.",
    "loredb_replica_lag_seconds": "Time since this replica was last level with its primary.",
}


class _Metrics:
    def __init__(self) -> None:
        self.fsync = Histogram(
            "loredb_fsync_duration_seconds", "Time to sync the log.", buckets=SECONDS
        )
        refusals = Counter("loredb_quota_refusals_total", "Writes refused by a limit.", ["limit"])
        self.refusals = {limit: refusals.labels(limit) for limit in ("records", "bytes", "index")}


metrics = cache(_Metrics)  # made on first use, so that other roles do not export them


def report(name: str, value: Callable[[], float]) -> None:
    _gauge(name).set_function(value)


@cache
def _gauge(name: str) -> Gauge:
    return Gauge(name, _GAUGES[name])


_OF_A_SHARD = {
    "leader": "1 while this node leads its shard.",
    "writable": "1 while it leads, and takes writes.",
    "in_sync_replicas": "On a leader: the replicas that could take over, and are keeping up.",
}


class ShardMetrics:
    def __init__(self, shard: int, **values: Callable[[], float]) -> None:
        for name, value in values.items():
            Gauge(f"loredb_shard_{name}", _OF_A_SHARD[name], ["shard"]).labels(shard).set_function(
                value
            )
        counter = Counter(
            "loredb_shard_promotions_total", "Times that this node took over.", ["shard", "cause"]
        )
        self.promotions = {
            cause: counter.labels(shard, cause) for cause in ("failover", "switchover")
        }
