"""All the indexes of one collection, kept level with its committed rows.

Writes never touch an index. It reads the rows that it has not seen, whether they were written
a moment ago or before a crash, so there is one path for both.
"""

import asyncio
from collections import Counter
from functools import partial
from math import inf
from time import monotonic

from loredb.model.memories import searched_text
from loredb.model.notes import is_guess, vouches_for
from loredb.runtime.tasks import Pacer
from loredb.v1.record_pb2 import Edge, Filter, Memory
from loredb_storage.config import StorageConfig
from loredb_storage.disk import keys
from loredb_storage.disk.database import Database
from loredb_storage.disk.format_pb2 import Row
from loredb_storage.index.arrays import Mask
from loredb_storage.index.conversations import Conversations
from loredb_storage.index.fields import Fields
from loredb_storage.index.links import Links
from loredb_storage.index.state_file import State
from loredb_storage.index.table import Table
from loredb_storage.index.text import TextIndex
from loredb_storage.index.tokenizer import passages, terms_of
from loredb_storage.index.vectors import VectorSpace
from loredb_storage.ledger.catalog import Collection

MANY_TERMS = 5000  # in one text


def _content(database: Database, collection_number: int, row: int) -> Memory:
    """Empty if retention has removed it."""
    stored = database.get(keys.item(collection_number, keys.ROWS, row))
    return Row.FromString(stored or b"").memory


class Index:
    def __init__(self, collection: Collection, database: Database, config: StorageConfig) -> None:
        self.collection, self.shard = collection, config.shard
        # Held while rows are applied. Readers need not take it, as each row is applied whole.
        self._lock = asyncio.Lock()
        # Held to search, save or grow the graphs, which grow in another thread.
        self.graph_lock = asyncio.Lock()
        self.table = Table()
        # Not a method: the cycle would keep a dropped index in memory until a full collection.
        self.fields = Fields(self.table, partial(_content, database, collection.number))
        self.text = TextIndex()
        self.names = TextIndex()  # tags, sources and keys
        self.conversations = Conversations()
        self.links = Links()
        self.caller_vectors = VectorSpace(config.embedding_dim)
        self.model_vectors = VectorSpace(1)
        self.model = ""
        self.applied_row = 0
        self.embedded_row = 0
        self.removed_rows = collection.state.removed_rows  # those that this index never saw
        self.erasures = collection.state.erasures
        self._forgotten: set[int] = set()
        self.saved_progress = 0
        self.saved_at = self.changed_at = monotonic()
        self.read_at = -inf
        self._database = database
        self._lexical = not config.no_lexical_index

    @property
    def spaces(self) -> tuple[VectorSpace, VectorSpace]:
        return self.caller_vectors, self.model_vectors

    @property
    def is_level(self) -> bool:
        state = self.collection.state
        rows_level = self.applied_row >= self.collection.committed_rows
        return rows_level and self.embedded_row == state.embedded_row and self.model == state.model

    @property
    def unsaved(self) -> int:
        """How much work a crash would cost, roughly in rows."""
        return abs(self.progress - self.saved_progress)

    @property
    def progress(self) -> int:
        return self.applied_row + len(self.model_vectors) + sum(s.in_graph for s in self.spaces)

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
        return self.fields.matching(self.table.matching(visible, where), where)

    async def catch_up(self, max_rows: int = 1 << 40) -> None:
        """Apply what was committed before this call. Safe to cancel and repeat."""
        if not self.is_level:
            async with self._lock:
                await self._catch_up(max_rows)

    async def _catch_up(self, max_rows: int) -> None:
        pacer, number, state = Pacer(), self.collection.number, self.collection.state
        self.changed_at = monotonic()
        target = min(self.collection.committed_rows, self.applied_row + max_rows)
        if self.applied_row < target:
            start = keys.item(number, keys.ROWS, self.applied_row + 1)
            for key, value in self._database.pages(keys.section(number, keys.ROWS), start):
                if (row_number := keys.row_of(key)) > target:
                    break
                await self._apply(row_number, Row.FromString(value), pacer)
                await pacer.breathe()
            self.applied_row = target

        if self.model != state.model:
            self.model, self.embedded_row = state.model, 0
            self.model_vectors = VectorSpace(state.model_dim)
        if self.embedded_row < (embedded_row := min(state.embedded_row, self.applied_row)):
            start = keys.item(number, keys.MODEL_VECTORS, self.embedded_row + 1)
            for key, value in self._database.pages(keys.section(number, keys.MODEL_VECTORS), start):
                row_number = keys.row_of(key)
                if row_number > embedded_row or self.collection.state.model != self.model:
                    break
                if value and (position := self.table.position_of(row_number)) is not None:
                    self.model_vectors.add(position, value)
                self.embedded_row = row_number
                await pacer.breathe()
            self.embedded_row = embedded_row

    async def _apply(self, row_number: int, row: Row, pacer: Pacer) -> None:
        memory, counts, vectors, edge = row.memory, Counter[str](), None, None
        has_content = row.content_row == row_number
        if has_content and self._lexical:
            for passage in passages(searched_text(memory)):
                counts.update(terms_of(passage))
                if pacer.is_due():
                    await pacer.breathe()
        if len(counts) > MANY_TERMS:
            for _ in self.text.postings.reserve(counts):
                if pacer.is_due():
                    await pacer.breathe()
        number, read = self.collection.number, self._database.get
        if has_content and row.vectors:
            vectors = read(keys.item(number, keys.VECTORS, row_number))
        elif not (has_content or memory.deleted):
            edge = read(keys.edge_out(number, memory.id, memory.version))
        is_vouched = (
            has_content
            and row.ended_row
            and is_guess(memory)
            and vouches_for(_content(self._database, number, row.ended_row), memory)
        )

        # From here on nothing waits or fails, so a row is applied whole or not at all.
        if memory.id in self._forgotten:
            self.applied_row = row_number
            return
        if row.ended_row:
            self.table.end(row.ended_row, memory.updated)
        if has_content and memory.version > 1 and self._may_have_missed(row.ended_row):
            self.table.end_all(memory.id, memory.updated)
        if is_vouched:
            self.table.summary.vouched.append(memory.id)
        if has_content:
            position = self.table.append(row_number, memory, row.ended_row)
            self.text.add(position, counts)
            names = " ".join((*memory.tags[:], memory.source, memory.key)) if self._lexical else ""
            self.names.add(position, dict.fromkeys(terms_of(names), 1))
            self.conversations.add(position, memory, self.table.columns.session[position])
            if vectors:
                self.caller_vectors.add(position, vectors)
        elif edge:
            self.links.add(Edge.FromString(edge), memory.updated)
            self.table.touch(row.content_row, row_number, memory.updated)
        self.applied_row = row_number

    def _may_have_missed(self, ended_row: int) -> bool:
        """Say whether versions before a row may have been trimmed before they were read."""
        has_lost_rows = self.removed_rows != self.collection.state.removed_rows
        return has_lost_rows and self.table.position_of(ended_row) is None

    def dump(self) -> State:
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
        pacer = Pacer()
        for part in ("table", "text", "names", "conversations"):
            for _ in getattr(self, part).restore(state[part]):
                await pacer.breathe()
        self.links = Links(**state["links"])
        self.caller_vectors = VectorSpace.restore(state["spaces"].pop("caller"))
        self.model_vectors = VectorSpace.restore(state["spaces"].pop("model"))
        self.applied_row, self.embedded_row = state["applied_row"], state["embedded_row"]
        self.removed_rows, self.model = state["removed_rows"], state["model"]
        self.saved_progress = self.progress
