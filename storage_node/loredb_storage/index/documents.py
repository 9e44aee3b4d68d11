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
        self._unread: list[int] = []  # positions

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
        self._extend()
        while self._unread:
            position = self._unread[-1]
            memory = self._read(self._table.columns.content_row[position])
            if name := document_of(memory):
                number = self._numbers.setdefault((name, memory.source), len(self._numbers))
                self._document[position] = number
                self._place[position] = place_of(metadata_of(memory)) or 0
            self._unread.pop()
            yield

    def _extend(self) -> None:
        """Add the table's new positions, and list those that only their rows can tell about."""
        start = len(self._document)
        columns = self._table.columns
        is_semantic = view(columns.type)[start:] == MEMORY_TYPE_SEMANTIC
        is_plain_note = (view(columns.note)[start:] > 0) & (view(columns.pinned)[start:] == 0)
        self._unread += (start + np.flatnonzero(is_semantic & ~is_plain_note)).tolist()
        self._document += array("i", [NONE]) * len(is_semantic)
        self._place += array("d", [0]) * len(is_semantic)
