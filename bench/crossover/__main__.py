"""Times an exact scan and the HNSW graph at several sizes, and prints the costs that follow.

The constants that it measures are in loredb_storage/index/vectors.py.
"""

import argparse
from collections.abc import Callable
from itertools import islice
from statistics import median

import numpy as np

from bench.datasets.workload import DIMENSIONS, Workload
from bench.harness.stopwatch import seconds_taken
from bench.harness.tables import Row, show, table
from loredb.model.vectors import Floats
from loredb_storage.index.graph import Graph
from loredb_storage.index.vectors import VectorSpace

HEADINGS = ("Vectors", "Scan, µs", "Graph, µs", "GATHER_COST", "GRAPH_COST_PER_RESULT")
SIZES = (1000, 3000, 10_000, 30_000, 100_000)
QUERIES = 200
SEARCH_WIDTH = 60


def main() -> None:
    """Print a row for each size."""
    parser = argparse.ArgumentParser("python -m bench.crossover", description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=SIZES, metavar="VECTORS")
    show(table(HEADINGS, map(_row, parser.parse_args().sizes)))


def _row(size: int) -> Row:
    workload = Workload(size)
    space = VectorSpace(DIMENSIONS)
    for position, vector in enumerate(workload.vectors):
        space.add(position, vector.tobytes())
    graph = Graph(DIMENSIONS)
    graph.add(workload.vectors, threads=2)

    queries = [request["embedding"] for request in islice(workload.requests("vector"), QUERIES)]
    # What a filter might leave: for each query, another tenth of the vectors.
    gathered = size // 10
    random = np.random.default_rng(0)
    selections = [np.sort(random.choice(size, gathered, replace=False)) for _ in queries]

    scan_us = _median_us(lambda query: workload.vectors @ query, queries)
    gather_us = _median_us(lambda query: space.similarities(query, selections.pop()), queries)
    graph_us = _median_us(lambda query: graph.nearest(query, SEARCH_WIDTH), queries)

    unit_us = scan_us / size  # costs are in units of one vector scanned in order
    gather_cost = gather_us / gathered / unit_us
    graph_cost = graph_us / SEARCH_WIDTH / unit_us
    return [f"{figure:,.0f}" for figure in (size, scan_us, graph_us, gather_cost, graph_cost)]


def _median_us(search: Callable[[Floats], object], queries: list[Floats]) -> float:
    return 1e6 * median(seconds_taken(search, query) for query in queries)


if __name__ == "__main__":
    main()
