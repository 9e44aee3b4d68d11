"""Telling storage what was used. No answer waits for it, and a lost count does little harm."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from loredb.access import Caller
from loredb.errors import LoreError
from loredb.interfaces import StorageService
from loredb.v1.agent_pb2 import BriefingResponse
from loredb.v1.curation_pb2 import Tally
from loredb.v1.memory_pb2 import RecallResponse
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


def tally_of(answer: RecallResponse | BriefingResponse) -> Tally:
    count = len(answer.records)
    return Tally(
        recalls=1, answered=min(count, 1), injected_memories=count, injected_tokens=answer.tokens
    )
