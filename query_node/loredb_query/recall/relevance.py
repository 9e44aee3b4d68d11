"""The chance that a memory helps, from evidence that means the same for every question.

A score only orders one question's candidates: the best gets about 1 even when all are useless.
`python -m bench.quality.calibrate` fits the weights, by logistic regression.
"""

from collections.abc import Mapping

import numpy as np

from loredb_query.recall.pool import Scores
from loredb_query.recall.ranking import Ranking

# That the prompt has a subject at all, and does not just steer the conversation.
HAS_SUBJECT = {
    "work": 6.13,
    "bias": 5.0,
    "steering": -26.94,
    "subjects": 1.86,
    "points_back": -0.97,
}
# That a memory helps with such a prompt.
WITH_MEANING = {
    "work": 1.32,
    "bias": -6.4,
    "cosine": 8.92,
    "coverage": 3.19,
    "names": 2.09,
    "size": -0.85,
    "match": 3.53,
}
# Both at once, where there is no vector.
BY_WORDS = {
    "bias": -6.73,
    "coverage": 6.11,
    "names": 2.51,
    "size": -0.48,
    "match": 1.03,
    "subjects": 2.39,
}


def estimate(ranking: Ranking) -> None:
    """Give every candidate its relevance, from its match with the question."""
    evidence = _evidence(ranking)
    with_meaning = _chance(HAS_SUBJECT, evidence) * _chance(WITH_MEANING, evidence)
    ranking.evidence = evidence
    ranking.relevance = np.where(np.isnan(with_meaning), _chance(BY_WORDS, evidence), with_meaning)


def _evidence(ranking: Ranking) -> dict[str, Scores]:
    """Give a column for each name in the weights. Those that need a vector are NaN without one."""
    pool = ranking.pool
    question = ranking.question
    ones = np.ones(len(pool.ids))
    return {
        "bias": ones,
        "cosine": pool.cosines,
        "coverage": pool.column("coverage"),
        "names": pool.column("names"),
        "size": ones * np.log10(max(pool.found.records, 10)),  # more memories, more chance matches
        "match": ranking.match,
        "steering": ones * pool.like_steering,
        "work": ones * pool.like_work,
        "points_back": ones * question.points_back,
        "subjects": ones * np.log(min(question.subjects, 4) + 0.25),
    }


def _chance(weights: Mapping[str, float], evidence: Mapping[str, Scores]) -> Scores:
    columns = np.array([evidence[name] for name in weights])
    log_odds = np.fromiter(weights.values(), float) @ columns
    chance: Scores = 1 / (1 + np.exp(-log_odds))
    return chance
