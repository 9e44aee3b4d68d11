"""Timing several servers in short alternating turns, so that a machine's drift falls on all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import TypeVar

from bench.datasets.workload import Workload
from bench.harness.stopwatch import seconds_taken
from bench.speed.drivers.base import Driver
from bench.speed.loading import BATCH, Loader, LoadTiming
from bench.speed.progress import step
from bench.speed.runner import recall_at_10, time_kind
from bench.speed.servers import LocalServer
from loredb_cli.loadtest.timing import Timing

T = TypeVar("T")

TURN_REQUESTS = 100
LOAD_ROUNDS = 5
WRITE_ROUNDS = 6


@dataclass(eq=False)
class Subject:
    """A server under comparison, reached in one way.

    Subjects with twin workloads get the same requests. Those that reach the same server share one
    workload, so that the server gets no request twice.
    """

    name: str
    driver: Driver
    workload: Workload
    loading: LoadTiming = field(default_factory=LoadTiming, kw_only=True)

    def settle(self) -> float:
        """Wait for the work that writes have left behind, and return how many seconds it took."""
        return 0.0

    def recall_at_10(self, timing: Timing) -> float:
        """Score the replies to the vector searches that were timed."""
        return recall_at_10(self.driver, self.workload, timing.exchanges)


@dataclass(eq=False)
class LocalSubject(Subject):
    """A LoreDB that was started here."""

    server: LocalServer

    def settle(self) -> float:
        return self.server.settle()


def take_turns(takers: Sequence[T], rounds: int) -> Iterator[T]:
    """Give each a turn in every round. Every other round runs backwards, to cancel a trend."""
    for number in range(rounds):
        yield from reversed(takers) if number % 2 else takers


def load_in_turns(subjects: Sequence[Subject]) -> None:
    """Store each subject's records, and set its `loading`. Each is idle before the next starts."""
    loaders = {subject: Loader(subject.driver, subject.workload) for subject in subjects}
    size = subjects[0].workload.size
    with step(f"Loading {size:,} records into each of {len(subjects)} servers"):
        for subject in take_turns(subjects, LOAD_ROUNDS):
            loader = loaders[subject]
            loader.send(ceil(size / LOAD_ROUNDS / BATCH) * BATCH)
            loader.timing.index_s += subject.settle()
        for subject, loader in loaders.items():
            if not isinstance(subject, LocalSubject):  # which has indexed after every round
                loader.timing.index_s += seconds_taken(subject.driver.finish_indexing)
            subject.loading = loader.timing


def time_reads(
    subjects: Sequence[Subject], kind: str, requests: int, *, with_client: bool = False
) -> list[Timing]:
    """Time so many requests of one kind on each subject's connection."""
    timings = {subject: Timing() for subject in subjects}
    with step(f"Timing {kind}"):
        for subject in take_turns(subjects, ceil(requests / TURN_REQUESTS)):
            drivers = [subject.driver]
            turn = time_kind(
                drivers, subject.workload, kind, TURN_REQUESTS, with_client=with_client
            )
            timings[subject].add(turn)
    return list(timings.values())


def time_inserts(
    subjects: Sequence[LocalSubject], requests: int, writers: int = 1, rounds: int = WRITE_ROUNDS
) -> list[Timing]:
    """Time so many single inserts into each subject. Each is idle before the next starts."""
    timings = {subject: Timing() for subject in subjects}
    drivers = {subject: [subject.server.connect() for _ in range(writers)] for subject in subjects}
    with step(f"Timing inserts, {writers} at a time"):
        for subject in take_turns(subjects, rounds):
            share = ceil(requests / rounds)
            timings[subject].add(time_kind(drivers[subject], subject.workload, "insert", share))
            subject.settle()
    return list(timings.values())
