"""The forgetting curve. Only plain episodes of little weight are on it."""

from collections.abc import Sequence
from math import log2

from loredb.internal.storage_pb2 import Mutation
from loredb.model.access import SYSTEM
from loredb.model.limits import DAY_MS
from loredb.model.notes import is_captured
from loredb.model.weights import importance_of
from loredb.runtime.tasks import Pacer
from loredb.v1.curation_pb2 import CurationAction
from loredb.v1.record_pb2 import MEMORY_TYPE_EPISODIC, Filter, Memory
from loredb_query.curation.cycle import Cycle
from loredb_query.records.deletion import deletion_of
from loredb_query.records.kinds import is_held, is_prose
from loredb_query.records.paging import matching_records

HALF_LIFE_MS = 21 * DAY_MS
FADED = 0.1  # the importance at which a memory is archived
LASTING = 0.7  # from this importance up, it never fades
SUMMARY_STRENGTH = 4  # it stands in for a whole session once that has gone
MIN_AGE_MS = 7 * DAY_MS
ARCHIVED_PER_WRITE = 16


def fades_at(memory: Memory) -> int | None:
    """Give the time when a memory's importance, halving with age, is down to FADED.

    Each use slows that. It is None for a memory that is not on the curve.
    """
    importance = importance_of(memory)
    if memory.type != MEMORY_TYPE_EPISODIC or importance >= LASTING or memory.deleted:
        return None
    # What has a source was brought in to be kept, as a commit is.
    if is_held(memory) or memory.source or not (is_prose(memory) or is_captured(memory)):
        return None
    if memory.synced:  # it fades on the server that it came from, and that travels
        return None
    strength = 1 + log2(1 + memory.recall_count) + 2 * memory.helpful
    if memory.derived_by:
        strength *= SUMMARY_STRENGTH
    age = HALF_LIFE_MS * strength * log2(max(importance / FADED, 1))
    return max(memory.updated, memory.last_recalled) + max(round(age), MIN_AGE_MS)


async def archive_faded(cycle: Cycle) -> int:
    """Archive the episodes that have faded, and give the time to look again, or zero for never."""
    where = Filter(type=MEMORY_TYPE_EPISODIC, max_importance=LASTING)
    pacer = Pacer()
    next_time: int | None = None
    async for page in matching_records(cycle.storage, SYSTEM, cycle.namespace, where):
        cycle.response.examined += len(page)
        faded = []
        for memory in page:
            await pacer.yield_if_due()
            time = fades_at(memory)
            if time is None:
                continue
            if time <= cycle.now:
                faded.append(memory)
            elif next_time is None or time < next_time:
                next_time = time
        for start in range(0, len(faded), ARCHIVED_PER_WRITE):
            if not await _archive(cycle, faded[start : start + ARCHIVED_PER_WRITE]):
                next_time = cycle.now
        await cycle.take_lease()
    if next_time is None:
        return 0
    return max(next_time, cycle.now + DAY_MS)  # it reads every episode, so once a day at most


async def _archive(cycle: Cycle, memories: Sequence[Memory]) -> bool:
    """Archive all of the memories or none, and say which it was."""
    if await cycle.write([Mutation(archive=deletion_of(each)) for each in memories]) is None:
        return False
    for memory in memories:
        cycle.record_action(CurationAction.KIND_ARCHIVED, memory)
    return True
