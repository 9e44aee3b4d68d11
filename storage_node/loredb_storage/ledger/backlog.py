"""Texts that wait for a server-made vector.

There is no queue: a collection is embedded in row order, so one row number says what is left,
and setting it to zero starts again with another model.
"""

import asyncio
from time import monotonic

from loredb.internal import storage_pb2 as st
from loredb.model.access import is_internal
from loredb.model.memories import searched_text
from loredb.runtime.tasks import wait_for_event
from loredb.runtime.timeline import Stage
from loredb_storage.disk import keys
from loredb_storage.disk.format_pb2 import Row
from loredb_storage.ledger.catalog import Catalog, Collection
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.transaction import Transaction

LEASE_S = 5.0
MAX_ROWS_PER_CLAIM = 512


def unembedded(collection: Collection, model: str) -> int:
    """Count a collection's live memories that have no vector from this model yet."""
    state = collection.state
    return state.unembedded if state.model == model else state.records


def backlog_size(catalog: Catalog, model: str = "") -> int:
    """Count all memories that wait for a model's vector, by default each collection's last."""
    return sum(
        unembedded(collection, model or collection.state.model)
        for collection in catalog.collections.values()
        if not is_internal(collection.name)
    )


class Backlog:
    """Leases texts to the query nodes that embed them, and stores the vectors that come back."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._view = log.view
        self._model = ""
        self._behind: dict[Collection, float] = {}  # in turn order, with the end of any lease
        self._work = asyncio.Event()
        self.progress = asyncio.Event()  # set whenever vectors may have been stored
        log.on_commit.append(lambda collection, _: self._note(collection))

    async def claim(self, request: st.ClaimTextsRequest) -> st.ClaimTextsResponse:
        """Lease the next texts of the collection whose turn it is, waiting if there are none."""
        if request.model != self._model:
            self._model = request.model
            for collection in self._view.catalog.collections.values():
                self._note(collection)
        give_up = monotonic() + request.wait_ms / 1000
        while (chosen := self._next()) is None:
            if monotonic() >= give_up:
                return st.ClaimTextsResponse()
            self._work.clear()
            look_again_at = min([give_up, *self._behind.values()])
            await wait_for_event(self._work, look_again_at - monotonic())
        self._behind[chosen] = monotonic() + LEASE_S
        return self._texts(chosen, request)

    async def put(self, request: st.PutVectorsRequest) -> Collection | None:
        """Store a claim's vectors and return its collection, or None if the claim is stale."""
        claim = request.claim
        async with self._log.transaction() as transaction:
            collection = transaction.collection(claim.collection)
            if collection is None or claim.after_row != embedded_row(collection, claim.model):
                return None
            if collection.state.model != claim.model:
                _change_model(transaction, collection, claim.model)
            _store_vectors(transaction, collection, request)
        self._behind.pop(collection, None)
        self._note(collection)  # at the back, so that collections take turns
        self.progress.set()
        return collection

    async def wait_until_embedded(
        self, collection: Collection, model: str, wait_s: float, row: int = 0
    ) -> None:
        """Wait for vectors up to a row, or up to the last, but no longer than `wait_s`."""
        target = row or collection.committed_rows
        give_up = monotonic() + wait_s
        while embedded_row(collection, model) < target and monotonic() < give_up:
            self.progress.clear()
            with Stage("vectors"):
                await wait_for_event(self.progress, give_up - monotonic())

    def _note(self, collection: Collection) -> None:
        if self._model and not is_internal(collection.name):
            self._behind.setdefault(collection, 0.0)
            self._work.set()

    def _next(self) -> Collection | None:
        """Find the first collection that is behind and not leased. Level ones are unlisted."""
        level = []
        chosen = None
        for collection, leased_until in self._behind.items():
            purged = self._view.collection(collection.number) is None
            if purged or embedded_row(collection, self._model) >= collection.committed_rows:
                level.append(collection)
            elif leased_until <= monotonic():
                chosen = collection
                break
        for collection in level:
            del self._behind[collection]
        return chosen

    def _texts(
        self, collection: Collection, request: st.ClaimTextsRequest
    ) -> st.ClaimTextsResponse:
        number = collection.number
        after = embedded_row(collection, request.model)
        claim = st.Claim(collection=number, after_row=after, model=request.model)
        claim.last_row = min(collection.committed_rows, after + MAX_ROWS_PER_CLAIM)
        texts: list[str] = []
        start = keys.item(number, keys.ROWS, after + 1)
        for key, value in self._view.database.scan(keys.section(number, keys.ROWS), start):
            row_number = keys.row_of(key)
            if row_number > claim.last_row:
                break
            if text := searched_text(Row.FromString(value).memory):
                claim.rows.append(row_number)
                texts.append(text[: request.max_chars])
            if len(texts) >= request.limit or sum(map(len, texts)) >= request.max_chars:
                claim.last_row = row_number
                break
        return st.ClaimTextsResponse(claim=claim, texts=texts)


def embedded_row(collection: Collection, model: str) -> int:
    """Give the row up to which a collection has its vectors from this model."""
    return collection.state.embedded_row if collection.state.model == model else 0


def _change_model(transaction: Transaction, collection: Collection, model: str) -> None:
    """Drop the vectors that any earlier model made, so that every memory waits for one again."""
    state = transaction.state(collection)
    if state.model:
        first = keys.item(collection.number, keys.MODEL_VECTORS, 0)
        end = keys.item(collection.number, keys.MODEL_VECTORS, state.rows + 1)
        transaction.deleted_ranges.append((first, end))
    state.model = model
    state.unembedded = state.records


def _store_vectors(
    transaction: Transaction, collection: Collection, request: st.PutVectorsRequest
) -> None:
    claim = request.claim
    state = transaction.state(collection)
    state.model_dim = request.dimensions
    state.embedded_row = claim.last_row
    made = dict(zip(claim.rows, request.vectors, strict=True))
    for row in range(claim.after_row + 1, claim.last_row + 1):
        version = transaction.at(collection, row)
        if version is None:  # retention has taken it
            continue
        if row in made:
            transaction.changes[keys.item(collection.number, keys.MODEL_VECTORS, row)] = made[row]
        latest = transaction.latest(version.content.id)
        if latest and latest.row.content_row == row and not latest.row.memory.deleted:
            state.unembedded -= 1
