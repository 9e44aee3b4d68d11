"""Storing imported items: with their own times, and each only once."""

from copy import copy
from hashlib import blake2b

from loredb import limits
from loredb.access import Caller, is_internal
from loredb.errors import Code, LoreError, refused
from loredb.memories import owner_of
from loredb.tasks import Pacer
from loredb.v1.ingest_pb2 import IngestItem, IngestRequest, IngestResponse
from loredb.v1.record_pb2 import Edge, Memory
from loredb.vectors import check_width, to_bytes
from loredb_storage.disk import keys
from loredb_storage.ledger.catalog import Collection, require_grant
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.mutations import stamp
from loredb_storage.ledger.quotas import check_quotas
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import Version, is_visible

AHEAD_MS = 60_000  # a burst of versions runs ahead of the clock, and clocks differ


async def ingest(log: Log, request: IngestRequest, caller: Caller) -> IngestResponse:
    require_grant(caller, request.namespace, write=True)
    response, pacer = IngestResponse(), Pacer()
    async with log.transaction(caller.user, request.dry_run) as transaction:
        for item in request.items:
            try:
                outcome, memory_id = _Item(transaction, request.namespace, item, caller).stage()
                response.results.add(
                    outcome=outcome, id=memory_id * (outcome != "added" or not request.dry_run)
                )
            except LoreError as error:
                if error.code is Code.INTERNAL:
                    raise
                response.results.add(outcome="refused", reason=error.message)
            await pacer.breathe()
        check_quotas(transaction, caller)
    await log.commit()
    return response


class _Item:
    def __init__(
        self, transaction: Transaction, namespace: str, item: IngestItem, caller: Caller
    ) -> None:
        self._transaction, self._item, self._caller = transaction, item, caller
        self._contents = [step.content for step in item.steps if step.HasField("content")]
        if is_internal(item.collection):
            raise refused(Code.FORBIDDEN, "collection", "names that start with _ are the server's")
        for content in self._contents:
            check_width(content.embeddings, transaction.config.embedding_dim)
        self._collection: Collection = transaction.open_collection(namespace, item.collection)

    def stage(self) -> tuple[str, int]:
        """Whatever refuses an item does so before anything of it is staged."""
        transaction, place = self._transaction, self._place(self._item.origin)
        digest = blake2b(
            self._item.fingerprint.encode() or self._item.SerializeToString(deterministic=True),
            digest_size=16,
            key=transaction.salt,
        ).digest()
        known = transaction.get(place) or b""  # an id, then a digest unless the id is only promised
        memory_id = int.from_bytes(known[:8])
        latest = transaction.latest(memory_id) if known else self._already_here()
        if known[8:] == digest or (known[8:] and latest is None):
            return "unchanged", memory_id
        if latest and not is_visible(latest.content, self._caller):
            raise refused(Code.CONFLICT, "origin", "names someone else's private memory")
        for content in self._contents if known else ():
            holder = content.key and transaction.by_key(
                self._collection, content.key, self._owner(content)
            )
            if holder and holder.content.id != memory_id and holder.is_live(transaction.now):
                raise refused(Code.CONFLICT, "key", "is another memory's")

        before, now = latest, transaction.now
        for step in self._item.steps:
            timed = step.HasField("time")
            if not (before and timed and step.time <= before.row.memory.updated):
                transaction.now = max(min(step.time, now + AHEAD_MS), 0) if timed else now
                latest = self._apply(step, latest, memory_id)
        transaction.now = now
        assert latest is not None  # the first step is content
        transaction.state(self._collection)
        transaction.changes[place] = keys.ID.pack(latest.content.id) + digest
        return (
            "added" if before is None else "unchanged" if latest is before else "changed",
            latest.content.id,
        )

    def _already_here(self) -> Version | None:
        """The memory that an export was made from, or the one that has the item's key."""
        transaction, content = self._transaction, self._contents[-1]
        same = transaction.latest(content.id)
        if same and same.collection is self._collection and same.content.created == content.created:
            return same
        return (
            transaction.by_key(self._collection, content.key, self._owner(content))
            if content.key
            else None
        )

    def _apply(
        self, step: IngestItem.Step, latest: Version | None, promised_id: int
    ) -> Version | None:
        transaction = self._transaction
        if step.HasField("content"):
            return self._put(step.content, latest, promised_id)
        if latest is None or latest.row.memory.deleted:
            return latest
        if step.delete:
            transaction.delete(latest)
        else:
            edge = Edge(
                from_id=latest.content.id, to_id=self._id_of(step.link), kind=step.link.kind
            )
            if (
                edge.to_id in (0, edge.from_id)
                or latest.row.edges >= limits.MAX_EDGES
                or transaction.has_edge(latest, edge.to_id, edge.kind)
            ):
                return latest
            transaction.link(latest, edge)
        return transaction.latest(latest.content.id)

    def _put(self, given: Memory, latest: Version | None, promised_id: int) -> Version:
        transaction, content = self._transaction, copy(given)
        stamp(content, self._author(given), transaction.now)
        content.expires_at = given.expires_at or content.expires_at
        content.helpful, content.unhelpful = given.helpful, given.unhelpful
        vectors = b"".join(map(to_bytes, given.embeddings))
        created = min(given.created or transaction.now, transaction.now)
        version = transaction.put(self._collection, content, vectors, latest, promised_id, created)
        if given.recall_count:
            usage = keys.item(self._collection.number, keys.USAGE, version.content.id)
            transaction.changes[usage] = keys.RECALLS.pack(given.recall_count, given.last_recalled)
        return version

    def _id_of(self, link: IngestItem.Link) -> int:
        transaction, place = self._transaction, self._place(link.origin)
        if not (known := transaction.get(place)) and not link.if_present:
            known = transaction.changes[place] = keys.ID.pack(transaction.new_id(self._collection))
        return int.from_bytes((known or b"")[:8])

    def _author(self, content: Memory) -> str:
        return content.author if self._caller.admin and content.created else self._caller.user

    def _owner(self, content: Memory) -> str | None:
        return None if owner_of(content) is None else self._author(content)

    def _place(self, origin: str) -> bytes:
        return keys.section(self._collection.number, keys.ORIGINS) + self._transaction.digest(
            origin
        )
