"""Going through every memory of a namespace, and through what is left of the removed ones."""

import re
from collections.abc import Iterator
from typing import NamedTuple, Self

from loredb.model.errors import invalid
from loredb_storage.disk import keys
from loredb_storage.disk.format_pb2 import Row, SyncRecord
from loredb_storage.ledger.catalog import Collection
from loredb_storage.ledger.view import View

_BOOKMARK = re.compile(r"(\d{1,9})\.([01])\.((?:[0-9a-f]{2}){0,17})", re.ASCII)
# The removed come first, so that the other server erases before it is given more.
_SECTIONS = (keys.SYNCED, keys.ROWS)


class Bookmark(NamedTuple):
    """How far a listing has got."""

    collection: int = 0
    section: int = 0
    start: bytes = b""  # the least key, within the section, that is yet to be read

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _BOOKMARK.fullmatch(text)
        if found is None:
            raise invalid("after", "must be a position from an earlier response")
        return cls(int(found[1]), int(found[2]), bytes.fromhex(found[3]))

    def __str__(self) -> str:
        return f"{self.collection}.{self.section}.{self.start.hex()}"


class Found(NamedTuple):
    """A memory to offer, by its id, or by its uid if it is no longer stored."""

    collection: Collection
    id: int = 0
    uid: bytes = b""


def listed(
    view: View, collections: list[Collection], start: Bookmark
) -> Iterator[tuple[Found | None, Bookmark]]:
    """Yield what each stored value stands for, if anything, and the bookmark after it.

    A memory that is trimmed or removed meanwhile may be left out, as the log then has it.
    """
    for collection in sorted(collections, key=lambda each: each.number):
        for section, kind in enumerate(_SECTIONS):
            place = (collection.number, section)
            if place < start[:2]:
                continue
            prefix = keys.section(collection.number, kind)
            first = prefix + start.start if place == start[:2] else prefix
            for key, value in view.database.pages(prefix, first):
                after = Bookmark(*place, key.removeprefix(prefix) + b"\0")
                yield _found_at(view, collection, key, value), after


def _found_at(view: View, collection: Collection, key: bytes, value: bytes) -> Found | None:
    if keys.kind_of(key) == keys.SYNCED:
        record = SyncRecord.FromString(value)
        return None if view.get(keys.head(record.id)) else Found(collection, uid=record.uid)
    # The first row, so that memories come in the order in which they were made.
    row = Row.FromString(value)
    return None if row.previous_row else Found(collection, row.memory.id)
