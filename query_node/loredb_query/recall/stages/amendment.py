"""Putting a memory that amends another ahead of it."""

from itertools import product

from loredb.model.edge_kinds import AMENDS, REVERTS
from loredb.model.memories import true_from
from loredb.v1.record_pb2 import Memory
from loredb_query.language.replacement import mentions, replaced_names
from loredb_query.recall.ranking import Ranking, Shortlist

PART = "amendment"
MARGIN = 0.02  # between the scores of two memories that are put side by side
MAX_COMPARED = 20


def follow_edges(ranking: Ranking) -> None:
    """Put a memory before one that it has an edge to which amends or reverts it."""
    for kind, older, newer in ranking.pool.links():
        if kind in (AMENDS, REVERTS):
            _put_before(ranking, newer, older)
            ranking.pass_on_relevance(older, [newer])


def follow_wording(ranking: Ranking, shortlist: Shortlist) -> None:
    """Put a memory that says what it replaces before the older ones that name that thing."""
    index_of = ranking.pool.index_of
    compared = shortlist.records[:MAX_COMPARED]
    replaced = {record.id: replaced_names(record.data) for record in compared}
    for newer in compared:
        for name, older in product(replaced[newer.id], compared):
            if not is_older(older, newer) or name in replaced[older.id]:
                continue
            if mentions(older.data, name):
                _put_before(ranking, index_of[newer.id], index_of[older.id])
    if PART in ranking.parts:
        ranking.sort(shortlist.records)


def is_older(one: Memory, other: Memory) -> bool:
    """Say whether one memory is from before the other. At equal times, the ids decide."""
    return (true_from(one), one.id) < (true_from(other), other.id)


def _put_before(ranking: Ranking, newer: int, older: int) -> None:
    ranking.raise_to(PART, newer, ranking.scores[older] + MARGIN)
