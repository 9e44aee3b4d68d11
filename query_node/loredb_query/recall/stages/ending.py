"""How a discussion ended. A prompt resembles the question that opened it, not the decision.

The end is looked for in two places: the last turns before the subject changed, and the facts that
were stored from the same session, which are its conclusions.
"""

import numpy as np

from loredb.internal.storage_pb2 import TRAIT_ASKS
from loredb_query.recall.pool import NO_TURN, Mask, Pool, Scores
from loredb_query.recall.ranking import Ranking

# The closing turns.
MAX_OPENINGS_TRIED = 3
MIN_OPENING_SCORE = 0.8  # of the best score
MIN_TURNS = 3  # on the subject, with the opening
MAX_DIGRESSION = 3  # after this many turns on other things, the subject has changed
CLOSING_TURNS = 2
CLOSING_SHARE = 0.65  # of their opening's score, to which they are raised

# The conclusions.
MAX_SESSIONS = 3
MIN_HIT_SCORE = 0.65  # of the best score, for the best hit of a session
MAX_CONCLUSIONS = 6
TRAILING_FACTS = 1
CONCLUSION_SHARE = 0.99  # of their hit's score, to which the first is raised
CONCLUSION_STEP = 0.03  # and each of the others so much less
ON_THE_WAY_SHARE = 0.7  # of their own, for the turns that led to them: many are wrong guesses

# To be on a hit's subject, a memory needs such a share of that hit's cosine or BM25.
TURN_COSINE = 0.5
FACT_COSINE = 0.35
FACT_BM25 = 0.4
UNEMBEDDED_BM25 = 0.25


def raise_endings(ranking: Ranking) -> None:
    """Raise the conclusions of the best sessions, and the turns that closed the best opening."""
    pool = ranking.pool
    if ranking.request.filter.notes:
        return  # each stands alone, and its session's others are on other things
    if not any(pool.found.sessions[:]):
        return
    scores = ranking.scores
    raised = scores.copy()
    for hit in _best_of_sessions(pool, scores):
        conclusions = _conclusions(pool, scores, hit)
        if not conclusions:
            continue
        on_the_way = (pool.sessions == pool.sessions[hit]) & (pool.turns > 0) & (scores > 0)
        raised[on_the_way] *= ON_THE_WAY_SHARE
        raised[hit] = scores[hit]
        shares = CONCLUSION_SHARE - CONCLUSION_STEP * np.arange(len(conclusions))
        raised[conclusions] = np.maximum(raised[conclusions], shares * scores[hit])
        ranking.pass_on_relevance(hit, conclusions)

    for opening in np.argsort(-scores)[:MAX_OPENINGS_TRIED].tolist():
        if not pool.turns[opening] or scores[opening] < MIN_OPENING_SCORE * scores.max():
            continue
        if closing := _closing_turns(pool, opening):
            raised[closing] = np.maximum(raised[closing], CLOSING_SHARE * scores[opening])
            ranking.pass_on_relevance(opening, closing)
            break
    ranking.replace_scores("ending", raised)


def _best_of_sessions(pool: Pool, scores: Scores) -> list[int]:
    """Give the best hit of each of the best few sessions."""
    best_first = np.argsort(-scores)
    is_good = (pool.sessions > 0) & (scores >= MIN_HIT_SCORE * scores.max())
    good = best_first[is_good[best_first]]
    _, first_of_each = np.unique(pool.sessions[good], return_index=True)
    hits: list[int] = good[np.sort(first_of_each)[:MAX_SESSIONS]].tolist()
    return hits


def _conclusions(pool: Pool, scores: Scores, hit: int) -> list[int]:
    """List the facts of a hit's session on its subject: the weightiest, the last, then the best."""
    facts = np.flatnonzero((pool.sessions == pool.sessions[hit]) & (pool.turns == 0))
    if not len(facts):
        return []
    facts = facts[pool.column("ids")[facts].argsort()]
    resembles_hit = _on_subject(pool, hit, FACT_COSINE) | _shares_words(pool, hit, FACT_BM25)
    resembling = np.flatnonzero(resembles_hit[facts])
    if not len(resembling):
        return []
    # An answer need not resemble its question, so the subject is taken to run from the first fact
    # that does to just past the last.
    first = resembling[0]
    last = resembling[-1]
    on_subject = facts[first : last + 1 + TRAILING_FACTS]
    is_last = on_subject == facts[last]
    worst_first = np.lexsort((scores[on_subject], is_last, pool.column("weights")[on_subject]))
    conclusions: list[int] = on_subject[worst_first[::-1][:MAX_CONCLUSIONS]].tolist()
    return conclusions


def _closing_turns(pool: Pool, opening: int) -> list[int]:
    """Give the last turns of the discussion that a turn opened, or nothing if it opened none."""
    on_subject = _on_subject(pool, opening, TURN_COSINE)
    previous = pool.turn_at(-1)[opening]
    changes_subject = previous == NO_TURN or not on_subject[previous]
    asks_something_new = changes_subject and pool.having(TRAIT_ASKS)[opening]
    if not (pool.turns[opening] == 1 or asks_something_new):
        return []
    following = pool.turn_at(1)
    discussion = [opening]
    digression = 0
    turn = int(following[opening])
    while turn != NO_TURN and digression < MAX_DIGRESSION:
        if on_subject[turn]:
            discussion.append(turn)
            digression = 0
        else:
            digression += 1
        turn = int(following[turn])
    return discussion[-CLOSING_TURNS:] if len(discussion) >= MIN_TURNS else []


def _on_subject(pool: Pool, hit: int, cosine_share: float) -> Mask:
    """Say which candidates are on a hit's subject: by meaning, or without a vector, by words."""
    by_meaning = pool.cosines >= cosine_share * pool.cosines[hit]
    by_words = _shares_words(pool, hit, UNEMBEDDED_BM25) & np.isnan(pool.cosines)
    on_subject: Mask = by_meaning | by_words
    return on_subject


def _shares_words(pool: Pool, hit: int, bm25_share: float) -> Mask:
    """Say which candidates reach a share of a hit's BM25. None does if the hit matched no word."""
    least = bm25_share * pool.bm25[hit] if pool.bm25[hit] else np.inf
    reaches: Mask = pool.bm25 >= least
    return reaches
