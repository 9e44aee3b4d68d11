"""An HNSW graph over unit vectors, labelled by slot. Adding and searching must not overlap."""

from array import array

import hnswlib
import numpy as np

from loredb.model.vectors import Floats
from loredb_storage.index.arrays import Positions, Scores, view
from loredb_storage.index.state_file import State

LINKS = 16
EF_CONSTRUCTION = 100


class Graph:
    """An hnswlib index, which is new unless `state` gives what `dump` returned."""

    def __init__(self, dimensions: int, state: State | None = None) -> None:
        if state:
            arrays = {name: view(each) for name, each in state.items() if isinstance(each, array)}
            self._index = hnswlib.Index(state | arrays)
        else:
            self._index = hnswlib.Index("ip", dimensions)
            self._index.init_index(1024, M=LINKS, ef_construction=EF_CONSTRUCTION)
        self._index.set_ef(1)  # hnswlib raises it to each search's k
        self.size: int = self._index.element_count

    def add(self, vectors: Floats, threads: int) -> None:
        """Link vectors into the graph, as its next slots. It releases the GIL."""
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

    def dump(self) -> State:
        state: State = self._index.__getstate__()[0]
        return state
