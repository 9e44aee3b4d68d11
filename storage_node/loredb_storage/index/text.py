"""BM25, with statistics over exactly the memories that the caller can see.

Common words have long lists and little weight. So the rare words are scored first; once the
others together could not lift a memory into the top, they are only looked up for the memories
already found. The result is the same as scoring everything.
"""

import math
from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from loredb_storage.index.arrays import Mask, Positions, Scores, kth_highest, view
from loredb_storage.index.postings import COUNT_BITS, COUNT_MASK, Postings
from loredb_storage.index.selection import NOTHING, Ranking, Selection
from loredb_storage.index.state_file import State

K1 = 1.2  # how soon more occurrences of a term stop adding to its score
FIRST_POSTINGS = 1024  # scoring this many costs about as much as deciding not to
GROWTH = 8  # of the postings that have been scored, from one round to the next
FEW = 400  # looking this many up costs about as much as pruning them
COLUMN_ONE_IN = 4  # with a posting for so many positions, a whole column is quicker than a sort
MAX_CORPORA = 8
ROUNDING = 1 - 1e-9  # lowers a floor, so that rounding prunes no tie


class Term(NamedTuple):
    """A term of a query, in one index."""

    text: str
    bound: float  # the most that it can add to a score
    postings: "array[int]"


@dataclass(slots=True)
class Corpus:
    """The visible part of one index. It holds until that changes."""

    documents: int
    length: int
    whole: bool  # every position is visible, so a list's length is its document frequency
    frequencies: dict[str, int] = field(default_factory=dict)


@dataclass(slots=True)
class Statistics:
    """What BM25 needs for one query. Those of several indexes can be added."""

    documents: int = 0
    length: int = 0
    frequencies: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Statistics") -> None:
        self.documents += other.documents
        self.length += other.length
        self.frequencies.update(other.frequencies)

    @property
    def mean_length(self) -> float:
        return self.length / self.documents if self.length else 1.0

    def idf(self, frequency: int) -> float:
        """Return the inverse document frequency of a term that so many documents hold."""
        return math.log(1 + (self.documents - frequency + 0.5) / (frequency + 0.5))


class TextIndex:
    """The terms of each position's text, and how many it has."""

    def __init__(self) -> None:
        self.postings = Postings()
        self.lengths = array("i")
        self._corpora: dict[Hashable, Corpus] = {}

    def add(self, position: int, counts: Mapping[str, int]) -> None:
        self.postings.add(position, counts)
        self.lengths.append(sum(counts.values()))

    def _corpus(self, visible: Mask) -> Corpus:
        whole = bool(visible.all())
        lengths = view(self.lengths) if whole else view(self.lengths)[visible]
        return Corpus(int(np.count_nonzero(lengths)), int(lengths.sum()), whole)

    def statistics(self, terms: list[str], visible: Mask, key: Hashable) -> Statistics:
        """Measure the visible texts for a query. `key` must differ whenever `visible` does."""
        corpus = self._corpora.get(key)
        if corpus is None:
            if len(self._corpora) >= MAX_CORPORA:
                del self._corpora[next(iter(self._corpora))]
            corpus = self._corpora[key] = self._corpus(visible)
        frequencies: Counter[str] = Counter()
        for term in self.postings.lists.keys() & terms:
            if not corpus.whole and term not in corpus.frequencies:
                seen = visible[self.postings.positions(term)]
                corpus.frequencies[term] = int(np.count_nonzero(seen))
            frequencies[term] = corpus.frequencies.get(term, len(self.postings.lists[term]))
        return Statistics(corpus.documents, corpus.length, frequencies)

    def query(self, terms: list[str], statistics: Statistics, b: float) -> "TextQuery":
        """Prepare to score these terms. BM25's `b` says how much a text's length counts."""
        lists = self.postings.lists
        frequencies = statistics.frequencies
        held = [
            Term(term, statistics.idf(frequencies[term]) * (K1 + 1), lists[term])
            for term in terms
            if frequencies[term] and lists.get(term)
        ]
        held.sort(key=lambda term: -term.bound)
        return TextQuery(self, held, K1 * (1 - b), K1 * b / statistics.mean_length)

    def dump(self) -> State:
        return {"lengths": self.lengths, "postings": self.postings.dump()}

    def restore(self, state: State) -> Iterator[None]:
        """Take over what `dump` gave, pausing after each term."""
        self.lengths = state["lengths"]
        yield from self.postings.restore(state["postings"])


