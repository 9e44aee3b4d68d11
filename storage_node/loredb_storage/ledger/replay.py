"""Storing an imported item as the versions that it had, with their own times, and only once."""

from copy import copy
from dataclasses import replace
from hashlib import blake2b

from loredb.model import limits
from loredb.model.access import Caller, is_internal
from loredb.model.errors import Code, refused
from loredb.model.memories import owner_of
from loredb.model.vectors import check_width, to_bytes
from loredb.rpc.messages import optional
from loredb.runtime.tasks import Pacer
from loredb.v1.ingest_pb2 import IngestItem, IngestResponse
from loredb.v1.record_pb2 import MEMORY_TYPE_EPISODIC, Edge, Memory
from loredb_storage.disk import keys
from loredb_storage.ledger import deletion, revision
from loredb_storage.ledger.catalog import Collection
from loredb_storage.ledger.mutations import stamp
from loredb_storage.ledger.origins import Origin, Origins
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import Version, is_visible

AHEAD_MS = 60_000  # a burst of versions runs ahead of the clock, and clocks differ
# What neither an update nor feedback can change in an episode.
FIXED_IN_AN_EPISODE = (
    "type",
    "data",
    "indexed_text",
    "tags",
    "source",
    "metadata",
    "session_id",
    "key",
    "occurred_at",
)

Result = IngestResponse.Result


