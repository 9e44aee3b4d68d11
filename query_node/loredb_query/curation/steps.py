"""What a cycle of curation does: examine new rows, summarise idle sessions, archive what faded.

A cycle reads the rows that the last one did not, so with nothing new it has nothing to do. Each
step can be repeated, and progress is saved after it, so a cycle can stop anywhere.
"""

from contextlib import suppress
from copy import copy
from math import inf

from loredb.internal.storage_pb2 import ClaimRowsResponse, Progress
from loredb.model.errors import LoreError
from loredb.model.memories import true_from
from loredb.v1.record_pb2 import MEMORY_TYPE_EPISODIC, Memory
from loredb_query.curation.advisor import Advisor
from loredb_query.curation.cycle import Cycle
from loredb_query.curation.evidence import follow_evidence
from loredb_query.curation.judge import judge_statement
from loredb_query.curation.mentions import link_entities
from loredb_query.curation.retention import archive_faded, fades_at
from loredb_query.curation.summaries import summarise_session
from loredb_query.records.kinds import is_statement

ROWS_PER_CLAIM = 32
IDLE_MS = 30 * 60_000  # after its last turn, a session counts as over
PASSES = 4  # what one pass writes, the next reads


class Steps:
    """Takes one cycle through the steps.

    A memory younger than `settle_ms` waits for a later cycle, as its writer may not have done
    with it. So do the rows beyond `max_rows`.
    """

    def __init__(
        self, cycle: Cycle, advisor: Advisor, settle_ms: int = 0, max_rows: float = inf
    ) -> None:
        self._cycle = cycle
        self._advisor = advisor
        self._settle_ms = settle_ms
        self._max_rows = max_rows

    async def run(self) -> None:
        """Take the namespace's lease, do what is due there, and give the lease up."""
        cycle = self._cycle
        progress = (await cycle.take_lease()).progress
        at_start = copy(progress)
        cycle.response.enabled = not progress.off
        try:
            if not progress.off:
                await self._make_passes(progress)
        finally:
            with suppress(LoreError):
                await cycle.finish(None if progress == at_start else progress)

    async def _make_passes(self, progress: Progress) -> None:
        cycle = self._cycle
        for _ in range(PASSES):
            end_row = (await cycle.take_lease()).end_row
            await self._examine_rows(progress, end_row)
            await self._summarise_idle_sessions(progress)
            if 0 < progress.fade_at <= cycle.now:
                progress.fade_at = await archive_faded(cycle)
            if (await cycle.take_lease()).end_row == end_row:
                return

    async def _examine_rows(self, progress: Progress, end_row: int) -> None:
        """Examine the rows after `judged_row`, as far as they have settled and been embedded."""
        cycle = self._cycle
        while progress.judged_row < end_row and cycle.response.examined < self._max_rows:
            claimed = await cycle.claim(progress.judged_row, ROWS_PER_CLAIM, embedded=True)
            if claimed.progress.off or claimed.last_row <= progress.judged_row:
                return
            last_row = claimed.last_row
            examined = []
            for row in claimed.rows:
                if self._is_unsettled(row):
                    last_row = row.row - 1
                    break
                await self._examine(row, progress)
                examined.append(row.record)
            await link_entities(cycle, examined)
            cycle.response.examined += last_row - progress.judged_row
            progress.judged_row = last_row
            await cycle.save(progress)
            if last_row < claimed.last_row:
                return

    def _is_unsettled(self, row: ClaimRowsResponse.Row) -> bool:
        if not self._settle_ms:
            return False
        return row.is_news and row.record.created > self._cycle.now - self._settle_ms

    async def _examine(self, row: ClaimRowsResponse.Row, progress: Progress) -> None:
        memory = row.record
        if memory.version > 1:
            await follow_evidence(self._cycle, memory)
        if row.is_news and is_statement(memory):
            await judge_statement(self._cycle, self._advisor, memory, row.locator)
        if time := fades_at(memory):
            progress.fade_at = min(progress.fade_at or time, time)

    async def _summarise_idle_sessions(self, progress: Progress) -> None:
        """Follow the examined rows from `promoted_row`, up to the first turn that is too recent."""
        cycle = self._cycle
        while progress.promoted_row < progress.judged_row and progress.promote_at <= cycle.now:
            limit = min(ROWS_PER_CLAIM, progress.judged_row - progress.promoted_row)
            claimed = await cycle.claim(progress.promoted_row, limit)
            if claimed.last_row <= progress.promoted_row:
                return
            last_row = claimed.last_row
            progress.promote_at = 0
            last_turns: dict[tuple[str, str], Memory] = {}  # by session and author
            for row in claimed.rows:
                memory = row.record
                is_turn = memory.session_id and memory.type == MEMORY_TYPE_EPISODIC
                if not (row.is_news and is_turn) or memory.deleted:
                    continue
                idle_at = min(true_from(memory), memory.created) + IDLE_MS
                if idle_at > cycle.now:
                    last_row = row.row - 1
                    progress.promote_at = idle_at
                    break
                last_turns[memory.session_id, memory.author] = memory
            for turn in last_turns.values():
                cycle.idle_users.add(turn.author)
                await summarise_session(cycle, turn)
            progress.promoted_row = last_row
            await cycle.save(progress)
