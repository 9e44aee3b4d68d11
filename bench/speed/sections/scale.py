"""What ten times the records cost."""

from typing import NamedTuple

from bench.datasets.workload import Workload
from bench.harness.tables import Row, table
from bench.speed.runner import check_recall, load, time_kind
from bench.speed.servers import local_server
from bench.speed.targets import TARGET_RECALL, Section, verdict


class _Figures(NamedTuple):
    search_ms: float
    resident_mb: float
    load_and_index_s: float
    recall: float


def measure(records: int) -> Section:
    """Measure a server with so many records, and then one with ten times as many."""
    small = _figures(records)
    large = _figures(10 * records)
    rows = [
        _ratio_row("Vector search, ms", small.search_ms, large.search_ms, at_most=2),
        _ratio_row("Resident memory, MB", small.resident_mb, large.resident_mb, at_most=12),
        _ratio_row("Load and index, s", small.load_and_index_s, large.load_and_index_s, at_most=12),
        _recall_row(small.recall, large.recall),
    ]
    headings = ("Figure", f"{records:,}", f"{10 * records:,}", "Ratio", "Target", "Met")
    return Section(table(headings, rows))


def _figures(records: int) -> _Figures:
    workload = Workload(records)
    with local_server("flags") as server:
        loading = load(server.connect(), workload)
        recall = check_recall(server.connect(), workload, "vector")
        search_ms = time_kind(server.connect, workload, "vector").median
        load_and_index_s = records / loading.per_second + loading.index_s
        return _Figures(search_ms, server.resident_mb(), load_and_index_s, recall)


def _ratio_row(name: str, small: float, large: float, at_most: float) -> Row:
    ratio = large / small
    is_met = ratio <= at_most
    return name, f"{small:,.2f}", f"{large:,.2f}", f"{ratio:.1f}×", f"≤ {at_most}×", verdict(is_met)


def _recall_row(small: float, large: float) -> Row:
    is_met = large >= TARGET_RECALL
    return "Recall@10", f"{small:.3f}", f"{large:.3f}", "", f"≥ {TARGET_RECALL}", verdict(is_met)
