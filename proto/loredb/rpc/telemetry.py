"""What every role reports of a request: metrics, a trace, and log lines that carry one id.

None of them holds a token, a question or a memory's text. An error's message may quote the request,
so only its code is reported.
"""

import asyncio
import logging
import os
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import count
from time import monotonic, perf_counter
from typing import Any

from prometheus_client import REGISTRY

from loredb.model.errors import Code
from loredb.rpc.methods import PUBLIC, STORAGE
from loredb.rpc.request_metrics import RequestMetrics
from loredb.runtime.timeline import Timeline, Trace, current_timeline

ID_HEADER = "x-request-id"
MAX_LINES_A_SECOND = 50  # in an overload every request is slow, and logging would add to it
SERVER_FAULTS = (Code.INTERNAL, Code.UNAVAILABLE)

_METRICS = RequestMetrics()
REGISTRY.register(_METRICS)
_LONG_POLLS = {name for name, method in (PUBLIC | STORAGE).items() if method.call.long_poll}
_USABLE_ID = re.compile(r"[\w.:-]{1,48}", re.ASCII)
_PROCESS = os.urandom(4).hex()
_NUMBERS = count(1)

# Begins the trace of a request, given its role, operation and headers, unless it is not sampled.
Tracer = Callable[[Timeline, str, str, Mapping[str, Any]], Trace | None]

log = logging.getLogger("loredb.requests")


@dataclass(slots=True)
class _Reporting:
    """What a server sets when it starts."""

    slow_s: float = float("inf")
    tracer: Tracer | None = None


class _LineBudget:
    """Limits the lines of each second, and counts those that are left out."""

    def __init__(self) -> None:
        self.left_out = 0  # since the last line
        self._second = 0
        self._lines = 0

    def spend(self) -> bool:
        """Say whether another line may be written now."""
        second = int(monotonic())
        if second != self._second:
            self._second = second
            self._lines = 0
        self._lines += 1
        if self._lines > MAX_LINES_A_SECOND:
            self.left_out += 1
        return self._lines <= MAX_LINES_A_SECOND


reporting = _Reporting()
_budget = _LineBudget()


def begin_request(given_id: object = None) -> Timeline:
    """Begin to time a request that has just arrived, and make it the current one."""
    timeline = Timeline(f"{_PROCESS}-{next(_NUMBERS)}")
    if given_id:
        adopt_id(timeline, given_id)
    current_timeline.set(timeline)
    return timeline


def adopt_id(timeline: Timeline, given_id: object) -> None:
    """Know a request by its caller's id, if that is fit for a log and for a header."""
    if isinstance(given_id, str) and _USABLE_ID.fullmatch(given_id):
        timeline.request_id = given_id


def trace_request(
    timeline: Timeline, role: str, operation: str, headers: Mapping[str, Any]
) -> None:
    """Begin a request's trace if tracing is on, below the `traceparent` that its headers name."""
    if reporting.tracer and operation not in _LONG_POLLS:
        timeline.trace = reporting.tracer(timeline, role, operation, headers)


def end_request(timeline: Timeline, role: str, operation: str, failure: Code | None) -> None:
    """Count a request, end its trace, and log it if it was slow or the server failed it.

    `operation` becomes a label, so it must not be a caller's text.
    """
    is_long_poll = operation in _LONG_POLLS
    if is_long_poll and not failure:
        return
    now = perf_counter()
    seconds = now - timeline.started
    code = failure or "OK"
    _METRICS.observe(role, operation, code, seconds)

    is_slow = seconds >= reporting.slow_s and not is_long_poll
    is_notable = is_slow or failure in SERVER_FAULTS
    if log.isEnabledFor(logging.DEBUG) or (is_notable and _budget.spend()):
        fields = {"operation": operation, "code": code} | _account(timeline, now)
        level = logging.INFO if is_notable else logging.DEBUG
        log.log(level, "%s answered", role, extra={"fields": fields})
    if timeline.trace:
        timeline.trace.end(timeline, failure)
        timeline.trace = None  # what the request left running is no part of it


def _account(timeline: Timeline, now: float) -> dict[str, object]:
    """Give the fields of a log line that say whose a request was, and where its time went."""
    stages = sorted(timeline.seconds_by_stage(now).items(), key=lambda stage: -stage[1])
    fields: dict[str, object] = {
        "ms": _in_ms(now - timeline.started),
        "namespace": timeline.namespace,
        "user": timeline.caller.user if timeline.caller else "",
        "stages_ms": {name: _in_ms(seconds) for name, seconds in stages},
    }
    if isinstance(sys.exception(), asyncio.CancelledError):  # its caller gave up, or went away
        fields["cancelled"] = True
    if _budget.left_out:
        fields["lines_left_out"] = _budget.left_out
        _budget.left_out = 0
    return fields


def _in_ms(seconds: float) -> float:
    return round(1000 * seconds, 2)
