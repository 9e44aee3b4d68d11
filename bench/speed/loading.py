"""Storing a workload's records in a server, and timing that."""

from dataclasses import dataclass
from itertools import islice
from time import perf_counter, time_ns

from bench.datasets.workload import Workload
from bench.harness.stopwatch import seconds_taken
from bench.speed.drivers.base import Driver

BATCH = 100
# A load is encoded in large groups, so that the server gets no pause after each batch to catch up.
GROUP_RECORDS = 50_000


@dataclass
class LoadTiming:
    """How quickly a server took some records."""

    records: int = 0
    send_s: float = 0.0  # spent in the driver's `send`
    client_s: float = 0.0  # spent in encoding the requests and decoding the replies
    index_s: float = 0.0  # from the last reply until everything was indexed

    @property
    def per_second(self) -> float:
        """The rate of the load, counting only the waits for the server."""
        return self.records / self.send_s

    @property
    def per_second_with_client(self) -> float:
        """The rate of the load, counting the client's work too."""
        return self.records / (self.send_s + self.client_s)


class Loader:
    """Stores a workload's records a group at a time, and notes their ids and times in it."""

    def __init__(self, driver: Driver, workload: Workload, batch: int = BATCH) -> None:
        self.timing = LoadTiming()
        self._driver = driver
        self._workload = workload
        self._batch = batch
        self._batches = workload.batches(batch)
        workload.ids = []
        workload.sent_ms = []

    @property
    def is_done(self) -> bool:
        """Whether every record has been sent."""
        return self.timing.records == self._workload.size

    def send(self, records: int) -> None:
        """Send so many more records, in whole batches and without a pause."""
        group = list(islice(self._batches, max(records // self._batch, 1)))
        insert = {"operation": "insert", "include_embeddings": False}
        started = perf_counter()
        encoded = [self._driver.encode(insert | {"records": batch}) for batch in group]
        encoded_at = perf_counter()
        replies = []
        for batch, request in zip(group, encoded, strict=True):
            self._workload.sent_ms += [time_ns() // 1_000_000] * len(batch)
            replies.append(self._driver.send(request))
        answered_at = perf_counter()
        for reply in replies:
            self._workload.ids += self._driver.ids(reply)
        self.timing.records += sum(map(len, group))
        self.timing.send_s += answered_at - encoded_at
        self.timing.client_s += (encoded_at - started) + (perf_counter() - answered_at)


def load(driver: Driver, workload: Workload, batch: int = BATCH) -> LoadTiming:
    """Store all of a workload's records, and wait until they are indexed."""
    loader = Loader(driver, workload, batch)
    while not loader.is_done:
        loader.send(GROUP_RECORDS)
    loader.timing.index_s = seconds_taken(driver.finish_indexing)
    return loader.timing
