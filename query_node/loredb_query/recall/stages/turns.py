"""The stages that judge a turn of a conversation. Each does nothing if the pool has no turn."""

import numpy as np

from loredb.internal.storage_pb2 import (
    TRAIT_ASKS,
    TRAIT_OTHER_SPEAKER,
    TRAIT_TELLS_TIME,
    TRAIT_TURN,
)
from loredb_query.recall.pool import NO_TURN, relative_to_best
from loredb_query.recall.ranking import INHERITED_RELEVANCE, Ranking

# The share of a neighbour's lead that a turn gains, by where the neighbour is.
NEIGHBOUR_SHARES = {-2: 0.3, -1: 0.4, 1: 0.3, 2: 0.2}
ANSWER_SHARE = 0.5  # more, if the turn before asked a question
SESSION_GAIN = 0.2
OTHER_SPEAKER_GAIN = -0.2
LENGTH_GAIN = 0.07  # times the logarithm of its length over the mean
ASKING_GAIN = -0.05
TELLS_TIME_GAIN = 0.2


def add_neighbours(ranking: Ranking) -> None:
    """Give a turn part of the lead of a turn near it, and more if it answers that one."""
    pool = ranking.pool
    if not pool.has_turns:
        return
    match = ranking.match
    previous = pool.turn_at(-1)
    is_answer = (previous != NO_TURN) & pool.having(TRAIT_ASKS)[previous]
    gains = np.zeros(len(match))
    for offset, share in NEIGHBOUR_SHARES.items():
        if offset == -1:
            neighbour = previous
            gain = np.where(is_answer, share + ANSWER_SHARE, share) * (match[neighbour] - match)
        else:
            neighbour = pool.turn_at(offset)
            gain = share * (match[neighbour] - match)
        gains = np.maximum(gains, np.where(neighbour != NO_TURN, gain, 0))
    ranking.add("neighbours", gains)

    # An answer helps as much as its question matches.
    inherited = np.where(is_answer, INHERITED_RELEVANCE * ranking.relevance[previous], 0)
    ranking.relevance = np.maximum(ranking.relevance, inherited)


def add_session(ranking: Ranking) -> None:
    """Reward a turn whose whole session matches the question.

    A memory that is no turn is its own session, or turns would always have the edge on it.
    """
    pool = ranking.pool
    if not pool.has_turns:
        return
    session_match = relative_to_best(pool.column("session_bm25"))
    match = np.where(pool.having(TRAIT_TURN), session_match, ranking.match)
    ranking.add("session", SESSION_GAIN * match)


def add_speaker(ranking: Ranking) -> None:
    """Mark down other people's turns, if the question names a speaker."""
    pool = ranking.pool
    if not pool.has_turns:
        return
    ranking.add("speaker", np.where(pool.having(TRAIT_OTHER_SPEAKER), OTHER_SPEAKER_GAIN, 0.0))


def add_detail(ranking: Ranking) -> None:
    """Reward turns that say more, that tell rather than ask, and for "when?", that say when."""
    pool = ranking.pool
    if not pool.has_turns:
        return
    gains = LENGTH_GAIN * np.log(pool.column("lengths").clip(0.1, 3))
    if ranking.question.asks_when:
        gains += np.where(pool.having(TRAIT_TELLS_TIME), TELLS_TIME_GAIN, 0)
    gains += np.where(pool.having(TRAIT_ASKS), ASKING_GAIN, 0)
    ranking.add("detail", np.where(pool.having(TRAIT_TURN), gains, 0))
