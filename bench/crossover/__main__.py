"""Measures the costs by which storage chooses between an exact scan and the HNSW graph.

Run it with `python -m bench.crossover`. The constants are in loredb_storage/index/vectors.py.
"""

from collections.abc import Callable
from itertools import islice
from time import perf_counter
from typing import Any

import numpy as np

from bench.datasets.workload import Workload
from bench.harness.tables import show, table
from loredb.model.vectors import Floats
from loredb_storage.index.graph import Graph
from loredb_storage.index.vectors import VectorSpace

WIDTH = 60


def _median_us(search: Callable[[Floats], Any], queries: list[Floats]) -> float:
    took = []
    for query in queries:
        started = perf_counter()
        search(query)
        took.append(perf_counter() - started)
    return float(np.median(took)) * 1e6


def measure(size: int) -> list[str]:
    workload, space, random = Workload(size), VectorSpace(384), np.random.default_rng(0)
    for position, vector in enumerate(workload.vectors):
        space.add(position, vector.tobytes())
    (graph := Graph(384)).add(workload.vectors, threads=2)
    queries = [request["embedding"] for request in islice(workload.requests("vector"), 200)]
    few = [np.sort(random.choice(size, size // 10, replace=False)) for _ in queries]
    scan = _median_us(lambda query: workload.vectors @ query, queries)
    gather = _median_us(lambda query: space.similarities(query, few.pop()), queries)
    walk = _median_us(lambda query: graph.nearest(query, WIDTH), queries)
    costs = gather / (size // 10) / (scan / size), walk / WIDTH / (scan / size)
    return [f"{figure:,.0f}" for figure in (size, scan, walk, *costs)]


if __name__ == "__main__":
    headings = "Vectors", "Scan, µs", "Graph, µs", "GATHER_COST", "GRAPH_COST_PER_RESULT"
    show(table(headings, [measure(size) for size in (1000, 3000, 10_000, 30_000, 100_000)]))
