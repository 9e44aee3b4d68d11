"""Cycles of curation: in the background, and when asked for.

A cycle reads the rows that the last one did not, so with nothing new it has nothing to do. Each
step can be repeated, and progress is saved after it, so a cycle can stop anywhere.
"""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress

from loredb.model.access import SYSTEM, Caller
from loredb.model.errors import Code, LoreError
from loredb.model.memories import true_from
from loredb.runtime.worker import Worker
from loredb.v1 import storage_pb2 as st
from loredb.v1.curation_pb2 import CurateRequest, CurateResponse
from loredb.v1.record_pb2 import MEMORY_TYPE_EPISODIC, Memory
from loredb_query.config import QueryConfig
from loredb_query.curation.advisor import Advisor
from loredb_query.curation.cycle import Cycle
from loredb_query.curation.evidence import follow_evidence
from loredb_query.curation.judge import judge_statement
from loredb_query.curation.mentions import link_entities
from loredb_query.curation.metrics import failures
from loredb_query.curation.retention import archive_faded, fades_at
from loredb_query.curation.summaries import summarise_session
from loredb_query.recall.recaller import Recaller
from loredb_query.records.kinds import is_statement

ROWS_PER_CLAIM = 32
IDLE_MS = 30 * 60_000
PASSES = 4  # what one pass writes, the next reads
TURN_ROWS = 5000  # then other namespaces get their turn, and so does whoever asks
LEASE_RETRY_S, LEASE_RETRIES = 0.25, 400

OnIdle = Callable[[str, str], None]  # is told the namespace and the user of an idle session

log = logging.getLogger(__name__)


class Curator:
    def __init__(
        self, config: QueryConfig, recaller: Recaller, worker: Worker, on_idle: OnIdle
    ) -> None:
        self._on_idle = on_idle
        self._worker = worker
        self._config, self._recaller, self._storage = config, recaller, recaller.storage
        self._advisor = Advisor(config)
        self._behind = False
        failures()  # so that it is exported while it is still zero

    async def work(self) -> None:
        """One round of background work."""
        await asyncio.sleep(2 * LEASE_RETRY_S if self._behind else self._config.curate_sec)
        self._behind = False
        try:
            due = await self._storage.list_due(st.ListDueRequest(), SYSTEM)
        except LoreError as error:
            _report("curation could not begin", error)
            return
        for namespace in due.namespaces:
            cycle = Cycle(self._recaller, self._worker, namespace, SYSTEM, dry_run=False)
            try:
                await _Run(cycle, self._advisor, 1000 * self._config.curate_sec, TURN_ROWS).run()
            except Exception as error:
                is_leased = isinstance(error, LoreError) and error.code is Code.CONFLICT
                if not is_leased:  # else another cycle is at work there
                    _report(f"a cycle of curation failed in {namespace!r}", error)
            for user in cycle.idle_users:
                self._on_idle(namespace, user)
            self._behind |= cycle.response.examined >= TURN_ROWS

    async def curate(self, request: CurateRequest, caller: Caller) -> CurateResponse:
        if request.HasField("enabled"):
            switch = st.PutProgressRequest(namespace=request.namespace)
            switch.progress.off = not request.enabled
            if not request.dry_run:
                await self._storage.put_progress(switch, caller)
            return CurateResponse(enabled=request.enabled, dry_run=request.dry_run)
        await self._recaller.embedder.loader.soon()
        cycle = Cycle(self._recaller, self._worker, request.namespace, caller, request.dry_run)
        for _ in range(LEASE_RETRIES):
            try:
                await cycle.claim(0, 0)
                break
            except LoreError as error:
                if error.code is not Code.CONFLICT:
                    raise
                await asyncio.sleep(LEASE_RETRY_S)
        await _Run(cycle, self._advisor, settle_ms=None, max_rows=1 << 62).run()
        return cycle.response


