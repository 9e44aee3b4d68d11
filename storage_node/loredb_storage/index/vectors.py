"""One vector space: an exact scan, and an HNSW graph where that is cheaper.

A slot is one vector. A position has any number of them, side by side, and the best counts.
"""

from array import array
from collections import Counter
from math import sqrt

import numpy as np

from loredb.model.vectors import Floats
from loredb_storage.index.arrays import Positions, Scores, size_bytes, view
from loredb_storage.index.graph import LINKS, Graph
from loredb_storage.index.selection import Ranking, Selection
from loredb_storage.index.state_file import State

# What the plans cost, in units of one vector scanned in order. bench/crossover measures them.
GATHER_COST = 3
GRAPH_COST_PER_RESULT = 25
GATHER_CHUNK = 256  # stays in the processor's cache
SCALE_BATCH = 128


def unit(vectors: Floats) -> Floats:
    """Scale a vector, or each row of a matrix, to length 1. A zero vector stays zero."""
    wide = vectors.astype(np.float64)  # squares can overflow 32 bits
    if wide.ndim == 1:
        wide /= sqrt(wide.dot(wide)) or 1.0
        return wide.astype(np.float32)
    lengths = np.sqrt(np.einsum("ij,ij->i", wide, wide))
    return (wide / np.where(lengths, lengths, 1)[:, None]).astype(np.float32)


