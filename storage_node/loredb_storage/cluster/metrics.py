"""The metrics of a shard's member, labelled with the shard."""

from collections.abc import Callable

from prometheus_client import Counter, Gauge

Reading = Callable[[], float]


class ShardMetrics:
    """Exports a member's gauges, and holds its counters of `promotions`, by cause."""

    def __init__(
        self, shard: int, leader: Reading, writable: Reading, in_sync_replicas: Reading
    ) -> None:
        def export(name: str, description: str, read: Reading) -> None:
            Gauge(name, description, ["shard"]).labels(shard).set_function(read)

        export("loredb_shard_leader", "1 while this node leads its shard.", leader)
        export("loredb_shard_writable", "1 while it leads, and takes writes.", writable)
        export(
            "loredb_shard_in_sync_replicas",
            "On a leader: the replicas that could take over, and are keeping up.",
            in_sync_replicas,
        )
        counter = Counter(
            "loredb_shard_promotions_total", "Times that this node took over.", ["shard", "cause"]
        )
        self.promotions = {
            cause: counter.labels(shard, cause) for cause in ("failover", "switchover")
        }
