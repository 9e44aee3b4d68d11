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

import numpy as np
from numpy.typing import NDArray

from loredb_storage.index.arrays import NO_POSITIONS, NO_SCORES, Mask, Positions, Scores, view
from loredb_storage.index.postings import COUNT_BITS, COUNT_MASK, Postings
from loredb_storage.index.selection import Ranking, Selection
from loredb_storage.index.state_file import State

K1 = 1.2  # how soon more occurrences of a term stop adding to its score
FIRST_POSTINGS = 1024  # scoring this many costs about as much as deciding not to
FEW = 40  # and looking this many up, as pruning them
MAX_CORPORA = 8
ROUNDING = 1 - 1e-9  # lowers a floor, so that rounding prunes no tie

Term = tuple[float, "array[int]"]  # the most that it can add to a score, and its postings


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
            (statistics.idf(frequencies[term]) * (K1 + 1), lists[term])
            for term in terms
            if frequencies[term] and term in lists
        ]
        held.sort(key=lambda term: -term[0])
        return TextQuery(self.lengths, held, K1 * (1 - b), K1 * b / statistics.mean_length)

    def dump(self) -> State:
        return {"lengths": self.lengths, "postings": self.postings.dump()}

    def restore(self, state: State) -> Iterator[None]:
        """Take over what `dump` gave, pausing after each term."""
        self.lengths = state["lengths"]
        yield from self.postings.restore(state["postings"])


@dataclass(slots=True)
class TextQuery:
    """A query's terms in one index, ready to be scored."""

    lengths: "array[int]"
    terms: "list[Term]"  # rarest first
    norm_base: float
    norm_per_term: float

    def top(self, selection: Selection) -> Ranking:
        """Rank the selection by BM25."""
        if not self.terms:
            return selection.rank(NO_POSITIONS, NO_SCORES)
        # sizes[n] is how many postings the terms up to n have together.
        sizes = list(accumulate(len(postings) for _, postings in self.terms))
        # rest[n] is the most that the terms from n on can add together.
        rest = list(accumulate((bound for bound, _ in reversed(self.terms)), initial=0.0))[::-1]
        heaviest = selection.max_weight
        limit = selection.limit

        # Scan ever more of the rare terms, until the others could not lift a new memory over the
        # floor, which is the score of the last that is in the top so far.
        scanned = 0
        enough = len(self.terms)
        budget = FIRST_POSTINGS
        while scanned < enough:
            scanned = min(enough, max(scanned + 1, bisect_right(sizes, budget)))
            budget = 8 * sizes[scanned - 1]
            positions, scores = self._scan(scanned, selection.mask)
            weights = selection.weights(positions)
            floor = _kth_highest(scores * weights, limit)
            enough = next((n for n, most in enumerate(rest) if most * heaviest < floor), enough)

        # Look each other term up, for those that can still reach the floor.
        for n in range(scanned, len(self.terms)):
            if len(positions) > limit + FEW:
                floor = max(floor, _kth_highest(scores * weights, limit))
                hopeful = np.flatnonzero((scores + rest[n]) * weights >= floor * ROUNDING)
                positions = positions[hopeful]
                scores = scores[hopeful]
                weights = weights[hopeful]
            bound, postings = self.terms[n]
            counts = _counts(postings, positions << COUNT_BITS)
            scores += self._saturate(counts, self._norms(positions)) * bound
        return selection.rank(positions, scores)

    def scores(self, positions: Positions) -> tuple[Scores, Scores]:
        """Return each position's BM25, and the sum of the idf of the terms that it holds."""
        if not self.terms:
            return np.zeros(len(positions)), np.zeros(len(positions))
        wanted = positions << COUNT_BITS
        bounds = np.array([bound for bound, _ in self.terms])
        counts = np.stack([_counts(postings, wanted) for _, postings in self.terms])
        bm25 = bounds @ self._saturate(counts, self._norms(positions))
        return bm25, bounds @ (counts > 0) / (K1 + 1)

    def _scan(self, count: int, mask: Mask) -> tuple[Positions, Scores]:
        """Score by the first `count` terms alone every allowed position that holds one of them."""
        bounds, lists = zip(*self.terms[:count], strict=True)
        postings = np.frombuffer(b"".join(lists), np.int64)
        positions = postings >> COUNT_BITS
        parts = self._saturate(postings & COUNT_MASK, self._norms(positions))
        if count == 1:
            parts *= bounds[0]
        else:  # each position's parts must be added up
            parts *= np.repeat(bounds, [len(each) for each in lists])
            if len(positions) * 16 > len(
                mask
            ):  # so many that a whole column is quicker than a sort
                sums = np.bincount(positions, parts, len(mask))
                positions = np.flatnonzero((sums > 0) & mask)
                return positions, sums[positions].astype(np.float64, copy=False)
            order = np.argsort(positions, kind="stable")
            positions = positions[order]
            is_first = np.concatenate(([True], positions[1:] != positions[:-1]))
            positions = positions[is_first]
            parts = np.add.reduceat(parts[order], np.flatnonzero(is_first))
        allowed = mask[positions]
        return positions[allowed], parts[allowed]

    def _norms(self, positions: Positions) -> Scores:
        norms: Scores = view(self.lengths)[positions] * self.norm_per_term + self.norm_base
        return norms

    @staticmethod
    def _saturate(counts: NDArray[np.int64], norms: Scores) -> Scores:
        return counts / (counts + norms)


def _counts(postings: "array[int]", wanted: Positions) -> NDArray[np.int64]:
    """Count a term's occurrences at some positions, which are shifted as in a posting.

    The posting of a wanted position then differs from it in the count's bits alone.
    """
    listed = view(postings)
    counts: NDArray[np.int64] = listed.take(listed.searchsorted(wanted), mode="clip") ^ wanted
    counts[counts > COUNT_MASK] = 0
    return counts


def _kth_highest(scores: Scores, k: int) -> float:
    return float(np.partition(scores, -k)[-k]) if len(scores) >= k else -np.inf
