"""When cycles of curation run: in the background, and when asked for."""

import asyncio
import logging
from collections.abc import Callable

from loredb.internal.storage_pb2 import ListDueRequest, PutProgressRequest
from loredb.model.access import SYSTEM, Caller
from loredb.model.errors import Code, LoreError
from loredb.runtime.worker import Worker
from loredb.v1.curation_pb2 import CurateRequest, CurateResponse
from loredb_query.config import QueryConfig
from loredb_query.curation.advisor import Advisor
from loredb_query.curation.cycle import Cycle
from loredb_query.curation.metrics import failures
from loredb_query.curation.steps import Steps
from loredb_query.recall.recaller import Recaller

MAX_BACKGROUND_ROWS = 5000  # then other namespaces get their turn, and so does whoever asks
LEASE_RETRY_S = 0.25
LEASE_RETRIES = 400
CATCH_UP_PAUSE_S = 2 * LEASE_RETRY_S  # long enough for a request to get the lease

OnIdle = Callable[[str, str], None]  # is told the namespace and the user of an idle session
OnChange = Callable[[str], None]  # is told of a namespace in which something was written

log = logging.getLogger(__name__)


class Curator:
    """Starts the cycles. A namespace has one at a time, whichever query node runs it."""

    def __init__(
        self,
        config: QueryConfig,
        recaller: Recaller,
        worker: Worker,
        on_idle: OnIdle,
        on_change: OnChange,
    ) -> None:
        self._interval_s = config.curate_sec
        self._recaller = recaller
        self._storage = recaller.storage
        self._worker = worker
        self._on_idle = on_idle
        self._on_change = on_change
        self._advisor = Advisor(config)
        self._is_behind = False
        failures()  # so that it is exported while it is still zero

    async def work(self) -> None:
        """Wait, and then run a cycle in each namespace that has something to curate."""
        await asyncio.sleep(CATCH_UP_PAUSE_S if self._is_behind else self._interval_s)
        self._is_behind = False
        await self._recaller.embedder.loader.soon()  # or notes would be compared by words alone
        try:
            due = await self._storage.list_due(ListDueRequest(), SYSTEM)
        except LoreError as error:
            _report("curation could not begin", error)
            return
        for namespace in due.namespaces:
            await self._curate_in_background(namespace)

    async def _curate_in_background(self, namespace: str) -> None:
        cycle = Cycle(self._recaller, self._worker, namespace, SYSTEM, dry_run=False)
        steps = Steps(
            cycle, self._advisor, settle_ms=1000 * self._interval_s, max_rows=MAX_BACKGROUND_ROWS
        )
        try:
            await steps.run()
        except Exception as error:
            is_anothers_turn = isinstance(error, LoreError) and error.code is Code.CONFLICT
            if not is_anothers_turn:
                _report(f"a cycle of curation failed in {namespace!r}", error)
        for user in cycle.idle_users:
            self._on_idle(namespace, user)
        if cycle.response.examined >= MAX_BACKGROUND_ROWS:
            self._is_behind = True
        elif cycle.response.examined:
            self._on_change(namespace)

    async def curate(self, request: CurateRequest, caller: Caller) -> CurateResponse:
        """Turn a namespace's curation on or off, or else run a whole cycle there now."""
        if request.HasField("enabled"):
            switch = PutProgressRequest(namespace=request.namespace)
            switch.progress.off = not request.enabled
            if not request.dry_run:
                await self._storage.put_progress(switch, caller)
            return CurateResponse(enabled=request.enabled, dry_run=request.dry_run)
        await self._recaller.embedder.loader.soon()
        cycle = Cycle(self._recaller, self._worker, request.namespace, caller, request.dry_run)
        await _wait_for_lease(cycle)
        await Steps(cycle, self._advisor).run()
        return cycle.response


async def _wait_for_lease(cycle: Cycle) -> None:
    """Wait, for a while, until no other cycle is at work in the namespace."""
    for _ in range(LEASE_RETRIES):
        try:
            await cycle.take_lease()
            return
        except LoreError as error:
            if error.code is not Code.CONFLICT:
                raise
        await asyncio.sleep(LEASE_RETRY_S)


def _report(what: str, error: Exception) -> None:
    """Log and count a failure. The next round tries again."""
    failures().inc()
    if isinstance(error, LoreError) and error.code is not Code.INTERNAL:
        log.warning("%s: %s", what, error)
    else:
        log.error("%s", what, exc_info=error)
