"""Telling storage what was used. No answer waits for it, and a lost count does little harm.

The first count goes at once. Those that follow it closely are gathered, and go in one call.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from time import perf_counter
from typing import NamedTuple

from loredb.internal.storage_pb2 import NoteUsageRequest
from loredb.model.access import Caller
from loredb.model.errors import LoreError
from loredb.rpc.interfaces import StorageService
from loredb.rpc.messages import add_up
from loredb.runtime.tasks import start_unawaited
from loredb.v1.agent_pb2 import BriefingRequest, BriefingResponse
from loredb.v1.curation_pb2 import Tally
from loredb.v1.memory_pb2 import RecallRequest, RecallResponse

GATHER_S = 0.05


class _Sender(NamedTuple):
    """What counts must have in common to go in one call."""

    storage: StorageService
    caller: Caller
    namespace: str
    day: int


_gathered: dict[_Sender, NoteUsageRequest] = {}  # for each sender whose task is running


def note_usage(
    storage: StorageService,
    caller: Caller,
    namespace: str,
    tally: Tally,
    locators: Sequence[int] = (),
) -> None:
    """Add to a namespace's tally, and count the memories at `locators` as recalled."""
    sender = _Sender(storage, caller, namespace, tally.day)
    if sender not in _gathered:
        _gathered[sender] = NoteUsageRequest(namespace=namespace)
        start_unawaited(_send_gathered(sender))
    note = _gathered[sender]
    note.tally.day = tally.day
    add_up(note.tally, tally)
    note.locators.extend(locators)


async def _send_gathered(sender: _Sender) -> None:
    """Send what has been gathered, again and again until a pause brings nothing."""
    try:
        while (note := _gathered[sender]).HasField("tally"):
            _gathered[sender] = NoteUsageRequest(namespace=sender.namespace)
            with suppress(LoreError):
                await sender.storage.note_usage(note, sender.caller)
            await asyncio.sleep(GATHER_S)
    finally:
        del _gathered[sender]


def note_answer(
    storage: StorageService,
    caller: Caller,
    request: RecallRequest | BriefingRequest,
    answer: RecallResponse | BriefingResponse,
    started: float,
    locators: Sequence[int] = (),
) -> None:
    """Count a recall or a briefing, unless it asks not to be. `started` is by perf_counter."""
    if request.HasField("track_usage") and not request.track_usage:
        return
    tally = Tally(
        recalls=1,
        recall_micros=round((perf_counter() - started) * 1e6),
        answered=1 if answer.records else 0,
        injected_memories=len(answer.records),
        injected_tokens=answer.tokens,
    )
    namespace = request.namespace
    if not namespace and answer.records:
        namespace = answer.records[0].namespace
    note_usage(storage, caller, namespace, tally, locators)
