"""Closeness to a date that the question names."""

import numpy as np

from loredb.model.limits import DAY_MS
from loredb_query.recall.ranking import Ranking

DATES_GAIN = 0.4
# In so many days outside the span, the gain falls by a factor of e. People tell of an event in the
# days after it, seldom before.
DAYS_BEFORE = 2
DAYS_AFTER = 7


def add_closeness(ranking: Ranking) -> None:
    """Reward the memories from the span of time that the question names, or from near it."""
    if not ranking.question.span:
        return
    start, end = ranking.question.span
    times = ranking.pool.column("times")
    early = (start - times) / DAYS_BEFORE
    late = (times - end) / DAYS_AFTER
    distance = np.maximum(np.maximum(early, late), 0) / DAY_MS
    ranking.add("dates", DATES_GAIN * np.exp(-distance))
