"""Printing for people. Stored text reaches the terminal only through `plain`."""

import re
import sys
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta

from rich.console import Console
from rich.table import Table
from rich.text import Text

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

Row = tuple[str, str]  # a name and a value, for `print_table`

console = Console(highlight=False, markup=False, emoji=False)


def plain(value: object, style: str = "") -> Text:
    """Make a value safe to print: a character that could drive the terminal becomes an escape."""
    text = str(value).replace("\r\n", "\n")
    return Text(_CONTROL.sub(lambda match: ascii(match[0])[1:-1], text), style)


def brief(text: str, most: int = 100) -> str:
    """Give a text on one line of at most `most` characters."""
    line = " ".join(text[: 4 * most].split())
    return line if len(line) <= most else f"{line[: most - 1]}…"


def numbered(memory_id: int, is_private: bool) -> str:
    """Give a memory's id as it goes before its text, with a mark if teammates do not see it."""
    return f"#{memory_id} (private)" if is_private else f"#{memory_id}"


def counted(count: int, one: str, many: str = "") -> str:
    """Give a count with its noun. `many` is the plural, where adding an s does not make it."""
    if count == 1:
        return f"1 {one}"
    return f"{count:,} {many or one + 's'}"


def note(text: str) -> None:
    """Print a remark on standard error, where it does not spoil output that is piped."""
    print(plain(f"Note: {text}."), file=sys.stderr)


def local_time(unix_ms: int) -> str:
    """Give a time as YYYY-MM-DD HH:MM, in this machine's zone."""
    time = datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=unix_ms)
    if 1970 < time.year < 9999:  # at the calendar's ends, a change of zone could overflow
        time = time.astimezone()
    return time.replace(tzinfo=None).isoformat(" ", "minutes")


def local_date(unix_ms: int) -> str:
    """Give a time's date as YYYY-MM-DD, in this machine's zone."""
    return local_time(unix_ms).partition(" ")[0]


def print_line(text: Text) -> None:
    """Print styled text, and leave its wrapping to the terminal."""
    console.print(text, soft_wrap=True)


def print_indented(text: str) -> None:
    """Print stored text with each line indented, and unwrapped, so that grep finds its phrases."""
    print("  " + plain(text).plain.replace("\n", "\n  "))


def print_verbatim(text: str) -> None:
    """Print text that is meant for a program: unchanged, unless it goes to a terminal."""
    print(plain(text) if sys.stdout.isatty() else text, end="")


def print_table(rows: Iterable[Sequence[object]], headings: Sequence[str] = ()) -> None:
    """Print rows under their headings. With none, each row is a dimmed name and a value."""
    table = Table(box=None, show_header=bool(headings), pad_edge=False)
    for heading in headings or ("", ""):
        table.add_column(heading, overflow="fold")
    first_style = "" if headings else "dim"
    for first, *rest in rows:
        table.add_row(plain(first, first_style), *map(plain, rest))
    console.print(table)
