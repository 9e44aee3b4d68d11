"""The gauges that describe a node. Each is worked out only when it is scraped."""

import shutil

from loredb_storage.disk.directory import Directory
from loredb_storage.ledger.backlog import backlog_size
from loredb_storage.ledger.metrics import export_gauge, metrics
from loredb_storage.upkeep.jobs import Upkeep


def export_gauges(directory: Directory, upkeep: Upkeep) -> None:
    """Start exporting a node's gauges, and the ledger's other metrics from zero."""
    log = upkeep.log
    catalog = log.view.catalog

    def live_memories() -> int:
        return sum(collection.state.records for collection in catalog.default_collections())

    def embedding_backlog() -> int:
        if not any(collection.state.model for collection in catalog.collections.values()):
            return 0  # while no model has been used, none is awaited
        return backlog_size(catalog)

    metrics()
    export_gauge("loredb_memories", "Live memories in default collections.", live_memories)
    export_gauge("loredb_embedding_backlog", "Memories that wait for a vector.", embedding_backlog)
    export_gauge("loredb_disk_bytes", "The size of the database.", log.view.database.size_bytes)
    export_gauge(
        "loredb_disk_free_bytes",
        "The room left on its file system.",
        lambda: shutil.disk_usage(directory.root).free,
    )
    export_gauge(
        "loredb_disk_failed",
        "1 once the disk has failed a write, and writes are off.",
        lambda: bool(log.failure),
    )
    export_gauge(
        "loredb_index_bytes",
        "The size of the indexes in memory.",
        lambda: upkeep.index_memory().index_bytes_total,
    )
    export_gauge(
        "loredb_backup_last_success_timestamp_seconds",
        "When this node gave the latest backup that was then wholly stored, or 0.",
        lambda: upkeep.snapshots.last_stored_ms / 1000,
        shard=str(log.config.shard),
    )
