"""The verdicts of the optional cross-encoder, which has read the question with each memory."""

import numpy as np

from loredb_query.recall.ranking import Ranking, Shortlist

RERANK_GAIN = 0.5  # for the best verdict; the worst gains nothing


def add_verdicts(ranking: Ranking, shortlist: Shortlist) -> None:
    """Add the verdicts. They only ever raise a score, so what was not judged stays behind."""
    if not shortlist.verdicts:
        return
    verdicts = np.array(shortlist.verdicts)
    judged = [ranking.pool.index_of[record.id] for record in shortlist.records[: len(verdicts)]]
    gains = np.zeros(len(ranking.scores))
    gains[judged] = RERANK_GAIN * (verdicts - verdicts.min()) / (np.ptp(verdicts) or 1)
    ranking.add("rerank", gains)
    ranking.sort(shortlist.records)
