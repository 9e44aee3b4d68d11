"""The RPCs by which a copy of the memories is kept somewhere else."""

from loredb.model import limits
from loredb.model.access import Caller
from loredb.v1.copy_pb2 import CopyRequest, CopyResponse, CopyVectorsRequest, CopyVectorsResponse
from loredb_query.api import validation
from loredb_query.api.group import RpcGroup


class CopyRpcs(RpcGroup):
    """Storage answers both. Only the query node knows which model is in use."""

    async def copy(self, request: CopyRequest, caller: Caller) -> CopyResponse:
        validation.check_size("after", request.after, limits.MAX_QUERY_BYTES)
        response = await self.storage.copy(request, caller)
        if space := self.embedder.loader.model:
            response.model = space.id
        elif not self.embedder.name:
            response.model = ""
        return response

    async def copy_vectors(
        self, request: CopyVectorsRequest, caller: Caller
    ) -> CopyVectorsResponse:
        validation.check_count("memory_ids", request.memory_ids, limits.MAX_COPIED_VECTORS)
        return await self.storage.copy_vectors(request, caller)
