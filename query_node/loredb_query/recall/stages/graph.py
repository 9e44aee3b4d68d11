"""What a memory gains from its tags, source and key, and from the memories linked to it."""

from itertools import compress

from loredb.internal.storage_pb2 import TRAIT_ENDED
from loredb.model.edge_kinds import CONFLICTS, MENTIONS, SUPERSEDES
from loredb_query.recall.ranking import Ranking

NAMES_GAIN = 0.15  # times the match squared: one tag says little, and a whole file name much
# The share of another's lead that a linked memory gains. Conflicts have a stage of their own.
LINK_SHARES = {SUPERSEDES: 1, MENTIONS: 0.1, CONFLICTS: 0}
USUAL_LINK_SHARE = 0.5


def mark_superseded(ranking: Ranking) -> None:
    """Mark the memories that have ended or been replaced, and pass their relevance on."""
    pool = ranking.pool
    ranking.superseded.update(compress(pool.ids, pool.having(TRAIT_ENDED)))
    for link in pool.found.links:
        if link.kind == SUPERSEDES and link.origin in pool.index_of:
            ranking.superseded.add(link.origin)
            if link.reached in pool.index_of:
                successor = pool.index_of[link.reached]
                ranking.pass_on_relevance(pool.index_of[link.origin], [successor])


def add_names(ranking: Ranking) -> None:
    """Reward a match between the question and a memory's tags, source or key.

    It is part of "graph", as those names are what ties a memory to files and entities.
    """
    ranking.add("graph", NAMES_GAIN * ranking.pool.column("names") ** 2)


def add_links(ranking: Ranking) -> None:
    """Give a linked memory part of the other's lead. A successor gains all of it."""
    if not ranking.pool.found.links:
        return
    scores = ranking.scores
    raised = scores.copy()
    # Links come in the order of the walk, so a gain carries on to the next hop.
    for kind, origin, reached in ranking.pool.links():
        gain = LINK_SHARES.get(kind, USUAL_LINK_SHARE) * (raised[origin] - scores[reached])
        raised[reached] = max(raised[reached], scores[reached] + gain)
    ranking.add("graph", raised - scores)
