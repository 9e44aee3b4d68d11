"""Reading more from storage than one reply holds."""

from collections.abc import AsyncIterator, Sequence

from loredb.internal.storage_pb2 import ReadRequest, ScanRequest
from loredb.model.access import Caller
from loredb.model.limits import MAX_BATCH
from loredb.rpc.interfaces import StorageService
from loredb.v1.record_pb2 import Filter, Memory


async def matching_records(
    storage: StorageService,
    caller: Caller,
    namespace: str | None,
    where: Filter,
    *,
    include_embeddings: bool = False,
    with_deleted: bool = False,
) -> AsyncIterator[Sequence[Memory]]:
    """Give pages of the records that pass a filter, by ascending id, with their usage."""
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
