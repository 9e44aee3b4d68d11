"""How an episode ended. A prompt resembles the question that opened it, not the decision."""

import numpy as np

from loredb.v1.storage_pb2 import TRAIT_ASKS
from loredb_query.recall.pool import Pool, Scores

CONTENDERS = 3
CLOSE_TO_BEST = 0.8
ON_TOPIC = 0.5  # of the opening's cosine
ON_TOPIC_BY_WORDS = 0.25
DIGRESSION = 3  # after this many turns on other things, the subject has changed
CLOSING_TURNS = 2
MIN_TURNS = 3


def find_ending(pool: Pool, scores: Scores) -> tuple[int, list[int]] | None:
    """An opening among the best candidates, and the turns that closed its episode."""
    for opening in np.argsort(-scores)[:CONTENDERS].tolist():
        if not pool.turns[opening] or scores[opening] < CLOSE_TO_BEST * scores.max():
            continue
        on_topic = pool.cosines >= ON_TOPIC * pool.cosines[opening]
        by_words = pool.bm25 >= ON_TOPIC_BY_WORDS * (pool.bm25[opening] or np.inf)
        on_topic |= by_words & np.isnan(pool.cosines)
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
