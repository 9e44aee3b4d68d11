"""How often each memory was recalled. Counted in memory and flushed, so a search never syncs."""

import sys
from itertools import islice

from loredb_storage.disk import keys
from loredb_storage.ledger.log import Log

FLUSH_BATCH = 256
BYTES_PER_COUNT = 150


class Usage:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._database = log.view.database
        self._unflushed: dict[bytes, tuple[int, int]] = {}

    def recalls(self, collection: int, memory_id: int, add_at: int = 0) -> tuple[int, int]:
        """The count and the last time, after adding a recall if `add_at` gives its time."""
        key = keys.item(collection, keys.USAGE, memory_id)
        recalls = self._unflushed.get(key)
        if recalls is None:
            stored = self._database.get(key)
            recalls = keys.RECALLS.unpack(stored) if stored else (0, 0)
        if add_at:
            recalls = self._unflushed[key] = (recalls[0] + 1, add_at)
        return recalls

    async def flush(self) -> bool:
        """Write some counts, and say whether more are waiting."""
        if not self._unflushed or self._log.failure:
            return False
        async with self._log.transaction() as transaction:
            for key in list(islice(self._unflushed, FLUSH_BATCH)):
                recalls = self._unflushed.pop(key)
                if transaction.collection(keys.number_of(key)):
                    transaction.changes[key] = keys.RECALLS.pack(*recalls)
        return bool(self._unflushed)

    def size_bytes(self) -> int:
        return sys.getsizeof(self._unflushed) + BYTES_PER_COUNT * len(self._unflushed)
