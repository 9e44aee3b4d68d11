"""Which namespaces and collections exist. All of it is in memory, so sizes need no index."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from loredb.model.access import Caller, is_internal
from loredb.model.errors import Code, refused
from loredb_storage.disk import keys
from loredb_storage.disk.database import Database
from loredb_storage.disk.format_pb2 import CollectionState


@dataclass(eq=False, slots=True)
class Namespace:
    """A namespace. Its number never changes, though its name may."""

    number: int
    name: str
    collections: dict[str, "Collection"] = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class Collection:
    """A collection of a namespace. The default one has an empty name."""

    number: int
    namespace: Namespace
    name: str
    state: CollectionState  # includes writes that are not committed yet
    committed_rows: int = 0

    def beside(self, name: str) -> "Collection | None":
        """Return the collection of this name in the same namespace, if there is one."""
        return self.namespace.collections.get(name)


def require_grant(caller: Caller, namespace: str, *, write: bool = False) -> None:
    """Refuse a caller who may not read a namespace, or with `write`, write to it."""
    if write and not caller.may_write(namespace):
        raise refused(Code.FORBIDDEN, "namespace", f"this token may not write to {namespace!r}")
    if not write and not caller.may_read(namespace):
        raise refused(Code.FORBIDDEN, "namespace", f"this token may not read {namespace!r}")


def require_public(collection: str) -> None:
    """Refuse the name of a collection that only the server may change."""
    if is_internal(collection):
        raise refused(Code.FORBIDDEN, "collection", "names that start with _ are the server's")


def require_history(collections: Iterable[Collection], as_of: int | None) -> None:
    """Refuse a question about a time of which retention has removed something."""
    kept_from = max((each.state.complete_from for each in collections), default=0)
    if as_of is not None and kept_from > max(as_of, 0):
        date = datetime.fromtimestamp(kept_from / 1000, UTC).isoformat(timespec="seconds")
        rule = f"is before retention: what is known of the past is whole from {date} ({kept_from})"
        raise refused(Code.OUT_OF_RANGE, "as_of", rule)


class Catalog:
    """The namespaces by name and by number, and the collections by number."""

    def __init__(self, database: Database) -> None:
        self.namespaces: dict[str, Namespace] = {}
        self.by_number: dict[int, Namespace] = {}
        self.collections: dict[int, Collection] = {}
        for key, name in database.scan(keys.NAMESPACES):
            number = keys.number_of(key)
            self.by_number[number] = Namespace(number, name.decode())
        for key, value in database.scan(keys.STATES):
            state = CollectionState.FromString(value)
            namespace = self.by_number[state.namespace]
            self.add(Collection(keys.number_of(key), namespace, state.name, state, state.rows))

    def add(self, collection: Collection) -> None:
        """List a collection, and its namespace if that is new."""
        self.namespaces[collection.namespace.name] = collection.namespace
        self.by_number[collection.namespace.number] = collection.namespace
        collection.namespace.collections[collection.name] = collection
        self.collections[collection.number] = collection

    def rename(self, namespace: Namespace, name: str) -> None:
        self.namespaces[name] = self.namespaces.pop(namespace.name)
        namespace.name = name

    def remove(self, namespace: Namespace) -> None:
        """Unlist a namespace with all of its collections."""
        del self.namespaces[namespace.name]
        del self.by_number[namespace.number]
        for collection in namespace.collections.values():
            del self.collections[collection.number]

    def default_collections(self) -> list[Collection]:
        """List the default collection of every namespace that has one."""
        return [collection for collection in self.collections.values() if not collection.name]

    def select(self, caller: Caller, namespace: str | None, collection: str) -> list[Collection]:
        """List the named collection of one namespace, or with None, of all the caller may read."""
        chosen: Iterable[Namespace]
        if namespace is None:
            chosen = (each for each in self.namespaces.values() if caller.may_read(each.name))
        else:
            require_grant(caller, namespace)
            chosen = [self.namespaces[namespace]] if namespace in self.namespaces else []
        return [each.collections[collection] for each in chosen if collection in each.collections]
