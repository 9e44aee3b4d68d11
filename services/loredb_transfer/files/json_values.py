"""Reading another program's JSON, in which any field may be absent, null or of another type."""

from contextlib import suppress
from datetime import UTC, datetime

from loredb.model.limits import MAX_TIME

LATEST_IN_SECONDS = 1e11  # the year 5138; a larger number is in milliseconds


def text_of(value: object) -> str:
    """Give a string without the space around it, a whole number's digits, or else nothing."""
    if type(value) is int:
        return str(value)
    return value.strip() if isinstance(value, str) else ""


def texts_in(value: object) -> list[str]:
    """Give the texts in a list that are not empty."""
    return list(filter(None, map(text_of, value))) if isinstance(value, list) else []


def time_of(*values: object) -> int | None:
    """Give the first that is an ISO 8601 time or a Unix time, in Unix milliseconds."""
    for value in values:
        milliseconds = 0.0
        if isinstance(value, str):
            with suppress(ValueError):
                time = datetime.fromisoformat(value)
                milliseconds = 1000 * time.replace(tzinfo=time.tzinfo or UTC).timestamp()
        elif isinstance(value, int | float):
            milliseconds = value * 1000 if value < LATEST_IN_SECONDS else value
        if 1 < milliseconds <= MAX_TIME:
            return round(milliseconds)
    return None


def lines_of(*parts: str) -> str:
    """Join the parts that are not empty, each on a line of its own."""
    return "\n".join(filter(None, parts))
