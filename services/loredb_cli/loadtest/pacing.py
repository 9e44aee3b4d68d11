"""Sending requests over some connections, at a fixed rate or as fast as they are answered.

At a fixed rate the loop is open: the schedule is set beforehand, and a latency runs from when its
request was due. So a stall counts against every request that it delays, sent or not yet sent.
Without a rate the loop is closed: a connection sends its next request when it has an answer.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from math import inf
from threading import Event, Lock
from time import perf_counter
from typing import Any, NamedTuple

from loredb_cli.loadtest.drivers.base import Driver, RequestError
from loredb_cli.loadtest.timing import Timing
from loredb_client.results import Json

LATE_S = 0.01  # a request that leaves later than this after it was due is counted as late
_NOT_SENT = RequestError("NOT_SENT", "the run ended while they waited for a free connection")


class Prepared(NamedTuple):
    """A request that is ready to be sent."""

    kind: str
    request: Json
    encoded: Any = None  # if it is None, then encoding it is timed too


# Looks at a reply once it has been timed, and may note something of it in its kind's Timing.
OnReply = Callable[[Timing, Prepared, Any], None]


def send_requests(
    drivers: Sequence[Driver],
    requests: Iterable[Prepared],
    on_reply: OnReply | None = None,
    *,
    rate: float = 0,
    limit_s: float = inf,
    stop: Event | None = None,
) -> dict[str, Timing]:
    """Send requests until they run out, `limit_s` passes or `stop` is set, and time each kind.

    At a fixed rate, those that were due but had not been sent by then count as failed.
    """
    run = _Run(requests, on_reply, rate, limit_s, stop or Event())
    with ThreadPoolExecutor(len(drivers)) as threads:
        try:
            by_connection = list(threads.map(run.keep_sending, drivers))
        except BaseException:
            run.stop.set()  # or leaving the block would wait for the whole run
            raise
    seconds = run.elapsed_s()

    timings: dict[str, Timing] = defaultdict(Timing)
    for part in by_connection:
        for kind, timing in part.items():
            timings[kind].add(timing)
    for timing in timings.values():
        timing.seconds = seconds
    return dict(timings)


class _Run:
    """What the connections of a run share. Each has a thread, and timings of its own."""

    def __init__(
        self,
        requests: Iterable[Prepared],
        on_reply: OnReply | None,
        rate: float,
        limit_s: float,
        stop: Event,
    ) -> None:
        self.stop = stop
        self._numbered = enumerate(requests)
        self._lock = Lock()  # a generator can run in only one thread at a time
        self._on_reply = on_reply
        self._rate = rate
        self._limit_s = limit_s
        self._started = perf_counter()

    def elapsed_s(self) -> float:
        return perf_counter() - self._started

    def keep_sending(self, driver: Driver) -> dict[str, Timing]:
        timings: dict[str, Timing] = defaultdict(Timing)
        while taken := self._take():
            number, prepared = taken
            due_s = self._wait_until_due(number)
            now_s = self.elapsed_s()
            is_late = bool(self._rate) and now_s > due_s + LATE_S
            is_over = self.stop.is_set() or now_s > self._limit_s
            if is_over and not is_late:
                break
            timing = timings[prepared.kind]
            if is_over:
                timing.note_failure(_NOT_SENT, due_s)
                continue
            if is_late:
                timing.sent_late += 1
            self._exchange(driver, prepared, due_s, timing)
        return timings

    def _take(self) -> tuple[int, Prepared] | None:
        with self._lock:
            return next(self._numbered, None)

    def _wait_until_due(self, number: int) -> float:
        """Wait for a request's time, unless the run is stopped first, and give that time."""
        if not self._rate:
            return self.elapsed_s()
        due_s = number / self._rate
        self.stop.wait(max(due_s - self.elapsed_s(), 0))
        return due_s

    def _exchange(self, driver: Driver, prepared: Prepared, due_s: float, timing: Timing) -> None:
        try:
            reply = driver.send(prepared.encoded or driver.encode(prepared.request))
        except RequestError as error:
            timing.note_failure(error, due_s)
            return
        timing.latencies_ms.append(1000 * (self.elapsed_s() - due_s))
        timing.due_s.append(due_s)
        if self._on_reply:
            self._on_reply(timing, prepared, reply)
