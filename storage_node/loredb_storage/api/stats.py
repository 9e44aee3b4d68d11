"""The storage node's part of `stats`. It loads no index."""

import shutil
from collections.abc import Callable
from pathlib import Path

from loredb.model.access import SYSTEM_NAMESPACE, is_internal
from loredb.model.ids import SHARD_SHIFT
from loredb.v1.stats_pb2 import IndexCounts, NamespaceUsage, StatsResponse
from loredb_storage.disk.format_pb2 import CollectionState
from loredb_storage.ledger.backlog import unembedded
from loredb_storage.ledger.catalog import Catalog
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.metrics import metrics, report
from loredb_storage.ledger.quotas import usage_of


def namespace_usage(catalog: Catalog) -> list[NamespaceUsage]:
    names = sorted(catalog.namespaces.keys() - {SYSTEM_NAMESPACE})
    return [usage_of(catalog.namespaces[name]) for name in names]


def ledger_stats(log: Log, model: str) -> StatsResponse:
    config, catalog = log.config, log.view.catalog
    default = _default_states(catalog)
    records = sum(state.records for state in default)
    stats = StatsResponse(
        next_id=(config.shard << SHARD_SHIFT) + log.counters.id + 1,
        durability=config.durability,
        fsync_batch=config.fsync_batch if config.durability == "batch" else None,
        fsync_interval_ms=config.fsync_interval_ms if config.durability == "interval" else None,
        records=records,
        tombstones=sum(state.tombstones for state in default),
        log_bytes=log.view.database.size_bytes(),
        log_flush_pending=log.durable_seq < log.counters.seq,
        embedding_backlog=_embedding_backlog(catalog, model),
        indexes=IndexCounts(
            time=records,
            usage_tracked=0 if config.no_usage_feedback else records,
            semantic=sum(state.vectors for state in default),
        ),
    )
    stats.tenant_limits.max_records = config.tenant_max_records
    stats.tenant_limits.max_bytes = config.tenant_max_bytes
    return stats


def export_gauges(log: Log, folder: Path, index_bytes: Callable[[], int]) -> None:
    metrics()
    catalog = log.view.catalog
    report("loredb_memories", lambda: sum(state.records for state in _default_states(catalog)))
    # While no model has been used, none is awaited.
    embedded = catalog.collections.values()
    report(
        "loredb_embedding_backlog",
        lambda: any(c.state.model for c in embedded) * _embedding_backlog(catalog, ""),
    )
    report("loredb_disk_bytes", log.view.database.size_bytes)
    report("loredb_disk_free_bytes", lambda: shutil.disk_usage(folder).free)
    report("loredb_disk_failed", lambda: bool(log.failure))
    report("loredb_index_bytes", index_bytes)


def _default_states(catalog: Catalog) -> list[CollectionState]:
    return [c.state for c in catalog.collections.values() if not c.name]


def _embedding_backlog(catalog: Catalog, model: str) -> int:
    public = (c for c in catalog.collections.values() if not is_internal(c.name))
    return sum(unembedded(c, model or c.state.model) for c in public)
