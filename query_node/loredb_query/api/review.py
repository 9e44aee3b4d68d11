"""What people look through to check the memory: new notes, and the latest versions."""

from collections.abc import Sequence

from loredb.internal.storage_pb2 import ReadRequest, ScanRequest
from loredb.model import ids, limits
from loredb.model.access import Caller, namespace_of
from loredb.rpc.messages import optional
from loredb.v1.changes_pb2 import ListVersionsRequest, ListVersionsResponse
from loredb.v1.memory_pb2 import CountRequest
from loredb.v1.record_pb2 import Filter, Memory
from loredb.v1.review_pb2 import ReviewRequest, ReviewResponse
from loredb_query.api import validation
from loredb_query.api.group import RpcGroup
from loredb_query.notes.evidence import with_evidence
from loredb_query.records.reader import Reader

DEFAULT_NOTES = 20
MAX_NOTES = 100
DEFAULT_VERSIONS = 100
PAGE_BYTES = limits.MIB  # of records, which leaves room for their evidence in a gRPC reply


class ReviewRpcs(RpcGroup):
    """The RPCs behind the page's review, its live feed and its list of deleted memories."""

    async def review(self, request: ReviewRequest, caller: Caller) -> ReviewResponse:
        reader = Reader(self.storage, namespace_of(request), caller.as_a_person())
        response = ReviewResponse()
        if request.id:
            read = ReadRequest(
                namespace=reader.namespace, ids=[request.id], as_of=optional(request, "as_of")
            )
            notes: Sequence[Memory] = (await self.storage.read(read, reader.caller)).records
            response.total = len(notes)
        else:
            notes = await self._page_of_notes(request, reader, response)
        for note in notes:
            response.notes.append(await with_evidence(note, reader))
        return response

    async def list_versions(
        self, request: ListVersionsRequest, caller: Caller
    ) -> ListVersionsResponse:
        validation.check_filter(request.filter)
        caller = caller.as_a_person()
        limit = min(request.limit or DEFAULT_VERSIONS, limits.MAX_BATCH)
        scan = ScanRequest(
            namespace=request.namespace,
            filter=request.filter,
            order=ScanRequest.ORDER_DELETIONS if request.deleted else ScanRequest.ORDER_VERSIONS,
            before_row=request.cursor,
            limit=limit + 1,  # one more shows that there is more
        )
        found = await self.storage.scan(scan, caller)
        read = ReadRequest(locators=found.locators[:limit], max_bytes=PAGE_BYTES)
        page = await self.storage.read(read, caller)
        response = ListVersionsResponse(versions=page.records)
        for version in response.versions:
            version.valid_to = 0  # JSON shows `deleted` only on what has this field
        if page.truncated or len(found.ids) > limit:
            last = _place_of_last(page.records, found.ids) if page.truncated else limit - 1
            response.cursor = ids.row_of(found.locators[last])
        return response

    async def _page_of_notes(
        self, request: ReviewRequest, reader: Reader, response: ReviewResponse
    ) -> Sequence[Memory]:
        """Read a page of the current notes, and put their total and the cursor in the response."""
        as_of = optional(request, "as_of")
        where = Filter(
            notes=True, unreviewed=not request.all, valid_at=limits.MAX_TIME, as_of=as_of
        )
        validation.check_filter(where)
        limit = min(request.limit or DEFAULT_NOTES, MAX_NOTES)
        found = await reader.scan(where, limit + 1, descending=True, after_id=request.cursor)
        read = ReadRequest(locators=found.locators[:limit], as_of=as_of, max_bytes=PAGE_BYTES)
        page = await self.storage.read(read, reader.caller)
        if page.truncated:
            response.cursor = page.records[-1].id
        elif len(found.ids) > limit:
            response.cursor = found.ids[limit - 1]
        count = CountRequest(namespace=reader.namespace, filter=where)
        response.total = (await self.storage.count(count, reader.caller)).count
        return page.records


def _place_of_last(read: Sequence[Memory], listed_ids: Sequence[int]) -> int:
    """Find the last version read among those listed, where ids repeat and some may have gone."""
    listed = list(listed_ids)
    place = -1
    for version in read:
        place = listed.index(version.id, place + 1)
    return place
