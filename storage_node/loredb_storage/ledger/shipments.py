"""A write as it travels to a follower: the keys and values that the primary gave RocksDB."""

from loredb_storage.disk import keys
from loredb_storage.disk.database import Range, Writes
from loredb_storage.disk.format_pb2 import CollectionState, Counters, Shipment
from loredb_storage.ledger.catalog import Collection, Namespace
from loredb_storage.ledger.staging import Staging

PLACE = b"shipment"  # what the codec seals a shipment for


def pack(changes: Writes, deleted_ranges: list[Range], into: Shipment) -> None:
    """Add a write to a shipment."""
    write = into.writes.add(bounds=[key for bounds in deleted_ranges for key in bounds])
    write.keys.extend([key for key, value in changes.items() if value is not None])
    write.values.extend([value for value in changes.values() if value is not None])
    write.deleted.extend([key for key, value in changes.items() if value is None])


def unpack(write: Shipment.Write, into: Staging) -> None:
    """Stage a primary's write, along with all that the log needs to know about it."""
    into.changes.update(zip(write.keys, write.values, strict=True))
    into.changes.update(dict.fromkeys(write.deleted))
    into.deleted_ranges += zip(write.bounds[::2], write.bounds[1::2], strict=True)
    into.counters = Counters.FromString(into.changes[keys.COUNTERS] or b"")
    into.entry.ParseFromString(into.changes.get(keys.entry(into.counters.seq)) or b"")
    new_namespaces: dict[int, Namespace] = {}
    for key, value in into.changes.items():
        if key.startswith(keys.ERASURES):
            into.erased.add(keys.number_of(key))
        elif key.startswith(keys.STATES) and value:
            number = keys.number_of(key)
            state = CollectionState.FromString(value)
            collection = into.collection(number)
            if collection is None:
                namespace = _namespace(into, state.namespace, new_namespaces)
                collection = Collection(number, namespace, state.name, CollectionState())
                into.created[number] = collection
            into.states[collection] = state


def _namespace(staging: Staging, number: int, new: dict[int, Namespace]) -> Namespace:
    """Find a namespace in the catalog, or else among the `new` ones, adding it there at first."""
    if known := staging.catalog.by_number.get(number):
        return known
    name = staging.get(keys.numbered(keys.NAMESPACES, number)) or b""
    return new.setdefault(number, Namespace(number, name.decode()))
