"""Which memory each imported item became.

The origins of shared items are common to a collection. Those of private items, and the ids that
are promised to items yet to come, are each user's own, so that no answer to one user depends on
what another has imported privately.
"""

from dataclasses import dataclass
from struct import Struct

from loredb_storage.disk import keys
from loredb_storage.ledger.catalog import Collection
from loredb_storage.ledger.transaction import Transaction

# An id, a digest of the item, the version that importing left, and the time of its last step.
# A mirrored item's baseline follows. A promise has only the id, and release 0.1.0
# wrote only the first two.
_RECORD = Struct(">Q16sIq")


@dataclass(frozen=True)
class Origin:
    """What is recorded of one imported item, and the key under which that is."""

    place: bytes
    memory_id: int
    digest: bytes = b""  # empty while the id is only promised
    version: int = 0
    time: int = 0
    baseline: bytes = b""  # a serialised Baseline, if the item is mirrored


class Origins:
    """Reads and writes one collection's origins in a transaction."""

    def __init__(self, transaction: Transaction, collection: Collection) -> None:
        self._transaction = transaction
        self._collection = collection

    def place(self, origin: str, user: str | None) -> bytes:
        """Give the key of an origin among a user's own, or with None, among the shared ones."""
        digest = self._transaction.digest(origin)
        if user is not None:
            digest += self._transaction.digest(user)
        return keys.section(self._collection.number, keys.ORIGINS) + digest

    def read(self, origin: str, user: str | None) -> Origin | None:
        place = self.place(origin, user)
        value = self._transaction.get(place)
        if value is None:
            return None
        if len(value) >= _RECORD.size:
            memory_id, digest, version, time = _RECORD.unpack_from(value)
            return Origin(place, memory_id, digest, version, time, value[_RECORD.size :])
        return Origin(place, int.from_bytes(value[: keys.ID.size]), value[keys.ID.size :])

    def write(self, record: Origin) -> None:
        value = _RECORD.pack(record.memory_id, record.digest, record.version, record.time)
        self._transaction.changes[record.place] = value + record.baseline

    def forget(self, record: Origin) -> None:
        self._transaction.changes[record.place] = None

    def promise(self, origin: str, user: str) -> int:
        """Set an id aside for an item that this user has linked to, and may import later."""
        memory_id = self._transaction.new_id(self._collection)
        self._transaction.changes[self.place(origin, user)] = keys.ID.pack(memory_id)
        return memory_id
