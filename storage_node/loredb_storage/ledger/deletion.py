"""Taking a memory out of use in ways that can be undone, and undoing them."""

from copy import copy

from loredb.model import limits
from loredb.model.access import Caller
from loredb.model.collections import ARCHIVE
from loredb.model.edge_kinds import COEXISTS, CONFLICTS, MERGED, SUPERSEDES
from loredb.model.errors import Code, refused
from loredb.model.ids import ARCHIVED
from loredb.model.memories import owner_of
from loredb.v1.record_pb2 import Edge
from loredb_storage.disk.format_pb2 import Change
from loredb_storage.ledger import retraction, supersession
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import Version


def require_room(source: Version) -> None:
    """Refuse another edge from a memory that has as many as it may."""
    if source.row.edges >= limits.MAX_EDGES:
        rule = f"already has the most edges that a memory may have, {limits.MAX_EDGES}"
        raise refused(Code.QUOTA_EXCEEDED, "from_id", rule)


def supersede(
    transaction: Transaction, new: Version, old: Version, keeps_evidence: bool = False
) -> None:
    """Link a new memory to the one that it replaces, and end that one.

    With `keeps_evidence`, the new one only rewords the old, so the turns behind that do not end.
    """
    if transaction.has_edge(old, new.content.id, SUPERSEDES):  # the two change places
        transaction.unlink(old, new.content.id, SUPERSEDES)
        transaction.set_end(new, None)
        retraction.reinstate(transaction, new)
    if not transaction.has_edge(new, old.content.id, SUPERSEDES):
        require_room(new)
        edge = Edge(from_id=new.content.id, to_id=old.content.id, kind=SUPERSEDES)
        edge.rewords = keeps_evidence
        transaction.link(new, edge)
    # What only its author can see replaces a shared memory only for that author.
    if supersession.may_end(new.content, old.content):
        transaction.unlink(new, old.content.id, CONFLICTS)
        transaction.unlink(old, new.content.id, CONFLICTS)
        if not old.content.HasField("ended_at"):
            transaction.set_end(old, supersession.end_by(new.content, old.content))
            if not keeps_evidence:
                retraction.retract(transaction, old)


def clear_conflicts(transaction: Transaction, edited: Version) -> None:
    """Take a memory off the conflict list, as what was listed is its old text."""
    time = edited.row.memory.updated
    for edge in transaction.edges(edited):
        if edge.kind == CONFLICTS:
            transaction.unlink(edited, edge.to_id, CONFLICTS, edited_at=time)
    for newer in transaction.ever_linked_to(edited, CONFLICTS):
        if newer.is_live(transaction.now):
            transaction.unlink(newer, edited.content.id, CONFLICTS, edited_at=time)


def delete(
    transaction: Transaction, version: Version, kind: Change.Kind = Change.KIND_DELETE
) -> None:
    """Delete a memory or let it expire, and make current again what it had replaced."""
    supersession.release(transaction, version)
    transaction.delete(version, kind)


def archive(transaction: Transaction, version: Version) -> None:
    """Delete a memory, and keep a copy that is in no index and outlasts its history."""
    content = version.content
    copy_id = ARCHIVED + content.id
    collection = transaction.open_collection(version.collection.namespace.name, ARCHIVE)
    earlier_copy = transaction.latest(copy_id)
    vectors = transaction.vectors(version)
    transaction.put(collection, content, vectors, earlier_copy, copy_id, content.created)
    transaction.delete(version, archived=True)


def undo(
    transaction: Transaction, latest: Version | None, archived: Version | None, caller: Caller
) -> Version:
    """Bring back a memory that was deleted, archived or replaced, and return its last version.

    `latest` is None once retention has left only the `archived` copy.
    """
    if latest and latest.is_live(transaction.now):
        _undo_replacement(transaction, latest, caller)
        return transaction.current(latest)

    version = _revive(transaction, latest, archived)
    supersession.resume(transaction, version)
    undone = {MERGED}
    if not transaction.current(version).content.HasField("ended_at"):
        retraction.reinstate(transaction, version)
        undone.add(SUPERSEDES)  # `consolidate` deletes what it supersedes, without ending it
    incoming = list(transaction.edges_to(version.collection, version.content.id))
    _part_from_replacers(transaction, version, incoming, undone, caller)
    return transaction.current(version)


def _undo_replacement(transaction: Transaction, version: Version, caller: Caller) -> None:
    """Make a live memory current again, or if it is, list what it coexists with as conflicts."""
    memory_id = version.content.id
    changes_before = len(transaction.entry.changes)
    if version.content.HasField("ended_at"):
        transaction.set_end(version, None)
    retraction.reinstate(transaction, version)
    incoming = list(transaction.edges_to(version.collection, memory_id))
    _part_from_replacers(transaction, version, incoming, {SUPERSEDES}, caller)
    if len(transaction.entry.changes) > changes_before:
        return

    for edge in (*incoming, *transaction.edges(version)):
        if edge.kind != COEXISTS:
            continue
        newer = _live_and_visible(transaction, edge.from_id, caller)
        if newer and _live_and_visible(transaction, edge.to_id, caller):
            transaction.unlink(newer, edge.to_id, COEXISTS)
            _link(transaction, newer, edge.to_id, CONFLICTS)
    if len(transaction.entry.changes) == changes_before:
        rule = (
            f"#{memory_id} is not deleted, archived or replaced, so there is nothing to undo: "
            "name the memory that went, or to take back an edit, see its history and update it"
        )
        raise refused(Code.CONFLICT, "id", rule)


def _part_from_replacers(
    transaction: Transaction,
    version: Version,
    incoming: list[Edge],
    kinds: set[str],
    caller: Caller,
) -> None:
    """Remove the incoming edges of these kinds.

    Each pair is listed as a conflict again if it once was, and is otherwise marked as coexisting.
    """
    memory_id = version.content.id
    for edge in incoming:
        if edge.kind not in kinds:
            continue
        other = _live_and_visible(transaction, edge.from_id, caller)
        if other is None:
            continue
        transaction.unlink(other, memory_id, edge.kind)
        if transaction.last_change(version, edge.from_id, CONFLICTS):
            _link(transaction, version, edge.from_id, CONFLICTS)
        elif transaction.last_change(other, memory_id, CONFLICTS):
            _link(transaction, other, memory_id, CONFLICTS)
        else:
            _link(transaction, other, memory_id, COEXISTS)


def _live_and_visible(transaction: Transaction, memory_id: int, caller: Caller) -> Version | None:
    return transaction.live(transaction.latest(memory_id), caller, None, transaction.now)


def _revive(transaction: Transaction, latest: Version | None, archived: Version | None) -> Version:
    """Store a deleted memory's content again, from its history or else from the archive."""
    source = latest or archived
    assert source is not None
    content = copy(source.content)
    if content.expires_at <= transaction.now:
        content.expires_at = 0
    namespace = source.collection.namespace.name
    home = latest.collection if latest else transaction.open_collection(namespace, "")
    holder = transaction.by_key(home, content.key, owner_of(content)) if content.key else None
    if holder and holder.is_live(transaction.now):
        raise refused(Code.CONFLICT, "id", f"its key now names #{holder.content.id}")
    if archived:
        transaction.delete(archived)
    vectors = transaction.vectors(source)
    return transaction.put(home, content, vectors, latest, content.id % ARCHIVED, content.created)


def _link(transaction: Transaction, source: Version, to_id: int, kind: str) -> None:
    transaction.link(source, Edge(from_id=source.content.id, to_id=to_id, kind=kind))
