"""Watching and pausing processes together with their descendants.

A process group would not do, as a server's workers have sessions of their own.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from time import perf_counter, sleep

import psutil

POLL_S = 0.25
BUSY_SHARE = 0.1  # of one core
IDLE_S = 1.5  # longer than the pause for which indexing waits after a burst of writes
IDLE_TIMEOUT_S = 1200


def resident_mb(pids: Iterable[int]) -> float:
    """Add up the resident memory. A fork is left out, as its pages are its parent's."""
    size_bytes = 0
    for pid in pids:
        parent = psutil.Process(pid)
        size_bytes += parent.memory_info().rss
        for child in parent.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if child.cmdline() != parent.cmdline():
                    size_bytes += child.memory_info().rss
    return size_bytes / 2**20


def wait_until_idle(pids: Sequence[int]) -> float:
    """Wait until the processor has been left alone for a while, and return how long it was used."""
    started = perf_counter()
    last_busy = started
    used_s = _processor_s(pids)
    while perf_counter() < last_busy + IDLE_S:
        if perf_counter() > started + IDLE_TIMEOUT_S:
            raise RuntimeError("gave up waiting until the server is idle")
        sleep(POLL_S)
        before_s = used_s
        used_s = _processor_s(pids)
        if used_s - before_s > BUSY_SHARE * POLL_S:
            last_busy = perf_counter()
    return last_busy - started


def pause(pids: Iterable[int]) -> None:
    """Stop processes by SIGSTOP."""
    for process in _with_descendants(pids):
        with suppress(psutil.NoSuchProcess):
            process.suspend()


def resume(pids: Iterable[int]) -> None:
    """Let paused processes go on."""
    for process in _with_descendants(pids):
        with suppress(psutil.NoSuchProcess):
            process.resume()


@contextmanager
def paused(pids: Sequence[int]) -> Iterator[None]:
    """Pause processes for the length of a block."""
    try:
        pause(pids)
        yield
    finally:
        resume(pids)


@contextmanager
def resumed(pids: Sequence[int]) -> Iterator[None]:
    """Let paused processes run for the length of a block."""
    resume(pids)
    try:
        yield
    finally:
        pause(pids)


def _processor_s(pids: Iterable[int]) -> float:
    seconds = 0.0
    for process in _with_descendants(pids):
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            seconds += times.user + times.system + times.children_user + times.children_system
    return seconds


def _with_descendants(pids: Iterable[int]) -> Iterator[psutil.Process]:
    """Give each process before listing its children, so that one just paused can add no more."""
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(pid)
            yield process
            yield from _with_descendants(child.pid for child in process.children())
