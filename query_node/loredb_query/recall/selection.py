"""Which of the ranked candidates are worth reading, and why the others are left out."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from loredb.v1.memory_pb2 import LeftOut
from loredb_query.recall.pool import Mask, Scores
from loredb_query.recall.ranking import Ranking

# With `unprompted`, a memory must reach this. It is low because labels miss much that helps.
WORTH_SPEAKING = 0.08
# Among a project's notes everything resembles everything, and the briefing has given the best. So
# a note must be likely, and have these odds over the likeliest from any other session.
WORTH_INTERRUPTING = 0.45
MIN_ODDS_RATIO = 3

Omission = tuple[int, LeftOut.Reason]  # a candidate's index, and why it is left out


def best_first(ranking: Ranking, left_out: list[Omission]) -> Iterator[int]:
    """Give the indices of the candidates to read. Each that is passed over goes in `left_out`."""
    ids = ranking.pool.ids
    sessions = ranking.pool.found.sessions
    max_per_session = ranking.request.max_per_session
    excluded = set(ranking.request.exclude_ids)
    is_likely = _likely(ranking)
    taken_of_session = Counter[int]()
    # Of two equal matches, the newer is more likely to be true.
    for index in np.lexsort((np.array(ids), ranking.scores))[::-1].tolist():
        session = sessions[index] if max_per_session else 0
        if ids[index] in excluded:
            left_out.append((index, LeftOut.REASON_EXCLUDED))
        elif ids[index] in ranking.superseded:
            left_out.append((index, LeftOut.REASON_SUPERSEDED))
        elif not is_likely[index]:
            left_out.append((index, LeftOut.REASON_UNLIKELY))
        elif session and taken_of_session[session] >= max_per_session:
            left_out.append((index, LeftOut.REASON_SESSION_CAP))
        else:
            taken_of_session[session] += 1
            yield index


def _likely(ranking: Ranking) -> Mask:
    """Say which candidates are relevant enough to be given. Only `unprompted` rules any out."""
    if not ranking.request.unprompted:
        return np.ones(len(ranking.relevance), np.bool_)
    if not ranking.request.filter.notes:
        return ranking.relevance >= WORTH_SPEAKING
    is_current = [each not in ranking.superseded for each in ranking.pool.ids]
    return _worth_interrupting(np.where(is_current, ranking.relevance, 0), ranking.pool.sessions)


def _worth_interrupting(chances: Scores, sessions: NDArray[np.int64]) -> Mask:
    """Choose the notes that a prompt gets unasked: one that stands out, and its session's others.

    One decision is often noted in several parts, of which the prompt resembles only one.
    """
    order = np.argsort(-chances)
    best = order[0]
    together: Mask
    if sessions[best]:
        together = sessions == sessions[best]
    else:  # with no session to go by, it may have one companion
        together = np.isin(np.arange(len(chances)), order[:2]) & (chances >= WORTH_INTERRUPTING)
    rival = chances[~together].max(initial=0)
    stands_out = chances[best] * (1 - rival) >= MIN_ODDS_RATIO * rival * (1 - chances[best])
    if chances[best] < WORTH_INTERRUPTING or not stands_out:
        return np.zeros(len(chances), np.bool_)
    return together & (chances >= WORTH_SPEAKING)
