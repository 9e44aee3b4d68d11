"""The ledger's metrics, and how all of storage exports a gauge.

No label names a namespace, so the number of series is bounded.
"""

from collections.abc import Callable
from functools import cache

from prometheus_client import Counter, Gauge, Histogram

from loredb.rpc.request_metrics import SECONDS


class _Metrics:
    def __init__(self) -> None:
        self.fsync = Histogram(
            "loredb_fsync_duration_seconds", "Time to sync the log.", buckets=SECONDS
        )
        refusals = Counter("loredb_quota_refusals_total", "Writes refused by a limit.", ["limit"])
        self.refusals = {limit: refusals.labels(limit) for limit in ("records", "bytes", "index")}


metrics = cache(_Metrics)  # made on first use, so that other roles do not export them


def export_gauge(name: str, description: str, read: Callable[[], float], **labels: str) -> None:
    """Have a gauge show what `read` returns. A node that is opened again replaces the function."""
    gauge = _gauge(name, description, tuple(labels))
    if labels:
        gauge = gauge.labels(**labels)
    gauge.set_function(read)


@cache
def _gauge(name: str, description: str, label_names: tuple[str, ...]) -> Gauge:
    return Gauge(name, description, label_names)
