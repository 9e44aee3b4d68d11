"""Named lists of messages. A message is an episodic memory, tagged with its log's name."""

import json
from dataclasses import dataclass
from typing import Any, Self

from loredb.model.limits import MAX_BATCH
from loredb_client import calls
from loredb_client.calls import Call
from loredb_client.results import Memory, Page
from loredb_client.toolkit.checks import as_json, check_name, check_range
from loredb_client.toolkit.steps import Steps, step

COLLECTION = "logs"
MAX_KEPT = 1_000_000


@dataclass(frozen=True, slots=True)
class Message:
    """One entry of a log, or one signal."""

    id: int  # rises in the order of arrival
    body: Any
    time: int
    author: str  # the token's user, which the server stamps

    @classmethod
    def from_memory(cls, memory: Memory) -> Self:
        author = memory.rewritten_by or memory.author
        return cls(memory.id, json.loads(memory.data), memory.created, author)


def append_message(log: str, body: Any) -> Steps[Message]:
    """Add any JSON value to the end of a log."""
    data = as_json("body", body)
    memory = yield calls.remember(data, type="episodic", indexed_text="", **_place(log))
    return Message.from_memory(memory)


def last_messages(log: str, limit: int = 20) -> Steps[list[Message]]:
    """Read the end of a log, oldest first."""
    check_range("limit", limit, 1, MAX_BATCH)
    page = yield from step(_newest(log, limit))
    found = page.records
    while page.cursor and len(found) < limit:  # large messages shorten a page
        page = yield from step(_newest(log, limit - len(found), page.cursor))
        found += page.records
    return list(map(Message.from_memory, reversed(found)))


def trim_log(log: str, keep: int) -> Steps[int]:
    """Delete all but the last `keep` messages, and say how many went. Later ones are safe."""
    check_range("keep", keep, 0, MAX_KEPT)
    page = yield from step(_newest(log, MAX_BATCH))
    ids = [memory.id for memory in page.records]
    while page.cursor:
        page = yield from step(_newest(log, MAX_BATCH, page.cursor))
        ids += [memory.id for memory in page.records]
    # Oldest first, so that a trim that is cut short leaves no hole.
    writes = [
        {"delete": {"collection": COLLECTION, "id": each, "if_present": True}}
        for each in reversed(ids[keep:])
    ]
    deleted = 0
    for start in range(0, len(writes), MAX_BATCH):
        commit = yield calls.transact(writes[start : start + MAX_BATCH])
        deleted += commit.deleted
    return deleted


def _place(log: str) -> dict[str, Any]:
    check_name("log", log)
    return {"collection": COLLECTION, "tags": [log]}


def _newest(log: str, limit: int, cursor: str = "") -> Call[Page]:
    return calls.list_memories(descending=True, limit=limit, cursor=cursor, **_place(log))
