"""One score from the candidates' raw ones, stage by stage. Pure: columns in, columns out.

Words and meaning together give at most 1, and the other stages add to that. The constants were
tuned coarsely on the sets in docs/recall.md, whose ablation shows what each stage earns.
"""

from collections.abc import Container

import numpy as np

from loredb.model.edge_kinds import CONFLICTS, MENTIONS, SUPERSEDES
from loredb.model.limits import DAY_MS
from loredb.v1 import storage_pb2 as st
from loredb.v1.memory_pb2 import RecallRequest as Ask
from loredb_query.api.search import RRF_K
from loredb_query.recall.pool import Pool, Scores
from loredb_query.recall.question import Question

WORDS = 0.5  # and meaning has the rest
COSINE_SPREAD = 0.4  # this far below the best cosine, meaning counts for nothing
FULL_MARKS_COSINE = 0.3  # a best cosine under this is mostly noise
NAMES = 0.15  # times the match squared: one tag says little, and a whole file name much
HOP = 0.5
HOPS = {SUPERSEDES: 1, MENTIONS: 0.1, CONFLICTS: 0}  # a conflict is dealt with last
# The share of a neighbour's lead that a turn gains, by where the neighbour is.
NEIGHBOURS = {-2: 0.3, -1: 0.4, 1: 0.3, 2: 0.2}
ANSWER = 0.5  # more, if the turn before asked a question
SESSION = 0.2
OTHER_SPEAKER = -0.2
LENGTH, ASKS, TELLS_TIME = 0.07, -0.05, 0.2
DATES = 0.4
# People tell of an event in the days after it, seldom before.
DAYS_BEFORE, DAYS_AFTER = 2, 7


def score(
    pool: Pool, question: Question, by_rank: bool, without: Container[int]
) -> dict[str, Scores]:
    """Each stage's part of every candidate's score."""
    parts = _ranked_streams(pool) if by_rank else _streams(pool)
    match = total(parts)
    if Ask.STAGE_GRAPH not in without:
        parts["graph"] = NAMES * pool.column("names") ** 2
    if pool.has_turns:
        for stage, name, part in (
            (Ask.STAGE_NEIGHBOURS, "neighbours", _neighbours),
            (Ask.STAGE_SESSION, "session", _session),
            (Ask.STAGE_SPEAKER, "speaker", _speaker),
            (Ask.STAGE_DETAIL, "detail", _detail),
        ):
            if stage not in without:
                parts[name] = part(pool, question, match)
    if question.span and Ask.STAGE_DATES not in without:
        parts["dates"] = _dates(pool, question.span)
    if pool.found.links:
        parts["graph"] = parts.get("graph", 0) + _along_links(pool, total(parts))
    parts["weight"] = np.maximum(total(parts), 0) * (pool.column("weights") - 1)
    return parts


def total(parts: dict[str, Scores]) -> Scores:
    summed: Scores = np.add.reduce(list(parts.values()))
    return summed


def _relative(scores: Scores) -> Scores:
    return scores / (scores.max() or 1)


def _streams(pool: Pool) -> dict[str, Scores]:
    words, embedded = _relative(pool.bm25), ~np.isnan(pool.cosines)
    if not embedded.any():
        return {"words": words}
    below_best = max(pool.cosines[embedded].max(), FULL_MARKS_COSINE) - pool.cosines
    # Beyond the spread a trace remains, so that the weakest still fall in order.
    meaning = np.maximum(1 - below_best / COSINE_SPREAD, (2 - below_best) / 1000)
    # A memory that has no vector yet is judged by its words alone, not marked down.
    return {
        "words": np.where(embedded, WORDS * words, words),
        "meaning": np.where(embedded, (1 - WORDS) * meaning, 0),
    }


def _ranked_streams(pool: Pool) -> dict[str, Scores]:
    """Reciprocal rank, scaled so that the first in both streams has 1."""
    parts = {}
    for name, raw in (
        ("words", np.where(pool.bm25 > 0, pool.bm25, np.nan)),
        ("meaning", pool.cosines),
    ):
        ranks = (-raw).argsort(kind="stable").argsort() + 1
        parts[name] = np.where(np.isnan(raw), 0, (RRF_K + 1) / (RRF_K + ranks) / 2)
    return parts


def _neighbours(pool: Pool, question: Question, match: Scores) -> Scores:
    gain = np.zeros(len(match))
    for offset, share in NEIGHBOURS.items():
        other = pool.turn_at(offset)
        shares = share + ANSWER * pool.having(st.TRAIT_ASKS)[other] * (offset == -1)
        gain = np.maximum(gain, np.where(other >= 0, shares * (match[other] - match), 0))
    return gain


def _session(pool: Pool, question: Question, match: Scores) -> Scores:
    """A memory that is no turn is its own session, or turns would always have the edge on it."""
    of_session = _relative(pool.column("session_bm25"))
    return SESSION * np.where(pool.having(st.TRAIT_TURN), of_session, match)


def _speaker(pool: Pool, question: Question, match: Scores) -> Scores:
    return np.where(pool.having(st.TRAIT_OTHER_SPEAKER), OTHER_SPEAKER, 0.0)


def _detail(pool: Pool, question: Question, match: Scores) -> Scores:
    """Turns that say more, tell rather than ask, and for "when?" those that say when."""
    length = LENGTH * np.log(pool.column("lengths").clip(0.1, 3))
    timely = TELLS_TIME * (question.asks_when & pool.having(st.TRAIT_TELLS_TIME))
    return np.where(
        pool.having(st.TRAIT_TURN), length + timely + ASKS * pool.having(st.TRAIT_ASKS), 0
    )


def _dates(pool: Pool, span: tuple[int, int]) -> Scores:
    times = pool.column("times")
    early, late = (span[0] - times) / DAYS_BEFORE, (times - span[1]) / DAYS_AFTER
    closeness: Scores = np.exp(-np.maximum(np.maximum(early, late), 0) / DAY_MS)
    return DATES * closeness


def _along_links(pool: Pool, scores: Scores) -> Scores:
    """A linked memory gains part of the other's lead. A successor gains all of it."""
    raised = scores.copy()
    for link in pool.found.links:
        origin, reached = pool.index_of.get(link.origin), pool.index_of.get(link.reached)
        if origin is not None and reached is not None:
            gain = HOPS.get(link.kind, HOP) * (raised[origin] - scores[reached])
            raised[reached] = max(raised[reached], scores[reached] + gain)
    return raised - scores
