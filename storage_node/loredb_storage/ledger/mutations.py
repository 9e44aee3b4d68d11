"""The rules of each mutation: who may make it, what it needs, and which version it adds."""

from copy import copy
from typing import Any

from loredb.internal.storage_pb2 import Mentions
from loredb.model import limits
from loredb.model.access import Caller, namespace_of
from loredb.model.collections import ARCHIVE
from loredb.model.edge_kinds import PRECEDES
from loredb.model.errors import Code, LoreError, invalid, not_found, refused
from loredb.model.ids import ARCHIVED
from loredb.model.memories import SET_BY_SERVER, owner_of, true_from
from loredb.model.vectors import to_bytes
from loredb.model.weights import importance_after
from loredb.rpc.messages import optional
from loredb.v1 import memory_pb2 as api
from loredb.v1 import record_pb2 as rec
from loredb.v1.agent_pb2 import FeedbackRequest
from loredb.v1.curation_pb2 import UndoRequest
from loredb.v1.record_pb2 import Edge, Memory
from loredb_storage.ledger import deletion, entities, retraction, revision
from loredb_storage.ledger.catalog import Collection, require_grant, require_public
from loredb_storage.ledger.removal import trim_history
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import Version, is_visible

_STORED_ELSEWHERE = ("namespace", "collection", "embeddings")
_INSTRUCTIONS = ("ttl_ms", "supersedes", "supersedes_key", "trim_history")
_NOT_STORED = {*_STORED_ELSEWHERE, *_INSTRUCTIONS, *SET_BY_SERVER}
_EPISODIC_EDITS = {"visibility", "ended_at", "pinned"}  # all that an update may change in one
# The fields of an update that say where and how to make it, and are no part of the memory.
_ADDRESSING = {
    "namespace",
    "collection",
    "id",
    "expected_version",
    "include_embeddings",
    "idempotency_key",
    "trim_history",
}


def stamp(memory: Memory, author: str, now: int) -> None:
    """Turn a writer's record into what is stored of it: their fields, the defaults, the author."""
    ttl_ms = memory.ttl_ms
    memory.DiscardUnknownFields()
    for field, _ in memory.ListFields():
        if field.name in _NOT_STORED:
            memory.ClearField(field.name)
    if not memory.HasField("confidence"):
        memory.confidence = 1.0
    memory.visibility = memory.visibility or rec.VISIBILITY_SHARED
    memory.author = author
    if 0 < ttl_ms <= limits.MAX_TIME - now:
        memory.expires_at = now + ttl_ms


def edits_of(request: api.UpdateRequest) -> dict[str, Any]:
    """Give the fields of a memory that an update sets, by name."""
    return {
        field.name: value for field, value in request.ListFields() if field.name not in _ADDRESSING
    }


