"""Jira's exports, as CSV or Excel: a memory for each issue."""

from loredb_agent.state import digest
from loredb_client.results import Json
from loredb_transfer.destination.items import Home, Item, as_tags
from loredb_transfer.files.json_values import lines_of
from loredb_transfer.options import DateOrder
from loredb_transfer.readers.documents import IMPORTANCE, as_reference
from loredb_transfer.tables.columns import Row, by_header, plain_name
from loredb_transfer.tables.dates import parse_time

_STATE = ("issuetype", "status", "resolution")
_IN_THE_TEXT = ("summary", "issuekey", "description", "comment", "created")


def item_of(place: str, row: Row, order: DateOrder | None, home: Home) -> Item:
    """Make an issue's memory. Raises ValueError."""
    columns = by_header(row)
    # A custom field's header is "Custom field (NAME)", which is none of those that are looked up.
    cells = {plain_name(header): list(map(str, values)) for header, values in columns.items()}
    if "issuekey" not in cells or "summary" not in cells:
        raise ValueError("it has no Issue key, or no Summary")
    key = cells["issuekey"][0]
    text = lines_of(
        f"{key}: {cells['summary'][0]}",
        ", ".join(value for name in _STATE for value in cells.get(name, ())),
        *cells.get("description", ()),
        *map(_comment, cells.get("comment", ())),
    )
    labels = cells.get("labels", [])
    metadata: Json = {
        header: values[0] if len(values) == 1 else values
        for header, values in columns.items()
        if plain_name(header) not in _IN_THE_TEXT
    }
    content = {
        "type": "semantic",
        "key": key,
        "data": text,
        "tags": as_tags(labels),
        "source": f"Jira {key}",
        "occurred_at": _created(cells.get("created", []), order),
        "importance": IMPORTANCE,
        "metadata": metadata,
    }
    return Item(place, f"jira {digest(key)}", content, home, as_reference(digest("jira", key)))


def _created(values: list[str], order: DateOrder | None) -> int | None:
    try:
        return parse_time(values[0], order) if values else None
    except ValueError as error:
        raise ValueError(f"Created is {values[0][:40]!r}: {error}") from None


def _comment(cell: str) -> str:
    """Write out "DATE;AUTHOR;TEXT". Its author is often only an account's id, and is kept too."""
    match cell.split(";", 2):
        case [date, author, text] if date[:1].isdigit() and len(date) < 40:
            return f"Comment ({author}, {date}): {text}"
    return f"Comment: {cell}"
