"""Running curation, seeing what it did, and overruling it."""

from loredb.internal.storage_pb2 import Mutation
from loredb.model.access import Caller
from loredb.model.limits import MAX_TIME
from loredb.v1 import curation_pb2 as api
from loredb_query.api import validation
from loredb_query.api.group import RpcGroup
from loredb_query.curation.resolution import resolve
from loredb_query.records.usage import note_usage


class CurationRpcs(RpcGroup):
    """The RPCs in front of curation/."""

    async def curate(self, request: api.CurateRequest, caller: Caller) -> api.CurateResponse:
        validation.check_namespace(request.namespace, caller)
        return await self.curator.curate(request, caller)

    async def conflicts(
        self, request: api.ConflictsRequest, caller: Caller
    ) -> api.ConflictsResponse:
        return await self.storage.conflicts(request, caller)

    async def resolve(self, request: api.ResolveRequest, caller: Caller) -> api.ResolveResponse:
        validation.require(request, "id", "other_id")
        return await resolve(self.storage, request, caller)

    async def undo(self, request: api.UndoRequest, caller: Caller) -> api.UndoResponse:
        validation.require(request, "id")
        record = (await self._write_one(Mutation(undo=request), caller)).records[0]
        note_usage(self.storage, caller, record.namespace, api.Tally(undone=1))
        return api.UndoResponse(record=record)

    async def report(self, request: api.ReportRequest, caller: Caller) -> api.ReportResponse:
        validation.check_number("as_of", request.as_of, 0, MAX_TIME)
        response = await self.storage.report(request, caller)
        if request.with_notes:
            notes = await self.pages.most_repeated(request, caller.as_a_person())
            response.most_repeated.extend(notes)
        return response
