"""Reading more from storage than one reply holds."""

import re
from collections.abc import AsyncIterator, Sequence

from loredb.model.access import Caller, namespace_of
from loredb.model.errors import invalid
from loredb.model.limits import MAX_BATCH
from loredb.rpc.interfaces import StorageService
from loredb.rpc.messages import optional
from loredb.v1.memory_pb2 import ListMemoriesRequest, ListMemoriesResponse
from loredb.v1.record_pb2 import Filter, Memory
from loredb.v1.storage_pb2 import ReadRequest, ScanRequest

DEFAULT_LIMIT = 100
_CURSOR = re.compile(r"([0-9]{1,16}):(.*)")  # the last id and key


async def matching_records(
    storage: StorageService,
    caller: Caller,
    namespace: str | None,
    where: Filter,
    include_embeddings: bool = False,
    with_deleted: bool = False,
) -> AsyncIterator[Sequence[Memory]]:
    """Pages of the records that pass a filter, by ascending id, with their usage."""
    scan = ScanRequest(
        namespace=namespace, filter=where, limit=MAX_BATCH, with_deleted=with_deleted
    )
    while (found := await storage.scan(scan, caller)).ids:
        read = ReadRequest(
            locators=found.locators, include_usage=True, include_embeddings=include_embeddings
        )
        page = await storage.read(read, caller)
        scan.after_id = page.records[-1].id if page.truncated else found.ids[-1]
        yield page.records


async def list_memories(
    storage: StorageService, request: ListMemoriesRequest, caller: Caller
) -> ListMemoriesResponse:
    limit = min(request.limit or DEFAULT_LIMIT, MAX_BATCH)
    by_key = request.order == ListMemoriesRequest.ORDER_KEY
    if not (cursor := _CURSOR.fullmatch(request.cursor or "0:")):
        raise invalid("cursor", "must be the previous page's")
    scan = ScanRequest(
        namespace=namespace_of(request),
        filter=request.filter,
        order=ScanRequest.ORDER_KEY if by_key else None,
        descending=request.descending,
        after_id=int(cursor[1]),
        after_key=cursor[2],
        limit=limit + 1,  # one more shows that there is more
    )
    found = await storage.scan(scan, caller)
    read = ReadRequest(
        locators=found.locators[:limit],
        as_of=optional(request.filter, "as_of"),
        include_embeddings=request.include_embeddings,
        include_usage=True,
        max_bytes=request.max_bytes,
    )
    page = await storage.read(read, caller)
    response = ListMemoriesResponse(records=page.records)
    if page.truncated or len(found.ids) > limit:
        last = found.ids[:].index(page.records[-1].id) if page.truncated else limit - 1
        response.cursor = f"{found.ids[last]}:{found.keys[last] if by_key else ''}"
    return response
