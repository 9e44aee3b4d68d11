"""How often each memory was recalled, and each day's tally.

They are counted in memory and flushed, so a search never syncs.
"""

import sys
from itertools import islice

from loredb.model.limits import DAY_MS
from loredb.rpc.messages import add_up
from loredb.v1.curation_pb2 import Tally
from loredb_storage.disk import keys
from loredb_storage.ledger.log import Log

FLUSH_BATCH = 256
BYTES_PER_COUNT = 150


class Usage:
    """The counts that have yet to be flushed, read together with the stored ones."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._database = log.view.database
        self._unflushed: dict[bytes, tuple[int, int]] = {}
        self._tallies: dict[bytes, Tally] = {}

    def recalls(self, collection: int, memory_id: int, add_at: int = 0) -> tuple[int, int]:
        """Return how often a memory has been recalled, and when last.

        If `add_at` gives a time, a recall at that time is counted first.
        """
        key = keys.item(collection, keys.USAGE, memory_id)
        recalls = self._unflushed.get(key)
        if recalls is None:
            stored = self._database.get(key)
            recalls = keys.RECALLS.unpack(stored) if stored else (0, 0)
        if add_at:
            recalls = self._unflushed[key] = (recalls[0] + 1, add_at)
        return recalls

    def add_to_tally(self, collection: int, counts: Tally) -> None:
        """Add to a collection's tally for today, or for the earlier day that the counts name."""
        time = self._log.now()
        if 0 < counts.day < time:
            time = counts.day
        day = time - time % DAY_MS
        key = keys.item(collection, keys.TALLIES, day)
        if key not in self._tallies:
            self._tallies[key] = Tally.FromString(self._database.get(key) or b"")
            self._tallies[key].day = day
        add_up(self._tallies[key], counts)

    def tallies(self, collection: int, since: int) -> list[Tally]:
        """List a collection's tallies for the days that began at `since` or later."""
        prefix = keys.section(collection, keys.TALLIES)
        first = keys.item(collection, keys.TALLIES, max(since, 0))
        found = {key: Tally.FromString(value) for key, value in self._database.scan(prefix, first)}
        for key, tally in self._tallies.items():
            if key >= first and key.startswith(prefix):
                found[key] = tally
        return list(found.values())

    async def flush(self) -> bool:
        """Write some counts, and say whether more are waiting."""
        if not (self._unflushed or self._tallies) or not self._log.can_write:
            return False
        async with self._log.transaction() as transaction:
            for key in list(islice(self._unflushed, FLUSH_BATCH)):
                recalls = self._unflushed.pop(key)
                if transaction.collection(keys.number_of(key)):
                    transaction.changes[key] = keys.RECALLS.pack(*recalls)
            while self._tallies:
                key, tally = self._tallies.popitem()
                if transaction.collection(keys.number_of(key)):
                    transaction.changes[key] = tally.SerializeToString()
        return bool(self._unflushed)

    def size_bytes(self) -> int:
        return sys.getsizeof(self._unflushed) + BYTES_PER_COUNT * len(self._unflushed)
