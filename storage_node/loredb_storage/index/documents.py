"""Which imported document each position is a section of.

Only the wiki asks, so the columns are filled on demand, and no checkpoint holds them.
"""

from array import array
from collections.abc import Callable, Iterator

import numpy as np

from loredb.model.documents import document_of, place_of
from loredb.model.notes import metadata_of
from loredb.runtime.tasks import Pacer
from loredb.v1.record_pb2 import MEMORY_TYPE_SEMANTIC, Memory
from loredb_storage.index.arrays import Mask, Positions, view
from loredb_storage.index.table import Table

NONE = 0  # the number of no document


class Documents:
    """A table's sections of documents. `read` gives the content in a row."""

    def __init__(self, table: Table, read: Callable[[int], Memory]) -> None:
        self._table = table
        self._read = read
        self._numbers = {("", ""): NONE}  # by a document's name and source
        self._document = array("i")  # by position
        self._place = array("d")  # likewise

    async def prepare(self) -> None:
        """Fill in slices the columns that a query would otherwise fill all at once."""
        pacer = Pacer()
        for _ in self._fill():
            await pacer.yield_if_due()

    def counts(self, mask: Mask) -> dict[tuple[str, str], int]:
        """Count the marked sections of each document that has any, by its name and source."""
        self._fill_at_once()
        counts = np.bincount(view(self._document)[mask], minlength=len(self._numbers)).tolist()
        counts[NONE] = 0
        return {each: counts[number] for each, number in self._numbers.items() if counts[number]}

    def in_order(self, name: str, mask: Mask) -> Positions:
        """List the marked sections of a document by their places, and then as they were stored."""
        self._fill_at_once()
        numbers = [number for (each, _), number in self._numbers.items() if each == name]
        positions = np.flatnonzero(mask & np.isin(view(self._document), numbers))
        ids = view(self._table.columns.id)[positions]
        return positions[np.lexsort((ids, view(self._place)[positions]))]

    def _fill_at_once(self) -> None:
        for _ in self._fill():
            pass

    def _fill(self) -> Iterator[None]:
        """Bring the columns level with the table, pausing after each row that has to be read."""
        while (position := len(self._document)) < len(self._table):
            columns = self._table.columns
            is_plain_note = columns.note[position] and not columns.pinned[position]
            if columns.type[position] != MEMORY_TYPE_SEMANTIC or is_plain_note:
                self._append(NONE, 0)
                if position % 1024 == 0:
                    yield
            else:
                self._describe(self._read(columns.content_row[position]))
                yield

    def _describe(self, memory: Memory) -> None:
        if name := document_of(memory):
            number = self._numbers.setdefault((name, memory.source), len(self._numbers))
            self._append(number, place_of(metadata_of(memory)) or 0)
        else:
            self._append(NONE, 0)

    def _append(self, number: int, place: float) -> None:
        self._document.append(number)
        self._place.append(place)
