"""When a note is corrected or taken away, the turns and summaries that make its claim end too.

Otherwise recall would go on giving the old claim in other words, and distilling would bring it
back. Each such episode gets an edge to the note, and stands again once it has none left.
"""

from loredb.model import limits
from loredb.model.edge_kinds import CORRECTED_BY, DERIVED_FROM, RETRACTED_WITH, SUPPORTED_BY
from loredb.model.memories import true_from
from loredb.model.notes import comes_from_a_session
from loredb.v1.record_pb2 import MEMORY_TYPE_EPISODIC, Edge
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import Version

MAX_WORDINGS = 32  # of one note, each rewriting the one before


def retract(transaction: Transaction, note: Version, edited_at: int | None = None) -> None:
    """End the note's evidence, as the note is going, or else was edited at this time.

    `reinstate` reverses the first, and `reinstate_corrected` the second.
    """
    if not comes_from_a_session(note.content):
        return
    kind = RETRACTED_WITH if edited_at is None else CORRECTED_BY
    for episode in _saying_the_same(transaction, note):
        has_ended = episode.content.HasField("ended_at")
        has_ended_otherwise = has_ended and not _is_retracted(transaction, episode)
        if has_ended_otherwise or episode.row.edges >= limits.MAX_EDGES:
            continue
        if not transaction.has_edge(episode, note.content.id, kind):
            edge = Edge(
                from_id=episode.content.id, to_id=note.content.id, kind=kind, occurred_at=edited_at
            )
            transaction.link(episode, edge)
        if not has_ended:
            transaction.set_end(episode, min(true_from(episode.content), transaction.now))


def reinstate(transaction: Transaction, note: Version) -> None:
    """Let the evidence of a note that has come back stand again."""
    for episode in transaction.ever_linked_to(note, RETRACTED_WITH):
        _release(transaction, episode, note, RETRACTED_WITH)


def reinstate_corrected(transaction: Transaction, note: Version, edited_at: int) -> None:
    """Let the evidence that one edit of a note ended stand again."""
    for episode in transaction.ever_linked_to(note, CORRECTED_BY):
        edge = transaction.last_change(episode, note.content.id, CORRECTED_BY)
        if edge and edge.occurred_at == edited_at:
            _release(transaction, episode, note, CORRECTED_BY)


def _release(transaction: Transaction, episode: Version, note: Version, kind: str) -> None:
    """Remove a live episode's edge to a note, and its end too unless another edge holds that."""
    if episode.is_live(transaction.now) and transaction.has_edge(episode, note.content.id, kind):
        transaction.unlink(episode, note.content.id, kind)
        if not _is_retracted(transaction, transaction.current(episode)):
            transaction.set_end(episode, None)


def _is_retracted(transaction: Transaction, episode: Version) -> bool:
    return any(edge.kind in (CORRECTED_BY, RETRACTED_WITH) for edge in transaction.edges(episode))


def _saying_the_same(transaction: Transaction, note: Version) -> list[Version]:
    """Find the live turns behind the note and its earlier wordings, and summaries of either."""
    wordings = [transaction.current(note)]
    turns: list[Version] = []
    for wording in wordings:  # the list grows meanwhile
        for edge in transaction.edges(wording):
            other = transaction.latest(edge.to_id)
            if other is None:
                continue
            if edge.kind in (DERIVED_FROM, SUPPORTED_BY):
                turns.append(other)
            elif edge.rewords and len(wordings) < MAX_WORDINGS:
                wordings.append(other)
    summaries = [
        derived
        for source in (*wordings, *turns)
        for derived in transaction.ever_linked_to(source, DERIVED_FROM)
        if derived.content.derived_by
    ]
    episodes = {
        each.content.id: each
        for each in (*turns, *summaries)
        if each.content.type == MEMORY_TYPE_EPISODIC and each.is_live(transaction.now)
    }
    return list(episodes.values())
