"""A memory's own weight, which storage works out from its importance and confidence."""

import numpy as np

from loredb_query.recall.ranking import Ranking


def scale(ranking: Ranking) -> None:
    """Multiply each score by its memory's weight. A score below zero stays as it is."""
    weights = ranking.pool.column("weights")
    ranking.add("weight", np.maximum(ranking.scores, 0) * (weights - 1))
