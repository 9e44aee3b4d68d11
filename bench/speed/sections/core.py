"""Each kind of request on one process, beside AegisDB's stated figures."""

from typing import NamedTuple

from bench.datasets.workload import Workload
from bench.harness.tables import Row, table
from bench.speed.runner import PERCENTILES, Timing, check_recall, load, time_kind
from bench.speed.servers import local_server
from bench.speed.targets import (
    TARGET_RECALL,
    Section,
    ceiling_row,
    floor_row,
    targets_table,
    verdict,
)


class Baseline(NamedTuple):
    """What one kind of request is compared with."""

    name: str
    aegisdb_ms: float  # the median of AegisDB 0.7.0
    speed_up: float  # how many times faster we mean to be


AEGISDB_PING_MS = 0.079
BASELINES = {
    "vector": Baseline("vector, top 10", 1.22, 2.5),
    "vector_tenant": Baseline("vector, a tenant with 1%", 21.5, 30),
    "vector_tag": Baseline("vector, a tag on 1%", 21.5, 30),
    "text": Baseline("text, six words", 15.6, 10),
    "hybrid": Baseline("text and vector", 17.0, 10),
    "tag": Baseline("tag", 14.2, 30),
    "time_range": Baseline("time range", 784, 100),
    "count": Baseline("count", 632, 100),
    "get": Baseline("get, with its vector", 0.36, 2),
    "insert": Baseline("insert, synced (AegisDB: not synced)", 0.89, 1),
}
HEADINGS = ("Work", "p50", "p99", "p99.9", "Recall@10", "AegisDB", "Faster by", "Target", "Met")


def measure(records: int) -> Section:
    """Time each kind of request, then a restart, then many writers at once."""
    workload = Workload(records)
    timings = {}
    with local_server("flags") as server:
        loading = load(server.connect(), workload)
        ping = time_kind(server.connect, workload, "ping")
        rows: list[Row] = [("ping", *_percentiles(ping), "", AEGISDB_PING_MS, "", "", "")]
        for kind, baseline in BASELINES.items():
            if kind == "insert":  # after all of the reads, and before there are more records
                resident_mb = server.resident_mb()
            recall = check_recall(server.connect(), workload, kind) if "vector" in kind else None
            timing = time_kind(server.connect, workload, kind)
            timings[baseline.name] = timing
            rows.append(_row(baseline, timing, recall))
        restart_s = server.restart_s(next(workload.requests("vector")))
        server.connect().finish_indexing()
        writers = time_kind(server.connect, workload, "insert", connections=16, seconds=5)
    targets = targets_table(
        floor_row("16 writers, synced", writers.per_second, 5000, "a second"),
        floor_row("Bulk load, batches of 100", loading.per_second, 10_000, "a second"),
        ceiling_row("Fully indexed after", loading.index_s, 30, "s"),
        ceiling_row("Resident memory", resident_mb, 550, "MB"),
        ceiling_row("First answer after `kill -9`", restart_s, 3, "s"),
    )
    return Section(f"{table(HEADINGS, rows)}\n\n{targets}", timings)


def _row(baseline: Baseline, timing: Timing, recall: float | None) -> Row:
    speed_up = baseline.aegisdb_ms / timing.median
    is_accurate = recall is None or recall >= TARGET_RECALL
    return (
        baseline.name,
        *_percentiles(timing),
        "" if recall is None else f"{recall:.3f}",
        baseline.aegisdb_ms,
        f"{speed_up:.1f}×",
        f"{baseline.speed_up}×",
        verdict(speed_up >= baseline.speed_up and is_accurate),
    )


def _percentiles(timing: Timing) -> list[str]:
    return [f"{timing.percentile(percent):.2f}" for percent in PERCENTILES]
