"""The memories that say the same as another, and so are hidden and erased along with it."""

from collections.abc import Iterator

from loredb.model.edge_kinds import MERGED, SUPERSEDES
from loredb.model.ids import ARCHIVED
from loredb.v1.record_pb2 import MEMORY_TYPE_EPISODIC
from loredb_storage.ledger.view import Version, View


def twins_of(view: View, version: Version) -> Iterator[int]:
    """Give the ids of a memory's earlier wordings, and of what was merged into it."""
    for edge in view.authors_edges(version):
        is_merged = edge.kind == MERGED and _is_archived(view, edge.to_id)
        is_corrected = edge.kind == SUPERSEDES and _corrects(version, view.latest(edge.to_id))
        if edge.rewords or is_merged or is_corrected:
            yield edge.to_id


def _is_archived(view: View, memory_id: int) -> bool:
    copy = view.latest(ARCHIVED + memory_id)
    return copy is not None and not copy.row.memory.deleted


def _corrects(new: Version, old: Version | None) -> bool:
    """Say whether a new episode corrects an old one, which cannot be edited and so was deleted."""
    if old is None or not old.row.memory.deleted:
        return False
    return new.content.type == old.content.type == MEMORY_TYPE_EPISODIC
