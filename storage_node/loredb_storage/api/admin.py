"""NamespaceList, NamespaceRename, Adopt and Audit."""

from loredb.model.access import SYSTEM_NAMESPACE, Caller
from loredb.model.errors import Code, refused
from loredb.v1 import memory_pb2 as api
from loredb.v1 import safety_pb2 as safety
from loredb_storage.api.base import Calls, require
from loredb_storage.disk import keys
from loredb_storage.ledger.adoption import adopt
from loredb_storage.ledger.audit import read_audit
from loredb_storage.ledger.quotas import usage_of_all


class AdminCalls(Calls):
    """Looking after namespaces and their authors, and seeing who did what."""

    async def namespace_list(
        self, request: api.NamespaceListRequest, caller: Caller
    ) -> api.NamespaceListResponse:
        usages = usage_of_all(self._view.catalog)
        readable = (usage for usage in usages if caller.may_read(usage.namespace))
        return api.NamespaceListResponse(namespaces=readable)

    async def namespace_rename(
        self, request: api.NamespaceRenameRequest, caller: Caller
    ) -> api.NamespaceRenameResponse:
        require(caller.admin and SYSTEM_NAMESPACE not in (request.old_name, request.new_name))
        self._require_writable(caller)
        async with self.log.transaction(caller.user) as transaction:
            namespaces = transaction.catalog.namespaces
            namespace = namespaces.get(request.old_name)
            if namespace is None:
                raise refused(Code.NOT_FOUND, "old_name", "no such namespace")
            if request.new_name in namespaces or self._working.holds(request.new_name):
                raise refused(Code.CONFLICT, "new_name", "that namespace exists already")
            transaction.note("rename", namespace)  # by which the log knows to change the catalog
            place = keys.numbered(keys.NAMESPACES, namespace.number)
            transaction.changes[place] = request.new_name.encode()
        self._working.rename(request.old_name, request.new_name)
        await self.log.sync()
        return api.NamespaceRenameResponse()

    async def adopt(self, request: safety.AdoptRequest, caller: Caller) -> safety.AdoptResponse:
        require(caller.admin)
        if not request.dry_run:
            self._require_writable(caller)
        return await adopt(self.log, request, caller)

    async def audit(self, request: safety.AuditRequest, caller: Caller) -> safety.AuditResponse:
        require(caller.admin)
        return await read_audit(self.log, request, caller)
