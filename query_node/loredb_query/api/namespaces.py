"""Listing, renaming, emptying, exporting and filling namespaces."""

from loredb.model import limits
from loredb.model.access import Caller
from loredb.model.errors import invalid
from loredb.v1 import memory_pb2 as api
from loredb.v1.ingest_pb2 import IngestRequest, IngestResponse
from loredb.v1.safety_pb2 import AdoptRequest, AdoptResponse
from loredb_query.api import transfer, validation
from loredb_query.api.group import RpcGroup


class NamespaceRpcs(RpcGroup):
    """The RPCs that work on a namespace as a whole."""

    async def namespace_list(
        self, request: api.NamespaceListRequest, caller: Caller
    ) -> api.NamespaceListResponse:
        return await self.storage.namespace_list(request, caller)

    async def namespace_rename(
        self, request: api.NamespaceRenameRequest, caller: Caller
    ) -> api.NamespaceRenameResponse:
        validation.require_text("new_name", request.new_name)
        validation.check_label("new_name", request.new_name)
        return await self.storage.namespace_rename(request, caller)

    async def purge(self, request: api.PurgeRequest, caller: Caller) -> api.PurgeResponse:
        validation.require_text("namespace", request.namespace)
        return await self.storage.purge(request, caller)

    async def adopt(self, request: AdoptRequest, caller: Caller) -> AdoptResponse:
        validation.check_label("user", request.user, limits.MAX_NAME_BYTES)
        if " " in request.user or not (request.user or request.dry_run):
            raise invalid("user", "is required, as the name on a token")
        return await self.storage.adopt(request, caller)

    async def export(self, request: api.ExportRequest, caller: Caller) -> api.ExportResponse:
        validation.require(request, "namespace")
        return await transfer.export(self.storage, request, caller)

    async def ingest(self, request: IngestRequest, caller: Caller) -> IngestResponse:
        return await transfer.ingest(self.storage, request, caller, self.config.max_payload)
