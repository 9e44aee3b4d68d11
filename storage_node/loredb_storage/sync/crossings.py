"""Keeping both sides of what was written at once: two texts of a memory, or two holders of a key.

Any server may be the first to see both, and several may be. So each choice here goes by what is the
same on all of them, and the memory that is made for a displaced text has the same uid everywhere.
"""

from copy import copy
from hashlib import blake2b

from loredb.internal.sync_state_pb2 import SyncState
from loredb.model import limits
from loredb.model.access import Caller
from loredb.model.edge_kinds import CONFLICTS, CROSSED
from loredb.rpc.messages import altered
from loredb.v1.record_pb2 import VISIBILITY_PRIVATE, Edge
from loredb_storage.disk.format_pb2 import SyncRecord
from loredb_storage.ledger import synced_imports
from loredb_storage.ledger.view import Version
from loredb_storage.sync import storing
from loredb_storage.sync.tracking import Tracker

# What is made here is dated before all else. So it undoes nothing that a person has done to the
# same thing on a server that made it sooner, such as resolving the conflict.
_FROM_THE_START = 1


def keep_apart(
    tracker: Tracker, original: SyncRecord, displaced: SyncState, rival: SyncRecord | None = None
) -> int:
    """Store a displaced text as a memory in conflict with its original, or else with `rival`.

    It returns the new id, or zero if that text has been kept apart before.
    """
    text = displaced.text
    uid = _uid_for(original, text, "crossed")
    if tracker.find(uid):
        return 0
    state = SyncState(memory=displaced.memory, text=text)
    memory = state.memory
    memory.ClearField("key")
    if rival is None:
        memory.pinned = False  # the original has the pin
    if original.is_private:
        memory.visibility = VISIBILITY_PRIVATE
    if tracker.collection.name:  # whose programs expect keys, also of what a search finds
        memory.indexed_text = ""
    record = SyncRecord(uid=uid, created=text.time, author=original.author, original=original.uid)
    storing.store(tracker, record, state)
    tie(tracker, original, record)
    _link(tracker, rival or original, record, CONFLICTS)
    return record.id


def keep_for_writer(tracker: Tracker, withdrawn: SyncRecord) -> int:
    """Store a withdrawn memory's text as a private one of its writer's, and return the new id.

    It is for an edit that can no longer reach the memory's owner.
    """
    state = tracker.state_of(withdrawn)
    text = state.text
    uid = _uid_for(withdrawn, text, "withdrawn")
    if tracker.find(uid):
        return 0
    state.memory.ClearField("key")
    record = SyncRecord(uid=uid, created=text.time, author=text.writer)
    storing.store(tracker, record, SyncState(memory=state.memory, text=text))
    return record.id


def tie(tracker: Tracker, original: SyncRecord, displaced: SyncRecord) -> None:
    """Have two memories be hidden and erased together, as either's history may hold both texts."""
    _link(tracker, original, displaced, CROSSED)
    _link(tracker, displaced, original, CROSSED)


def settle_rivals(tracker: Tracker, one: SyncRecord, rival: Version, caller: Caller) -> int:
    """Of two live memories that stand for the same thing, archive the one that was made later.

    If its text is another, that is kept apart, and this returns the id under which it is.
    """
    transaction = tracker.transaction
    other = tracker.record_of(rival.content.id)
    assert other is not None
    first, later = sorted((one, other), key=lambda record: (record.created, record.uid))
    kept = tracker.latest(first)
    gone = tracker.latest(later)
    assert kept is not None
    assert gone is not None
    conflict_id = 0
    if gone.content.data == kept.content.data:
        # Only its author's word may tie a memory to another that its erasure would then take.
        by_teammate = not caller.controls(first.author)
        _absorb(tracker, kept, gone, by_teammate or later.author != first.author)
        _link(tracker, first, later, CROSSED, by_teammate)
    else:
        conflict_id = keep_apart(tracker, later, tracker.state_of(later), rival=first)
    storing.remove(transaction, transaction.current(gone), archived=True)
    storing.give_key(transaction, kept)
    synced_imports.note(transaction, transaction.current(kept))
    return conflict_id


def _uid_for(original: SyncRecord, text: SyncState.Text, reason: str) -> bytes:
    seed = original.uid + f"{text.copy} {text.time} {reason}".encode()
    return blake2b(seed, digest_size=limits.UID_BYTES).digest()


def _absorb(tracker: Tracker, kept: Version, gone: Version, is_teammates: bool) -> None:
    """Give a memory the pin, the tags and the edges of its duplicate."""
    transaction = tracker.transaction
    content = copy(kept.content)
    content.pinned |= gone.content.pinned
    content.tags[:] = list(dict.fromkeys([*content.tags, *gone.content.tags]))[: limits.MAX_TAGS]
    if content != kept.content:
        transaction.put_next(kept, content)
    for edge in tracker.last_edge_changes(gone):
        source = transaction.current(kept)
        is_known = transaction.last_change(source, edge.to_id, edge.kind)
        is_full = source.row.edges >= limits.MAX_EDGES
        if not (edge.removed or is_known or is_full or edge.to_id == content.id):
            by_teammate = edge.by_teammate or is_teammates
            transaction.link(source, altered(edge, from_id=content.id, by_teammate=by_teammate))


def _link(
    tracker: Tracker, source: SyncRecord, target: SyncRecord, kind: str, by_teammate: bool = False
) -> None:
    version = tracker.latest(source)
    if version is None or version.row.memory.deleted or version.row.edges >= limits.MAX_EDGES:
        return
    edge = Edge(from_id=source.id, to_id=target.id, kind=kind, rewords=kind == CROSSED)
    edge.by_teammate = by_teammate
    if tracker.transaction.last_change(version, target.id, kind):
        return
    tracker.transaction.link(version, edge)
    tracker.adopt_link(source, edge, _FROM_THE_START)
    source.level_with = 0
    tracker.save(source)
