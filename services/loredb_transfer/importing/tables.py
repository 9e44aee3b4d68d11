"""CSV, JSON and JSON Lines, a memory for each row."""

import csv
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import orjson

from loredb.model.limits import MIB
from loredb_agent.state import digest
from loredb_client.results import Json
from loredb_transfer.importing.files import open_text, read_whole
from loredb_transfer.importing.importer import Importer
from loredb_transfer.importing.values import (
    TEXT_COLUMNS,
    DateOrder,
    content_of,
    field_of,
    order_shown_by,
)

TITLE_LINES = 30
MAX_LINE_CHARS = 32 * MIB

Rows = Iterator[tuple[str, Json | str]]  # each one's place, and its cells or what is wrong with it


def import_rows(
    path: Path, read: Callable[[Path], Rows], importer: Importer, order: DateOrder | None
) -> None:
    dates = (
        v
        for _, row in read(path)
        if isinstance(row, dict)
        for k, v in row.items()
        if field_of(k) in ("occurred_at", "ended_at")
    )
    shown = set() if order else set(filter(None, map(order_shown_by, dates)))
    order = shown.pop() if len(shown) == 1 else order  # one 25/03 settles all the others
    for place, row in read(path):
        try:
            if isinstance(row, str):
                raise ValueError(row)
            content = content_of(row, order, from_csv=read is csv_rows)
        except ValueError as error:
            importer.refuse(place, error)
            continue
        same = (
            content.get(name)
            for name in ("data", "occurred_at", "session_id", "source", "tags", "metadata")
        )
        importer.add(
            place,
            f"key {digest(content['key'])}" if "key" in content else f"row {digest(*same)}",
            content,
        )


def csv_rows(path: Path) -> Rows:
    csv.field_size_limit(MAX_LINE_CHARS)
    skipped, delimiter, header = _header(path)
    with open_text(path) as file:
        last_line = ""

        def lines() -> Iterator[str]:
            nonlocal last_line
            for last_line in islice(file, skipped, None):  # noqa: UP028
                yield last_line

        reader = csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=True)
        while True:
            place = f"{path}:{skipped + reader.line_num + 1}"
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                yield place, f"its quotes do not match, or it is cut off ({error})"
                continue
            if any(map(str.strip, cells[len(header) :])):
                yield place, f"it has {len(cells)} cells, and the header {len(header)}"
            elif not any(map(str.strip, cells)) or cells in (header, ["```"]):
                continue
            elif len(cells) < len(header) and not last_line.endswith("\n"):
                yield place, "it is cut off"
            else:
                yield (
                    place,
                    {
                        name or f"column {n}": cell
                        for n, (name, cell) in enumerate(zip(header, cells, strict=False), 1)
                    },
                )


def _header(path: Path) -> tuple[int, str, list[str]]:
    """How many lines it ends after, the delimiter, and its cells."""
    found = []
    with open_text(path) as file:
        for number, line in enumerate(islice(file, TITLE_LINES), 1):
            for delimiter in ",;\t|":
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                if "data" in (fields := set(map(field_of, cells))):
                    found.append((len(fields - {None}) > 1, number, delimiter, cells))
    if not found:
        raise ValueError(
            f"none of its first {TITLE_LINES} lines has a column named {', '.join(TEXT_COLUMNS)}"
        )
    # A title may be the lone word "Data", so a line with other known columns comes first.
    _, number, delimiter, cells = max(found, key=lambda each: (each[0], -each[1], len(each[3])))
    # With one column, a comma belongs to the text.
    return number, delimiter if cells[1:] else "\x1f", cells


def json_lines(path: Path) -> Rows:
    with open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARS), ""), 1):
            if line := line.strip().removeprefix("\ufeff"):
                try:
                    yield f"{path}:{number}", _row(orjson.loads(line))
                except orjson.JSONDecodeError as error:
                    yield f"{path}:{number}", f"it is not JSON, or is cut off ({error.msg})"


def json_rows(path: Path) -> Rows:
    try:
        found = orjson.loads(read_whole(path))
    except orjson.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno} is not JSON, or is cut off ({error.msg})") from None
    if isinstance(found, dict) and not has_text(found):
        lists = [
            value
            for value in found.values()
            if isinstance(value, list) and value and isinstance(value[0], dict)
        ]
        found = lists[0] if len(lists) == 1 else [found]
    for number, entry in enumerate(found if isinstance(found, list) else [found], 1):
        yield f"{path}, entry {number}", _row(entry)


def has_text(row: Json) -> bool:
    return any(field_of(name) == "data" and isinstance(value, str) for name, value in row.items())


def _row(entry: object) -> Json | str:
    if isinstance(entry, str):
        return {"text": entry}
    return entry if isinstance(entry, dict) else "it is not an object"
