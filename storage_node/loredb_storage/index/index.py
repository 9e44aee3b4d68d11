"""All the indexes of one collection, kept level with its committed rows.

Writes never touch an index. It reads the rows that it has not seen, whether they were written
a moment ago or before a crash, so there is one path for both.
"""

import asyncio
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain
from math import inf
from time import monotonic

from loredb.model.memories import searched_text
from loredb.model.notes import is_guess, vouches_for
from loredb.model.vocabulary import TAG as VOCABULARY_TAG
from loredb.runtime.tasks import Pacer, WatchedLock
from loredb.runtime.timeline import Stage
from loredb.v1.record_pb2 import Edge, Filter, Memory
from loredb_storage.config import StorageConfig
from loredb_storage.disk import keys
from loredb_storage.disk.format_pb2 import CollectionState, Row
from loredb_storage.index.arrays import Mask
from loredb_storage.index.conversations import Conversations
from loredb_storage.index.documents import Documents
from loredb_storage.index.fields import Fields
from loredb_storage.index.links import Links
from loredb_storage.index.state_file import State
from loredb_storage.index.table import Table
from loredb_storage.index.text import TextIndex
from loredb_storage.index.tokenizer import passages, shared_tokenizer, without_json_escapes
from loredb_storage.index.vectors import VectorSpace
from loredb_storage.index.vocabulary import Vocabulary
from loredb_storage.ledger.catalog import Collection
from loredb_storage.ledger.view import View

MANY_TERMS = 5000  # in one text


def _content(ledger: View, collection: Collection, row_number: int) -> Memory:
    """Read the content in a row, which is empty if retention has removed it."""
    row = ledger.row(collection, row_number)
    return Memory() if row is None else row.memory


