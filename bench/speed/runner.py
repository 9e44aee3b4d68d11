"""Sending load and timing it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import count, islice
from time import perf_counter, sleep

import numpy as np
from rich.console import Console
from rich.progress import track

from bench.datasets.workload import Json, Workload
from bench.speed.drivers import Driver, RefusedError

Connect = Callable[[], Driver]

PREPARED = 5000  # requests of each kind; a run that sends more goes round again
CHECKED = 200  # vector searches that are compared with the exact answer
WARM_UP = 20

progress = Console(stderr=True)


@dataclass
class Timing:
    latencies_ms: list[float] = field(default_factory=list)
    errors: int = 0
    seconds: float = 0.0

    def percentile(self, percent: float) -> float:
        return float(np.percentile(self.latencies_ms, percent)) if self.latencies_ms else np.nan

    @property
    def median(self) -> float:
        return self.percentile(50)

    @property
    def per_second(self) -> float:
        return len(self.latencies_ms) / self.seconds

    def summary(self) -> dict[str, float]:
        percentiles = {f"p{p}_ms": round(self.percentile(p), 3) for p in (50, 99, 99.9)}
        return percentiles | {"per_second": round(self.per_second), "errors": self.errors}


def load(driver: Driver, workload: Workload, batch: int = 100) -> tuple[float, float]:
    """Records a second, counting only the waits for the server; then the seconds to index."""
    workload.ids, waited = [], 0.0
    batches = workload.batches(batch)
    # Made in large groups, so that the server gets no pause after each batch to catch up in.
    groups = iter(lambda: list(islice(batches, max(50_000 // batch, 1))), [])
    for group in track(
        groups, "loading", -(-workload.size // 50_000), console=progress, transient=True
    ):
        insert = {"operation": "insert", "include_embeddings": False}
        encoded = [driver.encode(insert | {"records": records}) for records in group]
        started = perf_counter()
        replies = [driver.send(request) for request in encoded]
        waited += perf_counter() - started
        workload.ids += [memory_id for reply in replies for memory_id in driver.ids(reply)]
    started = perf_counter()
    with progress.status("indexing"):
        driver.finish_indexing()
    return workload.size / waited, perf_counter() - started


def check_recall(driver: Driver, workload: Workload, kind: str) -> float:
    requests = list(islice(workload.requests(kind), CHECKED))
    answers = [driver.ids(driver.send(driver.encode(request))) for request in requests]
    return workload.recall_at_k(requests, answers)


def run(
    connect: Connect,
    workload: Workload,
    mix: dict[str, float],
    seconds: float = 3,
    connections: int = 1,
    rate: float = 0,
    with_client: bool = False,
) -> dict[str, Timing]:
    """Each connection waits for a reply before it sends again.

    With a `rate`, requests fall due on a fixed schedule and latency runs from then, so a stall
    counts against every request that it delays. `with_client` also times encoding and decoding.
    """
    drivers = [connect() for _ in range(connections)]
    shares = np.array(list(mix.values())) / sum(mix.values())
    kinds = np.random.default_rng(1).choice(list(mix), PREPARED * len(mix), p=shares).tolist()
    sources = {kind: workload.requests(kind) for kind in mix}
    requests: Sequence[Json] = [next(sources[kind]) for kind in kinds]
    encoded = [drivers[0].encode(request) for request in requests]
    for request in encoded[-WARM_UP:]:
        drivers[0].send(request)
    timings, numbers = {kind: Timing() for kind in mix}, count()

    def work(driver: Driver) -> None:
        for number in numbers:
            n, due = number % len(kinds), started + number / rate if rate else perf_counter()
            if due > started + seconds or perf_counter() > started + 3 * seconds:
                return
            if rate:
                sleep(max(due - perf_counter(), 0))
            try:
                if with_client:
                    driver.ids(driver.send(driver.encode(requests[n])))
                else:
                    driver.send(encoded[n])
                timings[kinds[n]].latencies_ms.append((perf_counter() - due) * 1000)
            except RefusedError:
                timings[kinds[n]].errors += 1

    progress.log(f"{', '.join(mix)} for {seconds:g} s")
    started = perf_counter()
    with ThreadPoolExecutor(connections) as threads:
        list(threads.map(work, drivers))
    for timing in timings.values():
        timing.seconds = perf_counter() - started
    return timings
