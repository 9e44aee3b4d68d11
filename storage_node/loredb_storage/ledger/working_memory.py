"""Working memory: a ring for each session of each namespace. None of it reaches the disk."""

from collections import OrderedDict
from collections.abc import Hashable, Iterator
from copy import copy
from dataclasses import dataclass, field

from loredb.model.access import Caller
from loredb.model.errors import invalid
from loredb.model.limits import MIB
from loredb.v1.record_pb2 import Memory
from loredb_storage.ledger.mutations import stamp
from loredb_storage.ledger.view import is_visible

DEFAULT_TTL_MS = 3_600_000
MAX_NAMESPACE_BYTES = 32 * MIB
MAX_TOTAL_BYTES = 256 * MIB
MAX_MARKS = 4096
OVERHEAD_BYTES = 1024  # what Python adds to each record and ring


@dataclass(slots=True)
class _Ring:
    """One session's memories by id, oldest first."""

    last_id: int = 0
    written_at: int = 0
    records: dict[int, Memory] = field(default_factory=dict)


@dataclass(slots=True)
class _Space:
    """One namespace's rings by session, and the bytes that they take."""

    size: int = 0
    rings: dict[str, _Ring] = field(default_factory=dict)  # least recently written first


class WorkingMemory:
    """Every ring. When one, a namespace or the whole is full, the oldest memories make room."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._spaces: dict[str, _Space] = {}
        self._size = 0
        self._ids: OrderedDict[Hashable, int] = OrderedDict()  # by mark

    def __len__(self) -> int:
        spaces = self._spaces.values()
        return sum(len(ring.records) for space in spaces for ring in space.rings.values())

    def add(self, given: Memory, caller: Caller, now: int, mark: Hashable = None) -> Memory:
        """Add a memory to its session's ring, and return it as it is held.

        If one has been added with the same `mark` and is still there, that is returned instead.
        """
        space = self._spaces.setdefault(given.namespace, _Space())
        ring = space.rings.pop(given.session_id, None)  # to be put back at the end
        if ring is None:
            ring = _Ring()
            self._account(space, OVERHEAD_BYTES)
        ring.written_at = now
        space.rings[given.session_id] = ring
        if repeated := ring.records.get(self._ids.get(mark, 0)):
            return repeated

        memory = _stamped(given, caller.user, now)
        ring.last_id += 1
        memory.id = ring.last_id
        if mark:
            self._ids[mark] = memory.id
            if len(self._ids) > MAX_MARKS:
                self._ids.popitem(last=False)
        ring.records[memory.id] = memory
        self._account(space, _size_of(memory))

        if len(ring.records) > self._capacity:
            self.remove(next(iter(ring.records.values())))
        while space.size > MAX_NAMESPACE_BYTES:
            self._evict(space)
        while self._size > MAX_TOTAL_BYTES:
            self._evict(max(self._spaces.values(), key=lambda each: each.size))
        return memory

    def session(
        self, caller: Caller, namespace: str | None, session_id: str, now: int
    ) -> list[Memory]:
        """List what the caller can see of a session.

        Ids are a ring's own, so this reads just one: the default namespace's, or the only one.
        """
        names = self._spaces.keys() if namespace is None else self._spaces.keys() & {namespace}
        rings = {
            name: self._spaces[name].rings[session_id]
            for name in names
            if caller.may_read(name) and session_id in self._spaces[name].rings
        }
        if not rings:
            return []
        if len(rings) > 1 and "" not in rings:
            raise invalid("namespace", "is needed, as several namespaces have this session")
        return [
            memory
            for memory in rings[min(rings)].records.values()
            if is_visible(memory, caller) and not 0 < memory.expires_at <= now
        ]

    def held(self, namespace: str | None, session_id: str = "") -> list[Memory]:
        """List everyone's memories in a namespace or in all, and in one session if it is named."""
        memories: list[Memory] = []
        for name, space in self._spaces.items():
            if namespace not in (None, name):
                continue
            for session, ring in space.rings.items():
                if session_id in ("", session):
                    memories += ring.records.values()
        return memories

    def holds(self, namespace: str) -> bool:
        return namespace in self._spaces

    def remove(self, memory: Memory) -> None:
        space = self._spaces.get(memory.namespace)
        ring = space.rings.get(memory.session_id) if space else None
        if space and ring and ring.records.pop(memory.id, None):
            self._account(space, -_size_of(memory))

    def sweep(self, now: int) -> Iterator[None]:
        """Drop what has expired, pausing after each ring. Anything may change during a pause."""
        for name, space in list(self._spaces.items()):
            for session_id, ring in list(space.rings.items()):
                for memory in list(ring.records.values()):
                    if 0 < memory.expires_at <= now:
                        self.remove(memory)
                # An empty ring stays a while, so that its ids are not given out again.
                is_unused = not ring.records and ring.written_at + DEFAULT_TTL_MS <= now
                is_listed = self._spaces.get(name) is space and space.rings.get(session_id) is ring
                if is_unused and is_listed:
                    self._drop_ring(space, session_id)
                yield
            if not space.rings and self._spaces.get(name) is space:
                del self._spaces[name]

    def purge(self, namespace: str) -> None:
        self._size -= self._spaces.pop(namespace, _Space()).size

    def rename(self, old: str, new: str) -> None:
        if space := self._spaces.pop(old, None):
            self._spaces[new] = space
            for ring in space.rings.values():
                for memory in ring.records.values():
                    memory.namespace = new

    def _evict(self, space: _Space) -> None:
        """Drop the oldest memory of the ring that was written longest ago, or the ring if empty."""
        session_id, ring = next(iter(space.rings.items()))
        if ring.records:
            self.remove(next(iter(ring.records.values())))
        else:
            self._drop_ring(space, session_id)

    def _drop_ring(self, space: _Space, session_id: str) -> None:
        del space.rings[session_id]
        self._account(space, -OVERHEAD_BYTES)

    def _account(self, space: _Space, size: int) -> None:
        space.size += size
        self._size += size


def _stamped(given: Memory, author: str, now: int) -> Memory:
    """Copy a writer's record, and fill in all that the server states but its id."""
    memory = copy(given)
    stamp(memory, author, now)
    memory.embeddings.extend(given.embeddings)
    memory.namespace = given.namespace
    memory.collection = given.collection
    memory.editor = author
    memory.version = 1
    memory.created = now
    memory.updated = now
    if not given.ttl_ms:
        memory.expires_at = now + DEFAULT_TTL_MS
    return memory


def _size_of(memory: Memory) -> int:
    """Estimate a memory's bytes, without its namespace, so that a rename does not change them."""
    texts = memory.data, memory.indexed_text, memory.metadata, memory.key, memory.source
    text_bytes = sum(len(each.encode()) for each in (*texts, *memory.tags))
    vector_bytes = sum(4 * len(vector.values) for vector in memory.embeddings)
    return OVERHEAD_BYTES + text_bytes + vector_bytes
