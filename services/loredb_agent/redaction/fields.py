"""Changing the values in JSON, parsed or as text, and nothing else of it."""

import json
import re
from collections.abc import Callable
from typing import Any

# Given a field's name and its value as text, it gives the value to keep.
Change = Callable[[str, str], str]

_TOKEN = r'(?P<string>"(?:[^"\\]|\\.)*+"?)(?P<colon>\s*+:)?|-?\d[\d.eE+-]*|[\[\]{}]'


class _Container:
    """An object or an array that is being read, which knows what its next value is called."""

    def __init__(self, name: str) -> None:
        self._own_name = name
        self._field: str | None = None  # an array has none
        self._setting = ""

    def enter_field(self, field: str) -> None:
        self._field = field

    def note(self, value: str) -> None:
        """Remember the name in a pair such as {"name": "DB_PASSWORD", "value": "…"}."""
        if self._field and self._field.lower() in ("name", "key"):
            self._setting = value[:100]

    @property
    def name(self) -> str:
        """The name that says most about the next value."""
        if self._field is None or self._own_name.lower().endswith("passwords"):
            return self._own_name
        if self._field.lower() == "value":
            return self._setting or self._own_name
        return self._field


def is_json(text: str) -> bool:
    """Tell whether a text is a JSON object, array or string, or has one of those on each line."""
    text = text.strip()
    if not (text.startswith(("{", "[", '"')) and text.endswith(("}", "]", '"'))):
        return False
    return _parses(text) or all(_parses(line) for line in text.split("\n") if line.strip())


def map_values(value: Any, change: Change, name: str = "") -> Any:
    """Copy a parsed value with its strings and whole numbers changed."""
    if isinstance(value, str):
        return change(name, value)
    if isinstance(value, list | tuple):
        return [map_values(each, change, name) for each in value]
    if isinstance(value, dict):
        container = _Container(name)
        changed = {}
        for field, each in value.items():
            container.enter_field(str(field))
            changed[field] = map_values(each, change, container.name)
            if isinstance(each, str):
                container.note(each)
        return changed
    if isinstance(value, int) and not isinstance(value, bool):
        kept = change(name, str(value))
        return value if kept == str(value) else kept
    return value


def map_literals(text: str, change: Change) -> str:
    """Change the strings and numbers of a JSON text in place.

    Parsing and writing it again would lose its layout, its repeated names and its long numbers.
    """
    containers = [_Container("")]

    def replacement(token: re.Match[str]) -> str:
        literal = token[0]
        container = containers[-1]
        if literal in ("{", "["):
            containers.append(_Container(container.name))
        elif literal in ("}", "]"):
            containers.pop()
        elif token["colon"]:
            container.enter_field(json.loads(token["string"], strict=False))
        else:
            value = json.loads(literal, strict=False) if token["string"] else literal
            kept = change(container.name, value)
            container.note(value)
            if kept != value:
                return json.dumps(kept, ensure_ascii=literal.isascii())
        return literal

    return re.sub(_TOKEN, replacement, text)


def _parses(text: str) -> bool:
    try:
        json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return False
    return True
