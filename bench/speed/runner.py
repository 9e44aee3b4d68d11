"""Sending a workload's requests to one server, with the pacing of `loredb loadtest`.

Every request is drawn afresh and sent once, those that warm a server up included.
"""

from collections.abc import Callable, Sequence
from itertools import islice
from math import inf
from random import Random
from typing import Any

from bench.datasets.workload import Workload
from bench.speed.drivers.base import Driver
from loredb_cli.loadtest.pacing import Prepared, send_requests
from loredb_cli.loadtest.timing import Exchange, Timing
from loredb_cli.loadtest.traffic import Mix, draw_kinds

Connect = Callable[[], Driver]

WARM_UP_REQUESTS = 5
CHECKED_SEARCHES = 500
DRAWN_AT_ONCE = 1000  # in a closed loop, which cannot know how many it will need
MAX_OVERRUN = 3  # a run that falls behind its rate ends after so many times its length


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
        sources = {kind: workload.requests(kind) for kind in kinds}
        self._requests = []
        for kind in kinds:
            request = next(sources[kind])
            encoded = None if with_client else drivers[0].encode(request)
            self._requests.append(Prepared(kind, request, encoded))

    def send(self, rate: float = 0, limit_s: float = inf) -> dict[str, Timing]:
        """Send the requests as `send_requests` does, and keep each with its reply."""
        return send_requests(self._drivers, self._requests, _keep, rate=rate, limit_s=limit_s)


def _keep(timing: Timing, prepared: Prepared, reply: Any) -> None:
    timing.exchanges.append(Exchange(prepared.request, reply))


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
    kinds = draw_kinds(mix, Random(1))

    def draw(requests: int) -> Volley:
        return Volley(drivers, workload, list(islice(kinds, requests)))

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
        spent_s += max((timing.seconds for timing in sent.values()), default=0)
        if rate or not sent:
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
