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

K1 = 1.2
FIRST_POSTINGS = 1024  # scoring this many costs about as much as deciding not to
FEW = 40  # and looking this many up, as pruning them
MAX_CORPORA = 8
ROUNDING = 1 - 1e-9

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
        return math.log(1 + (self.documents - frequency + 0.5) / (frequency + 0.5))


class TextIndex:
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
        """`key` must differ whenever `visible` does."""
        if (corpus := self._corpora.get(key)) is None:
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
        lists, known = self.postings.lists, statistics.frequencies
        held = [
            (statistics.idf(known[t]) * (K1 + 1), lists[t])
            for t in terms
            if known[t] and t in lists
        ]
        held.sort(key=lambda term: -term[0])
        return TextQuery(self.lengths, held, K1 * (1 - b), K1 * b / statistics.mean_length)

    def dump(self) -> State:
        return {"lengths": self.lengths, "postings": self.postings.dump()}

    def restore(self, state: State) -> Iterator[None]:
        self.lengths = state["lengths"]
        return self.postings.restore(state["postings"])


@dataclass(slots=True)
class TextQuery:
    lengths: "array[int]"
    terms: "list[Term]"  # rarest first
    norm_base: float
    norm_per_term: float

    def top(self, selection: Selection) -> Ranking:
        if not self.terms:
            return selection.rank(NO_POSITIONS, NO_SCORES)
        sizes = list(accumulate(len(postings) for _, postings in self.terms))
        # rest[n] is the most that the terms from n on can add together.
        rest = list(accumulate((bound for bound, _ in reversed(self.terms)), initial=0.0))[::-1]
        heaviest, limit = selection.max_weight, selection.limit

        scanned, enough, budget = 0, len(self.terms), FIRST_POSTINGS
        while scanned < enough:
            scanned = min(enough, max(scanned + 1, bisect_right(sizes, budget)))
            budget = 8 * sizes[scanned - 1]
            positions, scores = self._scan(scanned, selection.mask)
            weights = selection.weights(positions)
            floor = _kth(scores * weights, limit)
            enough = next((n for n, most in enumerate(rest) if most * heaviest < floor), enough)

        for n in range(scanned, len(self.terms)):
            if len(positions) > limit + FEW:
                floor = max(floor, _kth(scores * weights, limit))
                hopeful = np.flatnonzero((scores + rest[n]) * weights >= floor * ROUNDING)
                positions, scores, weights = positions[hopeful], scores[hopeful], weights[hopeful]
            bound, postings = self.terms[n]
            counts = _counts(postings, positions << COUNT_BITS)
            scores += self._saturate(counts, self._norms(positions)) * bound
        return selection.rank(positions, scores)

    def scores(self, positions: Positions) -> tuple[Scores, Scores]:
        """BM25, and the sum of the idf of the terms that each position holds."""
        if not self.terms:
            return np.zeros(len(positions)), np.zeros(len(positions))
        wanted, bounds = positions << COUNT_BITS, np.array([bound for bound, _ in self.terms])
        counts = np.stack([_counts(postings, wanted) for _, postings in self.terms])
        bm25 = bounds @ self._saturate(counts, self._norms(positions))
        return bm25, bounds @ (counts > 0) / (K1 + 1)

    def _scan(self, count: int, mask: Mask) -> tuple[Positions, Scores]:
        """The partial scores of every position that holds one of the first `count` terms."""
        bounds, lists = zip(*self.terms[:count], strict=True)
        postings = np.frombuffer(b"".join(lists), np.int64)
        positions = postings >> COUNT_BITS
        parts = self._saturate(postings & COUNT_MASK, self._norms(positions))
        parts *= np.repeat(bounds, [len(each) for each in lists]) if count > 1 else bounds[0]
        if count > 1 and len(positions) * 16 > len(mask):
            sums = np.bincount(positions, parts, len(mask))
            positions = np.flatnonzero((sums > 0) & mask)
            return positions, sums[positions].astype(np.float64, copy=False)
        if count > 1:
            order = np.argsort(positions, kind="stable")
            positions = positions[order]
            first = np.concatenate(([True], positions[1:] != positions[:-1]))
            positions, parts = (
                positions[first],
                np.add.reduceat(parts[order], np.flatnonzero(first)),
            )
        allowed = mask[positions]
        return positions[allowed], parts[allowed]

    def _norms(self, positions: Positions) -> Scores:
        norms: Scores = view(self.lengths)[positions] * self.norm_per_term + self.norm_base
        return norms

    @staticmethod
    def _saturate(counts: NDArray[np.int64], norms: Scores) -> Scores:
        return counts / (counts + norms)


def _counts(postings: "array[int]", wanted: Positions) -> NDArray[np.int64]:
    """A posting of a wanted position, shifted, differs from it in the count's bits alone."""
    listed = view(postings)
    counts: NDArray[np.int64] = listed.take(listed.searchsorted(wanted), mode="clip") ^ wanted
    counts[counts > COUNT_MASK] = 0
    return counts


def _kth(scores: Scores, k: int) -> float:
    return float(np.partition(scores, -k)[-k]) if len(scores) >= k else -np.inf
