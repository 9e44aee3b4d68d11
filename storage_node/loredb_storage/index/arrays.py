"""Columns are `array`s, which append cheaply, read through numpy views, which copy nothing.

An array cannot grow while a view of it exists, so no view may outlive a synchronous call.
"""

from array import array
from typing import Any

import numpy as np
from numpy.typing import NDArray

Positions = NDArray[np.int64]
Scores = NDArray[np.float64]
Mask = NDArray[np.bool_]

NO_POSITIONS: Positions = np.empty(0, np.int64)
NO_SCORES: Scores = np.empty(0)


def view(column: "array[Any]") -> NDArray[Any]:
    """Show a column as a numpy array that shares its memory."""
    return np.frombuffer(column, column.typecode)


def size_bytes(column: "array[Any]") -> int:
    """Return the bytes that a column's items take."""
    return len(column) * column.itemsize


def kth_highest(keys: NDArray[Any], k: int) -> Any:
    """Return the lowest of the `k` highest keys, of which there must be that many."""
    # Partitioning from the top is twenty times slower when most keys tie below it, as scores do.
    negated = -keys
    negated.partition(k - 1)
    return -negated[k - 1]


def best(keys: NDArray[Any], positions: Positions, ids: NDArray[Any], limit: int) -> Positions:
    """Return the indices of the `limit` highest keys, best first. Ties go to the lower id.

    There is a key for each of `positions`, and `ids` is a whole column.
    """
    if len(keys) <= 4 * limit + 64:  # too few for partitioning to pay
        return np.lexsort((ids[positions], -keys))[:limit]
    near: Positions = (keys >= kth_highest(keys, limit)).nonzero()[0]
    return near[np.lexsort((ids[positions[near]], -keys[near]))[:limit]]
