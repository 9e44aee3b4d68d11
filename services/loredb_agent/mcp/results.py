"""Memories and other values as a tool shows them, cut to the room that a host gives a result."""

import time
from typing import Any

import orjson

from loredb_agent import Json

MAX_LISTED_CHARS = 600
MAX_WHOLE_CHARS = 30_000  # hosts cut a result at about 25,000 tokens
_SHOWN_FIELDS = (
    "tags",
    "importance",
    "confidence",
    "created",
    "updated",
    "author",
    "rewritten_by",
    "source",
    "session_id",
    "score",
    "warnings",
    "conflicts_with",
)


def listing(records: list[Json], max_chars: int = MAX_LISTED_CHARS) -> Json:
    """Give the result that lists these memories."""
    return {"total": len(records), "memories": [shown(record, max_chars) for record in records]}


def shown(record: Json, max_chars: int = MAX_LISTED_CHARS) -> Json:
    """Give a memory's record as the model sees it."""
    memory = {}
    # A working memory's id is its session's own, and the other tools would take it for another's.
    if record["type"] != "working":
        memory["id"] = record["id"]
    memory["text"] = _cut(record["data"], max_chars)
    memory["kind"] = record["type"]
    memory["date"] = time.strftime("%Y-%m-%d", time.gmtime(time_of(record) // 1000))
    return memory | {name: record[name] for name in _SHOWN_FIELDS if name in record}


def time_of(record: Json) -> int:
    """Give when a memory came about. A version in a history goes by when it was written."""
    time_ms: int = record.get("valid_from") or record.get("occurred_at") or record["updated"]
    return time_ms


def clipped(value: Any, among: int = 1) -> Any:
    """Give a JSON value, or the start of its text if it is too long to be one `among` so many."""
    text = orjson.dumps(value).decode()
    room = 2 * MAX_WHOLE_CHARS // among
    return value if len(text) <= room else _cut(text, room)


def _cut(text: str, max_chars: int) -> str:
    return text if len(text) <= max_chars else f"{text[:max_chars]}… (cut short)"
