"""An inverted index: for each term, the positions that hold it, ascending."""

from array import array
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from loredb_storage.index.arrays import NO_POSITIONS, Positions, view
from loredb_storage.index.state_file import State

COUNT_BITS = 24  # a posting is a position, then how often the term occurs there
COUNT_MASK = (1 << COUNT_BITS) - 1
BYTES_PER_TERM = 200
# A term is also kept as a column if one position in so many holds it, and its list is this long.
DENSE_ONE_IN = 16
MIN_DENSE_POSTINGS = 1024


class _Column:
    """A common term's count at every position, which is read without searching its long list."""

    def __init__(self) -> None:
        self.counts: NDArray[np.integer] = np.zeros(1, np.uint8)  # it always ends in a zero
        self._applied = 0  # postings

    def level_with(self, postings: NDArray[np.int64]) -> NDArray[np.integer]:
        """Add the postings that it lacks, and give the counts."""
        if self._applied < len(postings):
            positions = postings[self._applied :] >> COUNT_BITS
            counts = postings[self._applied :] & COUNT_MASK
            kind = np.promote_types(self.counts.dtype, np.min_scalar_type(counts.max()))
            needed = int(positions[-1]) + 2
            if needed > len(self.counts) or kind != self.counts.dtype:
                grown = np.zeros(max(needed + needed // 8, len(self.counts)), kind)
                grown[: len(self.counts)] = self.counts
                self.counts = grown
            self.counts[positions] = counts
            self._applied = len(postings)
        return self.counts


class Postings:
    """A list of postings for each term. Positions must be added in ascending order."""

    def __init__(self) -> None:
        self.lists: dict[str, array[int]] = {}
        self._total = 0
        self._columns: dict[str, _Column] = {}  # of the common terms that have been looked up

    def add(self, position: int, counts: Mapping[str, int]) -> None:
        """List a position under each of its terms, with how often the term occurs there."""
        lists = self.lists
        base = position << COUNT_BITS
        for term, count in counts.items():
            try:
                lists[term].append(base | count)
            except KeyError:
                lists[term] = array("q", (base | count,))
        self._total += len(counts)

    def reserve(self, terms: Iterable[str]) -> Iterator[None]:
        """Give each new term an empty list, to shorten a later `add`. Pauses after each."""
        for term in terms:
            if term not in self.lists:
                self.lists[term] = array("q")
                yield

    def positions(self, term: str) -> Positions:
        """Return the positions that hold a term."""
        return view(self.lists[term]) >> COUNT_BITS if term in self.lists else NO_POSITIONS

    def counts(self, term: str, positions: Positions) -> NDArray[np.integer]:
        """Count the occurrences of a listed term at some positions."""
        listed = view(self.lists[term])
        if len(listed) >= MIN_DENSE_POSTINGS:
            span = self.lists[term][-1] >> COUNT_BITS
            if len(listed) * DENSE_ONE_IN >= span:
                column = self._columns.get(term) or self._columns.setdefault(term, _Column())
                return column.level_with(listed).take(positions, mode="clip")
        # The posting of a wanted position differs from this in the count's bits alone.
        wanted = positions << COUNT_BITS
        counts: NDArray[np.int64] = listed.take(listed.searchsorted(wanted), mode="clip") ^ wanted
        counts[counts > COUNT_MASK] = 0
        return counts

    def size_bytes(self) -> int:
        columns = sum(column.counts.nbytes for column in self._columns.values())
        return 8 * self._total + BYTES_PER_TERM * len(self.lists) + columns

    def dump(self) -> State:
        return {
            "terms": list(self.lists),
            "lengths": array("q", map(len, self.lists.values())),
            "postings": np.frombuffer(b"".join(self.lists.values()), np.int64),
        }

    def restore(self, state: State) -> Iterator[None]:
        """Take over what `dump` gave, pausing after each term."""
        postings = state["postings"]
        for term, length in zip(state["terms"], state["lengths"], strict=True):
            self.lists[term] = postings[self._total : self._total + length]
            self._total += length
            yield
