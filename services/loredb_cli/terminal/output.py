"""Printing for people. Stored text reaches the terminal only through `plain`."""

import re
import sys
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta

from rich.console import Console
from rich.table import Table
from rich.text import Text

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

console = Console(highlight=False, markup=False, emoji=False)


def plain(value: object, style: str = "") -> Text:
    """Stored text, made unable to drive the terminal."""
    text = str(value).replace("\r\n", "\n")
    return Text(_CONTROL.sub(lambda match: ascii(match[0])[1:-1], text), style)


def brief(text: str, most: int = 100) -> str:
    line = " ".join(text[: 4 * most].split())
    return line if len(line) <= most else f"{line[: most - 1]}…"


def counted(count: int, one: str, many: str = "") -> str:
    """Give a count with its noun. `many` is the plural, where adding an s does not make it."""
    if count == 1:
        return f"1 {one}"
    return f"{count:,} {many or one + 's'}"


def note(text: str) -> None:
    print(plain(f"Note: {text}."), file=sys.stderr)


def local_time(unix_ms: int) -> str:
    time = datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=unix_ms)
    return (time.astimezone() if 1970 < time.year < 9999 else time).isoformat(" ", "minutes")[:16]


def print_table(rows: Iterable[Sequence[object]], headings: Sequence[str] = ()) -> None:
    table = Table(box=None, show_header=bool(headings), pad_edge=False)
    for heading in headings or ("", ""):
        table.add_column(heading, overflow="fold")
    for first, *rest in rows:
        table.add_row(plain(first, "" if headings else "dim"), *map(plain, rest))
    console.print(table)
