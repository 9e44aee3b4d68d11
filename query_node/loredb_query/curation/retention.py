"""The forgetting curve. Only plain episodes of little weight are on it."""

from math import log2

from loredb.model.access import SYSTEM
from loredb.model.limits import DAY_MS
from loredb.model.notes import is_captured
from loredb.model.weights import importance_of
from loredb.runtime.tasks import Pacer
from loredb.v1.curation_pb2 import CurationAction
from loredb.v1.record_pb2 import MEMORY_TYPE_EPISODIC, Filter, Memory
from loredb.v1.storage_pb2 import Mutation
from loredb_query.curation.cycle import Cycle
from loredb_query.records.deletion import deletion_of
from loredb_query.records.kinds import is_held, is_prose
from loredb_query.records.paging import matching_records

HALF_LIFE_MS = 21 * DAY_MS
FADED, LASTING = 0.1, 0.7  # of importance
SUMMARY_STRENGTH = 4  # it stands in for a whole session once that has gone
MIN_AGE_MS = 7 * DAY_MS
ARCHIVED_PER_WRITE = 16


def fades_at(memory: Memory) -> int | None:
    """When its importance, halving with age, is down to FADED. Each use slows that."""
    importance = importance_of(memory)
    if memory.type != MEMORY_TYPE_EPISODIC or importance >= LASTING or memory.deleted:
        return None
    # What has a source was brought in to be kept, as a commit is.
    if is_held(memory) or memory.source or not (is_prose(memory) or is_captured(memory)):
        return None
    strength = 1 + log2(1 + memory.recall_count) + 2 * memory.helpful
    strength *= SUMMARY_STRENGTH if memory.derived_by else 1
    age = HALF_LIFE_MS * strength * log2(max(importance / FADED, 1))
    return max(memory.updated, memory.last_recalled) + max(round(age), MIN_AGE_MS)


async def archive_faded(cycle: Cycle) -> int:
    """Returns when to look again; zero for never."""
    where, pacer = Filter(type=MEMORY_TYPE_EPISODIC, max_importance=LASTING), Pacer()
    soonest: list[int] = []
    async for page in matching_records(cycle.storage, SYSTEM, cycle.namespace, where):
        faded, cycle.response.examined = [], cycle.response.examined + len(page)
        for memory in page:
            if (time := fades_at(memory)) is not None and time <= cycle.now:
                faded.append(memory)
            elif time is not None:
                soonest = [min([*soonest, time])]
            await pacer.breathe()
        for start in range(0, len(faded), ARCHIVED_PER_WRITE):
            some = faded[start : start + ARCHIVED_PER_WRITE]
            if await cycle.write([Mutation(archive=deletion_of(each)) for each in some]) is None:
                soonest, some = [cycle.now], []
            for memory in some:
                cycle.note(CurationAction.KIND_ARCHIVED, memory)
        await cycle.claim(0, 0)  # to keep the lease
    return max(*soonest, cycle.now + DAY_MS) if soonest else 0
