"""What every role reports of a request: metrics, and log lines that carry one id throughout."""

import logging
import os
import re
from contextvars import ContextVar
from functools import cache
from itertools import count
from time import perf_counter

from prometheus_client import Counter, Histogram, disable_created_metrics

from loredb.model.errors import Code
from loredb.rpc.methods import PUBLIC, STORAGE

# The buckets of every histogram of time.
SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
SLOW_S = 2.0

disable_created_metrics()  # type: ignore[no-untyped-call]
_LABELS = "role", "operation"
_REQUESTS = Counter("loredb_requests_total", "Requests, by how they ended.", (*_LABELS, "code"))
_DURATION = Histogram(
    "loredb_request_duration_seconds", "Time to answer.", _LABELS, buckets=SECONDS
)
_LONG_POLLS = {name for name, method in (PUBLIC | STORAGE).items() if method.call.long_poll}
_USABLE_ID = re.compile(r"[\w.:-]{1,48}", re.ASCII)
_PROCESS = os.urandom(4).hex()
_NUMBERS = count(1)

request_id: ContextVar[str] = ContextVar("request_id", default="")

log = logging.getLogger("loredb.requests")


def begin_request(given_id: object) -> float:
    """Give the current request an id, the caller's if it is fit for a log, and return the time."""
    usable = isinstance(given_id, str) and _USABLE_ID.fullmatch(given_id)
    request_id.set(str(given_id) if usable else f"{_PROCESS}-{next(_NUMBERS)}")
    return perf_counter()


def end_request(role: str, operation: str, started: float, failure: Code | None) -> None:
    """Count and log a request that began at the time which `begin_request` gave.

    `operation` becomes a label, so it must not be a caller's text. An error's message may quote the
    request, so it is left out.
    """
    if operation in _LONG_POLLS and not failure:
        return
    seconds = perf_counter() - started
    code = failure or "OK"
    requests, duration = _series(role, operation, code)
    requests.inc()
    duration.observe(seconds)
    notable = seconds > SLOW_S or failure in (Code.INTERNAL, Code.UNAVAILABLE)
    level = logging.INFO if notable else logging.DEBUG
    if log.isEnabledFor(level):
        fields = {"operation": operation, "code": code, "ms": round(1000 * seconds, 2)}
        log.log(level, "%s answered", role, extra={"fields": fields})


@cache
def _series(role: str, operation: str, code: str) -> tuple[Counter, Histogram]:
    return _REQUESTS.labels(role, operation, code), _DURATION.labels(role, operation)