class Replay:
    """Stages one item by making a version for each of its steps that is new."""

    def __init__(
        self, transaction: Transaction, namespace: str, item: IngestItem, caller: Caller
    ) -> None:
        self._transaction = transaction
        self._item = item
        self._caller = caller
        self._contents = [step.content for step in item.steps if step.HasField("content")]
        if is_internal(item.collection):
            raise refused(Code.FORBIDDEN, "collection", "names that start with _ are the server's")
        for content in self._contents:
            check_width(content.embeddings, transaction.config.embedding_dim)
        self._collection: Collection = transaction.open_collection(namespace, item.collection)
        self._origins = Origins(transaction, self._collection)
        self._is_private = owner_of(self._contents[-1]) is not None
        self._former_holder: Version | None = None

    async def stage(self, pacer: Pacer) -> Result:
        """Stage the item. What refuses an item does so before it has a version."""
        transaction = self._transaction
        digest = self._digest()
        known = self._known(self._item.origin, self._author(self._contents[-1]), self._is_private)
        before = transaction.latest(known.memory_id) if known else self._already_here()
        if known and known.digest and (known.digest == digest or before is None):
            return Result(outcome="unchanged", id=known.memory_id)

        steps = self._new_steps(before, known)
        for step in steps:
            if step.HasField("content"):
                self._check(step.content, before)
            await pacer.yield_if_due()
        latest = await self._apply_all(steps, before, known.memory_id if known else 0, pacer)
        self._record(known, latest, digest)
        if before is None:
            return Result(outcome="added", id=latest.content.id)
        outcome = "unchanged" if latest is before else "changed"
        return Result(outcome=outcome, id=latest.content.id)

    def _digest(self) -> bytes:
        """Digest the item, so that a repeat is known without keeping any of its text."""
        compared = self._item.fingerprint.encode()
        compared = compared or self._item.SerializeToString(deterministic=True)
        return blake2b(compared, digest_size=16, key=self._transaction.salt).digest()

    def _known(self, origin: str, author: str, is_private: bool = False) -> Origin | None:
        """Find what an origin means to the caller: an imported item, or else a promised id."""
        found = [self._origins.read(origin, user) for user in (self._caller.user, author, None)]
        meant = [each for each in found if each and self._may_mean(each, is_private)]
        return min(meant, key=lambda each: not each.digest, default=None)

    def _may_mean(self, origin: Origin, is_private: bool) -> bool:
        """Say whether the caller can see that memory, and for a private item, could hide it."""
        version = self._transaction.latest(origin.memory_id)
        if version is None:
            return True
        if is_private:
            return self._caller.controls(version.content.author)
        return is_visible(version.content, self._caller)

    def _record(
        self, known: Origin | None, latest: Version, digest: bytes, baseline: bytes = b""
    ) -> None:
        """Tie the item's origin to the memory that it has become."""
        origins = self._origins
        name = self._item.origin
        users: set[str | None] = {None}
        if self._is_origin_private(latest):
            users = {self._caller.user, latest.content.author}
        if known:
            origins.forget(known)
        time = max(step.time for step in self._item.steps)
        if not all(step.HasField("time") for step in self._item.steps):
            time = latest.row.memory.updated
        elif known and known.digest:  # an earlier part of a long history may come again
            time = max(time, known.time or latest.row.memory.updated)
        for user in users:
            if user is None:
                self._set_aside(origins.read(name, None))
            place = origins.place(name, user)
            version = latest.row.memory.version
            origins.write(Origin(place, latest.content.id, digest, version, time, baseline))
        self._transaction.state(self._collection)

    def _is_origin_private(self, latest: Version) -> bool:
        return self._is_private or owner_of(latest.content) is not None

    def _set_aside(self, shared: Origin | None) -> None:
        """Move a shared origin among its author's own, as its memory has become private."""
        version = self._transaction.latest(shared.memory_id) if shared else None
        if shared and version:
            place = self._origins.place(self._item.origin, version.content.author)
            self._origins.write(replace(shared, place=place))

    def _already_here(self) -> Version | None:
        """Find the memory that an export was made from, or the one that has the item's key."""
        transaction = self._transaction
        content = self._contents[-1]
        same = transaction.latest(content.id)
        if (
            same
            and same.collection is self._collection
            and same.content.created == content.created
            and is_visible(same.content, self._caller)
        ):
            return same
        holder = self._holder(content)
        if holder and revision.is_vacated(holder, self._author(content), transaction.now):
            self._former_holder = holder
            return None
        return holder

    def _new_steps(self, before: Version | None, known: Origin | None) -> list[IngestItem.Step]:
        """List the steps that have no time, or are later than the memory's last version."""
        if before is None:
            return self._item.steps[:]
        last = before.row.memory
        # A change that could not be backdated has a later time here than at its source.
        since = last.updated
        if known and known.version == last.version:
            since = min(since, known.time)
        return [step for step in self._item.steps if not step.HasField("time") or step.time > since]

    def _check(self, content: Memory, before: Version | None) -> None:
        holder = self._holder(content)
        is_another = holder and (before is None or holder.content.id != before.content.id)
        if holder and is_another and holder.is_live(self._transaction.now):
            raise refused(Code.CONFLICT, "key", "is another memory's")
        if before is None:
            return
        revision.require_rights(self._caller, before.content, content)
        if before.content.type == MEMORY_TYPE_EPISODIC:
            for field in FIXED_IN_AN_EPISODE:
                if getattr(content, field) != getattr(before.content, field):
                    raise refused(Code.IMMUTABLE, field, "an episodic memory cannot be edited")

    async def _apply_all(
        self, steps: list[IngestItem.Step], before: Version | None, promised_id: int, pacer: Pacer
    ) -> Version:
        transaction = self._transaction
        now = transaction.now
        may_backdate = before is None or self._caller.admin
        latest = before
        for step in steps:
            if may_backdate and step.HasField("time"):
                transaction.now = max(min(step.time, now + AHEAD_MS), 0)
            if self._caller.admin and step.HasField("editor"):
                transaction.editor = step.editor
            if step.HasField("content"):
                latest = self._put(step.content, latest, promised_id, is_new=before is None)
            elif latest and not latest.row.memory.deleted:
                latest = self._delete_or_link(step, latest, is_new=before is None)
            transaction.now = now
            transaction.editor = self._caller.user
            await pacer.yield_if_due()
        assert latest is not None  # the first step is content
        return latest

    def _put(
        self, given: Memory, latest: Version | None, promised_id: int, is_new: bool
    ) -> Version:
        transaction = self._transaction
        content = copy(given)
        stamp(content, self._author(given), transaction.now)
        content.expires_at = given.expires_at or content.expires_at
        content.helpful = given.helpful
        content.unhelpful = given.unhelpful
        # An export of release 0.1.0 does not say what was captured, and is read as its data is.
        if given.HasField("captured") or (given.key and given.session_id and not given.created):
            content.captured = given.captured
        revision.drop_false_support(content, self._caller, [latest] if latest else [])
        vectors = b"".join(map(to_bytes, given.embeddings))
        rewritten_by = given.rewritten_by if self._is_attributed(given) else ""
        if latest and not is_new:
            writer = rewritten_by or content.author
            version = revision.revise(transaction, latest, content, vectors, writer)
        else:  # its history is the item's own, with all that followed from each step
            content.rewritten_by = rewritten_by
            created = min(given.created or transaction.now, transaction.now)
            version = transaction.put(
                self._collection,
                content,
                vectors,
                latest,
                promised_id,
                created,
                self._former_holder,
            )
        if given.recall_count:
            usage = keys.item(self._collection.number, keys.USAGE, version.content.id)
            transaction.changes[usage] = keys.RECALLS.pack(given.recall_count, given.last_recalled)
        return version

    def _delete_or_link(self, step: IngestItem.Step, latest: Version, is_new: bool) -> Version:
        transaction = self._transaction
        if step.delete and is_new:
            transaction.delete(latest)
        elif step.delete:
            deletion.delete(transaction, latest)
        elif not self._link(step.link, latest):
            return latest
        return transaction.current(latest)

    def _link(self, link: IngestItem.Link, source: Version) -> bool:
        """Add, change or remove an edge, and say whether that made a version."""
        transaction = self._transaction
        target = self._known(link.origin, self._caller.user)
        if target:
            to_id = target.memory_id
        elif link.if_present or link.remove:
            return False
        else:
            to_id = self._origins.promise(link.origin, self._caller.user)
        edge = Edge(
            from_id=source.content.id,
            to_id=to_id,
            kind=link.kind,
            occurred_at=optional(link, "occurred_at"),
            ended_at=optional(link, "ended_at"),
            removed=link.remove,
            rewords=link.rewords,
            by_teammate=not self._caller.controls(source.content.author),
        )
        if link.remove:
            is_change = transaction.has_edge(source, to_id, link.kind)
        else:
            is_change = transaction.is_new(source, edge)
        if not is_change or to_id == edge.from_id or source.row.edges >= limits.MAX_EDGES:
            return False
        transaction.link(source, edge)
        return True

    def _holder(self, content: Memory) -> Version | None:
        if not content.key:
            return None
        owner = None if owner_of(content) is None else self._author(content)
        return self._transaction.by_key(self._collection, content.key, owner)

    def _is_attributed(self, content: Memory) -> bool:
        """Say whether the content is from an export, and the caller may vouch for its names."""
        return self._caller.admin and bool(content.created)

    def _author(self, content: Memory) -> str:
        return content.author if self._is_attributed(content) else self._caller.user
