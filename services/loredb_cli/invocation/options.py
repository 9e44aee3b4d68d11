"""The arguments and options that several commands take, and how their values are read."""

import re
import sys
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from loredb.model.errors import invalid
from loredb.runtime.files import decode_text
from loredb.runtime.paths import local_path
from loredb_agent.hosts import NAMES, host_named
from loredb_agent.hosts.host import Host

TIME = "A date, a time or an age, such as 2026-03-04T15:30 or 2h."
AGENTS = ", ".join((*NAMES, "all"))
_UNITS_S = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


class Type(StrEnum):
    """The types of memory that are stored. Working memories have no commands."""

    semantic = "semantic"
    episodic = "episodic"
    procedural = "procedural"


Id = Annotated[int, typer.Argument(min=0, help="The memory's id.", show_default=False)]
Tags = Annotated[
    list[str] | None, typer.Option("--tag", "--tags", "-t", help="A tag, or several with commas.")
]
OfType = Annotated[Type | None, typer.Option(help="Only memories of this type.")]
Private = Annotated[bool, typer.Option("--private", help="Hide it from teammates.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only say what would be done.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Ask nothing, and take yes for an answer.")]


def split_tags(tags: list[str] | None) -> list[str]:
    """Give the tags that --tag names. It may be repeated, or list several with commas."""
    return [tag for group in tags or () for tag in map(str.strip, group.split(",")) if tag]


def hosts_named(values: list[str] | None) -> list[Host]:
    """Give the hosts that --agent names. It may be repeated, or list several with commas."""
    named = {name.strip().lower() for value in values or () for name in value.split(",")}
    if unknown := named - {*NAMES, "all"}:
        raise invalid("--agent", f"{min(unknown)!r} is none of {AGENTS}")
    return [host_named(name) for name in NAMES if name in named or "all" in named]


def path_here(text: str) -> Path:
    """Parse an argument that names a place on this machine, and refuse a URL.

    Typer's own parser would make a Path first, which has lost what marks a URL.
    """
    try:
        return local_path(text)
    except ValueError as error:
        raise typer.BadParameter(f"{error}; copy to or from there with its own tool") from None


def require_a_way_to_confirm(yes: bool) -> None:
    """Refuse a command that cannot be undone, if it has no --yes and nobody can be asked."""
    if not (yes or sys.stdin.isatty()):
        raise invalid("--yes", "is needed without a terminal, as this cannot be undone")


def standard_input(max_bytes: int) -> str:
    """Read all of standard input as text, and refuse more than `max_bytes`."""
    raw = sys.stdin.buffer.read(max_bytes + 1)
    if len(raw) > max_bytes:
        raise invalid("standard input", f"is longer than {max_bytes} bytes")
    try:
        return decode_text(raw)
    except ValueError as error:
        raise invalid("standard input", str(error)) from None


def span_ms(text: str) -> int | None:
    """Read a span of time, such as 90d. Give None if the text is not one."""
    span = re.fullmatch(r"(\d{1,6})([smhdw])", text)
    if span is None:
        return None
    return 1000 * int(span[1]) * _UNITS_S[span[2]]


def moment(flag: str, text: str | None) -> int | None:
    """Read a flag's time as Unix milliseconds, or give None if the flag was left out.

    It may be an age, Unix milliseconds, or ISO 8601, which is local time unless it has a zone.
    """
    if text is None:
        return None
    if (age_ms := span_ms(text)) is not None:
        return round(datetime.now().timestamp() * 1000) - age_ms
    if re.fullmatch(r"\d{11,15}", text):
        return int(text)
    try:
        return round(datetime.fromisoformat(text).timestamp() * 1000)
    except (ValueError, OverflowError):
        rule = f"must be like 2026-03-04, 2026-03-04T15:30 or 2h, not {text!r}"
        raise invalid(flag, rule) from None
