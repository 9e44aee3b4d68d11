"""Checks on arguments, so that an error names the argument and not the field that it is kept in."""

import json

from loredb.model.errors import invalid
from loredb.model.limits import MAX_TIME

MAX_NAME_BYTES = 64  # a tag's
MAX_TTL_MS = MAX_TIME // 10  # 800 years. Near the end of the calendar a memory would never expire.


def check_name(field: str, name: str, max_bytes: int = MAX_NAME_BYTES) -> None:
    """Refuse a name that is empty, too long or not printable."""
    if not (name.isprintable() and 0 < len(name.encode()) <= max_bytes):
        raise invalid(field, f"must be 1 to {max_bytes} bytes of printable text")


def check_range(field: str, number: int, least: int, most: int) -> None:
    """Refuse anything but a whole number from `least` to `most`."""
    if not (isinstance(number, int) and least <= number <= most):
        raise invalid(field, f"must be a whole number from {least} to {most}")


def as_json(field: str, value: object) -> str:
    """Write a value as JSON, and refuse one that JSON cannot hold.

    orjson would turn a NaN into null, and a date into text, without a word.
    """
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except (TypeError, ValueError) as error:
        raise invalid(field, f"is not JSON: {error}") from None