def _report(what: str, error: Exception) -> None:
    """Log and count a failure. The next round tries again."""
    failures().inc()
    if isinstance(error, LoreError) and error.code is not Code.INTERNAL:
        log.warning("%s: %s", what, error)
    else:
        log.error("%s", what, exc_info=error)


class _Run:
    def __init__(
        self, cycle: Cycle, advisor: Advisor, settle_ms: int | None, max_rows: int
    ) -> None:
        """A memory younger than `settle_ms` waits, as its writer may not have done with it."""
        self._cycle, self._advisor = cycle, advisor
        self._settle_ms, self._max_rows = settle_ms, max_rows
        self._progress = st.Progress()

    async def run(self) -> None:
        cycle = self._cycle
        start = await cycle.claim(0, 0)
        progress = self._progress = start.progress
        cycle.response.enabled, before = not progress.off, progress.SerializeToString()
        try:
            for _ in range(0 if progress.off else PASSES):
                end_row = (await cycle.claim(0, 0)).end_row
                await self._judge(end_row)
                await self._promote()
                if 0 < progress.fade_at <= cycle.now:
                    progress.fade_at = await archive_faded(cycle)
                if (await cycle.claim(0, 0)).end_row == end_row:
                    break
        finally:
            with suppress(LoreError):
                await cycle.save(None if progress.SerializeToString() == before else progress, True)
                if cycle.tally.ListFields() and not cycle.dry_run:
                    note = st.NoteUsageRequest(namespace=cycle.namespace, tally=cycle.tally)
                    await cycle.storage.note_usage(note, SYSTEM)

    async def _judge(self, end_row: int) -> None:
        cycle, progress = self._cycle, self._progress
        while progress.judged_row < end_row and cycle.response.examined < self._max_rows:
            claimed = await cycle.claim(progress.judged_row, ROWS_PER_CLAIM, embedded=True)
            if claimed.progress.off or claimed.last_row <= progress.judged_row:
                return
            last_row = claimed.last_row
            examined = []
            for row in claimed.rows:
                memory = row.record
                if self._settle_ms and row.is_news and memory.created > cycle.now - self._settle_ms:
                    last_row = row.row - 1
                    break
                if memory.version > 1:
                    await follow_evidence(cycle, memory)
                if row.is_news and is_statement(memory):
                    await judge_statement(cycle, self._advisor, memory, row.locator)
                if time := fades_at(memory):
                    progress.fade_at = min(progress.fade_at or time, time)
                examined.append(memory)
            await link_entities(cycle, examined)
            cycle.response.examined += last_row - progress.judged_row
            progress.judged_row = last_row
            await cycle.save(progress)
            await cycle.give_way()
            if last_row < claimed.last_row:
                return

    async def _promote(self) -> None:
        cycle, progress = self._cycle, self._progress
        while progress.promoted_row < progress.judged_row and progress.promote_at <= cycle.now:
            limit = min(ROWS_PER_CLAIM, progress.judged_row - progress.promoted_row)
            claimed = await cycle.claim(progress.promoted_row, limit)
            if claimed.last_row <= progress.promoted_row:
                return
            last_row, progress.promote_at = claimed.last_row, 0
            last_of: dict[tuple[str, str], Memory] = {}
            for row in claimed.rows:
                memory = row.record
                is_turn = memory.session_id and memory.type == MEMORY_TYPE_EPISODIC
                if not (row.is_news and is_turn) or memory.deleted:
                    continue
                if (idle_at := min(true_from(memory), memory.created) + IDLE_MS) > cycle.now:
                    last_row, progress.promote_at = row.row - 1, idle_at
                    break
                last_of[memory.session_id, memory.author] = memory
            for last in last_of.values():
                cycle.idle_users.add(last.author)
                await summarise_session(cycle, last)
                await cycle.give_way()
            progress.promoted_row = last_row
            await cycle.save(progress)
            await cycle.give_way()
