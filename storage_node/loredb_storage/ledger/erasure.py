"""Taking data off the disk.

One commit hides it and leaves a marker for each collection. Scrubbing then removes the bytes,
and the marker last, so a crash at any point only delays it.
"""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Container, Sequence
from itertools import islice

from loredb.model.access import Caller
from loredb.model.collections import OVERVIEWS
from loredb.model.ids import ARCHIVED, FIRST_INTERNAL_ID
from loredb.runtime.tasks import Pacer, finish_in_background_thread
from loredb_storage.disk import keys
from loredb_storage.disk.crash_points import crash_point
from loredb_storage.disk.format_pb2 import Change, Row
from loredb_storage.ledger import erased_passages, erased_sessions, supersession, sync_records
from loredb_storage.ledger.catalog import Collection
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.overviews import overviews_of
from loredb_storage.ledger.reach import Reach
from loredb_storage.ledger.removal import remove_memory
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import Version

IDS_PER_WRITE = 256


class Eraser:
    """Purges namespaces, erases memories, and scrubs the files afterwards.

    `remove_copies` is to remove what lies outside RocksDB, given the collections' numbers.
    """

    def __init__(self, log: Log, remove_copies: Callable[[set[int]], Awaitable[None]]) -> None:
        self._log = log
        self._database = log.view.database
        self._remove_copies = remove_copies
        self._lock = asyncio.Lock()
        self.pending = True  # an earlier run may have left markers
        log.on_erasure.append(self._note_erasure)

    async def unlist(self, name: str, caller: Caller, check: Callable[[Transaction], None]) -> None:
        """Purge a namespace, unless `check` raises. No other write comes between the two."""
        async with self._log.transaction(caller.user) as transaction:
            check(transaction)
            namespace = transaction.catalog.namespaces.get(name)
            if namespace is None:
                return
            transaction.note("purge", namespace)
            transaction.entry.name_digest = transaction.digest(name)
            transaction.changes[keys.numbered(keys.NAMESPACES, namespace.number)] = None
            erased_sessions.note_purge(transaction, name, caller)
            for collection in namespace.collections.values():
                transaction.changes[keys.numbered(keys.STATES, collection.number)] = None
                transaction.mark_erasure(collection)
        await self._log.sync()

    async def remove(self, ids: list[int], actor: str, reaches: Sequence[Reach] = ()) -> None:
        """Erase memories in the order given, in atomic steps.

        Each step also takes what the `reaches` that doomed its memories have missed.
        """
        chosen = {memory_id for reach in reaches for memory_id in reach.chosen}
        for start in range(0, len(ids), IDS_PER_WRITE):
            step = ids[start : start + IDS_PER_WRITE]
            async with self._log.transaction(actor) as transaction:
                missed = []
                for reach in reaches:
                    missed += await reach.catch_up(transaction, step)
                await _remove_some(transaction, [*with_archived_copies(missed), *step], chosen)
        await self._log.sync()

    async def scrub(self) -> None:
        """Return when no file holds anything that has been erased so far."""
        async with self._lock:
            markers = [key for key, _ in self._database.scan(keys.ERASURES)]
            self.pending = bool(markers)
            if not markers:
                return
            crash_point("erasure:committed")
            numbers = set(map(keys.number_of, markers))
            await self._remove_copies(numbers)
            ranges = [(keys.NAMESPACES, keys.TIMERS)]  # the names, in N and S
            for number in numbers:
                whole_collection = (keys.section(number, b""), keys.section(number + 1, b""))
                ranges.append(whole_collection)
                if self._log.view.collection(number) is None:  # it has been purged
                    await self._delete_heads(number)
                    self._database.write({}, [whole_collection])
            crash_point("erasure:before-compaction")
            await finish_in_background_thread(self._database.compact, ranges)
            crash_point("erasure:compacted")
            self._database.write(dict.fromkeys(markers))

    def _note_erasure(self, collection_number: int) -> None:
        self.pending = True

    async def _delete_heads(self, number: int) -> None:
        """Delete the heads of a collection's memories, which lie outside its range of keys."""
        rows = self._database.pages(keys.section(number, keys.ROWS))
        while ids := [Row.FromString(row).memory.id for _, row in islice(rows, IDS_PER_WRITE)]:
            self._database.write(dict.fromkeys(map(keys.head, ids)))
            await asyncio.sleep(0)


def with_archived_copies(ids: list[int]) -> list[int]:
    """List some memories, and then the ids that their copies in the archive would have."""
    return [*ids, *(ARCHIVED + each for each in ids if each < FIRST_INTERNAL_ID)]


async def _remove_some(transaction: Transaction, ids: list[int], chosen: Container[int]) -> None:
    pacer = Pacer()
    sessions: dict[tuple[str, str], set[str]] = defaultdict(set)  # by namespace and author
    homes: set[Collection] = set()
    for memory_id in ids:
        version = transaction.latest(memory_id)
        if version is None:
            continue
        if not version.row.memory.deleted:
            supersession.release(transaction, version)
        content = version.content
        if content.session_id:
            sessions[version.collection.namespace.name, content.author].add(content.session_id)
        if memory_id % ARCHIVED in chosen:
            sync_records.note_choice(transaction, version)
        erased_passages.note_erasure(transaction, version)
        _erase(transaction, transaction.current(version))
        homes.add(version.collection)
        await pacer.yield_if_due()
    for home in homes:
        for overview in overviews_of(transaction, home, set(ids)):
            _erase(transaction, overview)
        # An overview's earlier texts have been trimmed, and may still lie in the files.
        if overviews := home.beside(OVERVIEWS):
            transaction.mark_erasure(overviews)
    for (namespace, author), session_ids in sessions.items():
        erased_sessions.note_sessions(transaction, namespace, author, session_ids, whole=False)


def _erase(transaction: Transaction, latest: Version) -> None:
    remove_memory(transaction, latest, Change.KIND_ERASE)
    transaction.state(latest.collection).erasures += 1
    transaction.mark_erasure(latest.collection)
