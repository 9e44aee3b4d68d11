"""The time, in the unit that records keep it in."""

from time import time_ns


def now_ms() -> int:
    """Give the milliseconds since 1970, by this node's clock and not storage's."""
    return time_ns() // 1_000_000
