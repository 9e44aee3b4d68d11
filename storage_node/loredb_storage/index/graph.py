"""An HNSW graph over unit vectors, labelled by slot. Adding and searching must not overlap."""

from array import array

import hnswlib
import numpy as np

from loredb.model.vectors import Floats
from loredb_storage.index.arrays import Positions, Scores, view
from loredb_storage.index.state_file import State
from loredb_storage.index.width import TOP, WIDEST, WIDTHS, Probes, narrowest_width, probed_slots

LINKS = 16
EF_CONSTRUCTION = 100
TRUTH_WIDTH = 3  # times the widest search: a probe takes what that finds for the true nearest
SAME_COSINE = 1e-6


class Graph:
    """An hnswlib index, which is new unless `state` gives what `dump` returned."""

    def __init__(self, dimensions: int, state: State | None = None) -> None:
        self.probes = Probes(state.pop("probes", None) if state else None)
        if state:
            arrays = {name: view(each) for name, each in state.items() if isinstance(each, array)}
            self._index = hnswlib.Index(state | arrays)
        else:
            self._index = hnswlib.Index("ip", dimensions)
            self._index.init_index(1024, M=LINKS, ef_construction=EF_CONSTRUCTION)
        self._index.set_ef(1)  # hnswlib raises it to each search's k
        self.size: int = self._index.element_count

    def add(self, vectors: Floats, threads: int, total: int = 0) -> None:
        """Link vectors into the graph, as its next slots. It releases the GIL.

        If `total` says how many it is to have in the end, some of them first probe it.
        """
        if total:
            for slot in probed_slots(self.size, len(vectors), total):
                self._probe(vectors[slot - self.size])
        size = self.size + len(vectors)
        if size > self._index.max_elements:
            self._index.resize_index(size + size // 2)
        self._index.add_items(vectors, np.arange(self.size, size), threads)
        self.size = size

    def nearest(self, query: Floats, count: int) -> tuple[Positions, Scores] | None:
        """Find slots and their cosines, best first, or None if it cannot reach that many."""
        try:
            slots, distances = self._index.knn_query(query, k=count, num_threads=1)
        except RuntimeError:
            return None
        return slots[0].view(np.int64), 1.0 - distances[0].astype(np.float64)

    def _probe(self, query: Floats) -> None:
        """Count what each width misses. It goes by cosines, as any of several twins will do."""
        widest = WIDEST * narrowest_width(self.size)
        truth = self.nearest(query, TRUTH_WIDTH * widest)
        if truth is None:
            return
        floor = truth[1][TOP - 1] - SAME_COSINE
        misses = [0] * len(WIDTHS)
        for column, width in enumerate(WIDTHS):
            found = self.nearest(query, width) if width <= widest else None
            if found is None:
                break
            misses[column] = int(np.count_nonzero(found[1][:TOP] < floor))
            if not misses[column]:  # and a wider search would miss none either
                break
        self.probes.add(misses)

    def dump(self) -> State:
        state: State = self._index.__getstate__()[0]
        return state | {"probes": self.probes.misses}
