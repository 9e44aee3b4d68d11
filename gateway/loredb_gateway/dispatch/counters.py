"""What this gateway has served since it started, for `stats`."""

from bisect import bisect_left
from collections import Counter
from itertools import accumulate
from time import monotonic, perf_counter
from typing import Any

from loredb.model.errors import Code
from loredb.rpc.methods import PUBLIC
from loredb.rpc.telemetry import end_request
from loredb.runtime.timeline import Timeline
from loredb.v1.stats_pb2 import Latency, StatsResponse

_COUNTED = tuple(name for name, method in PUBLIC.items() if method.gateway.counted)
_TIMED = {name for name, method in PUBLIC.items() if method.gateway.timed}
BOUNDS_MICROS = (100, 250, 500, 1000, 2500, 5000, 10_000, 25_000, 50_000, 100_000, 250_000)
BUCKET_NAMES = (*map(str, BOUNDS_MICROS), "+Inf")
# By operation: the field of its response that adds to the `memories_` counter of the same name.
_OUTCOMES = {"consolidate": "merged", "forget": "forgotten", "purge": "purged"}


def label_of(operation: str) -> str:
    """Give the name by which metrics, logs and traces know an operation that a caller named."""
    return operation if operation in PUBLIC else "other"


class Counters:
    """Counts of requests and of what they removed, and a histogram of the time of searches."""

    def __init__(self) -> None:
        self._started = monotonic()
        self._by_op = dict.fromkeys((*_COUNTED, "other"), 0)
        self._totals: Counter[str] = Counter()  # by the field of Metrics
        self._buckets = [0] * len(BUCKET_NAMES)
        self._recall_micros = 0

    def count_request(self, operation: str, timeline: Timeline, failure: Code | None) -> None:
        """Count a request that has ended, here and in the metrics. `operation` may be any text."""
        micros = round((perf_counter() - timeline.started) * 1e6)
        end_request(timeline, "gateway", label_of(operation), failure)
        if operation == "delete_matching":  # which in JSON is a form of `delete`
            operation = "delete"
        self._by_op[operation if operation in self._by_op else "other"] += 1
        self._totals["dispatch_micros"] += micros
        if failure:
            self._totals["errors"] += 1
            if failure is Code.UNAUTHORIZED:
                self._totals["unauthorized"] += 1
        elif operation in _TIMED:
            self._buckets[bisect_left(BOUNDS_MICROS, micros)] += 1
            self._recall_micros += micros

    def count_outcome(self, operation: str, response: Any) -> None:
        """Count the memories that a response says were removed."""
        field = _OUTCOMES.get(operation)
        if field and not getattr(response, "dry_run", False):
            self._totals[f"memories_{field}"] += getattr(response, field)

    def report(self, stats: StatsResponse) -> None:
        """Write the counts into a response."""
        stats.uptime_ms = round((monotonic() - self._started) * 1000)
        stats.metrics.requests = sum(self._by_op.values())
        stats.metrics.by_op.update(self._by_op)
        for name, total in self._totals.items():
            setattr(stats.metrics, name, total)
        if count := sum(self._buckets):
            latency = Latency(
                count=count,
                micros_total=self._recall_micros,
                mean_micros=self._recall_micros / count,
                p50_micros=self._percentile(0.50),
                p95_micros=self._percentile(0.95),
                p99_micros=self._percentile(0.99),
                buckets=dict(zip(BUCKET_NAMES, accumulate(self._buckets), strict=True)),
            )
            stats.metrics.recall_latency.CopyFrom(latency)

    def _percentile(self, share: float) -> float:
        """Estimate a percentile, as if each bucket's times were spread evenly."""
        remaining = share * sum(self._buckets)
        lower = 0
        for upper, count in zip(BOUNDS_MICROS, self._buckets, strict=False):
            if remaining <= count:
                return lower + (upper - lower) * remaining / count
            remaining -= count
            lower = upper
        return lower
