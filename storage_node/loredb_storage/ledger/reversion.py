"""A note that returns to an earlier text gets back the turns and conflicts that it had with it.

An edit is known by the time of its version, which no other version of the note has. The changes
that it makes to edges carry that time, so those of one edit can be told from those of another.
"""

from itertools import islice, pairwise

from loredb.model import limits
from loredb.model.edge_kinds import COEXISTS, CONFLICTS, CORRECTED_BY, SUPERSEDES
from loredb.model.memories import written_at
from loredb.v1.record_pb2 import Edge
from loredb_storage.ledger import retraction
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import Version

MAX_VERSIONS = 100  # how far back the text is looked for


def restore(transaction: Transaction, note: Version) -> None:
    """If a rewritten note has had its text before, reverse what followed from leaving that."""
    cleared = _cleared_conflicts(transaction, note)
    if not (cleared or transaction.ever_linked_to(note, CORRECTED_BY)):
        return  # as for most memories, whose history then need not be read
    edited_at = _time_of_leaving(transaction, note)
    if edited_at is None:
        return
    retraction.reinstate_corrected(transaction, note, edited_at)
    for removal in cleared:
        if removal.ended_at == edited_at:
            _list_again(transaction, note, removal)


def _time_of_leaving(transaction: Transaction, note: Version) -> int | None:
    """Give the time of the last edit that replaced the text which the note now has again."""
    for later, earlier in islice(pairwise(transaction.back_from(note)), MAX_VERSIONS):
        if earlier.content.data == note.content.data:
            return later.row.memory.updated
    return None


def _cleared_conflicts(transaction: Transaction, note: Version) -> list[Edge]:
    """List the removals of the note's conflicts, in either direction, that edits have made."""
    return [
        edge
        for source in (note, *transaction.ever_linked_to(note, CONFLICTS))
        for edge in transaction.all_edge_changes(source)
        if edge.kind == CONFLICTS
        and edge.removed
        and edge.HasField("ended_at")
        and note.content.id in (edge.from_id, edge.to_id)
    ]


def _list_again(transaction: Transaction, note: Version, removal: Edge) -> None:
    """Put a conflict back, unless the other memory has changed or the pair has been settled."""
    newer = transaction.latest(removal.from_id)
    older = transaction.latest(removal.to_id)
    if newer is None or older is None or newer.row.edges >= limits.MAX_EDGES:
        return
    other = older if removal.from_id == note.content.id else newer
    if not other.is_live(transaction.now) or written_at(other.content) >= removal.ended_at:
        return
    is_decided = any(
        transaction.has_edge(newer, removal.to_id, kind)
        or transaction.has_edge(older, removal.from_id, kind)
        for kind in (COEXISTS, CONFLICTS, SUPERSEDES)
    )
    if not is_decided:
        transaction.link(newer, Edge(from_id=removal.from_id, to_id=removal.to_id, kind=CONFLICTS))
