"""The first score: the match by words and the match by meaning, which together give at most 1."""

import numpy as np

from loredb.v1.memory_pb2 import RecallRequest
from loredb_query.recall.pool import Pool, Scores, relative_to_best
from loredb_query.recall.ranking import Ranking

WORDS_SHARE = 0.5  # and meaning has the rest
COSINE_SPREAD = 0.4  # this far below the best cosine, meaning counts for nothing
FULL_MARKS_COSINE = 0.3  # a best cosine under this is mostly noise
RRF_K = 60  # of reciprocal rank fusion, as memory.proto states it


def add_words_and_meaning(ranking: Ranking) -> None:
    """Join BM25 and the cosine, by their values or by their ranks as the request asks."""
    if ranking.request.fusion == RecallRequest.FUSION_RANK:
        parts = _by_rank(ranking.pool)
    else:
        parts = _by_score(ranking.pool)
    for name, gains in parts.items():
        ranking.add(name, gains)
    ranking.match = ranking.scores.copy()


def _by_score(pool: Pool) -> dict[str, Scores]:
    words = relative_to_best(pool.bm25)
    is_embedded = ~np.isnan(pool.cosines)
    if not is_embedded.any():
        return {"words": words}
    below_best = max(pool.cosines[is_embedded].max(), FULL_MARKS_COSINE) - pool.cosines
    # Beyond the spread a trace remains, so that the weakest still fall in order.
    trace = (2 - below_best) / 1000
    meaning = np.maximum(1 - below_best / COSINE_SPREAD, trace)
    # A memory that has no vector yet is judged by its words alone, not marked down.
    return {
        "words": np.where(is_embedded, WORDS_SHARE * words, words),
        "meaning": np.where(is_embedded, (1 - WORDS_SHARE) * meaning, 0),
    }


def _by_rank(pool: Pool) -> dict[str, Scores]:
    return {
        "words": _reciprocal_ranks(np.where(pool.bm25 > 0, pool.bm25, np.nan)),
        "meaning": _reciprocal_ranks(pool.cosines),
    }


def _reciprocal_ranks(scores: Scores) -> Scores:
    """Score by place, scaled so that the first has a half. A NaN has no place, and gets zero."""
    ranks = (-scores).argsort(kind="stable").argsort() + 1
    return np.where(np.isnan(scores), 0, (RRF_K + 1) / (RRF_K + ranks) / 2)
