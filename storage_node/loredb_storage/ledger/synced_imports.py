"""Knowing an imported memory again by its content, once sync has carried it.

An origin is recorded only where the import ran. Without this, importing one repository on two
servers that sync would leave each with all of it twice.
"""

from loredb.model.memories import owner_of
from loredb.model.notes import imported_of
from loredb.v1.record_pb2 import Memory
from loredb_storage.disk import keys
from loredb_storage.ledger.catalog import Collection
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import Version

_COMMIT = "commit "  # how the source of an imported commit begins


def note(transaction: Transaction, version: Version) -> None:
    """Let a memory be found, if it was imported and no live memory is found in its place."""
    content = version.content
    place = _place(transaction, version.collection, content, owner_of(content))
    if place is None:
        return
    holder = transaction.latest(find(transaction, version.collection, content, owner_of(content)))
    if holder is None or (version.is_live(transaction.now) and not holder.is_live(transaction.now)):
        transaction.changes[place] = keys.ID.pack(content.id)


def find(transaction: Transaction, collection: Collection, like: Memory, owner: str | None) -> int:
    """Give the id of the memory that was imported from the same thing, or zero. It may be gone."""
    place = _place(transaction, collection, like, owner)
    packed_id = transaction.get(place) if place else None
    if packed_id is None:
        return 0
    memory_id = int.from_bytes(packed_id)
    if version := transaction.latest(memory_id):
        content = version.content
        if _place(transaction, collection, content, owner_of(content)) != place:
            return 0  # it has been changed or hidden since
    return memory_id


def _place(
    transaction: Transaction, collection: Collection, memory: Memory, owner: str | None
) -> bytes | None:
    """Make the key of an imported memory. One with a key of its own is known by that."""
    imported = imported_of(memory)
    is_commit = memory.source.startswith(_COMMIT) and memory.HasField("occurred_at")
    if memory.key or not (imported or is_commit):
        return None
    # A section of a document keeps its `part` when its text changes.
    name = imported.get("part") or (memory.source, memory.occurred_at, memory.data)
    digest = transaction.digest(repr((owner, imported.get("file"), name)))
    return keys.section(collection.number, keys.SYNCED_IMPORTS) + digest
