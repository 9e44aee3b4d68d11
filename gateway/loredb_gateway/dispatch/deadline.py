"""A recall's deadline, which covers the check of its token and every wait on its way inward."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

from loredb.model import limits
from loredb.v1.memory_pb2 import RecallResponse

T = TypeVar("T")

# The query node keeps the deadline too, and can say more of what it had. This lets it speak first.
GRACE_S = 0.25


async def within_deadline(deadline_ms: object, recall: Awaitable[T]) -> T | None:
    """Await a recall, and give None if it is late. Its deadline may not have been checked yet."""
    if not (isinstance(deadline_ms, int | float) and deadline_ms >= 1):
        deadline_ms = limits.DEFAULT_DEADLINE_MS
    deadline_s = min(deadline_ms, limits.MAX_DEADLINE_MS) / 1000
    try:
        async with asyncio.timeout(deadline_s + GRACE_S):
            return await recall
    except TimeoutError:
        return None


def late_answer() -> RecallResponse:
    """Give the empty answer of a recall whose deadline has passed."""
    reason = "the deadline passed while the request waited for the rest of the server"
    return RecallResponse(degraded=True, degraded_reasons=[reason])
