"""Purge: taking a whole namespace off the disk.

It cannot be undone, so only an admin's takes a memory of another user.
"""

from collections.abc import Iterator

from loredb.model.access import Caller
from loredb.model.collections import DISTILLED, ENTITIES, OVERVIEWS, SHOWN
from loredb.model.errors import Code, refused
from loredb.runtime.tasks import Pacer
from loredb.v1.memory_pb2 import PurgeRequest, PurgeResponse
from loredb.v1.record_pb2 import Filter
from loredb_storage.api.base import Calls
from loredb_storage.ledger.catalog import Collection, require_grant
from loredb_storage.ledger.reach import may_erase
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import View


class PurgeCalls(Calls):
    """A namespace is checked twice: all of it in slices, then what is new under the log's lock."""

    async def purge(self, request: PurgeRequest, caller: Caller) -> PurgeResponse:
        self._require_writable(caller)
        name = request.namespace
        require_grant(caller, name, write=True)
        checked_rows = {each: each.committed_rows for each in _of_people(self._view, name)}
        pacer = Pacer()
        for _ in self._require_all_own(self._view, name, caller, after_rows={}):
            await pacer.yield_if_due()
        response = PurgeResponse(namespace=name, dry_run=request.dry_run)
        for collection in checked_rows:
            response.purged += await self._searcher.count(collection, Filter(), caller)
        namespace = self._view.catalog.namespaces.get(name)

        def check_the_latest(transaction: Transaction) -> None:
            for _ in self._require_all_own(transaction, name, caller, checked_rows):
                pass
            self._working.purge(name)

        if not request.dry_run:
            await self._eraser.unlist(name, caller, check_the_latest)
            if request.compact or not request.HasField("compact"):
                await self._eraser.scrub()
                response.compacted = response.purged > 0
        if namespace:
            response.snapshots.extend(
                self._snapshots.holding(lambda made: made.last_number >= namespace.number)
            )
        return response

    def _require_all_own(
        self, view: View, name: str, caller: Caller, after_rows: dict[Collection, int]
    ) -> Iterator[None]:
        """Refuse if the namespace holds another's memory past these rows, pausing after each."""
        if caller.admin:
            return
        rule = "holds memories of others, so only an admin may purge it: `erase` takes your own"
        for memory in self._working.held(name):
            if not may_erase(caller, memory):
                raise refused(Code.FORBIDDEN, "namespace", rule)
        for collection in _of_people(view, name):
            for version in view.memories(collection, after_rows.get(collection, 0)):
                if version and not may_erase(caller, version.content):
                    raise refused(Code.FORBIDDEN, "namespace", rule)
                yield


def _of_people(view: View, name: str) -> list[Collection]:
    """List a namespace's collections, but for those that only describe the others."""
    namespace = view.catalog.namespaces.get(name)
    collections = namespace.collections.values() if namespace else ()
    describing = (ENTITIES, DISTILLED, SHOWN, OVERVIEWS)
    return [each for each in collections if each.name not in describing]