class Mutations:
    """Stages one caller's mutations in a transaction."""

    def __init__(self, transaction: Transaction, caller: Caller) -> None:
        self._transaction = transaction
        self._caller = caller
        self._opened: dict[tuple[str, str], Collection] = {}

    def existing(self, memory: Memory) -> Version | Memory | None:
        """Find what has had the memory's key, at either visibility.

        Of one that is gone, or that the caller cannot see, it returns just the id.
        """
        transaction = self._transaction
        number = self._open(memory).number
        for owner in (self.author_of(memory), None):
            if packed_id := transaction.get(transaction.key_place(number, memory.key, owner)):
                memory_id = int.from_bytes(packed_id)
                version = transaction.latest(memory_id)
                if version and is_visible(version.content, self._caller):
                    return version
                return Memory(id=memory_id, deleted=True)
        return None

    def author_of(self, memory: Memory) -> str:
        """Name a new memory's author: the caller, unless the server is writing for someone."""
        return memory.author if self._caller.system else self._caller.user

    def check(self, condition: api.Condition, namespace: str) -> None:
        """Refuse the write unless a memory is at a version. Zero means that there is none."""
        require_grant(self._caller, namespace)
        found = self._find(namespace, condition.collection, condition.id, condition.key)
        current = found.row.memory.version if found else 0
        if current != condition.version:
            state = f"the memory is at version {current}" if found else "there is no such memory"
            raise refused(Code.CONFLICT, "version", state)

    def insert(
        self, memory: Memory, author: str, keeps_evidence: bool = False, captured: bool = False
    ) -> Version:
        """Store a new memory, or the next version of the one that has its key.

        It stamps `memory` in place. The two flags are described in storage.proto's Mutation.
        """
        transaction = self._transaction
        collection = self._open(memory)
        vectors = b"".join(map(to_bytes, memory.embeddings[:]))
        replaced = self._replaced_by(memory) if memory.supersedes or memory.supersedes_key else ()
        derived_by = memory.derived_by  # stamping clears this and the next
        trims_history = memory.trim_history
        stamp(memory, author, transaction.now)
        if self._caller.system:
            memory.derived_by = derived_by
        previous = None
        if memory.key:
            previous = transaction.by_key(collection, memory.key, owner_of(memory))
            if memory.session_id:
                memory.captured = captured
        if previous is None or revision.is_vacated(previous, author, transaction.now):
            revision.drop_false_support(memory, self._caller, replaced)
            version = transaction.put(collection, memory, vectors, None, former_holder=previous)
        else:
            revision.require_rights(self._caller, previous.content, memory)
            revision.drop_false_support(memory, self._caller, [previous, *replaced])
            if self._is_live(previous):
                if _is_episodic(previous) and not self._caller.system:
                    rule = "names an episodic memory, which cannot change"
                    raise refused(Code.IMMUTABLE, "key", rule)
                self._keep_earlier_value(previous, memory)
            version = revision.revise(transaction, previous, memory, vectors, author)
            if trims_history:
                self._trim(version)
        for old in replaced:
            if old.content.id != version.content.id:
                deletion.supersede(transaction, version, old, keeps_evidence)
        return transaction.current(version) if replaced else version

    def update(self, request: api.UpdateRequest, keeps_evidence: bool = False) -> Version:
        """Store a version with the fields that the request sets."""
        old = self._target(request, request.id, "id", request.expected_version)
        edits = edits_of(request)
        allowed = self._caller.system or (edits and edits.keys() <= _EPISODIC_EDITS)
        if _is_episodic(old) and not allowed:
            raise refused(Code.IMMUTABLE, "id", "an episodic memory cannot be edited")

        content = copy(old.content)
        vectors = b"".join(map(to_bytes, edits.pop("embeddings", ())))
        if "tags" in edits:
            content.tags[:] = edits.pop("tags").values
        for name, value in edits.items():
            setattr(content, name, value)
        content.visibility = content.visibility or old.content.visibility
        revision.require_rights(self._caller, old.content, content)
        if content.visibility != old.content.visibility:
            self._require_free_key(old.collection, content)
        if "metadata" in edits:
            revision.drop_false_support(content, self._caller, [old])
        if content.data != old.content.data:
            content.derived_by = ""
            if "indexed_text" not in edits and content.indexed_text:
                content.ClearField("indexed_text")  # it stood for the old text
        vectors = vectors or self._transaction.vectors(old)
        version = revision.revise(self._transaction, old, content, vectors, self._caller.user)
        if request.trim_history:
            self._trim(version)
        has_ended = "ended_at" in edits and content.ended_at <= self._transaction.now
        if has_ended and not keeps_evidence:
            retraction.retract(self._transaction, old)
        return self._transaction.current(version)

    def feedback(self, request: FeedbackRequest) -> Version:
        """Store a version that counts one more vote, and has its importance moved by it."""
        old = self._target(request, request.id, "id")
        content = copy(old.content)
        content.importance = importance_after(content, request.helpful)
        if request.helpful:
            content.helpful += 1
        else:
            content.unhelpful += 1
        return self._transaction.put_next(old, content)

    def delete(self, request: api.DeleteRequest, archive: bool = False, bulk: bool = False) -> bool:
        """Delete or archive a memory, and say whether there was one.

        In `bulk`, a version that an earlier deletion of this write gave it is not unexpected.
        """
        found = self._find(namespace_of(request), request.collection, request.id, request.key)
        if found is None:
            if request.if_present:
                return False
            raise not_found("key" if request.key else "id")
        expected_version = request.expected_version
        if bulk and self._transaction.versions_before.get(found.content.id) == expected_version:
            expected_version = 0
        target = self._target(request, found.content.id, "id", expected_version)
        if archive:
            deletion.archive(self._transaction, target)
        else:
            retraction.retract(self._transaction, target)
            deletion.delete(self._transaction, target)
        return True

    def relate(self, request: api.RelateRequest, rewords: bool = False) -> None:
        """Add, change or remove an edge between two live memories of one collection."""
        source = self._target(request, request.from_id, "from_id")
        by_teammate = not (rewords or self._caller.controls(source.content.author))
        if request.remove:
            self._transaction.unlink(source, request.to_id, request.kind, by_teammate)
            return
        self._other_end(request, source)
        edge = Edge(
            from_id=request.from_id,
            to_id=request.to_id,
            kind=request.kind,
            occurred_at=optional(request, "occurred_at"),
            ended_at=optional(request, "ended_at"),
            rewords=rewords,
            by_teammate=by_teammate,
        )
        if self._transaction.is_new(source, edge):
            deletion.require_room(source)
            self._transaction.link(source, edge)

    def supersede(self, request: api.RelateRequest) -> None:
        """Let one memory replace another."""
        source = self._target(request, request.from_id, "from_id")
        deletion.supersede(self._transaction, source, self._other_end(request, source))

    def undo(self, request: UndoRequest) -> Version:
        """Bring back a memory that was deleted, archived or replaced."""
        memory_id = request.id % ARCHIVED
        namespace = namespace_of(request)
        latest = self._transaction.find(memory_id, self._caller, namespace, request.collection)
        archived = None
        if not request.collection:  # only the default collection has an archive
            archived = self._find(namespace, ARCHIVE, ARCHIVED + memory_id, key="")
        known = latest or archived
        if known is None:
            raise not_found("id")
        self._require_writable(known.collection.namespace.name, request.collection)
        return deletion.undo(self._transaction, latest, archived, self._caller)

    def mention(self, request: Mentions) -> None:
        """Record the entities that a memory names, unless its text has changed since."""
        version = self._transaction.latest(request.id)
        if self._caller.system and version and version.content.data.startswith(request.text):
            entities.reconcile(self._transaction, version, request.entities)

    def _trim(self, latest: Version) -> None:
        if self._caller.controls(latest.content.author):
            trim_history(self._transaction, latest)

    def _keep_earlier_value(self, previous: Version, successor: Memory) -> None:
        """Keep a key's value as a memory of its own, if the next one is true from a later time.

        Such a value does not correct the one before, which stays true of its own time.
        """
        old = previous.content
        is_later = successor.HasField("occurred_at") and successor.occurred_at > true_from(old)
        if not is_later or successor.data == old.data or successor.derived_by:
            return
        past = copy(old)
        past.ClearField("key")
        past.occurred_at = true_from(old)
        past.ended_at = successor.occurred_at
        if old.HasField("ended_at"):
            past.ended_at = min(past.ended_at, old.ended_at)
        transaction = self._transaction
        kept = transaction.put(previous.collection, past, transaction.vectors(previous), None)
        transaction.link(kept, Edge(from_id=kept.content.id, to_id=old.id, kind=PRECEDES))

    def _replaced_by(self, memory: Memory) -> list[Version]:
        """Find the live memories that a new one says it supersedes."""

        def find(field: str, memory_id: int = 0, key: str = "") -> Version:
            old = self._find(memory.namespace, memory.collection, memory_id, key)
            if old is None:
                raise not_found(field)
            return old

        versions = [find("supersedes", memory_id) for memory_id in memory.supersedes]
        if memory.supersedes_key:
            versions.append(find("supersedes_key", key=memory.supersedes_key))
        return versions

    def _find(
        self, namespace: str | None, collection: str, memory_id: int, key: str
    ) -> Version | None:
        """Find a live memory by its key, or without one, by its id.

        The caller's private key comes before a shared one. A key with no namespace is looked for
        in the default one.
        """
        transaction = self._transaction
        if not key:
            found = transaction.find(memory_id, self._caller, namespace, collection)
            return found if found and self._is_live(found) else None
        require_grant(self._caller, namespace or "")
        home = transaction.named(namespace or "", collection)
        if home is None:
            return None
        for owner in (self._caller.user, None):
            found = transaction.by_key(home, key, owner)
            if found and self._is_live(found):
                return found
        return None

    def _other_end(self, request: api.RelateRequest, source: Version) -> Version:
        """Find an edge's target, which must be in its source's collection."""
        target = self._target(request, request.to_id, "to_id")
        if source.collection is not target.collection:
            raise invalid("to_id", "is in another namespace than from_id")
        return target

    def _open(self, memory: Memory) -> Collection:
        """Find or make a new memory's collection. The caller's rights to it are checked once."""
        place = memory.namespace, memory.collection
        if place not in self._opened:
            self._require_writable(*place)
            self._opened[place] = self._transaction.open_collection(*place)
        return self._opened[place]

    def _target(
        self,
        request: api.UpdateRequest | api.DeleteRequest | api.RelateRequest | FeedbackRequest,
        memory_id: int,
        field: str,
        expected_version: int = 0,
    ) -> Version:
        """Find a live memory that the caller may change. An error names the request's `field`."""
        namespace = namespace_of(request)
        version = self._transaction.find(memory_id, self._caller, namespace, request.collection)
        if version is None or not self._is_live(version):
            raise not_found(field)
        self._require_writable(version.collection.namespace.name, request.collection)
        current = version.row.memory.version
        if expected_version not in (0, current):
            raise refused(Code.CONFLICT, "expected_version", f"the memory is at version {current}")
        return version

    def _is_live(self, version: Version) -> bool:
        return version.is_live(self._transaction.now)

    def _require_writable(self, namespace: str, collection: str) -> None:
        require_grant(self._caller, namespace, write=True)
        if collection and not self._caller.system:
            require_public(collection)

    def _require_free_key(self, collection: Collection, content: Memory) -> None:
        if content.key:
            holder = self._transaction.by_key(collection, content.key, owner_of(content))
            if holder and self._is_live(holder):
                raise LoreError(Code.CONFLICT, "another memory has this key at that visibility")


def _is_episodic(version: Version) -> bool:
    return version.content.type == rec.MEMORY_TYPE_EPISODIC
