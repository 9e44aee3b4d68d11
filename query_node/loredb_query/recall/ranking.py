"""What the stages work on: each candidate's score and relevance so far."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from loredb.v1.memory_pb2 import RecallRequest
from loredb.v1.record_pb2 import Memory
from loredb_query.language.question import Question
from loredb_query.recall.pool import Pool, Scores

INHERITED_RELEVANCE = 0.9  # the share that passes to an answer, an ending or a successor


class Shortlist(NamedTuple):
    """The best candidates, once they have been read."""

    records: list[Memory]  # best first
    top_k: int  # how many of them the answer has room for
    verdicts: list[float]  # the reranker's, on as many of the first as it had time for


class Ranking:
    """One question's candidates as the stages leave them. Each array is in the pool's order.

    A score orders the candidates, and is the sum of its named parts. A relevance is the chance
    that the memory helps, which means the same for every question.
    """

    def __init__(self, pool: Pool, question: Question, request: RecallRequest) -> None:
        self.pool = pool
        self.question = question
        self.request = request
        size = len(pool.ids)
        self.scores: Scores = np.zeros(size)
        self.parts: dict[str, Scores] = {}  # by the names that `explain` shows
        self.match: Scores = np.zeros(size)  # the score from words and meaning alone
        self.relevance: Scores = np.zeros(size)
        self.evidence: dict[str, Scores] = {}  # from which the relevance was estimated
        self.superseded: set[int] = set()  # ids
        self.conflicts: dict[int, list[int]] = defaultdict(list)  # ids, by the other's id

    def add(self, name: str, gains: Scores) -> None:
        """Add to every candidate's score, as the part of this name."""
        if name in self.parts:
            self.parts[name] = self.parts[name] + gains
            self.scores = np.add.reduce(list(self.parts.values()))
        else:
            self.parts[name] = gains
            self.scores = self.scores + gains

    def add_to_one(self, name: str, index: int, gain: float) -> None:
        """Add to one candidate's score, as the part of this name."""
        if name not in self.parts:
            self.parts[name] = np.zeros(len(self.scores))
        self.parts[name][index] += gain
        self.scores[index] += gain

    def raise_to(self, name: str, index: int, least: float) -> None:
        """Raise one candidate's score to `least`, unless it is higher already."""
        self.add_to_one(name, index, max(least - self.scores[index], 0))

    def replace_scores(self, name: str, scores: Scores) -> None:
        """Set every candidate's score. The difference becomes a new part of this name."""
        self.parts[name] = scores - self.scores
        self.scores = scores

    def pass_on_relevance(self, origin: int, heirs: list[int]) -> None:
        """Make some candidates nearly as relevant as the one that leads to them."""
        inherited = INHERITED_RELEVANCE * self.relevance[origin]
        self.relevance[heirs] = np.maximum(self.relevance[heirs], inherited)

    def sort(self, records: list[Memory]) -> None:
        """Put candidates that have been read in the order of their scores, best first."""
        index_of = self.pool.index_of
        records.sort(key=lambda record: -self.scores[index_of[record.id]])
