"""The chance that a memory helps, from evidence that means the same for every question.

A score only orders one question's candidates: the best gets about 1 even when all are useless.
`python -m bench.quality.calibrate` fits the weights, by logistic regression.
"""

from collections.abc import Mapping

import numpy as np

from loredb_query.recall.pool import Pool, Scores
from loredb_query.recall.question import Question

# That the prompt has a subject at all, and does not just steer the conversation.
HAS_SUBJECT = {"bias": 5.92, "steering": -27.77, "subjects": 1.77, "points_back": -0.76}
# That a memory helps with such a prompt.
WITH_MEANING = {
    "bias": -6.27,
    "cosine": 9.77,
    "coverage": 3.31,
    "names": 2.25,
    "size": -0.83,
    "match": 3.18,
}
# Both at once, where there is no vector.
BY_WORDS = {
    "bias": -6.82,
    "coverage": 6.01,
    "names": 2.82,
    "size": -0.46,
    "match": 1.14,
    "subjects": 2.37,
}

# With `unprompted`, a memory must reach this. It is low because labels miss much that helps.
WORTH_SPEAKING = 0.1
INHERITED = 0.9  # by an episode's ending from its opening, and by a successor


def evidence(pool: Pool, question: Question, match: Scores) -> dict[str, Scores]:
    ones = np.ones(len(pool.ids))
    return {
        "bias": ones,
        "cosine": pool.cosines,
        "coverage": pool.column("coverage"),
        "names": pool.column("names"),
        "size": ones * np.log10(max(pool.found.records, 10)),  # more memories, more chance matches
        "match": match,
        "steering": ones * pool.steering,
        "points_back": ones * question.points_back,
        "subjects": ones * np.log(min(question.subjects, 4) + 0.25),
    }


def relevance(facts: dict[str, Scores]) -> Scores:
    def chance(weights: Mapping[str, float]) -> Scores:
        odds = np.fromiter(weights.values(), float) @ np.array([facts[name] for name in weights])
        result: Scores = 1 / (1 + np.exp(-odds))
        return result

    with_meaning = chance(HAS_SUBJECT) * chance(WITH_MEANING)
    return np.where(np.isnan(with_meaning), chance(BY_WORDS), with_meaning)
