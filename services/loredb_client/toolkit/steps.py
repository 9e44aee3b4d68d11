"""Work that takes several calls, written once: it yields each call, and is sent the result.

A call that fails raises its LoreError where it was yielded.
"""

from collections.abc import Awaitable, Callable, Generator
from time import monotonic
from typing import Any, TypeVar, Unpack, cast

from loredb.model.errors import Code, LoreError
from loredb_client import calls
from loredb_client.calls import Call, ChangeFilters
from loredb_client.results import Changes
from loredb_client.toolkit.checks import check_range

T = TypeVar("T")
Steps = Generator[Call[Any], Any, T]

MAX_WAIT_MS = 86_400_000
SLICE_MS = 1000  # well within any client's timeout


def run(steps: Steps[T], perform: Callable[[Call[Any]], Any]) -> T:
    """Perform each call that the steps yield, and give what they return."""
    try:
        call = next(steps)
        while True:
            try:
                result = perform(call)
            except LoreError as error:
                call = steps.throw(error)
            else:
                call = steps.send(result)
    except StopIteration as end:
        return cast(T, end.value)


async def run_async(steps: Steps[T], perform: Callable[[Call[Any]], Awaitable[Any]]) -> T:
    """Await each call that the steps yield, and give what they return."""
    try:
        call = next(steps)
        while True:
            try:
                result = await perform(call)
            except LoreError as error:
                call = steps.throw(error)
            else:
                call = steps.send(result)
    except StopIteration as end:
        return cast(T, end.value)


def step(call: Call[T]) -> Steps[T]:
    """Make one call, as a plain `yield` does, but keep the result's type."""
    return cast(T, (yield call))


def unless(code: Code, call: Call[T]) -> Steps[T | None]:
    """Make one call, and give None in place of an error with this code."""
    try:
        return (yield from step(call))
    except LoreError as error:
        if error.code is not code:
            raise
        return None


def until(
    attempt: Callable[[], Steps[T]], wait_ms: int, **changed: Unpack[ChangeFilters]
) -> Steps[T]:
    """Try again after each change, until there is a result or the time is up."""
    check_range("wait_ms", wait_ms, 0, MAX_WAIT_MS)
    if not wait_ms:
        return (yield from attempt())
    give_up = monotonic() + wait_ms / 1000
    # The position is taken before the attempt, so that no change falls between them.
    seen: Changes = yield calls.changes(**changed)
    while True:
        result = yield from attempt()
        left_s = give_up - monotonic()
        if result or left_s <= 0:
            return result
        changed["after"] = seen.position
        seen = yield calls.changes(wait_ms=min(round(left_s * 1000), SLICE_MS), **changed)
