"""Requests come first: background work takes short turns in the gaps between them.

A background job calls `foreground.give_way` between small steps, and while it holds no lock that a
request could wait for. In an idle process that costs next to nothing. While requests come, the jobs
share a turn and then rest, so that few requests meet a step. If requests leave no gap, a turn comes
all the same, so the jobs slow down but never stop.
"""

import asyncio
import os
from collections.abc import Callable
from math import inf
from time import monotonic, sleep

IDLE_S = 0.25  # for this long after a request, another is expected
GAP_S = 0.002  # a client that sends one request after another pauses for less
TURN_S = 0.005
REST_S = 0.015
MAX_WAIT_S = 0.045
MAX_THREAD_WAIT_S = 0.01  # most requests are answered sooner
POLL_S = 0.002
# From its socket to its handler, a request takes this many rounds of the event loop.
ARRIVAL_ROUNDS = 3


class Foreground:
    """The requests that a process is answering. Each is counted for the length of a `with`."""

    def __init__(self, clock: Callable[[], float] = monotonic) -> None:
        self._clock = clock
        self._under_way = 0
        self._busy_since = -inf
        self._answered_at = -inf
        self._turn_ends_at = -inf
        self._is_turn_forced = False  # it is not in a gap, so requests do not interrupt it

    def __enter__(self) -> None:
        if not self._under_way:
            self._busy_since = self._clock()
        self._under_way += 1

    def __exit__(self, *_: object) -> None:
        self._under_way -= 1
        self._answered_at = self._clock()

    @property
    def is_busy(self) -> bool:
        """Whether a request is under way. Any thread may ask."""
        return self._under_way > 0

    def spare_cores(self, limit: int) -> int:
        """Say how many threads a job may keep busy. While requests come, they keep a core."""
        cores = min(os.cpu_count() or 1, limit)
        if not self.is_quiet_for(IDLE_S):
            cores -= 1
        return max(cores, 1)

    async def give_way(self) -> None:
        """Wait until background work may take a step, which is at most MAX_WAIT_S away."""
        give_up = self._clock() + MAX_WAIT_S
        for _ in range(ARRIVAL_ROUNDS):
            await asyncio.sleep(0)
        while not self._may_step():
            now = self._clock()
            is_rested = now >= self._turn_ends_at + REST_S
            is_gap = self.is_quiet_for(GAP_S)
            if (is_rested and is_gap) or now >= give_up:
                self._turn_ends_at = now + TURN_S
                self._is_turn_forced = not is_gap
                return
            await asyncio.sleep(POLL_S)

    def give_way_in_thread(self) -> None:
        """Block a background thread while a request that has only just begun is under way.

        One that takes longer may be waiting for this very thread, so it holds nothing up.
        """
        give_up = self._busy_since + MAX_THREAD_WAIT_S
        while self.is_busy and self._clock() < give_up:
            sleep(POLL_S)

    def _may_step(self) -> bool:
        if self._clock() < self._turn_ends_at:
            return self._is_turn_forced or not self.is_busy
        return self.is_quiet_for(IDLE_S)

    def is_quiet_for(self, seconds: float) -> bool:
        """Say whether no request has been under way for this long."""
        return not self.is_busy and self._clock() >= self._answered_at + seconds


# One for the process, as its roles share one event loop.
foreground = Foreground()
