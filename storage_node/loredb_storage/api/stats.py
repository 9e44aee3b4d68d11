"""Ping and Stats."""

from loredb.internal.storage_pb2 import StorageStatsRequest
from loredb.model.access import Caller
from loredb.model.ids import SHARD_SHIFT
from loredb.v1.memory_pb2 import PingRequest, PingResponse
from loredb.v1.stats_pb2 import IndexCounts, StatsResponse
from loredb_storage.api.base import Calls, require
from loredb_storage.index.sizes import index_counts
from loredb_storage.ledger.backlog import backlog_size
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.quotas import usage_of_all


class StatsCalls(Calls):
    """What the node says about itself. Its figures on indexes are of the loaded ones only."""

    async def ping(self, request: PingRequest, caller: Caller) -> PingResponse:
        return PingResponse(embedding_dimensions=self.log.config.embedding_dim)

    async def stats(self, request: StorageStatsRequest, caller: Caller) -> StatsResponse:
        require(caller.admin)
        await self._pool.level_loaded()
        response = _ledger_stats(self.log, request.model)
        response.indexes.MergeFrom(index_counts(list(self._pool.loaded.values())))
        response.indexes.working = len(self._working)
        response.memory.CopyFrom(self.upkeep.index_memory())
        response.memory.index_bytes_limit = self.log.config.max_index_bytes
        response.metrics.vector_plans.update(self._searcher.vector_plans)
        if self.feed:
            response.replication.CopyFrom(self.feed.status())
        return response


def _ledger_stats(log: Log, model: str) -> StatsResponse:
    """Gather the figures that need no index."""
    config = log.config
    catalog = log.view.catalog
    states = [collection.state for collection in catalog.default_collections()]
    records = sum(state.records for state in states)
    stats = StatsResponse(
        next_id=(config.shard << SHARD_SHIFT) + log.counters.id + 1,
        durability=config.durability,
        fsync_batch=config.fsync_batch if config.durability == "batch" else None,
        fsync_interval_ms=config.fsync_interval_ms if config.durability == "interval" else None,
        records=records,
        tombstones=sum(state.tombstones for state in states),
        log_bytes=log.view.database.size_bytes(),
        log_flush_pending=log.durable_seq < log.counters.seq,
        embedding_backlog=backlog_size(catalog, model),
        tenants=usage_of_all(catalog),
        indexes=IndexCounts(
            time=records,
            usage_tracked=0 if config.no_usage_feedback else records,
            semantic=sum(state.vectors for state in states),
        ),
    )
    stats.tenant_limits.max_records = config.tenant_max_records
    stats.tenant_limits.max_bytes = config.tenant_max_bytes
    return stats
