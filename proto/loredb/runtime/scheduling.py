"""Telling the operating system which threads and processes nobody is waiting for."""

import os
import sys
from contextlib import suppress

NICENESS = 10


def never_preempt() -> None:
    """Have this thread wait for a core when it wakes, rather than take that of its waker.

    Linux would otherwise often run it in place of the event loop that gave it work. Its share of
    the processor stays the same, so it may hold the GIL or a lock.
    """
    if sys.platform == "linux":
        with suppress(OSError):  # a sandbox may forbid it
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def lower_process_priority() -> None:
    """Leave the processor to others. Call it from the main thread, before starting any other."""
    os.nice(NICENESS)
    never_preempt()
