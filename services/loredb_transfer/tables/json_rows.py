"""The rows of a JSON file: its lines, its array, or the one list that its object holds."""

from typing import Any

from loredb_transfer.files.input_file import Fault
from loredb_transfer.files.json_file import Entries, JsonFile
from loredb_transfer.tables.columns import Row, Rows, field_of


def json_rows(file: JsonFile) -> Rows:
    """Give a row for each entry. A string is a row with only a text."""
    return ((place, _row(entry)) for place, entry in _entries(file))


def _entries(file: JsonFile) -> Entries:
    members = file.members
    if any(field_of(name) == "data" and kind == "string" for name, kind in members.items()):
        return file.entries()
    firsts = {name: next(file.elements_of(name), ("", None))[1] for name in members}
    lists = [name for name, first in firsts.items() if isinstance(first, dict)]
    return file.elements_of(lists[0]) if len(lists) == 1 else file.entries()


def _row(entry: Any) -> Row | Fault:
    if isinstance(entry, Fault):
        return entry
    if isinstance(entry, str):
        return [("text", entry)]
    return list(entry.items()) if isinstance(entry, dict) else Fault("it is not an object")
