"""Finding a table's header, below any title that people have put above it."""

from collections.abc import Sequence
from typing import Any

from loredb_transfer.tables.columns import TEXT_COLUMNS, Row, field_of, plain_name

TITLE_LINES = 30


class NoMemoriesError(ValueError):
    """The file is sound, but is not of a kind that holds memories."""


def no_header() -> NoMemoriesError:
    """Give the error for a table in which no line can be the header."""
    names = ", ".join(TEXT_COLUMNS)
    return NoMemoriesError(f"none of its first {TITLE_LINES} lines has a column named {names}")


def is_of_jira(headers: Sequence[str]) -> bool:
    """Tell whether these are the columns of an export from Jira."""
    names = set(map(plain_name, headers))
    return {"summary", "issuekey"} <= names and not names & set(TEXT_COLUMNS)


def fitness(cells: Sequence[str]) -> int:
    """Tell how much a line looks like the header, from 0 to 2.

    A title may be the lone word "Data", so a line with other known columns is the better.
    """
    fields = set(map(field_of, cells)) - {None}
    if is_of_jira(cells):
        return 2
    return min(len(fields), 2) if "data" in fields else 0


def under(header: Sequence[str], cells: Sequence[Any]) -> Row:
    """Pair cells with their headers. A column that has none is named by its number."""
    names = (name or f"column {number}" for number, name in enumerate(header, 1))
    return list(zip(names, cells, strict=False))
