"""Deleting in bulk: by filter, and by the forgetting formula."""

from collections.abc import Iterable
from math import inf

from loredb.internal.storage_pb2 import Mutation, ScanRequest, WriteRequest
from loredb.model.access import Caller, namespace_of
from loredb.model.limits import DAY_MS
from loredb.model.vocabulary import is_entry
from loredb.model.weights import importance_of
from loredb.rpc.interfaces import StorageService
from loredb.v1 import memory_pb2 as api
from loredb.v1.record_pb2 import MEMORY_TYPE_EPISODIC, Filter, Memory
from loredb_query.api import validation
from loredb_query.api.group import RpcGroup
from loredb_query.api.search import MIN_HALF_LIFE_MS
from loredb_query.records.deletion import deletion_of
from loredb_query.records.paging import matching_records

DEFAULT_HALF_LIFE_MS = 7 * DAY_MS
DEFAULT_MIN_RETENTION = 0.05


class BulkDeleteRpcs(RpcGroup):
    """The RPCs that delete many memories, a page at a time."""

    async def delete_matching(
        self, request: api.DeleteMatchingRequest, caller: Caller
    ) -> api.DeleteMatchingResponse:
        validation.check_selective(request.filter)
        response = api.DeleteMatchingResponse()
        pages = matching_records(self.storage, caller, namespace_of(request), request.filter)
        async for page in pages:
            response.deleted += await _delete(self.storage, page, caller)
        return response

    async def forget(self, request: api.ForgetRequest, caller: Caller) -> api.ForgetResponse:
        validation.check_type("type", request.type)
        validation.check_number("min_retention", request.min_retention)
        validation.check_number("usage_weight", request.usage_weight, 0)
        return await forget(self.storage, request, caller)


async def forget(
    storage: StorageService, request: api.ForgetRequest, caller: Caller
) -> api.ForgetResponse:
    """Delete the memories whose retention has fallen below the request's floor, unless pinned."""
    half_life_ms = max(request.half_life_ms or DEFAULT_HALF_LIFE_MS, MIN_HALF_LIFE_MS)
    floor = request.min_retention if request.HasField("min_retention") else DEFAULT_MIN_RETENTION
    usage_weight = request.usage_weight if request.HasField("usage_weight") else 1.0
    max_forgotten = request.max_forget or inf
    where = Filter(type=request.type or MEMORY_TYPE_EPISODIC, collection=request.collection)
    # Ages are by storage's clock, which any scan tells.
    probe = ScanRequest(namespace=namespace_of(request), filter=where, limit=1)
    now = (await storage.scan(probe, caller)).now

    response = api.ForgetResponse(dry_run=request.dry_run, usage_weight=usage_weight)
    async for page in matching_records(storage, caller, namespace_of(request), where):
        faded: list[Memory] = []
        for memory in page:
            if response.forgotten + len(faded) >= max_forgotten:
                break
            response.scanned += 1
            is_spared = memory.pinned or is_entry(memory)  # an entry's uses are not counted
            if not is_spared and _retention(memory, now, half_life_ms, usage_weight) < floor:
                faded.append(memory)
        if request.dry_run:
            response.forgotten += len(faded)
        else:
            response.forgotten += await _delete(storage, faded, caller)
        if response.forgotten >= max_forgotten:
            break
    return response


def _retention(memory: Memory, now: int, half_life_ms: int, usage_weight: float) -> float:
    """Give a memory's importance, halved with each half-life untouched and raised by its use."""
    touched = max(memory.updated, memory.last_recalled) if usage_weight else memory.updated
    decay: float = 0.5 ** (max(now - touched, 0) / half_life_ms)
    use = memory.recall_count / (memory.recall_count + 1)
    return importance_of(memory) * decay * (1 + usage_weight * use)


async def _delete(storage: StorageService, memories: Iterable[Memory], caller: Caller) -> int:
    """Delete those of the memories that have not changed since they were read, and count them."""
    mutations = [Mutation(delete=deletion_of(memory), best_effort=True) for memory in memories]
    return (await storage.write(WriteRequest(mutations=mutations), caller)).deleted
