"""Candidates, the scans, Count and Edges."""

from loredb.internal import storage_pb2 as st
from loredb.model.access import Caller, namespace_of
from loredb.v1 import memory_pb2 as api
from loredb.v1.sessions_pb2 import SessionsRequest
from loredb_storage.api.base import Calls
from loredb_storage.search.traversal import follow_edges


class SearchCalls(Calls):
    """Finding memories. The answers name them, and Read fetches them."""

    async def candidates(
        self, request: st.CandidatesRequest, caller: Caller
    ) -> st.CandidatesResponse:
        return await self._searcher.candidates(request, caller)

    async def scan(self, request: st.ScanRequest, caller: Caller) -> st.ScanResponse:
        return await self._searcher.scan(request, caller)

    async def scan_sessions(
        self, request: SessionsRequest, caller: Caller
    ) -> st.ScanSessionsResponse:
        for collection in self._view.catalog.select(caller, request.namespace, ""):
            return await self._searcher.sessions(collection, request, caller)
        return st.ScanSessionsResponse()

    async def scan_documents(
        self, request: st.ScanDocumentsRequest, caller: Caller
    ) -> st.ScanDocumentsResponse:
        for collection in self._view.catalog.select(caller, request.namespace, ""):
            return await self._searcher.documents(collection, request, caller)
        return st.ScanDocumentsResponse()

    async def count(self, request: api.CountRequest, caller: Caller) -> api.CountResponse:
        where = request.filter
        collections = self._view.catalog.select(caller, namespace_of(request), where.collection)
        count = self._searcher.count_deleted if request.deleted else self._searcher.count
        counts = [await count(each, where, caller) for each in collections]
        return api.CountResponse(count=sum(counts))

    async def edges(self, request: st.EdgesRequest, caller: Caller) -> st.EdgesResponse:
        return await follow_edges(self._view, request, caller, self.log.now())
