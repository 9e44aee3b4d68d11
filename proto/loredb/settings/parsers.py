"""Parsers for the values of settings.

A value is text from a flag or a variable, or anything that TOML has. A parser raises ValueError
with the rule that was broken, worded to follow the setting's name: "must be true or false".
"""

from collections.abc import Callable
from typing import Any

Parser = Callable[[Any], Any]

_LARGEST = 2**63 - 1


def switch(value: object) -> bool:
    """Parse a setting that is on or off."""
    word = str(value).lower()
    if word in ("1", "true", "yes", "on"):
        return True
    if word in ("0", "false", "no", "off"):
        return False
    raise ValueError("must be true or false")


def number(
    least: int, most: int = _LARGEST, *, kind: type = int, noun: str = "whole number"
) -> Parser:
    """Make a parser for a number within limits. `noun` is what an error calls it."""

    def parse(value: object) -> Any:
        try:
            parsed = kind(str(value))
        except ValueError:
            parsed = None
        if parsed is not None and least <= parsed <= most:
            return parsed
        span = f"of at least {least}" if most == _LARGEST else f"from {least} to {most}"
        raise ValueError(f"must be a {noun} {span}, not {value!r}")

    return parse


def one_of(*choices: str) -> Parser:
    """Make a parser for a word from a fixed list."""

    def parse(value: object) -> object:
        if value not in choices:
            raise ValueError(f"must be one of {', '.join(choices)}, not {value!r}")
        return value

    return parse
