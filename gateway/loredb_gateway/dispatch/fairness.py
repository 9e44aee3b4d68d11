"""What keeps one tenant from using up the server: rates, turns and a budget of bytes."""

import asyncio
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from time import monotonic
from typing import Any

from loredb.model.errors import Code, LoreError
from loredb.runtime.timeline import Stage

_FEW_BUCKETS = 1024  # not worth pruning


class RateLimiter:
    """A token bucket for each key."""

    def __init__(self, qps: float) -> None:
        self._qps = qps
        self._burst = max(1.0, qps)
        self._buckets: dict[Hashable, tuple[float, float]] = {}  # units, as of when
        self._prune_at = _FEW_BUCKETS

    def spend(self, key: Hashable) -> None:
        """Take one request out of a key's bucket, or refuse it."""
        now = monotonic()
        units = self._units(key, now)
        if units < 1:
            wait_s = (1 - units) / self._qps
            rule = f"over {self._qps:g} requests a second: retry in {wait_s:.2f} s"
            raise LoreError(Code.RATE_LIMITED, rule)
        self._buckets[key] = (units - 1, now)
        if len(self._buckets) > self._prune_at:
            self._prune(now)

    def _prune(self, now: float) -> None:
        """Forget the buckets that are full, as a full one is the same as none."""
        self._buckets = {
            key: bucket
            for key, bucket in self._buckets.items()
            if self._units(key, now) < self._burst
        }
        self._prune_at = _FEW_BUCKETS + 2 * len(self._buckets)

    def _units(self, key: Hashable, now: float) -> float:
        units, since = self._buckets.get(key, (self._burst, now))
        return min(self._burst, units + (now - since) * self._qps)


class RoundRobin:
    """Starts one request for each tenant in each round of the event loop.

    A tenant with a thousand requests waiting then delays another by one request, not a thousand.
    """

    def __init__(self) -> None:
        self._queues: dict[Hashable, deque[asyncio.Future[None]]] = {}

    async def wait_for_turn(self, tenant: Hashable) -> None:
        """Wait for the tenant's turn. Its first request in a round does not wait."""
        loop = asyncio.get_running_loop()
        queue = self._queues.get(tenant)
        if queue is None:
            self._queues[tenant] = deque()
            loop.call_soon(self._start_next, tenant, loop)
        else:
            turn = loop.create_future()
            queue.append(turn)
            with Stage("queue"):
                await turn

    def _start_next(self, tenant: Hashable, loop: asyncio.AbstractEventLoop) -> None:
        if queue := self._queues[tenant]:
            turn = queue.popleft()
            if not turn.cancelled():
                turn.set_result(None)
            loop.call_soon(self._start_next, tenant, loop)
        else:
            del self._queues[tenant]


def slots_by_tenant(size: int) -> Callable[[Hashable], asyncio.Semaphore]:
    """Make a function that gives a tenant's semaphore. Only recent tenants' are kept."""
    return lru_cache(maxsize=4096)(lambda _: asyncio.Semaphore(size))


class OpenCount:
    """Limits how many of something long-lived each tenant has open."""

    def __init__(self, limit: int, plural: str) -> None:
        self._limit = limit
        self._plural = plural
        self._counts = Counter[Hashable]()

    @contextmanager
    def counting(self, tenant: Hashable) -> Iterator[None]:
        """Count one more while the block lasts, or refuse it."""
        if self._counts[tenant] >= self._limit:
            rule = f"{self._limit} {self._plural} are open: close one"
            raise LoreError(Code.RATE_LIMITED, rule)
        self._counts[tenant] += 1
        try:
            yield
        finally:
            self._counts[tenant] -= 1
            if not self._counts[tenant]:
                del self._counts[tenant]


class ByteBudget:
    """The bytes of requests and replies that all connections together may hold.

    When it runs out, whoever holds the most is dropped. Making others wait instead would let
    a few stalled connections block everyone.
    """

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._total = 0
        self._held: dict[Callable[[], object], int] = {}

    def hold(self, drop: Callable[[], object], size: int) -> None:
        """Record how much one holder has now. It is known by `drop`, the function that ends it."""
        self._total += size - self._held.pop(drop, 0)
        if size:
            self._held[drop] = size
        while self._total > self._limit:
            drop_largest = max(self._held, key=self._held.__getitem__)
            self._total -= self._held.pop(drop_largest)
            drop_largest()

    def hold_for_task(self, size: int) -> None:
        """Record how much the current task's request holds, until that task ends."""
        task: Any = asyncio.current_task()
        if task.cancel not in self._held:
            task.add_done_callback(lambda _: self.hold(task.cancel, 0))
        self.hold(task.cancel, size)
