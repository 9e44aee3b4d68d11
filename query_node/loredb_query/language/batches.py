"""Many texts in one call to the worker."""

from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def apply_to_each(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Give the function's result for each item, in order."""
    return [function(item) for item in items]
