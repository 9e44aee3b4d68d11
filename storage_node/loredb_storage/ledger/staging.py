"""What a write has staged so far: values, collections, counters and its log entry.

Nothing changes until the log takes it, so a refused write just drops it.
"""

from typing import NamedTuple

from loredb.model.access import is_internal
from loredb.model.errors import Code, LoreError
from loredb.model.ids import COLLECTION_BITS, FIRST_INTERNAL_ID, SHARD_SHIFT
from loredb_storage.config import StorageConfig
from loredb_storage.disk import keys
from loredb_storage.disk.database import Range, Writes
from loredb_storage.disk.format_pb2 import CollectionState, Counters, LogEntry
from loredb_storage.ledger.catalog import Collection, Namespace
from loredb_storage.ledger.view import Version, View

MAX_NUMBER = (1 << COLLECTION_BITS) - 1  # a locator has no room for a larger one


class Savepoint(NamedTuple):
    """How far a transaction had got. Its messages are kept encoded, which is the quickest copy."""

    changes: int
    created: int
    counters: bytes
    states: dict[Collection, bytes]


class Staging(View):
    """A view that sees its own changes, and all earlier ones whether committed or not."""

    def __init__(self, view: View, config: StorageConfig, counters: Counters, now: int) -> None:
        super().__init__(view.database, view.catalog, view.salt)
        self.config = config
        self.now = now
        self.counters = Counters.FromString(counters.SerializeToString())
        self.entry = LogEntry()
        self.changes: Writes = {}
        self.deleted_ranges: list[Range] = []
        self.states: dict[Collection, CollectionState] = {}  # of the collections that it changes
        self.created: dict[int, Collection] = {}  # by number
        self.timers: list[int] = []  # when each that it sets is due
        self.erased: set[int] = set()  # the numbers of the collections that it erases from
        # The lambda must not hold `self`, or a large write would wait for a garbage collection.
        staged = self.changes
        get_stored = view.get
        self.get = lambda key: staged[key] if key in staged else get_stored(key)

    def collection(self, number: int) -> Collection | None:
        return self.created.get(number) or super().collection(number)

    def last_row(self, collection: Collection) -> int:
        return self.states.get(collection, collection.state).rows

    def current(self, version: Version) -> Version:
        """Return a memory's last version, with whatever has been staged since this was read."""
        return self.latest(version.content.id) or version

    def state(self, collection: Collection) -> CollectionState:
        """Return the collection's state, to be changed. The write will store it."""
        state = self.states.get(collection)
        if state is None:
            state = self.states[collection] = CollectionState()
            state.CopyFrom(collection.state)
        return state

    def named(self, namespace_name: str, name: str) -> Collection | None:
        """Find a collection by its names, among the stored ones and those that this write makes."""
        namespace = self.catalog.namespaces.get(namespace_name)
        if namespace and name in namespace.collections:
            return namespace.collections[name]
        for collection in self.created.values():
            if collection.namespace.name == namespace_name and collection.name == name:
                return collection
        return None

    def open_collection(self, namespace_name: str, name: str) -> Collection:
        """Find a collection by its names, or else make it, and its namespace if need be."""
        if collection := self.named(namespace_name, name):
            return collection
        namespace = self._open_namespace(namespace_name)
        state = CollectionState(namespace=namespace.number, name=name)
        collection = Collection(self._new_number(), namespace, name, state)
        self.created[collection.number] = collection
        return collection

    def new_id(self, collection: Collection) -> int:
        """Take the next id. The server's own collections use none of the public ones."""
        first = self.config.shard << SHARD_SHIFT
        if is_internal(collection.name):
            self.counters.internal_id += 1
            return FIRST_INTERNAL_ID + first + self.counters.internal_id
        self.counters.id += 1
        return first + self.counters.id

    def set_timer(self, due: int, kind: keys.Timer, subject: bytes) -> None:
        self.changes[keys.timer(due, kind, subject)] = b""
        self.timers.append(due)

    def mark_erasure(self, collection: Collection) -> None:
        """Leave the marker by which the Eraser knows to scrub a collection's files."""
        self.changes[keys.erasure(collection.number, self.counters.seq + 1)] = b""
        self.erased.add(collection.number)

    def note(self, action: str, namespace: Namespace | None = None, subject: str = "") -> None:
        """Name what this write does, for the audit trail. That gives it a log entry."""
        self.entry.action = action
        self.entry.subject = subject
        self.entry.namespace = namespace.number if namespace else 0

    def stage_entry(self) -> None:
        """Give the log entry its sequence and stage it, unless it has nothing to tell."""
        entry = self.entry
        if not (entry.changes or entry.action):
            return
        counters = self.counters
        counters.seq += 1
        counters.time = self.now
        entry.epoch = counters.epoch
        entry.seq = counters.seq
        entry.time = self.now
        self.changes[keys.entry(entry.seq)] = entry.SerializeToString()

    def next_entry(self) -> None:
        """Stage the log entry, and begin another for the same actor's next write."""
        self.stage_entry()
        self.entry = LogEntry(actor=self.entry.actor)

    def savepoint(self) -> Savepoint:
        """Mark the start of a log entry, for `roll_back_to`."""
        states = {each: state.SerializeToString() for each, state in self.states.items()}
        counters = self.counters.SerializeToString()
        return Savepoint(len(self.changes), len(self.created), counters, states)

    def roll_back_to(self, savepoint: Savepoint) -> None:
        """Take back what was staged since a savepoint, which must have changed no earlier key."""
        while len(self.changes) > savepoint.changes:
            self.changes.popitem()
        while len(self.created) > savepoint.created:
            self.created.popitem()
        self.counters.ParseFromString(savepoint.counters)
        self.states = {
            each: CollectionState.FromString(state) for each, state in savepoint.states.items()
        }
        self.entry = LogEntry(actor=self.entry.actor)

    def _open_namespace(self, name: str) -> Namespace:
        if namespace := self.catalog.namespaces.get(name):
            return namespace
        for collection in self.created.values():
            if collection.namespace.name == name:
                return collection.namespace
        namespace = Namespace(self._new_number(), name)
        self.changes[keys.numbered(keys.NAMESPACES, namespace.number)] = name.encode()
        return namespace

    def _new_number(self) -> int:
        """Take the next number for a namespace or a collection."""
        if self.counters.number >= MAX_NUMBER:
            raise LoreError(
                Code.QUOTA_EXCEEDED,
                f"this shard has used all {MAX_NUMBER} numbers for namespaces and collections, "
                "and purging frees none: use one that exists, or export to a new data directory",
            )
        self.counters.number += 1
        return self.counters.number
