"""Keeping two memories that may contradict each other together, with the newer first.

What this does to a score is shown as part of the amendment stage's.
"""

from itertools import combinations

from loredb.model.edge_kinds import CONFLICTS
from loredb_query.recall.ranking import Ranking, Shortlist
from loredb_query.recall.stages.amendment import MARGIN, PART, is_older

MAX_ORDERED = 50


def pair_up(ranking: Ranking) -> None:
    """Record the conflicts. Many are false alarms, so only the best hit brings its other half."""
    index_of = ranking.pool.index_of
    best = int(ranking.scores.argmax())
    for link in ranking.pool.found.links:
        if link.kind != CONFLICTS or not ranking.superseded.isdisjoint((link.origin, link.reached)):
            continue
        ranking.conflicts[link.origin].append(link.reached)
        ranking.conflicts[link.reached].append(link.origin)
        older = index_of.get(link.origin)
        newer = index_of.get(link.reached)
        if older is not None and newer is not None and best in (older, newer):
            other_half = newer if best == older else older
            ranking.raise_to(PART, other_half, ranking.scores[best] - MARGIN)
            ranking.pass_on_relevance(best, [older, newer])


def put_newer_first(ranking: Ranking, shortlist: Shortlist) -> None:
    """Swap the places and scores of a pair that is in the answer with the older first."""
    if not ranking.conflicts:
        return
    index_of = ranking.pool.index_of
    records = shortlist.records
    count = min(len(records), shortlist.top_k, MAX_ORDERED)
    for upper, lower in combinations(range(count), 2):
        first = records[upper]
        second = records[lower]
        if second.id in ranking.conflicts.get(first.id, ()) and is_older(first, second):
            lead = ranking.scores[index_of[first.id]] - ranking.scores[index_of[second.id]]
            ranking.add_to_one(PART, index_of[second.id], lead)
            ranking.add_to_one(PART, index_of[first.id], -lead)
            records[upper] = second
            records[lower] = first
