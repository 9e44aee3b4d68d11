"""`consolidate`: merging semantic memories whose caller-supplied vectors nearly coincide."""

from collections.abc import Sequence
from functools import partial

from loredb.model import limits
from loredb.model.access import Caller, namespace_of
from loredb.model.edge_kinds import SUPERSEDES
from loredb.model.errors import Code, LoreError
from loredb.model.memories import owner_of
from loredb.rpc.interfaces import StorageService
from loredb.runtime.tasks import Pacer
from loredb.v1 import memory_pb2 as api
from loredb.v1 import record_pb2 as rec
from loredb.v1 import storage_pb2 as st
from loredb.v1.record_pb2 import Memory
from loredb_query.api.bulk_delete import deletion_of
from loredb_query.records.paging import matching_records

DEFAULT_MIN_SIMILARITY = 0.95
MAX_CLUSTER = 256
ROUNDING = 1e-6  # in 32 bits, a vector's cosine with itself can fall just short of 1


async def consolidate(
    storage: StorageService, request: api.ConsolidateRequest, caller: Caller
) -> api.ConsolidateResponse:
    floor = request.min_similarity if request.HasField("min_similarity") else DEFAULT_MIN_SIMILARITY
    where = rec.Filter(type=rec.MEMORY_TYPE_SEMANTIC, collection=request.collection)
    response = api.ConsolidateResponse(dry_run=request.dry_run)
    pacer = Pacer()
    merged: set[int] = set()
    gone: set[int] = set()
    async for page in matching_records(storage, caller, namespace_of(request), where, True):
        for seed in page:
            await pacer.breathe()
            if not seed.embeddings or seed.id in merged or not _is_mergeable(seed):
                continue
            cluster = await _cluster_around(storage, seed, where, floor - ROUNDING, caller)
            if request.dry_run:
                cluster = [memory for memory in cluster if memory.id not in gone]
            if len(cluster) < 2:
                continue
            write = st.WriteRequest(mutations=merge(cluster), dry_run=request.dry_run)
            try:
                result = await storage.write(write, caller)
            except LoreError as error:
                if error.code in (Code.CONFLICT, Code.NOT_FOUND, Code.QUOTA_EXCEEDED):
                    continue  # changed meanwhile, or too many edges: left as it is
                raise
            merged |= {memory.id for memory in cluster}
            gone |= {each.delete.id for each in write.mutations if each.HasField("delete")}
            response.clusters += 1
            response.merged += result.deleted
    return response


def merge(cluster: Sequence[Memory]) -> list[st.Mutation]:
    survivor, *others = sorted(cluster, key=lambda m: (m.updated, m.id), reverse=True)
    tags = dict.fromkeys(tag for memory in (survivor, *others) for tag in memory.tags)
    update = api.UpdateRequest(
        id=survivor.id,
        collection=survivor.collection,
        expected_version=survivor.version,
        tags=rec.TagList(values=list(tags)[: limits.MAX_TAGS]),
        importance=max((m.importance for m in cluster if m.HasField("importance")), default=None),
        confidence=max(memory.confidence for memory in cluster),
    )
    members = {memory.id for memory in cluster}
    link = partial(api.RelateRequest, collection=survivor.collection, from_id=survivor.id)
    edges = [e for memory in others for e in memory.relationships if e.to_id not in members]
    inherited = [link(to_id=edge.to_id, kind=edge.kind) for edge in edges]
    to_twins = [link(to_id=memory.id, kind=SUPERSEDES) for memory in others]
    return [
        st.Mutation(update=update),
        *(st.Mutation(relate=each, best_effort=True) for each in inherited),
        *(st.Mutation(relate=each, best_effort=True, keeps_evidence=True) for each in to_twins),
        *(st.Mutation(delete=deletion_of(memory)) for memory in others),
    ]


async def _cluster_around(
    storage: StorageService, seed: Memory, where: rec.Filter, floor: float, caller: Caller
) -> list[Memory]:
    ask = st.CandidatesRequest(
        namespace=seed.namespace,
        filter=where,
        vector=seed.embeddings[0],
        min_similarity=floor,
        limit=MAX_CLUSTER,
    )
    near = await storage.candidates(ask, caller)
    if len(near.ids) < 2:
        return []
    records = (await storage.read(st.ReadRequest(locators=near.locators), caller)).records
    return [m for m in records if _is_mergeable(m) and owner_of(m) == owner_of(seed)]


def _is_mergeable(memory: Memory) -> bool:
    """Merging would lose a key or a pin, or let one that is due to go take a lasting one along."""
    return not (memory.key or memory.pinned or memory.expires_at or memory.HasField("ended_at"))
