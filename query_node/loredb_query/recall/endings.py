"""How an episode ended. A prompt resembles the question that opened it, not the decision."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from loredb.v1.storage_pb2 import TRAIT_ASKS
from loredb_query.recall.pool import Pool, Scores

CONTENDERS = 3
CLOSE_TO_BEST = 0.8
ON_TOPIC = 0.5  # of the opening's cosine
ON_TOPIC_BY_WORDS = 0.25
SHARES_WORDS = 0.4
DIGRESSION = 3  # after this many turns on other things, the subject has changed
CLOSING_TURNS = 2
MIN_TURNS = 3
CONCLUSIONS, TRAILING = 6, 1
RELATED = 0.35
SESSIONS, NEAR_BEST = 3, 0.65


def find_ending(pool: Pool, scores: Scores) -> tuple[int, list[int]] | None:
    """An opening among the best candidates, and the turns that closed its episode."""
    for opening in np.argsort(-scores)[:CONTENDERS].tolist():
        if not pool.turns[opening] or scores[opening] < CLOSE_TO_BEST * scores.max():
            continue
        on_topic = _on_topic(pool, opening)
        before, following = pool.turn_at(-1)[opening], pool.turn_at(1)
        changes_subject = before < 0 or not on_topic[before]
        if not (pool.turns[opening] == 1 or (changes_subject and pool.having(TRAIT_ASKS)[opening])):
            continue
        episode, turn, astray = [], opening, 0
        while (turn := int(following[turn])) >= 0 and astray < DIGRESSION:
            astray = 0 if on_topic[turn] else astray + 1
            episode += [] if astray else [turn]
        if len(episode) >= MIN_TURNS - 1:
            return opening, episode[-CLOSING_TURNS:]
    return None


def find_conclusions(pool: Pool, scores: Scores) -> Iterator[tuple[int, list[int]]]:
    """The best of each good session, with its facts on the subject: weightiest, last, then best."""
    sessions, ids, weights = map(pool.column, ("sessions", "ids", "weights"))
    best_first = np.argsort(-scores)
    best_first = best_first[
        (sessions[best_first] > 0) & (scores[best_first] >= NEAR_BEST * scores.max())
    ]
    firsts = np.sort(np.unique(sessions[best_first], return_index=True)[1])
    for hit in best_first[firsts[:SESSIONS]].tolist():
        facts = np.flatnonzero((sessions == sessions[hit]) & (pool.turns == 0))
        facts = facts[ids[facts].argsort()]
        related = _on_topic(pool, hit, RELATED) | (
            pool.bm25 >= SHARES_WORDS * (pool.bm25[hit] or np.inf)
        )
        # An answer need not resemble its question, so the subject is taken to run from the first
        # fact that does to just past the last.
        if len(anchors := np.flatnonzero(related[facts])):
            episode, end = facts[anchors[0] : anchors[-1] + 1 + TRAILING], anchors[-1] - anchors[0]
            closing = np.arange(len(episode)) == end
            ordered = episode[np.lexsort((scores[episode], closing, weights[episode]))[::-1]]
            yield hit, ordered[:CONCLUSIONS].tolist()


def _on_topic(pool: Pool, hit: int, share: float = ON_TOPIC) -> NDArray[np.bool_]:
    by_meaning = pool.cosines >= share * pool.cosines[hit]
    by_words = pool.bm25 >= ON_TOPIC_BY_WORDS * (pool.bm25[hit] or np.inf)
    on_topic: NDArray[np.bool_] = by_meaning | (by_words & np.isnan(pool.cosines))
    return on_topic
