"""Growing a graph in threads. Searches need its lock, so a batch ends as soon as one waits."""

from time import monotonic

from loredb.model.vectors import Floats
from loredb.runtime.priority import foreground
from loredb.runtime.tasks import finish_in_background_thread
from loredb_storage.index.graph import Graph
from loredb_storage.index.index import Index
from loredb_storage.index.vectors import VectorSpace

BATCH = 512
STEP = 16  # a search may have to wait for so many vectors
MAX_THREADS = 8
FEW_UNLINKED = 1000  # scanning so many adds about a twentieth of a millisecond to a search
SEARCHED_S = 1.0  # for this long after a search, another is expected


async def link_batch(index: Index, space: VectorSpace) -> None:
    """Add at least one of the vectors that a space's graph lacks.

    Requests feel this only through the lock, so it gives way only in an index that is being
    searched. Even there it does not while many are lacking, as scanning those costs searches more.
    """
    threads = foreground.spare_cores(MAX_THREADS)
    is_searched = monotonic() - index.read_at < SEARCHED_S
    gives_way = is_searched and len(space) - space.in_graph <= FEW_UNLINKED
    step = STEP if is_searched else STEP * threads
    if gives_way:
        step = 1
        await foreground.give_way()

    def add_until_interrupted(graph: Graph, vectors: Floats, total: int) -> None:
        for start in range(0, len(vectors), step):
            graph.add(vectors[start : start + step], threads, total)
            if index.graph_lock.waiting or (gives_way and foreground.is_busy):
                return

    async with index.graph_lock:
        space.graph = space.graph or Graph(space.dimensions)
        vectors = space.unlinked(BATCH)
        await finish_in_background_thread(add_until_interrupted, space.graph, vectors, len(space))
