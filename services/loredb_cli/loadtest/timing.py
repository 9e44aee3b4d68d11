"""What became of some requests, and the percentiles of their latency."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import ceil, nan
from typing import Any, NamedTuple

from loredb_cli.loadtest.drivers.base import RequestError
from loredb_client.results import Json

# The percentiles of every report, by their names in JSON.
REPORTED = {"p50_ms": 50, "p90_ms": 90, "p99_ms": 99, "p99_9_ms": 99.9, "max_ms": 100}


class Exchange(NamedTuple):
    """A request, with the reply as its driver gave it."""

    request: Json
    reply: Any


def percentiles(values: Iterable[float], percents: Sequence[float]) -> list[float]:
    """Give for each percent the least value that so many do not exceed, or NaN if there is none."""
    ordered = sorted(values)
    if not ordered:
        return [nan] * len(percents)
    # Rounded first, as 99.9 percent of 1,000 comes out a hair over 999.
    ranks = [ceil(round(percent * len(ordered) / 100, 6)) for percent in percents]
    return [ordered[max(rank, 1) - 1] for rank in ranks]


def _floats() -> "array[float]":
    return array("d")


@dataclass
class Timing:
    """What became of the requests of one kind. Times within the run are in seconds."""

    # Of each request that was answered: its latency, and when it was due.
    latencies_ms: "array[float]" = field(default_factory=_floats)
    due_s: "array[float]" = field(default_factory=_floats)
    failed_due_s: "array[float]" = field(default_factory=_floats)
    errors: Counter[str] = field(default_factory=Counter)  # by code
    error_messages: dict[str, str] = field(default_factory=dict)  # one for each code
    sent_late: int = 0  # for want of a free connection, or of the processor
    degraded: int = 0
    seconds: float = 0.0  # the length of the run
    exchanges: list[Exchange] = field(default_factory=list)  # only if a caller keeps them

    @property
    def median(self) -> float:
        """The median latency in milliseconds."""
        return self.percentile(50)

    @property
    def per_second(self) -> float:
        """The rate at which requests were answered."""
        return len(self.latencies_ms) / self.seconds

    def percentile(self, percent: float) -> float:
        """Give a percentile of the latencies, or NaN if nothing was answered."""
        return percentiles(self.latencies_ms, [percent])[0]

    def note_failure(self, error: RequestError, due_s: float) -> None:
        """Count a request that was not answered."""
        self.errors[error.code] += 1
        self.error_messages.setdefault(error.code, error.message)
        self.failed_due_s.append(due_s)

    def add(self, other: "Timing") -> None:
        """Take in what became of more requests."""
        self.latencies_ms += other.latencies_ms
        self.due_s += other.due_s
        self.failed_due_s += other.failed_due_s
        self.errors += other.errors
        self.error_messages = other.error_messages | self.error_messages
        self.sent_late += other.sent_late
        self.degraded += other.degraded
        self.seconds += other.seconds
        self.exchanges += other.exchanges

    def require_answered(self) -> None:
        """Raise RequestError if any request failed, for a caller whose times then mean nothing."""
        for code, count in self.errors.most_common(1):
            raise RequestError(code, f"{count} requests failed: {self.error_messages[code]}")

    def summary(self) -> Json:
        """Give the counts and the REPORTED percentiles, which are None if nothing was answered."""
        latencies: Json = dict.fromkeys(REPORTED)
        if self.latencies_ms:
            values = percentiles(self.latencies_ms, list(REPORTED.values()))
            latencies = dict(zip(REPORTED, (round(ms, 3) for ms in values), strict=True))
        return {
            "answered": len(self.latencies_ms),
            "per_second": round(self.per_second, 1),
            **latencies,
            "degraded": self.degraded,
            "sent_late": self.sent_late,
            "errors": dict(self.errors),
        }
