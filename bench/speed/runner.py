"""The load generator: it stores a workload's records, and then sends and times its requests."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import count, islice
from time import perf_counter, sleep
from typing import Any, NamedTuple

import numpy as np
from rich.console import Console
from rich.progress import track

from bench.datasets.workload import Workload
from bench.speed.drivers.base import Driver, RefusedError

Connect = Callable[[], Driver]
Mix = dict[str, float]  # each kind of request, with its share

BATCH = 100
PERCENTILES = (50, 99, 99.9)
# A load is encoded in large groups, so that the server gets no pause after each batch to catch up.
GROUP_RECORDS = 50_000
PREPARED_REQUESTS = 5000  # for each kind; a run that sends more goes round again
WARM_UP_REQUESTS = 20
CHECKED_SEARCHES = 200
MAX_OVERRUN = 3  # a run that falls behind its rate ends after so many times its length

progress = Console(stderr=True)


@dataclass
class Timing:
    """What became of the requests of one kind."""

    latencies_ms: list[float] = field(default_factory=list)  # of those that were answered
    errors: int = 0
    seconds: float = 0.0  # the length of the run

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

    def summary(self) -> dict[str, float]:
        """Give the PERCENTILES, the rate and the errors, in that order."""
        latencies = {f"p{each}_ms": round(self.percentile(each), 3) for each in PERCENTILES}
        return latencies | {"per_second": round(self.per_second), "errors": self.errors}


class LoadTiming(NamedTuple):
    """How quickly a server took a workload's records."""

    per_second: float  # counting only the waits for the server
    index_s: float  # from the last reply until everything was indexed


def load(driver: Driver, workload: Workload, batch: int = BATCH) -> LoadTiming:
    """Store a workload's records, note their ids in it, and wait until they are indexed."""
    workload.ids = []
    batches = workload.batches(batch)
    batches_in_group = max(GROUP_RECORDS // batch, 1)
    groups = iter(lambda: list(islice(batches, batches_in_group)), [])
    group_count = math.ceil(workload.size / GROUP_RECORDS)
    insert = {"operation": "insert", "include_embeddings": False}
    waited_s = 0.0
    for group in track(groups, "loading", group_count, console=progress, transient=True):
        encoded = [driver.encode(insert | {"records": records}) for records in group]
        started = perf_counter()
        replies = [driver.send(request) for request in encoded]
        waited_s += perf_counter() - started
        workload.ids += [memory_id for reply in replies for memory_id in driver.ids(reply)]
    started = perf_counter()
    with progress.status("indexing"):
        driver.finish_indexing()
    return LoadTiming(workload.size / waited_s, perf_counter() - started)


def check_recall(driver: Driver, workload: Workload, kind: str) -> float:
    """Compare some vector searches of one kind with their exact answers, and return recall@10."""
    requests = list(islice(workload.requests(kind), CHECKED_SEARCHES))
    answers = [driver.ids(driver.send(driver.encode(request))) for request in requests]
    return workload.recall_at_k(requests, answers)


def run(
    connect: Connect,
    workload: Workload,
    mix: Mix,
    seconds: float = 3,
    connections: int = 1,
    rate: float = 0,
    with_client: bool = False,
) -> dict[str, Timing]:
    """Send a mix of requests, and time each kind. A connection has one request out at a time.

    With a `rate`, requests fall due on a fixed schedule and latency runs from then, so a stall
    counts against every request that it delays. `with_client` also times encoding and decoding.
    """
    drivers = [connect() for _ in range(connections)]
    kinds = _draw_kinds(mix)
    sources = {kind: workload.requests(kind) for kind in mix}
    requests = [next(sources[kind]) for kind in kinds]
    encoded = [drivers[0].encode(request) for request in requests]
    for request in encoded[-WARM_UP_REQUESTS:]:
        drivers[0].send(request)
    timings = {kind: Timing() for kind in mix}
    numbers = count()  # shared, so that each request is sent by one connection

    def keep_sending(driver: Driver) -> None:
        for number in numbers:
            index = number % len(kinds)
            due = started + number / rate if rate else perf_counter()
            if due > started + seconds or perf_counter() > started + MAX_OVERRUN * seconds:
                return
            if rate:
                sleep(max(due - perf_counter(), 0))
            try:
                if with_client:
                    driver.ids(driver.send(driver.encode(requests[index])))
                else:
                    driver.send(encoded[index])
                timings[kinds[index]].latencies_ms.append((perf_counter() - due) * 1000)
            except RefusedError:
                timings[kinds[index]].errors += 1

    progress.log(f"{', '.join(mix)} for {seconds:g} s")
    started = perf_counter()
    with ThreadPoolExecutor(connections) as threads:
        list(threads.map(keep_sending, drivers))
    for timing in timings.values():
        timing.seconds = perf_counter() - started
    return timings


def time_kind(connect: Connect, workload: Workload, kind: str, **options: Any) -> Timing:
    """Time one kind of request, with the options of `run`. Any refusal ends the benchmark."""
    timing = run(connect, workload, {kind: 1}, **options)[kind]
    if timing.errors:
        raise SystemExit(f"{timing.errors} requests were refused, so the timings mean nothing")
    return timing


def _draw_kinds(mix: Mix) -> list[str]:
    """Choose the kind of each request that is prepared."""
    shares = np.array(list(mix.values())) / sum(mix.values())
    random = np.random.default_rng(1)
    kinds: list[str] = random.choice(list(mix), PREPARED_REQUESTS * len(mix), p=shares).tolist()
    return kinds
