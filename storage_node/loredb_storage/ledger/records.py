"""Turning stored versions into the records that a caller sees."""

from loredb.model import limits, vectors
from loredb.model.access import Caller
from loredb.model.memories import written_at
from loredb.v1.record_pb2 import Memory
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.view import Version, is_visible


def page_bytes(asked: int) -> int:
    """Return how many bytes of records a reply may hold. Zero asks for the most."""
    return min(asked or limits.MAX_REPLY_BYTES, limits.MAX_REPLY_BYTES)


class Records:
    """Puts a record together from its row, its content, its vectors and its edges."""

    def __init__(self, log: Log) -> None:
        self._view = log.view
        self._vector_bytes = 4 * log.config.embedding_dim

    def render(
        self, version: Version, caller: Caller, into: Memory, embeddings: bool = False
    ) -> None:
        """Fill in a record, with the edges to those memories that the caller may know of."""
        self.render_content(version, into, embeddings)
        if version.row.edges:
            edges = self._view.edges(version)
            into.relationships.extend(
                each for each in edges if self.may_know_of(each.to_id, caller)
            )

    def render_content(self, version: Version, into: Memory, embeddings: bool) -> None:
        """Fill in all of a record but its edges."""
        row = version.row
        collection = version.collection
        into.CopyFrom(version.content)
        if row.content_row != version.row_number:
            into.MergeFrom(row.memory)
            into.editor = row.memory.editor  # also if it is empty
            into.written_at = written_at(version.content)
        into.namespace = collection.namespace.name
        if collection.name:
            into.collection = collection.name
        if embeddings and row.vectors:
            raw = self._view.vectors(version)
            for start in range(0, len(raw), self._vector_bytes):
                into.embeddings.append(vectors.from_bytes(raw[start : start + self._vector_bytes]))

    def reply_bytes(self, version: Version, embeddings: bool) -> int:
        """Estimate the size of a version's record, with or without its vectors."""
        if embeddings:
            return version.row.size
        return version.row.size - version.row.vectors * self._vector_bytes

    def may_know_of(self, memory_id: int, caller: Caller) -> bool:
        """Say whether the caller may be shown an edge to a memory."""
        if caller.admin:
            return True
        target = self._view.latest(memory_id)
        return target is not None and is_visible(target.content, caller)
