"""Small things that protobuf messages lack."""

from collections.abc import Container
from copy import copy
from typing import Any


def optional(message: Any, field: str) -> Any:
    """Give a field's value, or None if it is unset."""
    return getattr(message, field) if message.HasField(field) else None


def add_up(total: Any, counts: Any, but: Container[str] = ("day",)) -> None:
    """Add each number of a message to another of its kind, nested messages included."""
    for field, value in counts.ListFields():
        if field.name in but or field.is_repeated:
            continue
        if field.message_type:
            add_up(getattr(total, field.name), value, but)
        elif type(value) in (int, float):
            setattr(total, field.name, getattr(total, field.name) + value)


def altered(message: Any, **fields: Any) -> Any:
    """Give a copy of a message in which these fields are replaced."""
    changed = copy(message)
    for name in fields:
        changed.ClearField(name)
    changed.MergeFrom(type(message)(**fields))
    return changed
