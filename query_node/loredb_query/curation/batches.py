"""Reading many texts in the worker, so that one that takes too long costs only itself."""

import logging
from collections.abc import Callable, Sequence

from loredb.model.errors import Code, LoreError
from loredb.runtime.worker import Worker
from loredb_query.language.batches import Item, Result, apply_to_each

BATCH = 100  # between two batches, the worker's other callers get their turn

log = logging.getLogger(__name__)


async def read_each(
    worker: Worker, function: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result | None]:
    """Give the function's result for each item, or None for an item on which it overruns."""
    results: list[Result | None] = []
    for start in range(0, len(items), BATCH):
        results += await _read_batch(worker, function, items[start : start + BATCH])
    return results


async def _read_batch(
    worker: Worker, function: Callable[[Item], Result], items: Sequence[Item]
) -> Sequence[Result | None]:
    try:
        return await worker.run(apply_to_each, function, items)
    except LoreError as error:
        if error.code is not Code.PAYLOAD_TOO_LARGE:
            raise
    if len(items) == 1:
        log.warning("skipping a text that took too long to read")
        return [None]
    results: list[Result | None] = []
    for item in items:
        results += await _read_batch(worker, function, [item])
    return results
