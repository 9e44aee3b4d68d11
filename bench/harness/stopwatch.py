"""Timing one piece of work."""

from collections.abc import Callable
from time import perf_counter
from typing import ParamSpec

P = ParamSpec("P")


def seconds_taken(work: Callable[P, object], *args: P.args, **kwargs: P.kwargs) -> float:
    """Call a function, and return how long it took."""
    started = perf_counter()
    work(*args, **kwargs)
    return perf_counter() - started
