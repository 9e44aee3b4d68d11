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
from loredb_storage.ledger.view import Version, is_visible


def require_room(source: Version) -> None:
    if source.row.edges >= limits.MAX_EDGES:
        rule = f"already has the most edges that a memory may have, {limits.MAX_EDGES}"
        raise refused(Code.QUOTA_EXCEEDED, "from_id", rule)


def supersede(
    transaction: Transaction, new: Version, old: Version, keeps_evidence: bool = False
) -> None:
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
    for edge in transaction.edges(edited):
        if edge.kind == CONFLICTS:
            transaction.unlink(edited, edge.to_id, CONFLICTS)
    for newer in transaction.ever_linked_to(edited, CONFLICTS):
        if newer.is_live(transaction.now):
            transaction.unlink(newer, edited.content.id, CONFLICTS)


def delete(
    transaction: Transaction, version: Version, kind: Change.Kind = Change.KIND_DELETE
) -> None:
    """Delete a memory or let it expire, and make current again what it had replaced."""
    supersession.release(transaction, version)
    transaction.delete(version, kind)


def archive(transaction: Transaction, version: Version) -> None:
    """The copy is in no index, and outlasts the deleted memory's history."""
    content, copy_id = version.content, ARCHIVED + version.content.id
    collection = transaction.open_collection(version.collection.namespace.name, ARCHIVE)
    vectors, earlier = transaction.vectors(version), transaction.latest(copy_id)
    transaction.put(collection, content, vectors, earlier, copy_id, content.created)
    transaction.delete(version, archived=True)


def undo(
    transaction: Transaction, latest: Version | None, archived: Version | None, caller: Caller
) -> Version:
    """`latest` is None once retention has left only the archive's copy."""
    was_live = latest is not None and latest.is_live(transaction.now)
    version = latest if latest and was_live else _revive(transaction, latest, archived)
    memory_id, changes = version.content.id, len(transaction.entry.changes)
    if was_live and version.content.HasField("ended_at"):
        transaction.set_end(version, None)
    if not was_live:
        supersession.resume(transaction, version)
    is_current = not transaction.current(version).content.HasField("ended_at")
    if is_current:
        retraction.reinstate(transaction, version)
    undone = set() if was_live else {MERGED}
    if is_current:  # `consolidate` deletes what it supersedes, without ending it
        undone.add(SUPERSEDES)

    def seen(other_id: int) -> Version | None:
        other = transaction.latest(other_id)
        live = other and other.is_live(transaction.now) and is_visible(other.content, caller)
        return other if live else None

    incoming = list(transaction.edges_to(version.collection, memory_id))
    for edge in incoming:
        if edge.kind in undone and (other := seen(edge.from_id)):
            transaction.unlink(other, memory_id, edge.kind)
            if transaction.last_change(version, edge.from_id, CONFLICTS):
                _link(transaction, version, edge.from_id, CONFLICTS)
            else:
                was_listed = transaction.last_change(other, memory_id, CONFLICTS)
                _link(transaction, other, memory_id, CONFLICTS if was_listed else COEXISTS)

    if was_live and changes == len(transaction.entry.changes):
        for edge in (*incoming, *transaction.edges(version)):
            if edge.kind == COEXISTS and (newer := seen(edge.from_id)) and seen(edge.to_id):
                transaction.unlink(newer, edge.to_id, COEXISTS)
                _link(transaction, newer, edge.to_id, CONFLICTS)
        if changes == len(transaction.entry.changes):
            rule = (
                f"#{memory_id} is not deleted, archived or replaced, so there is nothing to undo: "
                "name the memory that went, or to take back an edit, see its history and update it"
            )
            raise refused(Code.CONFLICT, "id", rule)
    return transaction.current(version)


def _revive(transaction: Transaction, latest: Version | None, archived: Version | None) -> Version:
    source = latest or archived
    assert source is not None
    content = copy(source.content)
    content.expires_at *= content.expires_at > transaction.now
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
