"""Records as replies hold them, kept so that a row is read and converted once.

An entry belongs to one row, and an edit or a change of privacy makes a new row, which has none
yet. So an entry is outdated only when its own row is rewritten or removed, or its namespace is
renamed or purged, and each of those drops it before any reader runs again.
"""

from itertools import islice
from typing import NamedTuple

from loredb.model.ids import locator_base
from loredb.model.limits import MIB
from loredb_storage.disk import keys
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.transaction import Transaction

ENTRY_BYTES = 250  # what Python adds to each encoded record
MAX_SHARE = 1 / 1024  # of the cache, for one record
EVICTED_AT_ONCE = 256


class Encoded(NamedTuple):
    """A record in protobuf or in JSON, with what a reader must know without parsing it."""

    value: bytes
    id: int
    owner: str | None  # who alone may see it
    size: int  # what it counts for in a reply
    lacks_vectors: bool  # the memory has vectors, and `value` is without them


class RecordCache:
    """Holds up to --record-cache-mb of encoded records, and drops the oldest to make room."""

    def __init__(self, log: Log) -> None:
        self._shard = log.config.shard
        self._max_bytes = log.config.record_cache_mb * MIB
        self._entries: dict[int, Encoded] = {}
        self.size_bytes = 0
        self.removals = 0  # rises with each write that takes rows away
        log.on_write.append(self._drop_outdated)

    def get(self, locator: int, as_json: bool) -> Encoded | None:
        return self._entries.get(_slot(locator, as_json))

    def keep(self, locator: int, as_json: bool, record: Encoded) -> None:
        """Keep a record, which must be the same for every reader who may see it."""
        size = len(record.value) + ENTRY_BYTES
        slot = _slot(locator, as_json)
        if size > MAX_SHARE * self._max_bytes or slot in self._entries:
            return
        self._entries[slot] = record
        self.size_bytes += size
        while self.size_bytes > self._max_bytes:
            for oldest in list(islice(self._entries, EVICTED_AT_ONCE)):
                self._drop(oldest)

    def _drop(self, slot: int) -> None:
        if record := self._entries.pop(slot, None):
            self.size_bytes -= len(record.value) + ENTRY_BYTES

    def _drop_outdated(self, transaction: Transaction) -> None:
        if transaction.entry.action in ("rename", "purge"):
            self._entries = {}
            self.size_bytes = 0
            self.removals += 1
            return
        for number, row_number, value in keys.items_among(transaction.changes, keys.ROWS):
            locator = locator_base(self._shard, number) | row_number
            self._drop(_slot(locator, as_json=False))
            self._drop(_slot(locator, as_json=True))
            if value is None:
                self.removals += 1


def _slot(locator: int, as_json: bool) -> int:
    """Give an entry's key. A pair would take twice the memory, and longer to look up."""
    return 2 * locator + as_json
