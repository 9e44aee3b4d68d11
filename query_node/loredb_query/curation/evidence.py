"""Keeping derived memories in step with what they were derived from."""

import orjson

from loredb.model.access import SYSTEM
from loredb.model.edge_kinds import DERIVED_FROM
from loredb.model.limits import MAX_BATCH
from loredb.model.notes import metadata_of
from loredb.v1.curation_pb2 import CurationAction
from loredb.v1.memory_pb2 import UpdateRequest
from loredb.v1.record_pb2 import DIRECTION_IN, Memory
from loredb.v1.storage_pb2 import EdgesRequest, Mutation
from loredb_query.curation.cycle import DERIVED_CONFIDENCE, Cycle
from loredb_query.records.kinds import RETRACTED, is_current


async def follow_evidence(cycle: Cycle, source: Memory) -> None:
    """`source` has changed. To fade into the archive is not to be retracted."""
    ask = EdgesRequest(
        namespace=cycle.namespace,
        ids=[source.id],
        direction=DIRECTION_IN,
        kinds=[DERIVED_FROM],
        from_deleted=True,
        limit=MAX_BATCH,
    )
    steps = () if source.archived else (await cycle.storage.edges(ask, SYSTEM)).steps
    for derived in (each for each in await cycle.read(s.id for s in steps) if each.derived_by):
        metadata = metadata_of(derived)
        listed = metadata.pop(RETRACTED, None)
        before = listed if type(listed) is list else []
        after = [each for each in before if each != source.id]
        if not is_current(source):
            after.append(source.id)
        if len(after) != len(before):
            update = UpdateRequest(
                id=derived.id,
                metadata=orjson.dumps(metadata | ({RETRACTED: after} if after else {})).decode(),
                confidence=DERIVED_CONFIDENCE / (2 if after else 1),
            )
            if (
                await cycle.write([Mutation(update=update)], [derived]) is not None
                and source.id in after
            ):
                cycle.note(CurationAction.KIND_FLAGGED, derived, source)
