"""What one query may return, and what each position weighs: filter first, then rank."""

from dataclasses import dataclass, field

import numpy as np

from loredb.internal.storage_pb2 import WEIGHTING_RECALL, WEIGHTING_SEARCH, Weighting
from loredb_storage.index.arrays import NO_POSITIONS, NO_SCORES, Mask, Positions, Scores, best, view
from loredb_storage.index.table import Table


@dataclass(slots=True)
class Ranking:
    """The best positions of a stream, with their raw scores."""

    positions: Positions
    scores: Scores
    cutoff: float  # the last one's weighted score; -inf if there is room for more

    def as_dict(self) -> dict[int, float]:
        return dict(zip(self.positions.tolist(), self.scores.tolist(), strict=True))


NOTHING = Ranking(NO_POSITIONS, NO_SCORES, -np.inf)


@dataclass(slots=True)
class Selection:
    """The positions that a stream may return, how many of them, and how they are weighed."""

    table: Table
    mask: Mask
    limit: int
    weighting: Weighting
    half_life_ms: int
    now: int
    count: int = field(init=False)  # of the positions in the mask

    def __post_init__(self) -> None:
        self.count = int(np.count_nonzero(self.mask))

    @property
    def max_weight(self) -> float:
        """A bound on what `weights` can return."""
        if self.weighting == WEIGHTING_SEARCH:
            return self.table.summary.max_search_weight
        if self.weighting == WEIGHTING_RECALL:
            return self.table.summary.max_recall_weight
        return 1.0

    def among(self, positions: Positions, scores: Scores) -> tuple[Positions, Scores]:
        """Keep those of these positions that the stream may return, with their scores."""
        if self.count == len(self.mask):
            return positions, scores
        allowed = self.mask[positions]
        return positions[allowed], scores[allowed]

    def weights(self, positions: Positions) -> Scores:
        """Return what multiplies each position's raw score: its weight, lessened by its age."""
        columns = self.table.columns
        weights: Scores
        if self.weighting == WEIGHTING_SEARCH:
            weights = view(columns.search_weight)[positions]
        elif self.weighting == WEIGHTING_RECALL:
            weights = view(columns.recall_weight)[positions]
        else:
            weights = np.ones(len(positions))
        if self.half_life_ms:
            age = np.maximum(self.now - view(columns.updated)[positions], 0)
            weights *= np.exp2(-age / float(self.half_life_ms))
        return weights

    def rank(self, positions: Positions, scores: Scores) -> Ranking:
        """Keep the `limit` best of these positions by their weighted scores."""
        weighted = scores * self.weights(positions) if self.weighting else scores
        chosen = best(weighted, positions, view(self.table.columns.id), self.limit)
        cutoff = float(weighted[chosen[-1]]) if len(chosen) == self.limit else -np.inf
        return Ranking(positions[chosen], scores[chosen], cutoff)
