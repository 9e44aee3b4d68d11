"""What ten times the records cost."""

from bench.datasets.workload import Workload
from bench.harness.tables import Row, table
from bench.speed.lab import Lab
from bench.speed.loading import load
from bench.speed.progress import step
from bench.speed.report import Section, ratio
from bench.speed.servers import local_server
from bench.speed.turns import LocalSubject, time_reads
from loredb_cli.loadtest.report import figure

REQUESTS = 2000


def measure(lab: Lab) -> Section:
    """Time vector searches by turns on a shared server, and on one with ten times the records."""
    small = lab.loaded().compact
    with local_server("flags") as server:
        with step(f"Loading and indexing {10 * lab.records:,} records"):
            driver = server.connect(compact=True)
            large = LocalSubject("large", server.connect(), Workload(10 * lab.records), server)
            large.loading = load(driver, large.workload)
            large.loading.index_s += large.settle()
        subjects = [
            LocalSubject("small", small.server.connect(), small.workload, small.server),
            large,
        ]
        timings = time_reads(subjects, "vector", lab.scaled(REQUESTS))
        resident_mb = [subject.server.resident_mb() for subject in subjects]
    with step("Working out the exact answers"):
        recalls = [
            each.recall_at_10(timing) for each, timing in zip(subjects, timings, strict=True)
        ]
    load_s = [each.loading.send_s + each.loading.index_s for each in (small, large)]
    rows = [
        _ratio_row("Vector search, p50", *(timing.median for timing in timings)),
        _ratio_row("Vector search, p99", *(timing.percentile(99) for timing in timings)),
        ("Recall@10", *(f"{recall:.3f}" for recall in recalls), ""),
        _ratio_row("Resident memory, MB", *resident_mb),
        ("Load and index, s", *map(figure, load_s), ""),  # not by turns, so a ratio would mislead
    ]
    return Section(table(("Figure", f"{lab.records:,}", f"{10 * lab.records:,}", "Ratio"), rows))


def _ratio_row(name: str, small: float, large: float) -> Row:
    return name, figure(small), figure(large), ratio(large, small)
