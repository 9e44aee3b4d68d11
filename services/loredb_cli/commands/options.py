"""The arguments and options that several commands take."""

import re
import sys
from datetime import datetime
from enum import StrEnum
from typing import Annotated

import typer

from loredb.model.errors import invalid
from loredb.runtime.files import decode_text

_UNITS_S = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
TIME = "A date, a time or an age, such as 2026-03-04T15:30 or 2h."


class Type(StrEnum):
    semantic = "semantic"
    episodic = "episodic"
    procedural = "procedural"


Id = Annotated[int, typer.Argument(min=0, help="The memory's id.", show_default=False)]
Tags = Annotated[
    list[str] | None, typer.Option("--tag", "--tags", "-t", help="Repeat it, or use commas.")
]
OfType = Annotated[Type | None, typer.Option(help="Only memories of this type.")]
Private = Annotated[bool, typer.Option("--private", help="Hide it from teammates.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only say what would be done.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Ask nothing, and take yes for an answer.")]


def split_tags(tags: list[str] | None) -> list[str]:
    return [tag for group in tags or () for tag in map(str.strip, group.split(",")) if tag]


def require_a_way_to_confirm(yes: bool) -> None:
    """Refuse a command that cannot be undone, if it has no --yes and nobody can be asked."""
    if not (yes or sys.stdin.isatty()):
        raise invalid("--yes", "is needed without a terminal, as this cannot be undone")


def standard_input(max_bytes: int) -> str:
    if len(raw := sys.stdin.buffer.read(max_bytes + 1)) > max_bytes:
        raise invalid("standard input", f"is longer than {max_bytes} bytes")
    try:
        return decode_text(raw)
    except ValueError as error:
        raise invalid("standard input", str(error)) from None


def span_ms(text: str) -> int | None:
    span = re.fullmatch(r"(\d{1,6})([smhdw])", text)
    return span and 1000 * int(span[1]) * _UNITS_S[span[2]]


def moment(flag: str, text: str | None) -> int | None:
    """From an age, Unix milliseconds, or ISO 8601, which is local time unless it has a zone."""
    if text is None:
        return None
    if (age := span_ms(text)) is not None:
        return round(datetime.now().timestamp() * 1000) - age
    try:
        return (
            int(text)
            if re.fullmatch(r"\d{11,15}", text)
            else round(datetime.fromisoformat(text).timestamp() * 1000)
        )
    except (ValueError, OverflowError):
        raise invalid(
            flag, f"must be like 2026-03-04, 2026-03-04T15:30 or 2h, not {text!r}"
        ) from None
