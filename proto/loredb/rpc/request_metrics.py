"""The count and the duration of requests, for Prometheus.

Every request adds to these, so they are plain numbers until they are scraped. The library's own
counters take a lock for each addition, which one event loop does not need.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from prometheus_client import disable_created_metrics
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

# The buckets of every histogram of time.
SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0)
_BUCKET_NAMES = (*map(str, SECONDS), "+Inf")
_LABELS = ("role", "operation")

disable_created_metrics()  # type: ignore[no-untyped-call]


@dataclass(slots=True)
class _Series:
    """The requests for one operation of one role."""

    by_code: Counter[str] = field(default_factory=Counter)
    by_bucket: list[int] = field(default_factory=lambda: [0] * len(_BUCKET_NAMES))
    seconds: float = 0.0


class RequestMetrics(Collector):
    """Counts requests. It is for the event loop's thread alone."""

    def __init__(self) -> None:
        self._series: dict[tuple[str, str], _Series] = defaultdict(_Series)

    def observe(self, role: str, operation: str, code: str, seconds: float) -> None:
        """Count a request that has ended."""
        series = self._series[role, operation]
        series.by_code[code] += 1
        series.by_bucket[bisect_left(SECONDS, seconds)] += 1
        series.seconds += seconds

    def collect(self) -> Iterator[Metric]:
        requests = CounterMetricFamily(
            "loredb_requests_total", "Requests, by how they ended.", labels=(*_LABELS, "code")
        )
        durations = HistogramMetricFamily(
            "loredb_request_duration_seconds", "Time to answer.", labels=_LABELS
        )
        for labels, series in self._series.items():
            for code, count in series.by_code.items():
                requests.add_metric((*labels, str(code)), count)
            buckets = zip(_BUCKET_NAMES, accumulate(series.by_bucket), strict=True)
            durations.add_metric(labels, list(buckets), series.seconds)
        yield requests
        yield durations
