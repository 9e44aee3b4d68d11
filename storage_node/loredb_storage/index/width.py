"""How widely a graph must be searched to find 99% of the true ten nearest.

That grows with the graph's size, and depends as much on how its vectors lie. So it is measured: a
sample of the vectors are first used as questions, just before the graph takes them in.
"""

from array import array

from loredb_storage.index.arrays import view

WIDTHS = (32, 48, 64, 96, 128, 192, 256, 384)  # those that a probe tries
TOP = 10
MAX_MISSED = 0.005  # half of what is allowed, as the probes are few and the graph has grown since
KEPT_PROBES = 1024
MIN_PROBES = 256

# The narrowest search, which is for easy data, doubles with each tenfold of size from here.
SMALL_GRAPH = 100_000
GROWTH_EXPONENT = 0.3
# These are multiples of that search.
UNPROBED = 2
WIDEST = 4


class Probes:
    """What the latest probes of one graph missed at each width."""

    def __init__(self, misses: "array[int] | None" = None) -> None:
        self.misses = misses or array("b")  # a row for each probe, with a column for each width
        self._needed = self._narrowest_that_suffices()

    def add(self, misses: list[int]) -> None:
        """Note how many of its true nearest a probe missed, at each of the WIDTHS."""
        self.misses = (self.misses + array("b", misses))[-KEPT_PROBES * len(WIDTHS) :]
        self._needed = self._narrowest_that_suffices()

    def width(self, size: int) -> int:
        """Choose the width for a graph of so many vectors."""
        narrowest = narrowest_width(size)
        if self._needed is None:
            return UNPROBED * narrowest
        return min(max(self._needed, narrowest), WIDEST * narrowest)

    def _narrowest_that_suffices(self) -> int | None:
        if len(self.misses) < MIN_PROBES * len(WIDTHS):
            return None
        missed = view(self.misses).reshape(-1, len(WIDTHS)).mean(axis=0) / TOP
        enough = (width for width, share in zip(WIDTHS, missed, strict=True) if share <= MAX_MISSED)
        return next(enough, WIDTHS[-1])


def narrowest_width(size: int) -> int:
    """Give the least width at which a graph of so many vectors is searched."""
    growth: float = max(size / SMALL_GRAPH, 1) ** GROWTH_EXPONENT
    return round(WIDTHS[0] * growth)


def probed_slots(first: int, count: int, total: int) -> range:
    """Choose which of some slots to probe with, in a graph that is on its way to `total`.

    About as many as are kept lie in its last third. Earlier ones would tell of a smaller graph.
    """
    stride = max(total // (3 * KEPT_PROBES), 1)
    start = max(first, total - total // 3)
    return range(start + -start % stride, first + count, stride)
