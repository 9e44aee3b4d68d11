"""Writing, reading and listing memories, working memories among them."""

import re

from loredb.internal.storage_pb2 import Mutation, ReadRequest, ScanRequest, WriteRequest
from loredb.model import limits
from loredb.model.access import Caller, namespace_of
from loredb.model.errors import LoreError, invalid, not_found
from loredb.rpc.messages import optional
from loredb.runtime.tasks import Pacer
from loredb.v1 import memory_pb2 as api
from loredb.v1.changes_pb2 import ChangesRequest, ChangesResponse
from loredb.v1.record_pb2 import Filter
from loredb_query.api import validation
from loredb_query.api.group import RpcGroup
from loredb_query.api.responses import with_records_of

DEFAULT_PAGE_SIZE = 100
_CURSOR = re.compile(r"(?P<last_id>[0-9]{1,16}):(?P<last_key>.*)")


class MemoryRpcs(RpcGroup):
    """The RPCs that take memories by their ids or keys, or list them in order."""

    async def insert(self, request: api.InsertRequest, caller: Caller) -> api.InsertResponse:
        records = request.records[:]
        if not 0 < len(records) <= limits.MAX_BATCH:
            raise invalid("records", f"must hold 1 to {limits.MAX_BATCH} records")
        validation.check_label("idempotency_key", request.idempotency_key)
        write = WriteRequest(
            idempotency_key=request.idempotency_key,
            include_embeddings=request.include_embeddings,
            ids_only=request.ids_only,
            as_json=request.as_json,
        )
        if request.HasField("audit"):
            if not caller.system:
                raise invalid("audit", "is for the gateway alone")
            write.action = request.audit.action
            write.subject = request.audit.subject
            write.subject_user = request.audit.subject_user
        pacer = Pacer()
        for position, memory in enumerate(records):
            try:
                validation.check_new_memory(memory, caller, self.config.max_payload)
            except LoreError as error:
                if len(records) == 1:
                    raise
                raise error.within(f"records[{position}]") from None
            write.mutations.add(insert=memory)
            if pacer.is_due():
                await pacer.yield_if_due()
        return with_records_of(await self.storage.write(write, caller), api.InsertResponse)

    async def get(self, request: api.GetRequest, caller: Caller) -> api.GetResponse:
        validation.require_id_or_key(request)
        read = ReadRequest(
            namespace=namespace_of(request),
            collection=request.collection,
            ids=None if request.key else [request.id],
            key=request.key,
            as_of=optional(request, "as_of"),
            valid_at=optional(request, "valid_at"),
            include_embeddings=request.include_embeddings,
            include_usage=True,
        )
        records = (await self.storage.read(read, caller)).records
        if not records:
            raise not_found("key" if request.key else "id")
        return api.GetResponse(record=records[0])

    async def history(self, request: api.HistoryRequest, caller: Caller) -> api.HistoryResponse:
        validation.require(request, "id")
        return await self.storage.history(request, caller)

    async def update(self, request: api.UpdateRequest, caller: Caller) -> api.UpdateResponse:
        validation.require(request, "id")
        validation.check_content(request, self.config.max_payload)
        done = await self._write_one(Mutation(update=request), caller, request.include_embeddings)
        return api.UpdateResponse(record=done.records[0])

    async def delete(self, request: api.DeleteRequest, caller: Caller) -> api.DeleteResponse:
        validation.require_id_or_key(request)
        done = await self._write_one(Mutation(delete=request), caller)
        return api.DeleteResponse(id=request.id, deleted=bool(done.deleted))

    async def list_memories(
        self, request: api.ListMemoriesRequest, caller: Caller
    ) -> api.ListMemoriesResponse:
        validation.check_filter(request.filter)
        cursor = _CURSOR.fullmatch(request.cursor or "0:")
        if not cursor:
            raise invalid("cursor", "must be the previous page's")
        limit = min(request.limit or DEFAULT_PAGE_SIZE, limits.MAX_BATCH)
        by_key = request.order == api.ListMemoriesRequest.ORDER_KEY
        scan = ScanRequest(
            namespace=namespace_of(request),
            filter=request.filter,
            order=ScanRequest.ORDER_KEY if by_key else None,
            descending=request.descending,
            after_id=int(cursor["last_id"]),
            after_key=cursor["last_key"],
            limit=limit + 1,  # one more shows that there is more
        )
        found = await self.storage.scan(scan, caller)
        read = ReadRequest(
            locators=found.locators[:limit],
            as_of=optional(request.filter, "as_of"),
            include_embeddings=request.include_embeddings,
            include_usage=True,
            max_bytes=request.max_bytes,
        )
        page = await self.storage.read(read, caller)
        response = api.ListMemoriesResponse(records=page.records)
        if page.truncated or len(found.ids) > limit:
            last = found.ids[:].index(page.records[-1].id) if page.truncated else limit - 1
            last_key = found.keys[last] if by_key else ""
            response.cursor = f"{found.ids[last]}:{last_key}"
        return response

    async def changes(self, request: ChangesRequest, caller: Caller) -> ChangesResponse:
        where = Filter(type=request.type, tags=request.tags, key_prefix=request.key_prefix)
        validation.check_filter(where)
        validation.check_label("key", request.key)
        validation.check_size("after", request.after, limits.MAX_QUERY_BYTES)
        return await self.storage.changes(request, caller)

    async def list_working(
        self, request: api.ListWorkingRequest, caller: Caller
    ) -> api.ListWorkingResponse:
        validation.require_text("session_id", request.session_id)
        return await self.storage.list_working(request, caller)

    async def promote(self, request: api.PromoteRequest, caller: Caller) -> api.PromoteResponse:
        validation.require(request, "working_id")
        validation.require_text("session_id", request.session_id)
        validation.check_type("to_type", request.to_type)
        validation.check_not_working("to_type", request.to_type)
        done = await self._write_one(Mutation(promote=request), caller, request.include_embeddings)
        return api.PromoteResponse(record=done.records[0])
