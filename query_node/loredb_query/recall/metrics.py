"""Recall's metrics. They are made on first use, so that other roles do not export them."""

from functools import cache

from prometheus_client import Counter, Histogram

from loredb.rpc.request_metrics import SECONDS
from loredb.runtime.timeline import Stage


class _Metrics:
    def __init__(self) -> None:
        # What this metric calls stages are the four steps of a recall, not the ranking stages.
        seconds = Histogram(
            "loredb_recall_stage_duration_seconds",
            "Time in each stage of recall.",
            ["stage"],
            buckets=SECONDS,
        )
        self.steps = {step: seconds.labels(step) for step in ("embed", "search", "rank", "pack")}
        outcomes = Counter("loredb_recalls_total", "Recalls, by what they gave.", ["outcome"])
        self.answered = outcomes.labels("answered")
        self.abstained = outcomes.labels("abstained")
        self.empty = outcomes.labels("empty")
        self.degraded = Counter("loredb_recalls_degraded_total", "Recalls marked as degraded.")


metrics = cache(_Metrics)


def timed_step(step: str) -> Stage:
    """Give the stage that times a step of a recall, for its histogram too."""
    return Stage(step, metrics().steps[step].observe)
