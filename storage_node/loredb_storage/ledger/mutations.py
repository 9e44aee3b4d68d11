"""The rules of each mutation: who may make it, what it needs, and which version it adds."""

from copy import copy

from loredb import limits
from loredb.access import Caller, is_internal, namespace_of
from loredb.errors import Code, LoreError, invalid, not_found, refused
from loredb.v1 import memory_pb2 as api
from loredb.v1 import record_pb2 as rec
from loredb.v1.agent_pb2 import FeedbackRequest
from loredb.v1.record_pb2 import Edge, Memory
from loredb.vectors import to_bytes
from loredb.weights import importance_after
from loredb_storage.ledger.catalog import Collection, require_grant
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import Version, is_visible, key_owner

_NOT_STORED = ["namespace", "collection", "embeddings"]  # they have places of their own
_NOT_STORED += [f.name for f in Memory.DESCRIPTOR.fields if f.number >= Memory.TTL_MS_FIELD_NUMBER]
_EPISODIC_EDITS = {"visibility", "ended_at"}
_ADDRESSING = {
    "namespace",
    "collection",
    "id",
    "expected_version",
    "include_embeddings",
    "idempotency_key",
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


class Mutations:
    """Stages one caller's mutations in a transaction."""

    def __init__(self, transaction: Transaction, caller: Caller) -> None:
        self._transaction = transaction
        self._caller = caller
        self._opened: dict[tuple[str, str], Collection] = {}

    def existing(self, memory: Memory) -> Version | Memory | None:
        """What has had the memory's key, at either visibility. Of one that is gone, just the id."""
        transaction, number = self._transaction, self._open(memory).number
        for owner in (self._caller.user, None):
            if held := transaction.get(transaction.key_place(number, memory.key, owner)):
                version = transaction.latest(memory_id := int.from_bytes(held))
                seen = version and is_visible(version.content, self._caller)
                return version if seen else Memory(id=memory_id, deleted=True)
        return None

    def insert(self, memory: Memory, author: str) -> Version:
        transaction, collection = self._transaction, self._open(memory)
        vectors = b"".join(map(to_bytes, memory.embeddings[:]))
        stamp(memory, author, transaction.now)
        previous = None
        if memory.key:
            previous = transaction.by_key(collection, memory.key, key_owner(memory))
        if previous and self._is_live(previous) and _is_episodic(previous):
            raise refused(Code.IMMUTABLE, "key", "names an episodic memory, which cannot change")
        return transaction.put(collection, memory, vectors, previous)

    def update(self, request: api.UpdateRequest) -> Version:
        old = self._target(request, request.id, "id", request.expected_version)
        edits = {f.name: value for f, value in request.ListFields() if f.name not in _ADDRESSING}
        if _is_episodic(old) and not (edits and edits.keys() <= _EPISODIC_EDITS):
            raise refused(Code.IMMUTABLE, "id", "an episodic memory cannot be edited")

        content = copy(old.content)
        vectors = b"".join(map(to_bytes, edits.pop("embeddings", ())))
        if "tags" in edits:
            content.tags[:] = edits.pop("tags").values
        for name, value in edits.items():
            setattr(content, name, value)
        content.visibility = content.visibility or old.content.visibility
        if content.visibility != old.content.visibility:
            self._check_visibility_change(old.collection, content)
        elif content.data != old.content.data and content.visibility == rec.VISIBILITY_SHARED:
            content.author = self._caller.user
        vectors = vectors or self._transaction.vectors(old)
        return self._transaction.put(old.collection, content, vectors, old)

    def feedback(self, request: FeedbackRequest) -> Version:
        old = self._target(request, request.id, "id")
        content = copy(old.content)
        content.importance = importance_after(content, request.helpful)
        content.helpful += request.helpful
        content.unhelpful += not request.helpful
        return self._transaction.put(old.collection, content, self._transaction.vectors(old), old)

    def delete(self, request: api.DeleteRequest) -> None:
        self._transaction.delete(self._target(request, request.id, "id", request.expected_version))

    def relate(self, request: api.RelateRequest) -> None:
        source = self._target(request, request.from_id, "from_id")
        target = self._target(request, request.to_id, "to_id")
        if source.collection is not target.collection:
            raise invalid("to_id", "is in another namespace than from_id")
        edge = Edge(from_id=request.from_id, to_id=request.to_id, kind=request.kind)
        if self._transaction.has_edge(source.collection, edge):
            return
        if source.row.edges >= limits.MAX_EDGES:
            rule = f"already has the most edges that a memory may have, {limits.MAX_EDGES}"
            raise refused(Code.QUOTA_EXCEEDED, "from_id", rule)
        self._transaction.link(source, edge)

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

    def _check_visibility_change(self, collection: Collection, content: Memory) -> None:
        if not (self._caller.admin or self._caller.user == content.author):
            raise refused(Code.FORBIDDEN, "visibility", "only the author or an admin may change it")
        if content.key:
            holder = self._transaction.by_key(collection, content.key, key_owner(content))
            if holder and self._is_live(holder):
                raise LoreError(Code.CONFLICT, "another memory has this key at that visibility")


def _is_episodic(version: Version) -> bool:
    return version.content.type == rec.MEMORY_TYPE_EPISODIC
