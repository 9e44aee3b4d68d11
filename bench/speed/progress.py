"""Plain lines that say how far a run has got."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter, strftime


@contextmanager
def step(name: str) -> Iterator[None]:
    """Say when a block starts, and how long it took."""
    started = perf_counter()
    _say(f"{name} ...")
    outcome = "failed after"
    try:
        yield
        outcome = "took"
    finally:
        _say(f"{name} {outcome} {perf_counter() - started:.1f} s")


def _say(text: str) -> None:
    print(strftime("%H:%M:%S"), text, file=sys.stderr, flush=True)
