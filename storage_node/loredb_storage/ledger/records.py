"""Turning stored versions into the records that a caller sees."""

from typing import NamedTuple

from loredb.internal.storage_pb2 import ReadResponse, WriteResponse
from loredb.model import ids, limits, vectors
from loredb.model.access import Caller
from loredb.model.memories import owner_of, written_at
from loredb.model.record_json import close_record, open_record
from loredb.v1.record_pb2 import Memory
from loredb_storage.ledger.catalog import Collection
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.record_cache import Encoded, RecordCache
from loredb_storage.ledger.view import Version, is_visible


def page_bytes(asked: int) -> int:
    """Return how many bytes of records a reply may hold. Zero asks for the most."""
    return min(asked or limits.MAX_REPLY_BYTES, limits.MAX_REPLY_BYTES)


class Form(NamedTuple):
    """How a reply wants its records."""

    as_json: bool = False
    embeddings: bool = False
    edges: bool = True

    def encode(self, record: Memory) -> bytes:
        return open_record(record) if self.as_json else record.SerializeToString()


class Page:
    """Puts encoded records into a reply as they are."""

    def __init__(self, response: ReadResponse | WriteResponse, form: Form) -> None:
        self._as_json = form.as_json
        self._records = response.records
        self._records_json = response.records_json

    def add(self, encoded: bytes, recalls: tuple[int, int] | None = None) -> None:
        """Add a record, and if they are given, how often it was recalled and when last."""
        if self._as_json:
            self._records_json.append(close_record(encoded, recalls))
            return
        record = self._records.add()
        record.MergeFromString(encoded)
        if recalls:
            record.recall_count, record.last_recalled = recalls


class Records:
    """Puts a record together from its row, its content, its vectors and its edges."""

    def __init__(self, log: Log) -> None:
        self._view = log.view
        self._shard = log.config.shard
        self._vector_bytes = 4 * log.config.embedding_dim
        self.cache = RecordCache(log)

    def at(
        self, collection: Collection, locator: int, caller: Caller, form: Form
    ) -> Encoded | None:
        """Give the record that a locator names, if it is still stored and the caller may see it."""
        record = self.cache.get(locator, form.as_json)
        if record is None or (form.embeddings and record.lacks_vectors):
            version = self._view.at(collection, ids.row_of(locator))
            if version is None:
                return None
            record = self.encode(version, caller, form)
        return record if record.owner is None or caller.controls(record.owner) else None

    def encode(self, version: Version, caller: Caller, form: Form, keep: bool = True) -> Encoded:
        """Encode a version's record. With `keep`, which needs a stored row, it may be cached."""
        row = version.row
        memory = Memory()
        if form.edges:
            self.render(version, caller, memory, form.embeddings)
        else:
            self.render_content(version, memory, form.embeddings)
        has_vectors = row.vectors > 0
        record = Encoded(
            form.encode(memory),
            memory.id,
            owner_of(memory),
            self.reply_bytes(version, form.embeddings),
            has_vectors and not form.embeddings,
        )
        # Which edges are shown depends on the reader. Vectors would crowd out the rest, and so
        # would a background job that reads everything once.
        crowds_out = (has_vectors and form.embeddings) or caller.background
        if keep and not (row.edges or crowds_out):
            locator = ids.locator_base(self._shard, version.collection.number) | version.row_number
            self.cache.keep(locator, form.as_json, record)
        return record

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
