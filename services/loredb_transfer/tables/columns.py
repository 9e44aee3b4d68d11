"""A row's cells as a memory's fields, however people spell their headers and numbers."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import orjson

from loredb_client.results import Json
from loredb_transfer.files.input_file import Fault
from loredb_transfer.options import DateOrder
from loredb_transfer.tables.dates import parse_time

Row = list[tuple[str, Any]]  # each cell with its header, which may be another's too
Rows = Iterator[tuple[str, Row | Fault]]  # each with its place

TEXT_COLUMNS = ("text", "data", "content")
TIME_FIELDS = ("occurred_at", "ended_at")
_OWN_NAMES = (
    *TIME_FIELDS,
    "type",
    "importance",
    "confidence",
    "source",
    "key",
    "session_id",
    "visibility",
    "collection",
    "metadata",
    "embedding",
    "embeddings",
)
_FIELDS = {
    **dict.fromkeys(TEXT_COLUMNS, "data"),
    **dict.fromkeys(("tags", "tag", "labels", "label"), "tags"),
    **dict.fromkeys(("date", "time", "datetime", "timestamp", "when"), "occurred_at"),
    **dict.fromkeys(("created", "createdat"), "occurred_at"),
    **{name.replace("_", ""): name for name in _OWN_NAMES},
}
_SHARE = re.compile(r"(?i)((?:\d*\.)?\d+(?:e[+-]?\d+)?) ?(%?)")


@lru_cache(maxsize=4096)
def plain_name(header: str) -> str:
    """Give a header in lower case, without spaces, punctuation or what is in brackets."""
    return re.sub(r"[\W_]", "", re.sub(r"\([^()]*\)", "", header)).lower()


def field_of(header: str) -> str | None:
    """Name the field of a memory that a column gives, if any."""
    return _FIELDS.get(plain_name(header))


def by_header(row: Row) -> dict[str, list[Any]]:
    """Gather the cells that are not empty under their headers."""
    columns: dict[str, list[Any]] = {}
    for header, cell in row:
        value = cell.strip() if isinstance(cell, str) else cell
        if value not in (None, "", []):
            columns.setdefault(header.strip(), []).append(value)
    return columns


def content_of(row: Row, order: DateOrder | None) -> Json:
    """Make a memory of a row, with the other columns as its metadata. Raises ValueError."""
    content: Json = {}
    others: Json = {}
    for header, values in by_header(row).items():
        name = field_of(header)
        if name == "tags":
            tags = (tag for value in values for tag in _converted(header, name, value, order))
            content["tags"] = [*content.get("tags", ()), *tags]
            continue
        left = values
        if name == "data" and name not in content:
            content[name] = "\n".join(_converted(header, name, value, order) for value in values)
            left = []
        elif name and name not in content:
            content[name] = _converted(header, name, values[0], order)
            left = values[1:]
        if left:
            others[header] = left[0] if len(left) == 1 else left
    if "data" not in content:
        raise ValueError(f"it has no {', '.join(TEXT_COLUMNS[:-1])} or {TEXT_COLUMNS[-1]}")
    metadata = others | content.get("metadata", {})
    return {"type": "semantic"} | content | {"metadata": metadata or None}


def _converted(header: str, name: str, value: Any, order: DateOrder | None) -> Any:
    try:
        return _field_value(name, value, order)
    except (ValueError, TypeError) as error:
        raise ValueError(f"{header} is {str(value)[:40]!r}: {error}") from None


def _field_value(name: str, value: Any, order: DateOrder | None) -> Any:
    if name in TIME_FIELDS:
        return parse_time(str(value), order)
    if name in ("importance", "confidence"):
        return _share(str(value))
    if name == "tags":
        return _tags(value)
    if name in ("metadata", "embedding", "embeddings"):
        parsed = orjson.loads(value) if isinstance(value, str) else value
        return dict(parsed) if name == "metadata" else parsed
    if isinstance(value, dict | list):
        raise ValueError("it must be text")
    return str(value).lower() if name in ("type", "visibility") else str(value)


def _share(text: str) -> float:
    if number := _SHARE.fullmatch(text.replace(",", ".")):
        share = float(number[1]) / 100 if number[2] else float(number[1])
        if share <= 1:
            return share
    raise ValueError("it must be a number from 0 to 1")


def _tags(value: Any) -> list[str]:
    if isinstance(value, list):
        listed = value
    elif str(value).startswith("["):
        listed = orjson.loads(value)
    else:
        listed = re.split("[,;|]", str(value))
    return list(filter(None, (str(tag).strip() for tag in listed)))
