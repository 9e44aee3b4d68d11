"""The rows of a CSV file, with commas, semicolons, tabs or bars."""

import csv
import re
from collections import deque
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
        lines = _Lines(islice(text, header.line_number, None), header.line_number)
        reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
        while True:
            place = f"{file.name}:{lines.begin_row()}"
            try:
                cells = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                yield place, Fault(f"its quotes do not match, or it is cut off ({error})")
                lines.give_back_all_but_the_first()
                continue
            if any(map(str.strip, cells)) and cells not in (header.cells, ["```"]):
                yield place, _row(header.cells, cells, may_be_short=lines.is_row_sound)


class _Lines:
    """A file's lines, of which those that a stray quote has swallowed can be read again."""

    def __init__(self, lines: Iterator[str], number: int) -> None:
        self._lines = lines
        self._number = number  # of the last that was given
        self._of_the_row: list[str] = []
        self._given_back: deque[str] = deque()
        self._is_read_again = False

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self._given_back.popleft() if self._given_back else next(self._lines)
        self._of_the_row.append(line)
        self._number += 1
        return line

    def begin_row(self) -> int:
        """Give the number of the line at which the next row starts."""
        self._of_the_row = []
        self._is_read_again = bool(self._given_back)
        return self._number + 1

    def give_back_all_but_the_first(self) -> None:
        swallowed = self._of_the_row[1:]
        self._given_back.extendleft(reversed(swallowed))
        self._number -= len(swallowed)

    @property
    def is_row_sound(self) -> bool:
        """Tell whether the row has its line break, and cannot be a piece of a broken row's cell."""
        return self._of_the_row[-1].endswith("\n") and not self._is_read_again


def _row(header: list[str], cells: list[str], may_be_short: bool) -> Row | Fault:
    if any(map(str.strip, cells[len(header) :])):
        return Fault(f"it has {len(cells)} cells, and the header {len(header)}")
    if len(cells) < len(header) and not may_be_short:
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
