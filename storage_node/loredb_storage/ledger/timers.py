"""Work that falls due: expiry, the end of retention, and old idempotency keys.

Timers are never cancelled. Each one checks, when due, whether it still applies.
"""

from collections.abc import Awaitable, Callable
from itertools import islice

from loredb.model.limits import DAY_MS, MAX_TIME
from loredb.model.notes import is_note
from loredb_storage.disk import keys
from loredb_storage.disk.format_pb2 import Change
from loredb_storage.ledger import deletion
from loredb_storage.ledger.catalog import Collection
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.overviews import overviews_of
from loredb_storage.ledger.removal import remove_memory
from loredb_storage.ledger.transaction import Transaction

BATCH = 32


async def fire_timers(log: Log, level_index: Callable[[Collection], Awaitable[object]]) -> None:
    """Fire every timer that is due, in batches. `level_index` catches a collection's index up."""
    while log.next_timer <= log.now() and not log.failure:
        now = log.now()
        # Starting at next_timer skips the tombstones of those already fired.
        start = keys.TIMERS + log.next_timer.to_bytes(8)
        coming = [key for key, _ in islice(log.view.database.scan(keys.TIMERS, start), BATCH)]
        log.next_timer = keys.parse_timer(coming[0])[0] if coming else MAX_TIME
        due = [key for key in coming if keys.parse_timer(key)[0] <= now]
        if not due:
            return

        # An index learns of a deletion from its row, so it must read the row before it goes.
        for _, kind, subject in map(keys.parse_timer, due):
            if kind is keys.Timer.RETIRE and (version := log.view.latest(int.from_bytes(subject))):
                await level_index(version.collection)
        async with log.transaction() as transaction:
            for key in due:
                _fire(transaction, key)
        await log.sync()


def _fire(transaction: Transaction, timer: bytes) -> None:
    transaction.changes[timer] = None
    _, kind, subject = keys.parse_timer(timer)
    if kind is keys.Timer.FORGET_REQUEST:
        transaction.changes[keys.REQUESTS + subject] = None
        return
    version = transaction.latest(int.from_bytes(subject))
    if version is None:
        return
    if not version.row.memory.deleted:
        if not version.is_live(transaction.now):
            deletion.delete(transaction, version, Change.KIND_EXPIRE)
    elif kind is keys.Timer.RETIRE and (days := transaction.config.retention_days):
        due = version.row.memory.updated + days * DAY_MS
        if due <= transaction.now:
            remove_memory(transaction, version, Change.KIND_RETIRE)
            if is_note(version.content):
                for overview in overviews_of(transaction, version.collection, {version.content.id}):
                    remove_memory(transaction, overview, Change.KIND_RETIRE)
        else:  # deleted again since, or the retention has been raised
            transaction.set_timer(due, kind, subject)
