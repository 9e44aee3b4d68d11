"""The time by which memories are dated, expire and pass their retention.

Much that follows from it cannot be undone, and it never steps back. So a jump of the system
clock is believed only once it has lasted.
"""

import logging
import sys
import time
from collections.abc import Callable

Milliseconds = Callable[[], int]

MAX_STEP_MS = 60_000  # a smaller jump is a clock being set right
BELIEVED_AFTER_MS = 3_600_000
# Each goes on while the machine sleeps, so that waking is no jump.
_ELAPSED = time.CLOCK_BOOTTIME if sys.platform == "linux" else time.CLOCK_MONOTONIC

logger = logging.getLogger(__name__)


def elapsed_ms() -> int:
    """Read a clock that nobody can set."""
    return time.clock_gettime_ns(_ELAPSED) // 1_000_000


class SteadyClock:
    """The system's clock, checked against one that only measures elapsed time."""

    def __init__(self, wall: Milliseconds, elapsed: Milliseconds) -> None:
        self._wall = wall
        self._elapsed = elapsed
        self._offset = wall() - elapsed()  # as last believed
        self._jumped_at: int | None = None  # by `elapsed`

    def now(self) -> int:
        """Give the system's time, or while a jump is in doubt, the time without that jump."""
        elapsed = self._elapsed()
        wall = self._wall()
        jump = wall - elapsed - self._offset
        if abs(jump) > MAX_STEP_MS:
            if self._jumped_at is None:
                self._jumped_at = elapsed
                logger.warning(
                    "the system clock has jumped by %+d s; this is ignored unless it lasts %d min",
                    jump // 1000,
                    BELIEVED_AFTER_MS // 60_000,
                )
            if elapsed - self._jumped_at < BELIEVED_AFTER_MS:
                return elapsed + self._offset
        if self._jumped_at is not None:
            logger.warning("going by the system clock again")
            self._jumped_at = None
        self._offset = wall - elapsed
        return wall
