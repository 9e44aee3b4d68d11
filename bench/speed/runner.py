"""The load generator: it sends a workload's requests to one server, and times them.

Every request is drawn afresh and sent once, those that warm a server up included.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from math import inf
from time import perf_counter, sleep
from typing import Any, NamedTuple

import numpy as np

from bench.datasets.workload import Workload
from bench.speed.drivers.base import Driver, RefusedError
from loredb_client.results import Json

Connect = Callable[[], Driver]
Mix = dict[str, float]  # each kind of request, with its share

PERCENTILES = (50, 99, 99.9)
WARM_UP_REQUESTS = 5
CHECKED_SEARCHES = 500
DRAWN_AT_ONCE = 1000  # in a closed loop, which cannot know how many it will need
MAX_OVERRUN = 3  # a run that falls behind its rate ends after so many times its length


class Exchange(NamedTuple):
    """A request, with the reply as its driver gave it."""

    request: Json
    reply: Any


@dataclass
class Timing:
    """What became of the requests of one kind."""

    latencies_ms: list[float] = field(default_factory=list)  # of those that were answered
    refusals: list[str] = field(default_factory=list)
    seconds: float = 0.0  # the length of the run
    exchanges: list[Exchange] = field(default_factory=list)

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
        if not self.latencies_ms:
            return np.nan
        return float(np.percentile(self.latencies_ms, percent))

    def add(self, other: "Timing") -> None:
        """Take in what became of more requests."""
        self.latencies_ms += other.latencies_ms
        self.refusals += other.refusals
        self.seconds += other.seconds
        self.exchanges += other.exchanges

    def require_answered(self) -> None:
        """Raise RefusedError if any request was refused, as the times then mean nothing."""
        if self.refusals:
            raise RefusedError(f"{len(self.refusals)} requests, the first with {self.refusals[0]}")

    def summary(self) -> dict[str, float]:
        """Give the PERCENTILES, the rate and the errors, in that order."""
        latencies = {f"p{each}_ms": round(self.percentile(each), 3) for each in PERCENTILES}
        return latencies | {"per_second": round(self.per_second), "errors": len(self.refusals)}


class Volley:
    """Requests that are drawn and encoded beforehand, so that only sending them is timed.

    With `with_client`, encoding each one is timed too.
    """

    def __init__(
        self,
        drivers: Sequence[Driver],
        workload: Workload,
        kinds: Sequence[str],
        *,
        with_client: bool = False,
    ) -> None:
        self._drivers = drivers
        self._kinds = kinds
        sources = {kind: workload.requests(kind) for kind in kinds}
        self._requests = [next(sources[kind]) for kind in kinds]
        self._encoded = None
        if not with_client:
            self._encoded = [drivers[0].encode(request) for request in self._requests]

    def send(self, rate: float = 0, limit_s: float = inf) -> dict[str, Timing]:
        """Send the requests, and time each kind. A connection has one request out at a time.

        With a `rate`, requests fall due on a fixed schedule and latency runs from then, so a stall
        counts against every request that it delays. None is sent after `limit_s`.
        """
        timings = {kind: Timing() for kind in self._kinds}
        numbers = iter(range(len(self._kinds)))  # shared, so that each is sent by one connection

        def keep_sending(driver: Driver) -> None:
            for number in numbers:
                due = perf_counter()
                if due > started + limit_s:
                    return
                if rate:
                    due = started + number / rate
                    sleep(max(due - perf_counter(), 0))
                self._exchange(driver, number, due, timings[self._kinds[number]])

        started = perf_counter()
        with ThreadPoolExecutor(len(self._drivers)) as threads:
            list(threads.map(keep_sending, self._drivers))
        for timing in timings.values():
            timing.seconds = perf_counter() - started
        return timings

    def _exchange(self, driver: Driver, number: int, due: float, timing: Timing) -> None:
        request = self._requests[number]
        encoded = self._encoded[number] if self._encoded else driver.encode(request)
        try:
            reply = driver.send(encoded)
        except RefusedError as error:
            timing.refusals.append(str(error))
        else:
            timing.latencies_ms.append(1000 * (perf_counter() - due))
            timing.exchanges.append(Exchange(request, reply))


def time_kind(
    drivers: Sequence[Driver],
    workload: Workload,
    kind: str,
    requests: int,
    *,
    with_client: bool = False,
) -> Timing:
    """Warm a server up, and time so many requests of one kind in a closed loop."""
    warm_up = Volley(drivers, workload, [kind] * WARM_UP_REQUESTS)
    timed = Volley(drivers, workload, [kind] * requests, with_client=with_client)
    warm_up.send()
    timing = timed.send()[kind]
    timing.require_answered()
    return timing


def run_for(
    drivers: Sequence[Driver], workload: Workload, mix: Mix, seconds: float, rate: float = 0
) -> dict[str, Timing]:
    """Warm a server up, and send it a mix of requests for so long. The replies are not kept."""
    random = np.random.default_rng(1)
    shares = np.array(list(mix.values())) / sum(mix.values())

    def draw(requests: int) -> Volley:
        return Volley(drivers, workload, random.choice(list(mix), requests, p=shares).tolist())

    draw(WARM_UP_REQUESTS * len(mix)).send()
    timings = {kind: Timing() for kind in mix}
    spent_s = 0.0
    while spent_s < seconds:
        if rate:
            sent = draw(int(rate * seconds) + 1).send(rate, MAX_OVERRUN * seconds)
        else:
            sent = draw(DRAWN_AT_ONCE).send(limit_s=seconds - spent_s)
        for kind, timing in sent.items():
            timing.exchanges.clear()
            timings[kind].add(timing)
        spent_s += max(timing.seconds for timing in sent.values())
        if rate:
            break
    for timing in timings.values():
        timing.seconds = spent_s
    return timings


def recall_at_10(driver: Driver, workload: Workload, exchanges: Sequence[Exchange]) -> float:
    """Compare the replies to some vector searches with their exact answers."""
    requests = [exchange.request for exchange in exchanges]
    answers = [driver.ids(exchange.reply) for exchange in exchanges]
    return workload.recall_at_k(requests, answers)


def check_recall(
    driver: Driver, workload: Workload, kind: str, searches: int = CHECKED_SEARCHES
) -> float:
    """Send new vector searches of one kind, and return their recall@10."""
    requests = islice(workload.requests(kind), searches)
    exchanges = [Exchange(request, driver.send(driver.encode(request))) for request in requests]
    return recall_at_10(driver, workload, exchanges)
