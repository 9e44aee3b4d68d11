"""How often each memory was recalled, and each day's tally.

They are counted in memory and flushed, so a search never syncs. The stored counts are read a page
at a time and kept, so that it seldom reads the disk for them either.
"""

import sys
from array import array
from itertools import islice

from loredb.model.limits import DAY_MS
from loredb.rpc.messages import add_up
from loredb.v1.curation_pb2 import Tally
from loredb_storage.disk import keys
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.transaction import Transaction

FLUSH_BATCH = 256
BYTES_PER_COUNT = 200
IDS_PER_PAGE = 64
MAX_PAGES = 8192  # of about a kilobyte each

Recalls = tuple[int, int]  # how many there have been, and when the last was


class Usage:
    """The counts that have yet to be flushed, read together with the stored ones."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._database = log.view.database
        self._unflushed: dict[tuple[int, int], Recalls] = {}  # by collection and id
        # By collection and page: each id's stored count, and after that its time.
        self._pages: dict[tuple[int, int], array[int]] = {}
        self._tallies: dict[bytes, Tally] = {}
        log.on_write.append(self._update_pages)

    def recalls(self, collection: int, memory_id: int, add_at: int = 0) -> Recalls:
        """Return how often a memory has been recalled, and when last.

        If `add_at` gives a time, a recall at that time is counted first.
        """
        key = collection, memory_id
        recalls = self._unflushed.get(key)
        if recalls is None:
            number, place = divmod(memory_id, IDS_PER_PAGE)
            page = self._pages.get((collection, number)) or self._load_page(collection, number)
            recalls = page[2 * place], page[2 * place + 1]
        if add_at:
            recalls = self._unflushed[key] = (recalls[0] + 1, add_at)
        return recalls

    def _load_page(self, collection: int, number: int) -> "array[int]":
        page = array("q", [0]) * (2 * IDS_PER_PAGE)
        first = keys.item(collection, keys.USAGE, number * IDS_PER_PAGE)
        for key, value in self._database.scan(keys.section(collection, keys.USAGE), first):
            memory_id = keys.row_of(key)
            if memory_id // IDS_PER_PAGE != number:
                break
            _put(page, memory_id, value)
        if len(self._pages) >= MAX_PAGES:
            del self._pages[next(iter(self._pages))]
        self._pages[collection, number] = page
        return page

    def _update_pages(self, transaction: Transaction) -> None:
        """Follow what a write does to the counts: a flush, an erasure, or a primary's of either."""
        if not self._pages:
            return
        for collection, memory_id, value in keys.items_among(transaction.changes, keys.USAGE):
            if page := self._pages.get((collection, memory_id // IDS_PER_PAGE)):
                _put(page, memory_id, value)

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
            batch = dict(islice(self._unflushed.items(), FLUSH_BATCH))
            for (collection, memory_id), recalls in batch.items():
                if transaction.collection(collection):
                    key = keys.item(collection, keys.USAGE, memory_id)
                    transaction.changes[key] = keys.RECALLS.pack(*recalls)
            while self._tallies:
                key, tally = self._tallies.popitem()
                if transaction.collection(keys.number_of(key)):
                    transaction.changes[key] = tally.SerializeToString()
        # Only now do the pages have these counts. One that has risen meanwhile stays.
        for memory, recalls in batch.items():
            if self._unflushed.get(memory) == recalls:
                del self._unflushed[memory]
        return len(batch) == FLUSH_BATCH

    def size_bytes(self) -> int:
        return sys.getsizeof(self._unflushed) + BYTES_PER_COUNT * len(self._unflushed)


def _put(page: "array[int]", memory_id: int, stored: bytes | None) -> None:
    place = 2 * (memory_id % IDS_PER_PAGE)
    page[place], page[place + 1] = keys.RECALLS.unpack(stored) if stored else (0, 0)
