"""Deleting in bulk: by filter, and by the forgetting formula."""

from collections.abc import Iterable

from loredb.model.access import Caller, namespace_of
from loredb.model.weights import importance_of
from loredb.rpc.interfaces import StorageService
from loredb.v1 import memory_pb2 as api
from loredb.v1.record_pb2 import MEMORY_TYPE_EPISODIC, Filter, Memory
from loredb.v1.storage_pb2 import Mutation, ScanRequest, WriteRequest
from loredb_query.api.search import MIN_HALF_LIFE_MS
from loredb_query.records.paging import matching_records

WEEK_MS = 604_800_000
DEFAULT_MIN_RETENTION = 0.05


async def delete_matching(
    storage: StorageService, request: api.DeleteMatchingRequest, caller: Caller
) -> api.DeleteMatchingResponse:
    response = api.DeleteMatchingResponse()
    async for page in matching_records(storage, caller, namespace_of(request), request.filter):
        response.deleted += await _delete(storage, map(deletion_of, page), caller)
    return response


def retention(memory: Memory, now: int, half_life_ms: int, usage_weight: float) -> float:
    touched = max(memory.updated, memory.last_recalled if usage_weight else 0)
    decay: float = 0.5 ** (max(now - touched, 0) / half_life_ms)
    use = memory.recall_count / (memory.recall_count + 1)
    return importance_of(memory) * decay * (1 + usage_weight * use)


async def forget(
    storage: StorageService, request: api.ForgetRequest, caller: Caller
) -> api.ForgetResponse:
    half_life_ms = max(request.half_life_ms or WEEK_MS, MIN_HALF_LIFE_MS)
    floor = request.min_retention if request.HasField("min_retention") else DEFAULT_MIN_RETENTION
    usage_weight = request.usage_weight if request.HasField("usage_weight") else 1.0
    response = api.ForgetResponse(dry_run=request.dry_run, usage_weight=usage_weight)
    where = Filter(type=request.type or MEMORY_TYPE_EPISODIC, collection=request.collection)
    cap = request.max_forget or float("inf")
    probe = ScanRequest(namespace=namespace_of(request), filter=where, limit=1)
    now = (await storage.scan(probe, caller)).now

    async for page in matching_records(storage, caller, namespace_of(request), where):
        faded: list[api.DeleteRequest] = []
        for memory in page:
            if response.forgotten + len(faded) >= cap:
                break
            response.scanned += 1
            if not memory.pinned and retention(memory, now, half_life_ms, usage_weight) < floor:
                faded.append(deletion_of(memory))
        response.forgotten += (
            len(faded) if request.dry_run else await _delete(storage, faded, caller)
        )
        if response.forgotten >= cap:
            break
    return response


def deletion_of(memory: Memory) -> api.DeleteRequest:
    """Deletes the memory only if it is still as it was read."""
    return api.DeleteRequest(
        id=memory.id, collection=memory.collection, expected_version=memory.version
    )


async def _delete(
    storage: StorageService, deletions: Iterable[api.DeleteRequest], caller: Caller
) -> int:
    mutations = [Mutation(delete=deletion, best_effort=True) for deletion in deletions]
    return (await storage.write(WriteRequest(mutations=mutations), caller)).deleted
