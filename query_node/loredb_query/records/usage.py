"""Telling storage what was used. No answer waits for it, and a lost count does little harm."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from time import perf_counter

from loredb.model.access import Caller
from loredb.model.errors import LoreError
from loredb.rpc.interfaces import StorageService
from loredb.v1.agent_pb2 import BriefingRequest, BriefingResponse
from loredb.v1.curation_pb2 import Tally
from loredb.v1.memory_pb2 import RecallRequest, RecallResponse
from loredb.v1.storage_pb2 import NoteUsageRequest

_under_way: set[asyncio.Task[None]] = set()  # the loop alone would not keep them


def note_usage(
    storage: StorageService,
    caller: Caller,
    namespace: str,
    tally: Tally,
    locators: Sequence[int] = (),
) -> None:
    async def send() -> None:
        with suppress(LoreError):
            note = NoteUsageRequest(namespace=namespace, tally=tally, locators=locators)
            await storage.note_usage(note, caller)

    _under_way.add(task := asyncio.create_task(send()))
    task.add_done_callback(_under_way.discard)


def note_answer(
    storage: StorageService,
    caller: Caller,
    request: RecallRequest | BriefingRequest,
    answer: RecallResponse | BriefingResponse,
    started: float,
    locators: Sequence[int] = (),
) -> None:
    """`started` is by perf_counter."""
    if request.track_usage or not request.HasField("track_usage"):
        tally = Tally(
            recalls=1,
            recall_micros=round((perf_counter() - started) * 1e6),
            answered=min(len(answer.records), 1),
            injected_memories=len(answer.records),
            injected_tokens=answer.tokens,
        )
        home = request.namespace or (answer.records[0].namespace if answer.records else "")
        note_usage(storage, caller, home, tally, locators)