class VectorSpace:
    """The vectors of one collection that can be compared: the callers', or one model's."""

    def __init__(self, dimensions: int) -> None:
        self.dimensions = dimensions
        self.graph: Graph | None = None
        self._values = array("f")
        self._positions = array("q")  # by slot, ascending
        self._several = False  # some position has more than one slot
        self._scaled = 0  # how many slots are at length 1 already

    def __len__(self) -> int:
        return len(self._positions)

    @property
    def in_graph(self) -> int:
        """How many slots the graph has. They are the first ones."""
        return self.graph.size if self.graph else 0

    def add(self, position: int, raw: bytes) -> None:
        """Add a position's vectors, given as little-endian floats."""
        count = len(raw) // (4 * self.dimensions)
        if count != 1:
            self._several = True
        self._values.frombytes(raw)
        self._positions.extend([position] * count)
        if len(self._positions) - self._scaled >= SCALE_BATCH:
            self._matrix()

    def unlinked(self, limit: int) -> Floats:
        """Copy the next vectors that the graph lacks."""
        return self._matrix()[self.in_graph : self.in_graph + limit].copy()

    def similarities(self, query: Floats, positions: Positions) -> Scores:
        """Return the exact cosine of each position, or NaN where it has no vector."""
        owners = view(self._positions)
        last_slot = len(owners) - 1
        slots_are_positions = not self._several and len(owners) and owners[-1] == last_slot
        if slots_are_positions and positions.max(initial=0) <= last_slot:
            return self._gather(query, positions).astype(np.float64)
        first = owners.searchsorted(positions)
        result = np.full(len(positions), np.nan)
        if self._several:
            counts = owners.searchsorted(positions, "right") - first
            held = counts > 0
            starts = (counts.cumsum() - counts)[held]
            slots = np.repeat(first[held] - starts, counts[held]) + np.arange(counts.sum())
            result[held] = np.maximum.reduceat(self._gather(query, slots), starts)
        elif len(owners):
            held = owners.take(first, mode="clip") == positions
            result[held] = self._gather(query, first[held])
        return result

    def total(self, positions: Positions) -> Floats:
        """Add up the first vector of each of these positions that has one."""
        owners = view(self._positions)
        slots = owners.searchsorted(positions)
        held = owners.take(slots, mode="clip") == positions
        total: Floats = self._matrix()[slots[held]].sum(0)
        return total

    def top(
        self, query: Floats, selection: Selection, floor: float, ef: int, plans: Counter[str]
    ) -> Ranking:
        """Rank by weighted cosine those of the selection whose raw cosine is at least `floor`.

        The graph is searched, ever more widely, while that costs less than an exact scan. `ef` is
        the width to start from, and zero leaves that to the graph. `plans` counts which of the two
        gave the answer.
        """
        share = selection.count / max(len(selection.mask), 1)
        exact_cost = len(self) * min(1.0, share * GATHER_COST)
        if self.graph and share:
            ef = ef or self.graph.probes.width(self.graph.size)
            wanted = max(ef, selection.limit + ef // 2)
            width = int(wanted / share)
            while width * GRAPH_COST_PER_RESULT + len(self) - self.in_graph < exact_cost:
                if ranking := self._by_graph(query, selection, floor, width, wanted // 2):
                    plans["hnsw"] += 1
                    return ranking
                width *= 4
        plans["exact"] += 1
        if share * GATHER_COST < 1:
            return self._by_gathering(query, selection, selection.mask.nonzero()[0], floor)
        cosines = self._matrix().dot(query).astype(np.float64)
        positions, cosines = self._best_of_each(view(self._positions), cosines)
        return _rank(selection, positions, cosines, floor)

    def _by_graph(
        self, query: Floats, selection: Selection, floor: float, width: int, enough: int
    ) -> Ranking | None:
        """Rank the `width` nearest. None means that something farther off might belong."""
        nearest = self.graph.nearest(query, width) if self.graph else None
        if nearest is None:
            return None
        slots, cosines = nearest
        horizon = float(cosines[-1])  # nothing unseen is nearer than this
        positions = view(self._positions)[slots]
        # The far end of the list is its least reliable part, so a filter must leave plenty.
        if horizon >= floor and len(selection.among(positions, cosines)[0]) < enough:
            return None
        if self.in_graph < len(self):
            positions = np.concatenate((positions, view(self._positions)[self.in_graph :]))
            cosines = np.concatenate((cosines, self._matrix()[self.in_graph :] @ query))
        if self._several:
            order = positions.argsort()
            positions, cosines = self._best_of_each(positions[order], cosines[order])
        ranking = _rank(selection, positions, cosines, floor)
        if horizon < floor or 0 < horizon * selection.max_weight <= ranking.cutoff:
            return ranking
        if horizon <= 0 or ranking.cutoff <= 0:
            return None

        # Only a heavier memory can win from beyond the horizon. If those are few, try them all.
        rivals = np.flatnonzero(selection.mask)
        rivals = rivals[selection.weights(rivals) * horizon > ranking.cutoff]
        if len(rivals) * GATHER_COST > 4 * width * GRAPH_COST_PER_RESULT:
            return None
        return self._by_gathering(query, selection, np.union1d(rivals, ranking.positions), floor)

    def _by_gathering(
        self, query: Floats, selection: Selection, positions: Positions, floor: float
    ) -> Ranking:
        """Rank some of the selection's positions by their exact cosines."""
        cosines = self.similarities(query, positions)
        keep = cosines >= floor  # false for NaN too
        return selection.rank(positions[keep], cosines[keep])

    def _best_of_each(self, positions: Positions, cosines: Scores) -> tuple[Positions, Scores]:
        """Keep the highest cosine of each position. The positions must be in order."""
        if not self._several:
            return positions, cosines
        starts = np.flatnonzero(np.diff(positions, prepend=-1))
        return positions[starts], np.maximum.reduceat(cosines, starts)

    def _gather(self, query: Floats, slots: Positions) -> Floats:
        """Return the cosines of these slots."""
        matrix = self._matrix()
        cosines = np.empty(len(slots), np.float32)
        for start in range(0, len(slots), GATHER_CHUNK):
            chunk = slice(start, start + GATHER_CHUNK)
            cosines[chunk] = matrix.take(slots[chunk], axis=0) @ query
        return cosines

    def _matrix(self) -> Floats:
        """Return every vector, at length 1. Scaling them here does many for the price of one."""
        matrix = view(self._values).reshape(-1, self.dimensions)
        if self._scaled < len(matrix):
            matrix[self._scaled :] = unit(matrix[self._scaled :])
            self._scaled = len(matrix)
        return matrix

    def size_bytes(self) -> int:
        """Estimate its memory. The graph has its own copy of each vector."""
        per_node = 4 * self.dimensions + 8 * LINKS + 100
        return size_bytes(self._values) + size_bytes(self._positions) + per_node * self.in_graph

    def dump(self) -> State:
        return {
            "dimensions": self.dimensions,
            "values": self._values,
            "positions": self._positions,
            "several": self._several,
            "scaled": self._scaled,
            "graph": self.graph.dump() if self.graph else None,
        }

    @classmethod
    def restore(cls, state: State) -> "VectorSpace":
        space = cls(state["dimensions"])
        space._values = state["values"]
        space._positions = state["positions"]
        space._several = state["several"]
        space._scaled = state["scaled"]
        if state["graph"]:
            space.graph = Graph(space.dimensions, state["graph"])
        return space


def _rank(selection: Selection, positions: Positions, cosines: Scores, floor: float) -> Ranking:
    """Rank those of these positions that are in the selection and reach the floor."""
    positions, cosines = selection.among(positions, cosines)
    if floor > -np.inf:
        keep = cosines >= floor
        positions = positions[keep]
        cosines = cosines[keep]
    return selection.rank(positions, cosines)
