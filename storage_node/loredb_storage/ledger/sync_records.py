"""Where the records of synced memories are kept. `sync/` says what they are for.

A memory has none until sync first carries it, so a namespace that is never synced pays nothing.
"""

from loredb.model.collections import ARCHIVE
from loredb.model.ids import ARCHIVED
from loredb_storage.disk import keys
from loredb_storage.disk.database import Writes
from loredb_storage.disk.format_pb2 import SyncRecord
from loredb_storage.ledger.catalog import Collection
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import Version, View

_STAMPS = ("row", "text", "text_digest", "parts", "links", "level_with")


def read(view: View, collection: Collection, uid: bytes) -> SyncRecord | None:
    """Read the record that has a uid."""
    value = view.get(keys.section(collection.number, keys.SYNCED) + uid)
    return None if value is None else SyncRecord.FromString(value)


def uid_of(view: View, collection: Collection, memory_id: int) -> bytes | None:
    """Give the uid of a memory's record, if it has one."""
    return view.get(keys.item(collection.number, keys.UIDS, memory_id))


def find_home_and_record(view: View, version: Version) -> tuple[Collection, SyncRecord] | None:
    """Find a memory's collection and record, also from its copy in the archive."""
    home = version.collection
    if home.name == ARCHIVE:
        home = home.beside("") or home
    uid = uid_of(view, home, version.content.id % ARCHIVED)
    record = read(view, home, uid) if uid else None
    return (home, record) if record else None


def writes_of(collection_number: int, record: SyncRecord) -> Writes:
    """Give the values that store a record."""
    place = keys.section(collection_number, keys.SYNCED) + record.uid
    writes: Writes = {place: record.SerializeToString(deterministic=True)}
    if record.id:
        writes[keys.item(collection_number, keys.UIDS, record.id)] = record.uid
    return writes


def forget_stamps(record: SyncRecord) -> None:
    """Leave a record with only what says which memory it is, and whose."""
    for field in _STAMPS:
        record.ClearField(field)


def mark_erased(record: SyncRecord) -> None:
    """Turn a record into what is kept of an erased memory."""
    forget_stamps(record)
    record.is_erased = True


def note_choice(transaction: Transaction, version: Version) -> None:
    """Record that someone asked for a memory's erasure, if another server may have it."""
    if found := find_home_and_record(transaction, version):
        home, record = found
        record.was_chosen = True
        transaction.changes |= writes_of(home.number, record)


def note_erasure(transaction: Transaction, version: Version) -> None:
    """Record that a memory is being erased, if another server may have it."""
    if found := find_home_and_record(transaction, version):
        home, record = found
        mark_erased(record)
        transaction.changes |= writes_of(home.number, record)
