"""The rows of a CSV file, with commas, semicolons, tabs or bars."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from loredb_transfer.files.input_file import MAX_LINE_CHARS, Fault, InputFile
from loredb_transfer.tables.columns import Row, Rows
from loredb_transfer.tables.headers import TITLE_LINES, fitness, no_header, under

_NO_DELIMITER = "\x1f"  # with one column, a comma belongs to the text
_ESCAPED_FORMULA = re.compile(r"\s*'(?='*\s*[=+\-@\t\r])")  # as an export writes one


class _Header(NamedTuple):
    line_number: int
    delimiter: str
    cells: list[str]


def csv_rows(file: InputFile) -> Rows:
    """Give the rows below the header. Raises NoMemoriesError if there is none."""
    csv.field_size_limit(MAX_LINE_CHARS)
    header = _find_header(file)
    with file.open() as text:
        last_line = ""

        def lines() -> Iterator[str]:
            nonlocal last_line
            for line in islice(text, header.line_number, None):
                last_line = line
                yield line

        reader = csv.reader(lines(), delimiter=header.delimiter, skipinitialspace=True, strict=True)
        while True:
            place = f"{file.name}:{header.line_number + reader.line_num + 1}"
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                yield place, Fault(f"its quotes do not match, or it is cut off ({error})")
                continue
            if any(map(str.strip, cells)) and cells not in (header.cells, ["```"]):
                yield place, _row(header.cells, cells, is_ended=last_line.endswith("\n"))


def _row(header: list[str], cells: list[str], is_ended: bool) -> Row | Fault:
    if any(map(str.strip, cells[len(header) :])):
        return Fault(f"it has {len(cells)} cells, and the header {len(header)}")
    if len(cells) < len(header) and not is_ended:
        return Fault("it is cut off")
    return under(header, list(map(_unescaped, cells)))


def _unescaped(cell: str) -> str:
    escape = _ESCAPED_FORMULA.match(cell)
    return cell[escape.end() :] if escape else cell


def _find_header(file: InputFile) -> _Header:
    candidates = []
    with file.open() as text:
        for number, line in enumerate(islice(text, TITLE_LINES), 1):
            for delimiter in ",;\t|":
                reader = csv.reader(
                    [line.lstrip("\ufeff")], "excel", delimiter=delimiter, skipinitialspace=True
                )
                cells = next(reader, [])
                if fitness(cells):
                    candidates.append(_Header(number, delimiter, cells))
    if not candidates:
        raise no_header()
    best = max(
        candidates, key=lambda each: (fitness(each.cells), -each.line_number, len(each.cells))
    )
    return best if len(best.cells) > 1 else best._replace(delimiter=_NO_DELIMITER)
