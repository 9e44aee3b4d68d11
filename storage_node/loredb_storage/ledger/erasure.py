"""Purging a namespace.

One commit takes it out of the catalog and leaves a marker for each collection. Scrubbing then
removes the bytes, and the marker last, so a crash at any point only delays it.
"""

import asyncio
from collections.abc import Awaitable, Callable
from itertools import islice

from loredb_storage.disk import keys
from loredb_storage.disk.format_pb2 import Row
from loredb_storage.ledger.log import Log

HEADS_PER_WRITE = 256


class Eraser:
    def __init__(self, log: Log, erase_index: Callable[[int], Awaitable[None]]) -> None:
        self._log = log
        self._database = log.view.database
        self._erase_index = erase_index
        self._lock = asyncio.Lock()
        self.pending = True  # an earlier run may have left markers

    async def unlist(self, name: str, actor: str) -> None:
        catalog = self._log.view.catalog
        async with self._log.transaction() as transaction:
            namespace = catalog.namespaces.get(name)
            if namespace is None:
                return
            transaction.entry.purged, transaction.entry.actor = namespace.number, actor
            transaction.changes[keys.numbered(keys.NAMESPACES, namespace.number)] = None
            for collection in namespace.collections.values():
                transaction.changes[keys.numbered(keys.STATES, collection.number)] = None
                transaction.changes[keys.numbered(keys.ERASURES, collection.number)] = b""
        catalog.remove(namespace)
        self.pending = True
        await self._log.sync()

    async def scrub(self) -> None:
        """Return when no file holds anything of the namespaces unlisted so far."""
        async with self._lock:
            markers = [key for key, _ in self._database.scan(keys.ERASURES)]
            self.pending = bool(markers)
            if not markers:
                return
            ranges = [(keys.NAMESPACES, keys.TIMERS)]  # the names, in N and S
            for number in map(keys.number_of, markers):
                await self._erase_index(number)
                await self._delete_heads(number)
                ranges.append((keys.section(number, b""), keys.section(number + 1, b"")))
            self._database.write({}, ranges[1:])
            await asyncio.to_thread(self._database.compact, ranges)
            self._database.write(dict.fromkeys(markers))

    async def _delete_heads(self, number: int) -> None:
        rows = self._database.pages(keys.section(number, keys.ROWS))
        while ids := [Row.FromString(row).memory.id for _, row in islice(rows, HEADS_PER_WRITE)]:
            self._database.write(dict.fromkeys(map(keys.head, ids)))
            await asyncio.sleep(0)
