"""Merging semantic memories whose caller-supplied vectors nearly coincide."""

from collections.abc import Sequence
from functools import partial

from loredb.internal.storage_pb2 import CandidatesRequest, Mutation, ReadRequest, WriteRequest
from loredb.model import limits
from loredb.model.access import Caller, namespace_of
from loredb.model.edge_kinds import SUPERSEDES
from loredb.model.errors import Code, LoreError
from loredb.model.memories import owner_of
from loredb.rpc.interfaces import StorageService
from loredb.runtime.tasks import Pacer
from loredb.v1.memory_pb2 import (
    ConsolidateRequest,
    ConsolidateResponse,
    RelateRequest,
    UpdateRequest,
)
from loredb.v1.record_pb2 import MEMORY_TYPE_SEMANTIC, Filter, Memory, TagList
from loredb_query.api import validation
from loredb_query.api.group import RpcGroup
from loredb_query.records.deletion import deletion_of
from loredb_query.records.paging import matching_records

DEFAULT_MIN_SIMILARITY = 0.95
MAX_CLUSTER = 256
ROUNDING = 1e-6  # in 32 bits, a vector's cosine with itself can fall just short of 1


class ConsolidationRpcs(RpcGroup):
    """The one RPC that merges by vectors. Curation merges by words, in curation/duplicates.py."""

    async def consolidate(self, request: ConsolidateRequest, caller: Caller) -> ConsolidateResponse:
        validation.check_number("min_similarity", request.min_similarity)
        floor = DEFAULT_MIN_SIMILARITY
        if request.HasField("min_similarity"):
            floor = request.min_similarity
        where = Filter(type=MEMORY_TYPE_SEMANTIC, collection=request.collection)
        pages = matching_records(
            self.storage, caller, namespace_of(request), where, include_embeddings=True
        )
        response = ConsolidateResponse(dry_run=request.dry_run)
        pacer = Pacer()
        merged: set[int] = set()
        deleted: set[int] = set()  # a dry run leaves them in storage, and must pass them over
        async for page in pages:
            for seed in page:
                await pacer.yield_if_due()
                if not seed.embeddings or seed.id in merged or not _is_mergeable(seed):
                    continue
                cluster = await _cluster_around(self.storage, seed, where, floor, caller)
                if request.dry_run:
                    cluster = [memory for memory in cluster if memory.id not in deleted]
                if len(cluster) < 2:
                    continue
                survivor, *others = sorted(cluster, key=_last_change, reverse=True)
                write = WriteRequest(mutations=_merger(survivor, others), dry_run=request.dry_run)
                try:
                    done = await self.storage.write(write, caller)
                except LoreError as error:
                    if error.code in (Code.CONFLICT, Code.NOT_FOUND, Code.QUOTA_EXCEEDED):
                        continue  # changed meanwhile, or too many edges: left as it is
                    raise
                merged.update(memory.id for memory in cluster)
                deleted.update(memory.id for memory in others)
                response.clusters += 1
                response.merged += done.deleted
        return response


async def _cluster_around(
    storage: StorageService, seed: Memory, where: Filter, min_similarity: float, caller: Caller
) -> list[Memory]:
    """Read the memories that could be merged with the seed, which is among them."""
    search = CandidatesRequest(
        namespace=seed.namespace,
        filter=where,
        vector=seed.embeddings[0],
        min_similarity=min_similarity - ROUNDING,
        limit=MAX_CLUSTER,
    )
    near = await storage.candidates(search, caller)
    if len(near.ids) < 2:
        return []
    records = (await storage.read(ReadRequest(locators=near.locators), caller)).records
    return [each for each in records if _is_mergeable(each) and owner_of(each) == owner_of(seed)]


def _is_mergeable(memory: Memory) -> bool:
    """Say whether a memory may be merged.

    Merging would lose a key or a pin, or let one that is due to go take a lasting one along.
    """
    return not (memory.key or memory.pinned or memory.expires_at or memory.HasField("ended_at"))


def _last_change(memory: Memory) -> tuple[int, int]:
    return memory.updated, memory.id


def _merger(survivor: Memory, others: Sequence[Memory]) -> list[Mutation]:
    """Give the mutations by which the survivor takes the others' tags, edges and place."""
    cluster = [survivor, *others]
    tags = dict.fromkeys(tag for memory in cluster for tag in memory.tags)
    importances = [memory.importance for memory in cluster if memory.HasField("importance")]
    update = UpdateRequest(
        id=survivor.id,
        collection=survivor.collection,
        expected_version=survivor.version,
        tags=TagList(values=list(tags)[: limits.MAX_TAGS]),
        importance=max(importances, default=None),
        confidence=max(memory.confidence for memory in cluster),
    )
    members = {memory.id for memory in cluster}
    edges = [edge for memory in others for edge in memory.relationships]
    link = partial(RelateRequest, collection=survivor.collection, from_id=survivor.id)
    inherited = [
        link(to_id=edge.to_id, kind=edge.kind) for edge in edges if edge.to_id not in members
    ]
    to_others = [link(to_id=memory.id, kind=SUPERSEDES) for memory in others]
    return [
        Mutation(update=update),
        *(Mutation(relate=edge, best_effort=True) for edge in inherited),
        *(Mutation(relate=edge, best_effort=True, keeps_evidence=True) for edge in to_others),
        *(Mutation(delete=deletion_of(memory)) for memory in others),
    ]
