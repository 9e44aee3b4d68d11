"""Each kind of request on one process, beside the baseline and AegisDB's stated figures."""

from statistics import median
from typing import NamedTuple

from bench.harness.tables import Row, table
from bench.speed.lab import Lab, Loaded
from bench.speed.progress import step
from bench.speed.report import Section, compared, comparison_table, ratio
from bench.speed.turns import WRITE_ROUNDS, LocalSubject, take_turns, time_inserts, time_reads
from loredb_cli.loadtest.report import figure
from loredb_cli.loadtest.timing import Timing


class Work(NamedTuple):
    """A kind of request, as the table shows it."""

    name: str
    aegisdb_ms: float  # the median of AegisDB 0.7.0


READS = {
    "ping": Work("ping", 0.079),
    "vector": Work("vector, top 10", 1.22),
    "vector_tenant": Work("vector, a tenant with 1%", 21.5),
    "vector_tag": Work("vector, a tag on 1%", 21.5),
    "text": Work("text, six words", 15.6),
    "hybrid": Work("text and vector", 17.0),
    "tag": Work("tag", 14.2),
    "time_range": Work("time range", 784),
    "count": Work("count", 632),
    "get": Work("get, with its vector", 0.36),
}
INSERT = Work("insert, synced", 0.89)
REQUESTS = 3000
WRITERS = 16
WRITERS_REQUESTS = 30_000
WRITERS_ROUNDS = 30  # a turn then lasts a fraction of a second, in which a machine drifts little
RESTARTS = 3


def measure(lab: Lab) -> Section:
    """Time each kind of request, then restarts, then many writers at once."""
    loaded = lab.loaded()
    subjects = loaded.builds
    rows = []
    timings = {}
    for kind, work in READS.items():
        timings[work] = time_reads(subjects, kind, lab.scaled(REQUESTS))
        rows.append(_row(work, subjects, timings[work], is_scored="vector" in kind))
    resident_mb = [subject.server.resident_mb() for subject in subjects]  # before there are more
    timings[INSERT] = time_inserts(subjects, lab.scaled(REQUESTS))
    rows.append(_row(INSERT, subjects, timings[INSERT], is_scored=False))
    restart_s = _time_restarts(subjects)
    rounds = max(lab.scaled(WRITERS_ROUNDS), WRITE_ROUNDS)
    writers = time_inserts(subjects, lab.scaled(WRITERS_REQUESTS), WRITERS, rounds)

    figures = comparison_table(
        lab.builds,
        compared(f"{WRITERS} synced writers, a second", [each.per_second for each in writers]),
        *_load_rows(loaded),
        compared("Resident memory, MB", resident_mb),
        compared("First answer after `kill -9`, s", restart_s),
    )
    named = {
        f"{work.name} ({subject.name})": timing
        for work, each in timings.items()
        for subject, timing in zip(subjects, each, strict=True)
    }
    return Section(f"{table(_headings(subjects), rows)}\n\n{figures}", named)


def _headings(subjects: list[LocalSubject]) -> Row:
    headings = ["Work", "p50", "p99", "Recall@10"]
    for baseline in subjects[1:]:
        headings += [f"{baseline.name}: p50", "p99", "Recall@10", "Faster by"]
    return [*headings, "AegisDB: p50"]


def _row(
    work: Work, subjects: list[LocalSubject], timings: list[Timing], *, is_scored: bool
) -> Row:
    row = [work.name]
    for subject, timing in zip(subjects, timings, strict=True):
        row += [figure(timing.median), figure(timing.percentile(99))]
        row.append(f"{subject.recall_at_10(timing):.3f}" if is_scored else "")
    row += [ratio(baseline.median, timings[0].median) for baseline in timings[1:]]
    return [*row, work.aegisdb_ms]


def _load_rows(loaded: Loaded) -> list[Row]:
    """Make the rows of the bulk load. Both of its forms stand beside the baseline's JSON."""
    rates = [subject.loading.per_second for subject in loaded.builds]
    compact_rates = [loaded.compact.loading.per_second, *rates[1:]]
    index_s = [subject.loading.index_s for subject in loaded.builds]
    return [
        compared("Bulk load as JSON numbers, a second", rates),
        compared("Bulk load as base64 with ids only, a second", compact_rates),
        compared("Indexing after the load, s", index_s),
    ]


def _time_restarts(subjects: list[LocalSubject]) -> list[float]:
    seconds: dict[LocalSubject, list[float]] = {subject: [] for subject in subjects}
    with step("Timing restarts"):
        for subject in take_turns(subjects, RESTARTS):
            search = next(subject.workload.requests("vector"))
            seconds[subject].append(subject.server.restart_s(search))
            subject.driver = subject.server.connect()
            subject.settle()
    return [median(each) for each in seconds.values()]
