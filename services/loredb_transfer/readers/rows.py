"""Tables: a memory for each row."""

from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from loredb.model.errors import LoreError
from loredb_agent.state import digest
from loredb_client.results import Json
from loredb_transfer.destination.items import Home, Item
from loredb_transfer.destination.stored import Stored
from loredb_transfer.files.input_file import Fault, InputFile
from loredb_transfer.options import DateOrder
from loredb_transfer.readers import jira
from loredb_transfer.readers.context import Context
from loredb_transfer.tables.columns import TIME_FIELDS, Row, Rows, content_of, field_of
from loredb_transfer.tables.dates import order_shown_by
from loredb_transfer.tables.headers import NoMemoriesError, is_of_jira

# Reads the table from its start. It is given a function to tell of any part that is passed over.
ReadRows = Callable[[Callable[[str, str], None]], Rows]

SAMPLED_ROWS = 50
_WHAT_MAKES_A_ROW = ("data", "occurred_at", "session_id", "source", "tags", "metadata")
_WHAT_SCOPES_A_KEY = ("key", "collection", "visibility")


class _Survey(NamedTuple):
    """What has to be known of a whole table before its first row is stored."""

    date_order: DateOrder | None
    has_text: bool
    replaced: set[int]  # the numbers of the rows whose key a later row has too


def read(file: InputFile, read_rows: ReadRows, context: Context) -> None:
    """Import a table. Raises NoMemoriesError for one that a folder merely happens to hold."""
    survey = _survey(read_rows(lambda place, cause: None))
    if not (survey.has_text or file.is_named):
        raise NoMemoriesError("none of its entries has a text")
    order = context.options.date_order or survey.date_order
    is_personal = context.provenance.is_personal(file.location)
    has_private_rows = _has_private_rows(read_rows, order, context)
    with context.following(file, is_personal, has_private_rows) as home:

        def skip_part(place: str, cause: str) -> None:
            context.account.skip(place, f"{cause}, so no row of its file is retired")
            context.retirement.spare(home)

        for number, (place, row) in enumerate(read_rows(skip_part)):
            if isinstance(row, Fault):
                context.account.refuse(place, row.cause)
            elif number in survey.replaced:
                context.account.skip(place, "a later row has the same key")
            else:
                try:
                    context.importer.add(_item(place, row, order, home))
                except ValueError as error:
                    context.account.refuse(place, error)


def _has_private_rows(read_rows: ReadRows, order: DateOrder | None, context: Context) -> bool:
    """Tell whether a table begins with rows from a private file, as a renamed one does."""
    if not context.provenance.was_private():
        return False
    rehearsal = context.importer.rehearsal()
    for place, row in islice(read_rows(lambda place, cause: None), SAMPLED_ROWS):
        with suppress(ValueError):
            if not isinstance(row, Fault):
                rehearsal.add(_item(place, row, order, Home("")))
    rehearsal.flush()
    for memory_id in rehearsal.met_ids - {0}:
        with suppress(LoreError):  # it is deleted, or in another collection
            record = rehearsal.call("get", id=memory_id, namespace=rehearsal.namespace)["record"]
            if Stored.of(record).is_of_a_private_file:
                return True
    return False


def _item(place: str, row: Row, order: DateOrder | None, home: Home) -> Item:
    if is_of_jira([header for header, _ in row]):
        return jira.item_of(place, row, order, home)
    content = content_of(row, order)
    return Item(place, _origin(content), content, home)


def _origin(content: Json) -> str:
    """Know a row by its key, or else by what it says before redaction, which thus merges none."""
    if "key" in content:
        return f"key {digest(content['key'])}"
    return f"row {digest(*map(content.get, _WHAT_MAKES_A_ROW))}"


def _survey(rows: Rows) -> _Survey:
    orders = set()
    has_text = False
    last_with_key: dict[int, int] = {}
    replaced = set()
    for number, (_, row) in enumerate(rows):
        if isinstance(row, Fault):
            continue
        cells = {field_of(header): cell for header, cell in reversed(row) if cell}
        orders |= {order_shown_by(cells[name]) for name in TIME_FIELDS if name in cells}
        has_text = has_text or "data" in cells or is_of_jira([header for header, _ in row])
        if str(cells.get("key", "")).strip() and "data" in cells:
            key = hash(tuple(str(cells.get(name, "")).strip() for name in _WHAT_SCOPES_A_KEY))
            if key in last_with_key:
                replaced.add(last_with_key[key])
            last_with_key[key] = number
    orders.discard(None)
    # One 25/03 settles all the others.
    return _Survey(orders.pop() if len(orders) == 1 else None, has_text, replaced)
