"""The rules of each mutation: who may make it, what it needs, and which version it adds."""

from copy import copy
from functools import partial
from typing import Any

from loredb.model import limits
from loredb.model.access import Caller, is_internal, namespace_of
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
from loredb.v1.storage_pb2 import Mentions
from loredb_storage.ledger import entities, retirement, retraction, revision
from loredb_storage.ledger.catalog import Collection, require_grant
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import Version, is_visible

_NOT_STORED = ["namespace", "collection", "embeddings"]  # they have places of their own
_NOT_STORED += ["ttl_ms", "supersedes", "supersedes_key", "trim_history", *SET_BY_SERVER]
_EPISODIC_EDITS = {"visibility", "ended_at", "pinned"}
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
    for name in _NOT_STORED:
        memory.ClearField(name)
    if not memory.HasField("confidence"):
        memory.confidence = 1.0
    memory.visibility = memory.visibility or rec.VISIBILITY_SHARED
    memory.author = author
    if 0 < ttl_ms <= limits.MAX_TIME - now:
        memory.expires_at = now + ttl_ms


def edits_of(request: api.UpdateRequest) -> dict[str, Any]:
    """Give the fields of a memory that an update sets, by name."""
    return {f.name: value for f, value in request.ListFields() if f.name not in _ADDRESSING}


