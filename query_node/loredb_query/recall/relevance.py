"""The chance that a memory helps, from evidence that means the same for every question.

A score only orders one question's candidates: the best gets about 1 even when all are useless.
`python -m bench.quality.calibrate` fits the weights, by logistic regression.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from loredb_query.recall.pool import Pool, Scores
from loredb_query.recall.question import Question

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

# With `unprompted`, a memory must reach this. It is low because labels miss much that helps.
WORTH_SPEAKING = 0.08
# Among a project's notes everything resembles everything, and the briefing has given the best. So
# a note must be likely, and have these odds over the likeliest from any other session.
WORTH_INTERRUPTING = 0.45
STANDS_OUT = 3
INHERITED = 0.9  # by an answer, an episode's ending and a successor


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
        "work": ones * pool.work,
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


def worth_interrupting(chances: Scores, sessions: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Choose the notes that a prompt gets unasked: one that stands out, and its session's others.

    One decision is often noted in several parts, of which the prompt resembles only one.
    """
    order = np.argsort(-chances)
    best = order[0]
    together: NDArray[np.bool_] = sessions == sessions[best]
    if not sessions[best]:  # with no session to go by, it may have one companion
        together = np.isin(np.arange(len(chances)), order[:2]) & (chances >= WORTH_INTERRUPTING)
    rival = chances[~together].max(initial=0)
    stands_out = chances[best] * (1 - rival) >= STANDS_OUT * rival * (1 - chances[best])
    if chances[best] < WORTH_INTERRUPTING or not stands_out:
        return np.zeros(len(chances), np.bool_)
    return together & (chances >= WORTH_SPEAKING)
