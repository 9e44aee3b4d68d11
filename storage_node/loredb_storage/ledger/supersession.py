"""A memory that was retired by a "supersedes" edge stays so only while something replaces it."""

from loredb.model import limits
from loredb.model.edge_kinds import SUPERSEDES
from loredb.model.memories import owner_of, true_from
from loredb.v1.record_pb2 import Edge, Memory
from loredb_storage.ledger import retraction
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import Version


def may_end(new: Memory, old: Memory) -> bool:
    """Say whether all who see the old memory see the new one, so that it can end for them all."""
    return owner_of(new) in (None, owner_of(old))


def end_by(new: Memory, old: Memory) -> int:
    """Give the time at which the old memory ends if the new one replaces it."""
    return max(true_from(new), true_from(old))


def release(transaction: Transaction, gone: Version) -> None:
    """Make current again what a memory had replaced, now that it is going or is being hidden.

    What replaces that memory in turn takes its place. An end that someone set by hand stays.
    """
    replaced = _replaced_by(transaction, gone)
    if not replaced:
        return
    heirs = _replacers(transaction, gone)
    versions = [version.content for version in transaction.back_from(gone)]
    for edge, old in replaced:
        ends = {end_by(content, old.content) for content in versions}
        if not (old.content.HasField("ended_at") and old.content.ended_at in ends):
            continue
        for heir in heirs:
            _inherit(transaction, heir, old)
        others = (each for each in _replacers(transaction, old) if each.content.id != edge.from_id)
        end = min((end_by(each.content, old.content) for each in others), default=None)
        if end is None and edge.rewords:
            continue
        if end != old.content.ended_at:
            transaction.set_end(old, end)
        if end is None:
            retraction.reinstate(transaction, old)


def resume(transaction: Transaction, back: Version) -> None:
    """Retire again what a memory that has come back replaces."""
    for edge, old in _replaced_by(transaction, back):
        if not may_end(back.content, old.content):
            continue
        end = end_by(back.content, old.content)
        if not old.content.HasField("ended_at"):
            transaction.set_end(old, end)
            if not edge.rewords:
                retraction.retract(transaction, old)
        elif end < old.content.ended_at:
            transaction.set_end(old, end)


def _replaced_by(transaction: Transaction, new: Version) -> list[tuple[Edge, Version]]:
    """List the live memories that one supersedes, each with the edge to it."""
    replaced = []
    for edge in transaction.edges(transaction.current(new)):
        old = transaction.latest(edge.to_id) if edge.kind == SUPERSEDES else None
        if old and old.is_live(transaction.now):
            replaced.append((edge, old))
    return replaced


def _replacers(transaction: Transaction, old: Version) -> list[Version]:
    """List the live memories that supersede this one for all who see it."""
    return [
        new
        for new in transaction.ever_linked_to(old, SUPERSEDES)
        if new.is_live(transaction.now)
        and may_end(new.content, old.content)
        and transaction.has_edge(new, old.content.id, SUPERSEDES)
    ]


def _inherit(transaction: Transaction, heir: Version, old: Version) -> None:
    """Let an heir supersede a memory, unless it has ever had or lost that edge, or has no room."""
    heir = transaction.current(heir)
    old_id = old.content.id
    is_settled = heir.content.id == old_id or transaction.last_change(heir, old_id, SUPERSEDES)
    if not is_settled and heir.row.edges < limits.MAX_EDGES:
        transaction.link(heir, Edge(from_id=heir.content.id, to_id=old_id, kind=SUPERSEDES))
