"""Keeping derived memories in step with what they were derived from."""

import orjson

from loredb.internal.storage_pb2 import EdgesRequest, Mutation
from loredb.model.access import SYSTEM
from loredb.model.edge_kinds import DERIVED_FROM
from loredb.model.limits import MAX_BATCH
from loredb.model.notes import metadata_of
from loredb.v1.curation_pb2 import CurationAction
from loredb.v1.memory_pb2 import UpdateRequest
from loredb.v1.record_pb2 import DIRECTION_IN, Memory
from loredb_query.curation.cycle import DERIVED_CONFIDENCE, Cycle
from loredb_query.records.kinds import RETRACTED, is_current

FLAGGED_CONFIDENCE = DERIVED_CONFIDENCE / 2


async def follow_evidence(cycle: Cycle, source: Memory) -> None:
    """Flag what was derived from a memory that has been retracted, or unflag it if that is back.

    To fade into the archive is not to be retracted.
    """
    if source.archived:
        return
    edges = EdgesRequest(
        namespace=cycle.namespace,
        ids=[source.id],
        direction=DIRECTION_IN,
        kinds=[DERIVED_FROM],
        from_deleted=True,
        limit=MAX_BATCH,
    )
    steps = (await cycle.storage.edges(edges, SYSTEM)).steps
    for memory in await cycle.read(step.id for step in steps):
        if memory.derived_by:
            await _update_flag(cycle, memory, source)


async def _update_flag(cycle: Cycle, derived: Memory, source: Memory) -> None:
    """Make a derived memory list the source as retracted exactly when it is."""
    metadata = metadata_of(derived)
    listed = metadata.pop(RETRACTED, None)
    before = listed if type(listed) is list else []
    retracted = [each for each in before if each != source.id]
    if not is_current(source):
        retracted.append(source.id)
    if len(retracted) == len(before):
        return
    if retracted:
        metadata[RETRACTED] = retracted
    update = UpdateRequest(
        id=derived.id,
        metadata=orjson.dumps(metadata).decode(),
        confidence=FLAGGED_CONFIDENCE if retracted else DERIVED_CONFIDENCE,
    )
    done = await cycle.write([Mutation(update=update)], [derived])
    if done is not None and not is_current(source):
        cycle.record_action(CurationAction.KIND_FLAGGED, derived, source)
