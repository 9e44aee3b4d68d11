"""A model's overview of some notes may repeat any of them, so it leaves the disk when one does.

An overview's record lists the ids of those notes in `metadata.notes`.
"""

from collections.abc import Set

from loredb.model.collections import OVERVIEWS
from loredb.model.notes import metadata_of
from loredb_storage.disk import keys
from loredb_storage.disk.format_pb2 import Row
from loredb_storage.ledger.catalog import Collection
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import Version


def overviews_of(transaction: Transaction, home: Collection, ids: Set[int]) -> list[Version]:
    """Find the overviews of which any version was written from one of these memories."""
    collection = home.beside(OVERVIEWS)
    if collection is None:
        return []
    found = set()
    for _, value in transaction.database.scan(keys.section(collection.number, keys.ROWS)):
        overview = Row.FromString(value).memory
        if not ids.isdisjoint(metadata_of(overview).get("notes", ())):
            found.add(overview.id)
    return list(filter(None, map(transaction.latest, found)))