class Index:
    """One collection's columns, words, conversations, links and vectors."""

    def __init__(self, collection: Collection, ledger: View, config: StorageConfig) -> None:
        self.collection = collection
        self.shard = config.shard
        self._database = ledger.database
        # Not a method: the cycle would keep a dropped index in memory until a full collection.
        self._content_at = partial(_content, ledger, collection)
        self._lexical = not config.no_lexical_index
        self._terms_of = shared_tokenizer(config.language.stemmer).terms_of
        # Held while rows are applied. Readers need not take it, as each row is applied whole.
        self._lock = asyncio.Lock()
        # Held to search, save or grow the graphs, which grow in another thread.
        self.graph_lock = WatchedLock()

        self.table = Table()
        self.fields = Fields(self.table, self._content_at)
        self.documents = Documents(self.table, self._content_at)
        self.text = TextIndex()
        self.names = TextIndex()  # tags, sources and keys
        self.conversations = Conversations(config.language)
        self.vocabulary = Vocabulary(config.language)
        self.links = Links()
        self.caller_vectors = VectorSpace(config.embedding_dim)
        self.model_vectors = VectorSpace(1)  # replaced once the collection has a model
        self.model = ""

        # How far it has got.
        self.applied_row = 0
        self.embedded_row = 0
        self.removed_rows = collection.state.removed_rows  # those that this index never saw
        self.erasures = collection.state.erasures
        self._forgotten: set[int] = set()

        # What the pool goes by in saving and dropping it.
        self.saved_progress = 0
        self.saved_at = self.changed_at = monotonic()
        self.read_at = -inf

    @property
    def spaces(self) -> tuple[VectorSpace, VectorSpace]:
        return self.caller_vectors, self.model_vectors

    @property
    def is_level(self) -> bool:
        """Whether it has every committed row, and every vector of the collection's model."""
        state = self.collection.state
        rows_level = self.applied_row >= self.collection.committed_rows
        return rows_level and self.embedded_row == state.embedded_row and self.model == state.model

    @property
    def unsaved(self) -> int:
        """How much work a crash would cost, roughly in rows."""
        return abs(self.progress - self.saved_progress)

    @property
    def progress(self) -> int:
        """How much work has gone into it, roughly in rows."""
        linked = sum(space.in_graph for space in self.spaces)
        return self.applied_row + len(self.model_vectors) + linked

    @property
    def is_stale(self) -> bool:
        """Whether it holds erased memories, or is mostly what retention has removed."""
        state = self.collection.state
        holes = state.removed_rows - self.removed_rows
        return self.erasures != state.erasures or holes * 4 > len(self.table)

    def forget(self, ids: list[int]) -> None:
        """Keep removed memories out of every answer, also if their rows are being read now."""
        self._forgotten.update(ids)
        self.table.forget(ids)

    def matching(self, visible: Mask, where: Filter) -> Mask:
        """Narrow a mask to the positions that pass a filter."""
        return self.fields.matching(self.table.matching(visible, where), where)

    async def catch_up(self, max_rows: int = 1 << 40) -> None:
        """Apply what was committed before this call. Safe to cancel and repeat."""
        if self.is_level:
            return
        with Stage("index"):
            async with self._lock:
                pacer = Pacer()
                state = self.collection.state  # as it is now: later writes replace it
                self.changed_at = monotonic()
                await self._apply_rows(max_rows, pacer)
                await self._apply_model_vectors(state, pacer)

    async def _apply_rows(self, max_rows: int, pacer: Pacer) -> None:
        target = min(self.collection.committed_rows, self.applied_row + max_rows)
        if self.applied_row >= target:
            return
        for key, value in self._stored_after(keys.ROWS, self.applied_row):
            row_number = keys.row_of(key)
            if row_number > target:
                break
            await self._apply(row_number, Row.FromString(value), pacer)
            await pacer.yield_if_due()
        self.applied_row = target

    async def _apply_model_vectors(self, state: CollectionState, pacer: Pacer) -> None:
        if self.model != state.model:
            self.model = state.model
            self.model_vectors = VectorSpace(state.model_dim)
            self.embedded_row = 0
        target = min(state.embedded_row, self.applied_row)
        if self.embedded_row >= target:
            return
        for key, value in self._stored_after(keys.MODEL_VECTORS, self.embedded_row):
            row_number = keys.row_of(key)
            if row_number > target or self.collection.state.model != self.model:
                break
            if value and (position := self.table.position_of(row_number)) is not None:
                self.model_vectors.add(position, value)
            self.embedded_row = row_number
            await pacer.yield_if_due()
        self.embedded_row = target

    def _stored_after(self, kind: bytes, row_number: int) -> Iterator[tuple[bytes, bytes]]:
        number = self.collection.number
        start = keys.item(number, kind, row_number + 1)
        return self._database.pages(keys.section(number, kind), start)

    async def _apply(self, row_number: int, row: Row, pacer: Pacer) -> None:
        """Apply a row whole or not at all, so everything that waits comes first."""
        if row.content_row != row_number:
            self._apply_edge_or_deletion(row_number, row)
        else:
            counts = Counter[str]()
            if self._lexical:
                for passage in passages(without_json_escapes(searched_text(row.memory))):
                    counts.update(self._terms_of(passage))
                    if pacer.is_due():
                        await pacer.yield_if_due()
            if len(counts) > MANY_TERMS:
                for _ in self.text.postings.reserve(counts):
                    if pacer.is_due():
                        await pacer.yield_if_due()
            self._apply_content(row_number, row, counts)
        self.applied_row = row_number

    def _apply_content(self, row_number: int, row: Row, counts: Counter[str]) -> None:
        memory = row.memory
        if memory.id in self._forgotten:
            return
        ended_row = row.ended_row
        vectors = None
        if row.vectors:
            vectors = self._database.get(
                keys.item(self.collection.number, keys.VECTORS, row_number)
            )
        is_vouched = (
            ended_row and is_guess(memory) and vouches_for(self._content_at(ended_row), memory)
        )

        # From here on nothing fails.
        if ended_row:
            self.table.end(ended_row, memory.updated)
        if memory.version > 1 and self._may_have_missed(ended_row):
            self.table.end_all(memory.id, memory.updated)
        if is_vouched:
            self.table.summary.vouched.append(memory.id)
        position = self.table.append(row_number, memory, ended_row)
        self.text.add(position, counts)
        names = " ".join((*memory.tags[:], memory.source, memory.key)) if self._lexical else ""
        self.names.add(position, dict.fromkeys(self._terms_of(names), 1))
        self.conversations.add(position, memory, self.table.columns.session[position])
        if VOCABULARY_TAG in memory.tags:
            self.vocabulary.add(position, memory)
        if vectors:
            self.caller_vectors.add(position, vectors)

    def _apply_edge_or_deletion(self, row_number: int, row: Row) -> None:
        memory = row.memory
        if memory.id in self._forgotten:
            return
        if memory.deleted:
            self.table.delete(row.ended_row, row_number, memory.updated)
            return
        edge = self._database.get(keys.edge_out(self.collection.number, memory.id, memory.version))
        if edge:
            self.links.add(Edge.FromString(edge), memory.updated)
            self.table.touch(row.content_row, row_number, memory.updated)

    def _may_have_missed(self, ended_row: int) -> bool:
        """Say whether versions before a row may have been trimmed before they were read."""
        has_lost_rows = self.removed_rows != self.collection.state.removed_rows
        return has_lost_rows and self.table.position_of(ended_row) is None

    def dump(self) -> State:
        """Return all that a checkpoint holds, without copying it."""
        return {
            "applied_row": self.applied_row,
            "embedded_row": self.embedded_row,
            "removed_rows": self.removed_rows,
            "model": self.model,
            "table": self.table.dump(),
            "text": self.text.dump(),
            "names": self.names.dump(),
            "conversations": self.conversations.dump(),
            "links": self.links.dump(),
            "spaces": {"caller": self.caller_vectors.dump(), "model": self.model_vectors.dump()},
        }

    async def restore(self, state: State) -> None:
        """Take over what `dump` gave."""
        pacer = Pacer()
        for _ in chain(
            self.table.restore(state["table"]),
            self.text.restore(state["text"]),
            self.names.restore(state["names"]),
            self.conversations.restore(state["conversations"]),
        ):
            await pacer.yield_if_due()
        for position in self.table.tags.positions(VOCABULARY_TAG).tolist():  # few, so not saved
            entry = self._content_at(self.table.columns.content_row[position])
            self.vocabulary.add(position, entry)
            await pacer.yield_if_due()
        self.links = Links(**state["links"])
        self.caller_vectors = VectorSpace.restore(state["spaces"].pop("caller"))
        self.model_vectors = VectorSpace.restore(state["spaces"].pop("model"))
        self.model = state["model"]
        self.applied_row = state["applied_row"]
        self.embedded_row = state["embedded_row"]
        self.removed_rows = state["removed_rows"]
        self.saved_progress = self.progress
