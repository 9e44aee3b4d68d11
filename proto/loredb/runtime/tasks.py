"""Sharing the event loop: long work in short slices, and background jobs that survive errors."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from time import perf_counter
from typing import Any, Literal, TypeVar, TypeVarTuple

from loredb.runtime.scheduling import never_preempt

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

SLICE_S = 0.001
LONG_STEP_S = 0.02
RETRY_S = 1.0
MAX_BACKGROUND_THREADS = 32  # more than the jobs use at once, so that none queues behind another

_background_threads = ThreadPoolExecutor(MAX_BACKGROUND_THREADS, "background", never_preempt)

log = logging.getLogger(__name__)
_unawaited: set[asyncio.Task[None]] = set()  # the loop alone would not keep them


class Pacer:
    """Lets other tasks run about once a millisecond, from inside a long loop."""

    def __init__(self) -> None:
        self._until = perf_counter() + SLICE_S

    def is_due(self) -> bool:
        """Say whether the slice is over. The hottest loops ask first, to save a coroutine."""
        return perf_counter() > self._until

    async def yield_if_due(self) -> None:
        """Let other tasks run, if this one has had its slice."""
        overrun_s = perf_counter() - self._until
        if overrun_s > 0:
            # A request takes several rounds of the loop, and must not meet a long step in each.
            await asyncio.sleep(SLICE_S if overrun_s > LONG_STEP_S else 0)
            self._until = perf_counter() + SLICE_S


class WatchedLock(asyncio.Lock):
    """A lock whose holder can see, from any thread, that it keeps another task waiting."""

    def __init__(self) -> None:
        super().__init__()
        self.waiting = 0

    async def acquire(self) -> Literal[True]:
        self.waiting += 1
        try:
            return await super().acquire()
        finally:
            self.waiting -= 1


class Interruptions:
    """Waits that can all be cut short, each then ending as if it had timed out."""

    def __init__(self) -> None:
        self._waits: set[asyncio.Timeout] = set()

    @asynccontextmanager
    async def wait(self, seconds: float | None = None) -> AsyncIterator[None]:
        """Raise TimeoutError from the block after `seconds`, or when it is interrupted."""
        async with asyncio.timeout(seconds) as timeout:
            self._waits.add(timeout)
            try:
                yield
            finally:
                self._waits.remove(timeout)

    def interrupt(self) -> None:
        """Cut short every wait that is under way."""
        for timeout in self._waits:
            if not timeout.expired():
                timeout.reschedule(0)


def in_background_thread(
    function: Callable[[*Arguments], T], *arguments: *Arguments
) -> "asyncio.Future[T]":
    """Make a background job's blocking call, which must release the GIL, in another thread."""
    return asyncio.wrap_future(_background_threads.submit(function, *arguments))


async def finish_in_background_thread(
    function: Callable[[*Arguments], T], *arguments: *Arguments
) -> T:
    """Do the same, but wait for the call even when cancelled, so that a lock is kept until then."""
    call = in_background_thread(function, *arguments)
    try:
        return await asyncio.shield(call)
    finally:
        await asyncio.wait([call])


def start_unawaited(work: Coroutine[Any, Any, None]) -> None:
    """Run a coroutine as a task that nobody waits for, and keep that task until it ends."""
    task = asyncio.create_task(work)
    _unawaited.add(task)
    task.add_done_callback(_unawaited.discard)


async def wait_for_event(event: asyncio.Event, seconds: float) -> bool:
    """Wait for an event for at most this long, and say whether it was set."""
    try:
        async with asyncio.timeout(seconds):
            return await event.wait()
    except TimeoutError:
        return False


@asynccontextmanager
async def repeating(*steps: Callable[[], Awaitable[None]]) -> AsyncIterator[None]:
    """Run each step over and over in a task of its own while the block lasts."""
    tasks = [asyncio.create_task(_repeat(step)) for step in steps]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _repeat(step: Callable[[], Awaitable[None]]) -> None:
    """Run a step for ever. A failure is logged unless it is the same as the one just before."""
    last_failure = ""
    while True:
        try:
            await step()
            last_failure = ""
        except Exception as error:
            if repr(error) != last_failure:
                log.exception("a background job failed and will be retried")
            last_failure = repr(error)
            await asyncio.sleep(RETRY_S)
