"""The storage node's entry point: StorageService over one data directory."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from loredb_storage.api.admin import AdminCalls
from loredb_storage.api.backups import BackupCalls
from loredb_storage.api.changes import ChangeCalls
from loredb_storage.api.copy import CopyCalls
from loredb_storage.api.curation import CurationCalls
from loredb_storage.api.embedding import EmbeddingCalls
from loredb_storage.api.erasure import ErasureCalls
from loredb_storage.api.history import HistoryCalls
from loredb_storage.api.purge import PurgeCalls
from loredb_storage.api.reads import ReadCalls
from loredb_storage.api.replication import ReplicationCalls
from loredb_storage.api.search import SearchCalls
from loredb_storage.api.stats import StatsCalls
from loredb_storage.api.sync import SyncCalls
from loredb_storage.api.writes import WriteCalls
from loredb_storage.backup.snapshots import Snapshots
from loredb_storage.config import StorageConfig
from loredb_storage.disk.directory import Directory
from loredb_storage.disk.recovery import SyncedMark
from loredb_storage.disk.startup import open_data
from loredb_storage.index.checkpoints import Checkpoints
from loredb_storage.index.pool import IndexPool
from loredb_storage.ledger.backlog import Backlog
from loredb_storage.ledger.clock import Milliseconds, elapsed_ms
from loredb_storage.ledger.erasure import Eraser
from loredb_storage.ledger.feed import Feed
from loredb_storage.ledger.leases import Leases
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.lookup import Lookup
from loredb_storage.ledger.records import Records
from loredb_storage.ledger.shared_writes import SharedWrites
from loredb_storage.ledger.usage import Usage
from loredb_storage.ledger.watchers import Watchers
from loredb_storage.ledger.working_memory import WorkingMemory
from loredb_storage.search.searcher import Searcher
from loredb_storage.upkeep.gauges import export_gauges
from loredb_storage.upkeep.jobs import Upkeep


@asynccontextmanager
async def open_storage(
    config: StorageConfig, elapsed: Milliseconds = elapsed_ms
) -> AsyncIterator["StorageNode"]:
    """Open the data directory, and run a node on it while the block lasts."""
    with open_data(config) as (directory, database), closing(SyncedMark(directory.synced)) as mark:
        node = StorageNode(directory, Log(database, config, mark, elapsed))
        async with node.upkeep.running():
            yield node


class StorageNode(
    AdminCalls,
    BackupCalls,
    ChangeCalls,
    CopyCalls,
    CurationCalls,
    EmbeddingCalls,
    ErasureCalls,
    HistoryCalls,
    PurgeCalls,
    ReadCalls,
    ReplicationCalls,
    SearchCalls,
    StatsCalls,
    SyncCalls,
    WriteCalls,
):
    """StorageService. The RPCs are in `api`, and this makes the parts that they share."""

    def __init__(self, directory: Directory, log: Log) -> None:
        self.log = log
        self._view = log.view
        self._records = Records(log)
        self._lookup = Lookup(log, self._records)
        self._shared_writes = SharedWrites(log)
        self._usage = Usage(log)
        self._backlog = Backlog(log)
        self._working = WorkingMemory(log.config.working_capacity)
        self._pool = IndexPool(log, Checkpoints(directory.checkpoints, log))
        self._searcher = Searcher(log, self._pool, self._backlog)
        self._snapshots = Snapshots(directory, log)
        self._eraser = Eraser(log, self._remove_copies)
        self._watchers = Watchers(log)
        self._leases = Leases()
        self.feed = Feed(log) if log.config.feeds_replicas else None
        self.upkeep = Upkeep(
            log, self._pool, self._eraser, self._usage, self._working, self._snapshots, self.feed
        )
        export_gauges(directory, self.upkeep)

    async def _remove_copies(self, collection_numbers: set[int]) -> None:
        """Remove the files outside RocksDB that may hold what was erased from these collections."""
        await self._snapshots.end_downloads()
        for number in collection_numbers:
            await self._pool.erase(number)
