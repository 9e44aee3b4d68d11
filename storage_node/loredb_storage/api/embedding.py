"""ClaimTexts and PutVectors."""

from loredb.internal import storage_pb2 as st
from loredb.model.access import Caller
from loredb_storage.api.base import Calls, require


class EmbeddingCalls(Calls):
    """Giving query nodes the texts that lack a vector, and storing what they make of them."""

    async def claim_texts(
        self, request: st.ClaimTextsRequest, caller: Caller
    ) -> st.ClaimTextsResponse:
        require(caller.system)
        return await self._backlog.claim(request)

    async def put_vectors(
        self, request: st.PutVectorsRequest, caller: Caller
    ) -> st.PutVectorsResponse:
        require(caller.system)
        if collection := await self._backlog.put(request):
            self._pool.note_change(collection)
        return st.PutVectorsResponse()
