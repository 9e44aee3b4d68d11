"""What all groups of RPCs share: the node's parts, and the checks that several of them make."""

from loredb.model.access import Caller
from loredb.model.errors import Code, LoreError
from loredb_storage.backup.snapshots import Snapshots
from loredb_storage.index.pool import IndexPool
from loredb_storage.ledger.backlog import Backlog
from loredb_storage.ledger.erasure import Eraser
from loredb_storage.ledger.feed import Feed
from loredb_storage.ledger.leases import Leases
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.lookup import Lookup
from loredb_storage.ledger.records import Records
from loredb_storage.ledger.shared_writes import SharedWrites
from loredb_storage.ledger.usage import Usage
from loredb_storage.ledger.view import View
from loredb_storage.ledger.watchers import Watchers
from loredb_storage.ledger.working_memory import WorkingMemory
from loredb_storage.search.searcher import Searcher
from loredb_storage.upkeep.jobs import Upkeep


class Calls:
    """The base of each group. A group keeps no state: StorageNode sets all of these."""

    log: Log
    feed: Feed | None
    upkeep: Upkeep
    _view: View
    _records: Records
    _lookup: Lookup
    _shared_writes: SharedWrites
    _usage: Usage
    _backlog: Backlog
    _working: WorkingMemory
    _pool: IndexPool
    _searcher: Searcher
    _snapshots: Snapshots
    _eraser: Eraser
    _watchers: Watchers
    _leases: Leases

    def _require_writable(self, caller: Caller) -> None:
        if self.log.config.read_only and not caller.system:
            raise LoreError(Code.READ_ONLY, "this server runs with --read-only")

    async def _note_export(
        self, caller: Caller, action: str, namespace: str | None = None, subject: str = ""
    ) -> None:
        """Put into the audit trail that data is being copied out.

        A node that cannot write still lets its data out: that may be how it is saved.
        """
        if not self.log.takes_writes:
            return
        async with self.log.transaction(caller.user) as transaction:
            named = None if namespace is None else self._view.catalog.namespaces.get(namespace)
            transaction.note(action, named, subject)
        await self.log.commit()


def require(allowed: bool) -> None:
    """Refuse the call unless the caller is allowed to make it."""
    if not allowed:
        raise LoreError(Code.FORBIDDEN, "this caller may not make that call")