class Mutations:
    """Stages one caller's mutations in a transaction."""

    def __init__(self, transaction: Transaction, caller: Caller) -> None:
        self._transaction = transaction
        self._caller = caller
        self._opened: dict[tuple[str, str], Collection] = {}

    def existing(self, memory: Memory) -> Version | Memory | None:
        """What has had the memory's key, at either visibility. Of one that is gone, just the id."""
        transaction, number = self._transaction, self._open(memory).number
        for owner in (self.author_of(memory), None):
            if held := transaction.get(transaction.key_place(number, memory.key, owner)):
                version = transaction.latest(memory_id := int.from_bytes(held))
                seen = version and is_visible(version.content, self._caller)
                return version if seen else Memory(id=memory_id, deleted=True)
        return None

    def author_of(self, memory: Memory) -> str:
        """The server may write for someone."""
        return memory.author if self._caller.system else self._caller.user

    def check(self, condition: api.Condition, namespace: str) -> None:
        require_grant(self._caller, namespace)
        found = self._find(namespace, condition.collection, condition.id, condition.key)
        if (current := found.row.memory.version if found else 0) != condition.version:
            state = f"the memory is at version {current}" if found else "there is no such memory"
            raise refused(Code.CONFLICT, "version", state)

    def insert(
        self, memory: Memory, author: str, keeps_evidence: bool = False, captured: bool = False
    ) -> Version:
        transaction, collection = self._transaction, self._open(memory)
        vectors = b"".join(map(to_bytes, memory.embeddings[:]))
        replaced = self._replaced_by(memory) if memory.supersedes or memory.supersedes_key else ()
        derived_by = memory.derived_by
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
                retirement.supersede(transaction, version, old, keeps_evidence)
        return transaction.current(version) if replaced else version

    def update(self, request: api.UpdateRequest, keeps_evidence: bool = False) -> Version:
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
        old = self._target(request, request.id, "id")
        content = copy(old.content)
        content.importance = importance_after(content, request.helpful)
        content.helpful += request.helpful
        content.unhelpful += not request.helpful
        return self._transaction.put(old.collection, content, self._transaction.vectors(old), old)

    def delete(self, request: api.DeleteRequest, archive: bool = False, bulk: bool = False) -> bool:
        """Delete or archive a memory, and say whether there was one.

        In `bulk`, a version that an earlier deletion of this write gave it is not unexpected.
        """
        place = namespace_of(request), request.collection
        found = self._find(*place, request.id, request.key)
        if found is None:
            if request.if_present:
                return False
            raise not_found("key" if request.key else "id")
        expected_version = request.expected_version
        if bulk and self._transaction.versions_before.get(found.content.id) == expected_version:
            expected_version = 0
        target = self._target(request, found.content.id, "id", expected_version)
        if archive:
            retirement.archive(self._transaction, target)
        else:
            retraction.retract(self._transaction, target)
            retirement.delete(self._transaction, target)
        return True

    def relate(self, request: api.RelateRequest, rewords: bool = False) -> None:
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
            retirement.require_room(source)
            self._transaction.link(source, edge)

    def supersede(self, request: api.RelateRequest) -> None:
        source = self._target(request, request.from_id, "from_id")
        retirement.supersede(self._transaction, source, self._other_end(request, source))

    def undo(self, request: UndoRequest) -> Version:
        memory_id, namespace = request.id % ARCHIVED, namespace_of(request)
        find = partial(self._transaction.find, caller=self._caller, namespace=namespace)
        latest = find(memory_id, collection=request.collection)
        archived = None if request.collection else find(ARCHIVED + memory_id, collection=ARCHIVE)
        archived = archived if archived and self._is_live(archived) else None
        if (known := latest or archived) is None:
            raise not_found("id")
        self._require_writable(known.collection.namespace.name, request.collection)
        return retirement.undo(self._transaction, latest, archived, self._caller)

    def mention(self, request: Mentions) -> None:
        version = self._transaction.latest(request.id)
        if self._caller.system and version and version.content.data.startswith(request.text):
            entities.reconcile(self._transaction, version, request.entities)

    def _trim(self, latest: Version) -> None:
        if self._caller.controls(latest.content.author):
            self._transaction.trim(latest)

    def _keep_earlier_value(self, previous: Version, successor: Memory) -> None:
        """A later value does not correct the one before, which stays true of its own time."""
        old, transaction = previous.content, self._transaction
        is_later = successor.HasField("occurred_at") and successor.occurred_at > true_from(old)
        if is_later and successor.data != old.data and not successor.derived_by:
            (past := copy(old)).ClearField("key")
            past.occurred_at = true_from(old)
            past.ended_at = successor.occurred_at
            if old.HasField("ended_at"):
                past.ended_at = min(past.ended_at, old.ended_at)
            kept = transaction.put(previous.collection, past, transaction.vectors(previous), None)
            transaction.link(kept, Edge(from_id=kept.content.id, to_id=old.id, kind=PRECEDES))

    def _replaced_by(self, memory: Memory) -> list[Version]:
        named = [("supersedes", memory_id, "") for memory_id in memory.supersedes]
        named += [("supersedes_key", 0, memory.supersedes_key)] * bool(memory.supersedes_key)
        versions = []
        for field, memory_id, key in named:
            if (old := self._find(memory.namespace, memory.collection, memory_id, key)) is None:
                raise not_found(field)
            versions.append(old)
        return versions

    def _find(
        self, namespace: str | None, collection: str, memory_id: int, key: str
    ) -> Version | None:
        """The live memory. A key with no namespace is looked for in the default one."""
        transaction, caller = self._transaction, self._caller
        found = [None if key else transaction.find(memory_id, caller, namespace, collection)]
        if key:
            require_grant(caller, namespace or "")
            home = transaction.named(namespace or "", collection)
            found = [transaction.by_key(home, key, each) for each in (caller.user, None) if home]
        return next((each for each in found if each and self._is_live(each)), None)

    def _other_end(self, request: api.RelateRequest, source: Version) -> Version:
        target = self._target(request, request.to_id, "to_id")
        if source.collection is not target.collection:
            raise invalid("to_id", "is in another namespace than from_id")
        return target

    def _open(self, memory: Memory) -> Collection:
        if (place := (memory.namespace, memory.collection)) not in self._opened:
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
        if is_internal(collection) and not self._caller.system:
            raise refused(Code.FORBIDDEN, "collection", "names that start with _ are the server's")

    def _require_free_key(self, collection: Collection, content: Memory) -> None:
        if content.key:
            holder = self._transaction.by_key(collection, content.key, owner_of(content))
            if holder and self._is_live(holder):
                raise LoreError(Code.CONFLICT, "another memory has this key at that visibility")


def _is_episodic(version: Version) -> bool:
    return version.content.type == rec.MEMORY_TYPE_EPISODIC
