"""The rows of an Excel workbook, sheet by sheet."""

import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import date, time
from itertools import chain, islice
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

from loredb.model.limits import MIB
from loredb_transfer.files import archives
from loredb_transfer.files.input_file import InputFile
from loredb_transfer.tables.columns import Rows
from loredb_transfer.tables.headers import TITLE_LINES, NoMemoriesError, fitness, no_header, under

MAX_UNPACKED_BYTES = 512 * MIB  # less than an archive's, as all of its strings are held at once
_DAMAGE = (BadZipFile, zlib.error, ParseError, KeyError, IndexError, TypeError, OSError)


def workbook_rows(file: InputFile, on_skip: Callable[[str, str], None]) -> Rows:
    """Give the rows of each visible sheet that has a header. `on_skip` is told of the others."""
    import openpyxl  # slow to import, and seldom needed

    with archives.opened(file) as archive:
        archives.check_size(archive.infolist(), MAX_UNPACKED_BYTES)
    warnings.filterwarnings("ignore", module="openpyxl")  # of styles and extensions
    skipped = []
    try:
        with (
            file.path.open("rb") as stream,
            closing(openpyxl.load_workbook(stream, read_only=True, data_only=True)) as workbook,
        ):
            for sheet in workbook.worksheets:
                name = f"{file.name}, {sheet.title}"
                sheet.reset_dimensions()  # some programs state them wrongly
                try:
                    if sheet.sheet_state != "visible":
                        raise NoMemoriesError("it is a hidden sheet")
                    yield from _sheet_rows(name, sheet.iter_rows(values_only=True))
                except NoMemoriesError as error:
                    skipped.append((name, str(error)))
            if len(skipped) == len(workbook.worksheets):
                raise no_header()
    except _DAMAGE as error:
        raise ValueError(f"it is not an Excel workbook, or is damaged ({error})") from None
    for name, cause in skipped:
        on_skip(name, cause)


def _sheet_rows(name: str, rows: Iterator[Sequence[Any]]) -> Rows:
    numbered = enumerate(([_as_in_a_csv(cell) for cell in row] for row in rows), 1)
    top = list(islice(numbered, TITLE_LINES))
    header_number, header = max(top, key=lambda row: fitness(row[1]), default=(0, []))
    if not fitness(header):
        raise no_header()
    for number, cells in chain(top[header_number:], numbered):
        if any(map(str.strip, cells)) and cells != header:
            unnamed = [""] * (len(cells) - len(header))
            yield f"{name}:{number}", under(header + unnamed, cells)


def _as_in_a_csv(cell: Any) -> str:
    """Give a cell as text, so that a table is the same whichever way it was saved."""
    if cell is None:
        return ""
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).replace("_x000D_", "")  # how Excel stores a carriage return
