"""Read, NoteUsage and ListWorking."""

from loredb.internal import storage_pb2 as st
from loredb.model.access import Caller, namespace_of
from loredb.runtime.tasks import Pacer
from loredb.v1 import memory_pb2 as api
from loredb_storage.api.base import Calls
from loredb_storage.ledger.records import Form, Page, page_bytes


class ReadCalls(Calls):
    """Fetching records, and counting them as recalled."""

    async def read(self, request: st.ReadRequest, caller: Caller) -> st.ReadResponse:
        if request.exporting:
            await self._note_export(caller, "export", request.namespace)
        form = Form(request.as_json, request.include_embeddings, not request.without_edges)
        with_usage = request.include_usage and not self.log.config.no_usage_feedback
        recalled_at = self.log.now() if request.track_usage else 0
        room_bytes = page_bytes(request.max_bytes)
        response = st.ReadResponse()
        page = Page(response, form)
        pacer = Pacer()
        for number, (collection, record) in enumerate(self._lookup.records(request, caller, form)):
            room_bytes -= record.size
            if room_bytes < 0 and number > 0:
                response.truncated = True
                break
            recalls = None
            if with_usage:
                recalls = self._usage.recalls(collection.number, record.id, recalled_at)
            page.add(record.value, recalls)
            if pacer.is_due():
                await pacer.yield_if_due()
        return response

    async def note_usage(
        self, request: st.NoteUsageRequest, caller: Caller
    ) -> st.NoteUsageResponse:
        if not self.log.config.no_usage_feedback:
            now = self.log.now()
            read = st.ReadRequest(locators=request.locators)
            pacer = Pacer()
            for collection, record in self._lookup.records(read, caller, Form(edges=False)):
                self._usage.recalls(collection.number, record.id, add_at=now)
                await pacer.yield_if_due()
        if request.HasField("tally") and caller.may_read(request.namespace):
            for collection in self._view.catalog.select(caller, request.namespace, ""):
                self._usage.add_to_tally(collection.number, request.tally)
        return st.NoteUsageResponse()

    async def list_working(
        self, request: api.ListWorkingRequest, caller: Caller
    ) -> api.ListWorkingResponse:
        now = self.log.now()
        ring = self._working.session(caller, namespace_of(request), request.session_id, now)
        response = api.ListWorkingResponse(records=ring)
        if not request.include_embeddings:
            for record in response.records:
                record.ClearField("embeddings")
        return response
