"""A memory's values as text, for the formats that people read."""

import json
import re
from datetime import UTC, datetime, timedelta

# The fields that are a column as they are, in CSV and in SQLite.
PLAIN_COLUMNS = (
    "type",
    "importance",
    "confidence",
    "visibility",
    "author",
    "source",
    "session_id",
    "collection",
    "key",
)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FORMULA = re.compile(r"'*\s*[=+\-@\t\r]")


def as_json(value: object) -> str | None:
    """Give a value's JSON, or None for None."""
    return None if value is None else json.dumps(value, ensure_ascii=False)


def iso_time(unix_ms: int) -> str:
    """Give a time in ISO 8601, in UTC."""
    return (_EPOCH + timedelta(milliseconds=unix_ms)).isoformat(timespec="milliseconds")


def iso_date(unix_ms: int) -> str:
    """Give the day of a time in ISO 8601, in UTC."""
    return iso_time(unix_ms).partition("T")[0]


def inert(cell: object) -> object:
    """Put an apostrophe before what a spreadsheet would run. Importing takes it off again."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
