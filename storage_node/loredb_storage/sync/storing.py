"""Making a memory what a joined state says, with what follows from that on this server."""

from copy import copy

from loredb.internal.sync_state_pb2 import SyncState
from loredb.model.ids import ARCHIVED
from loredb.model.memories import owner_of
from loredb.model.vectors import to_bytes
from loredb.v1.record_pb2 import Memory
from loredb_storage.disk import keys
from loredb_storage.disk.format_pb2 import Change, SyncRecord
from loredb_storage.ledger import deletion, retraction, revision, synced_imports
from loredb_storage.ledger.mutations import stamp
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import Version
from loredb_storage.sync.parts import DELETION, parts_of, text_of
from loredb_storage.sync.tracking import Tracker

# What an ordinary writer cannot set, and what is carried all the same, as an import does.
_CARRIED = ("expires_at", "helpful", "unhelpful", "captured")


def store(tracker: Tracker, record: SyncRecord, state: SyncState) -> Version | None:
    """Give a memory its state, and return any other live memory that stands for the same."""
    transaction = tracker.transaction
    memory = state.memory
    latest = tracker.latest(record)
    has_expired = 0 < memory.expires_at <= transaction.now
    is_to_live = not (memory.deleted or has_expired)
    comes_back = is_to_live and latest is not None and latest.row.memory.deleted
    rival = None
    if latest is None or comes_back or _differs(tracker.state_of(record).memory, memory):
        rival = _rival(tracker, record, memory)
        latest = _put(tracker, record, state, latest)
    if is_to_live:
        _leave_archive(transaction, latest)
        if comes_back and not memory.HasField("ended_at"):
            retraction.reinstate(transaction, latest)
    elif not latest.row.memory.deleted:
        remove(transaction, latest, archived=memory.archived, has_expired=not memory.deleted)
    tracker.adopt(record, state)
    if rival and not is_to_live:
        give_key(transaction, rival)
        return None
    return rival


def only_withdraws(tracker: Tracker, record: SyncRecord, state: SyncState) -> bool:
    """Say whether storing a state would at most hide or delete, which no quota may prevent."""
    latest = tracker.latest(record)
    if latest is None or (latest.row.memory.deleted and not state.memory.deleted):
        return False
    here = tracker.state_of(record).memory
    if owner_of(state.memory) is not None:
        here.visibility = state.memory.visibility
    return not _differs(here, state.memory)


def remove(
    transaction: Transaction, version: Version, archived: bool = False, has_expired: bool = False
) -> None:
    """Delete a live memory in the way that it went elsewhere."""
    if has_expired:
        deletion.delete(transaction, version, Change.KIND_EXPIRE)
    elif archived and not version.collection.name:  # only the default collection has an archive
        deletion.archive(transaction, version)
    else:
        retraction.retract(transaction, version)
        deletion.delete(transaction, version)


def give_key(transaction: Transaction, version: Version) -> None:
    """Let a memory's key lead to it again, after another with that key has been stored."""
    content = version.content
    if content.key:
        place = transaction.key_place(version.collection.number, content.key, owner_of(content))
        transaction.changes[place] = keys.ID.pack(content.id)


def _differs(here: Memory, joined: Memory) -> bool:
    """Say whether two memories differ in anything but being deleted."""
    either_way = {DELETION: True}
    has_same_parts = parts_of(here) | either_way == parts_of(joined) | either_way
    return not has_same_parts or text_of(here) != text_of(joined)


def _rival(tracker: Tracker, record: SyncRecord, memory: Memory) -> Version | None:
    """Find another live memory that has this one's key, or is the same import with its text."""
    transaction = tracker.transaction
    owner = None if owner_of(memory) is None else record.author
    if memory.key:
        other = transaction.by_key(tracker.collection, memory.key, owner)
    else:
        other = transaction.latest(
            synced_imports.find(transaction, tracker.collection, memory, owner)
        )
    if other is None or other.content.id == record.id or not other.is_live(transaction.now):
        return None
    return other if memory.key or other.content.data == memory.data else None


def _put(tracker: Tracker, record: SyncRecord, state: SyncState, latest: Version | None) -> Version:
    transaction = tracker.transaction
    given = state.memory
    content = copy(given)
    stamp(content, record.author, transaction.now)
    content.MergeFrom(
        Memory(**{each.name: value for each, value in given.ListFields() if each.name in _CARRIED})
    )
    vectors = b"".join(map(to_bytes, given.embeddings))
    writer = state.text.writer
    if latest:
        content.synced = latest.content.synced
        return revision.revise(transaction, latest, content, vectors, writer, keeps_conflicts=True)
    content.synced = True
    content.rewritten_by = "" if writer == record.author else writer
    content.written_at = min(state.text.time, transaction.now)
    created = min(record.created, transaction.now)
    former_holder = None
    if content.key:
        former_holder = transaction.by_key(tracker.collection, content.key, owner_of(content))
    version = transaction.put(
        tracker.collection, content, vectors, None, record.id, created, former_holder
    )
    record.id = version.content.id
    return version


def _leave_archive(transaction: Transaction, live: Version) -> None:
    archived = transaction.latest(ARCHIVED + live.content.id)
    if archived and not archived.row.memory.deleted:
        transaction.delete(archived)
