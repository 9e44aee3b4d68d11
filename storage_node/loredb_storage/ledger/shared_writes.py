"""Small writes that arrive together share a transaction, and each still succeeds or fails alone.

Those that come during a sync could not be committed before the next one, so they wait for it to
begin, and RocksDB is given them as one batch. Each keeps a log entry of its own.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from loredb.model.access import Caller
from loredb.runtime.tasks import Pacer, start_unawaited
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.transaction import Transaction

MAX_SHARERS = 64

Stage = Callable[[Transaction], Awaitable[None]]


class _Write(NamedTuple):
    stage: Stage
    outcome: asyncio.Future[None]


class SharedWrites:
    """Gathers each caller's writes. Callers share no transaction, as their quotas differ."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._gathering: dict[Caller, list[_Write]] = {}

    def write(self, caller: Caller, stage: Stage) -> asyncio.Future[None]:
        """Stage a write that only adds new memories. The future ends when it is committed."""
        group = self._gathering.get(caller)
        if group is None or len(group) == MAX_SHARERS:
            group = self._gathering[caller] = []
            start_unawaited(self._run(caller, group))
        outcome = asyncio.get_running_loop().create_future()
        group.append(_Write(stage, outcome))
        return outcome

    async def _run(self, caller: Caller, group: list[_Write]) -> None:
        await self._log.end_of_sync()
        if self._gathering.get(caller) is group:
            del self._gathering[caller]
        try:
            async with self._log.transaction(caller.user) as transaction:
                await _stage_each(group, transaction)
            await self._log.commit()
        except Exception as error:
            for write in group:
                _fail(write, error)
        for write in group:
            if not write.outcome.done():
                write.outcome.set_result(None)


async def _stage_each(group: list[_Write], transaction: Transaction) -> None:
    pacer = Pacer()
    for write in group:
        if write.outcome.cancelled():  # its caller has gone, or its deadline has passed
            continue
        savepoint = transaction.savepoint()
        try:
            await write.stage(transaction)
        except Exception as error:
            transaction.roll_back_to(savepoint)
            _fail(write, error)
        transaction.next_entry()
        if pacer.is_due():
            await pacer.yield_if_due()


def _fail(write: _Write, error: Exception) -> None:
    if not write.outcome.done():
        write.outcome.set_exception(error)
