"""An inverted index: for each term, the positions that hold it, ascending."""

from array import array
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from loredb_storage.index.arrays import NO_POSITIONS, Positions, view
from loredb_storage.index.state_file import State

COUNT_BITS = 24  # a posting is a position, then how often the term occurs there
COUNT_MASK = (1 << COUNT_BITS) - 1
BYTES_PER_TERM = 200


class Postings:
    """A list of postings for each term. Positions must be added in ascending order."""

    def __init__(self) -> None:
        self.lists: dict[str, array[int]] = {}
        self._total = 0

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

    def size_bytes(self) -> int:
        return 8 * self._total + BYTES_PER_TERM * len(self.lists)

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