@dataclass(slots=True)
class TextQuery:
    """A query's terms in one index, ready to be scored."""

    index: TextIndex
    terms: list[Term]  # rarest first
    norm_base: float
    norm_per_term: float

    def top(self, selection: Selection) -> Ranking:
        """Rank the selection by BM25."""
        # sizes[n] is how many postings the terms before n have together.
        sizes = list(accumulate((len(term.postings) for term in self.terms), initial=0))
        # rest[n] is the most that the terms from n on can add together.
        rest = list(accumulate((term.bound for term in reversed(self.terms)), initial=0.0))[::-1]
        heaviest = selection.max_weight

        # Each round takes the next few terms, with more postings than the last, and finds the best
        # of those who hold them. It ends when the others could lift nobody into the top.
        top = NOTHING
        start = 0
        needed = len(self.terms)
        while start < needed:
            budget = max(FIRST_POSTINGS, GROWTH * sizes[start])
            end = min(needed, max(start + 1, bisect_right(sizes, budget) - 1))
            holders = self._best_holders(start, end, rest, selection, top.cutoff)
            top = _merged(selection, top, holders)
            floor = top.cutoff * ROUNDING
            needed = next((n for n, most in enumerate(rest) if most * heaviest < floor), needed)
            start = end
        return top

    def _best_holders(
        self, start: int, end: int, rest: list[float], selection: Selection, floor: float
    ) -> Ranking:
        """Rank those who hold one of some terms, by these and all later ones.

        Whoever cannot reach the `floor`, a weighted score, may be left out.
        """
        positions, scores = selection.among(*self._scan(self.terms[start:end]))
        limit = selection.limit
        norms = None
        for n in range(end, len(self.terms)):
            if len(positions) > limit + FEW:
                weights = selection.weights(positions) if selection.weighting else 1.0
                floor = max(floor, kth_highest(scores * weights, limit))
                hopeful = ((scores + rest[n]) * weights >= floor * ROUNDING).nonzero()[0]
                if len(hopeful) < len(positions):
                    positions = positions[hopeful]
                    scores = scores[hopeful]
                    norms = None
            if norms is None:
                norms = self._norms(positions)
            term = self.terms[n]
            counts = self.index.postings.counts(term.text, positions)
            scores += _saturate(counts, norms) * term.bound
        return selection.rank(positions, scores)

    def scores(self, positions: Positions) -> tuple[Scores, Scores]:
        """Return each position's BM25, and the sum of the idf of the terms that it holds."""
        if not self.terms:
            return np.zeros(len(positions)), np.zeros(len(positions))
        bounds = np.array([term.bound for term in self.terms])
        count = self.index.postings.counts
        counts = np.array([count(term.text, positions) for term in self.terms], np.float64)
        bm25 = bounds @ _saturate(counts, self._norms(positions))
        return bm25, bounds @ (counts > 0) / (K1 + 1)

    def _scan(self, terms: list[Term]) -> tuple[Positions, Scores]:
        """Score by these terms alone every position that holds one of them."""
        postings = np.frombuffer(b"".join(term.postings for term in terms), np.int64)
        positions = postings >> COUNT_BITS
        parts = _saturate(postings & COUNT_MASK, self._norms(positions))
        start = 0
        for term in terms:
            parts[start : start + len(term.postings)] *= term.bound
            start += len(term.postings)
        if len(terms) == 1:
            return positions, parts
        # Each position's parts must be added up.
        size = len(self.index.lengths)
        if len(positions) * COLUMN_ONE_IN > size:
            sums = np.bincount(positions, parts, size).astype(np.float64, copy=False)
            positions = (sums > 0).nonzero()[0]
            return positions, sums[positions]
        order = positions.argsort(kind="stable")
        positions = positions[order]
        is_first = np.empty(len(positions), np.bool_)
        is_first[0] = True
        np.not_equal(positions[1:], positions[:-1], out=is_first[1:])
        firsts = is_first.nonzero()[0]
        return positions[firsts], np.add.reduceat(parts[order], firsts)

    def _norms(self, positions: Positions) -> Scores:
        norms: Scores = view(self.index.lengths).take(positions) * self.norm_per_term
        norms += self.norm_base
        return norms


def _saturate(counts: NDArray[Any], norms: Scores) -> Scores:
    saturated: Scores = counts / (counts + norms)
    return saturated


def _merged(selection: Selection, earlier: Ranking, later: Ranking) -> Ranking:
    """Rank the best of two rounds. One who is in both was scored in full only by the earlier."""
    if not len(earlier.positions):
        return later
    scores = later.as_dict() | earlier.as_dict()
    return selection.rank(np.array(list(scores), np.int64), np.array(list(scores.values())))
