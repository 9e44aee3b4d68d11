"""The query node's metrics."""

from functools import cache

from prometheus_client import Counter, Gauge, Histogram

from loredb.rpc.telemetry import SECONDS


class _Metrics:
    def __init__(self) -> None:
        stages = Histogram(
            "loredb_recall_stage_duration_seconds",
            "Time in each stage of recall.",
            ["stage"],
            buckets=SECONDS,
        )
        self.stages = {stage: stages.labels(stage) for stage in ("embed", "search", "rank", "pack")}
        outcomes = Counter("loredb_recalls_total", "Recalls, by what they gave.", ["outcome"])
        self.outcomes = {name: outcomes.labels(name) for name in ("answered", "abstained", "empty")}
        self.degraded = Counter("loredb_recalls_degraded_total", "Recalls marked as degraded.")
        self.curation_failures = Counter(
            "loredb_curation_failures_total", "Cycles of curation that failed, and steps skipped."
        )
        self.model_missing = Gauge(
            "loredb_model_missing", "1 while a configured model is not loaded."
        )


metrics = cache(_Metrics)  # made on first use, so that other roles do not export them
