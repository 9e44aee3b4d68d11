"""Curation's metric. It is made on first use, so that other roles do not export it."""

from functools import cache

from prometheus_client import Counter


@cache
def failures() -> Counter:
    """Give the counter of what curation could not do."""
    return Counter(
        "loredb_curation_failures_total", "Cycles of curation that failed, and steps skipped."
    )
