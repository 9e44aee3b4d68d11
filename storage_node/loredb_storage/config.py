"""The storage node's settings."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from time import time_ns
from typing import Literal

from loredb.model.language import Language

Durability = Literal["sync", "batch", "interval"]


def wall_clock() -> int:
    """Read the system's clock, in milliseconds since 1970."""
    return time_ns() // 1_000_000


@dataclass(frozen=True)
class StorageConfig:
    """How a storage node runs. Fields that share a name with a server flag are described there."""

    data_dir: Path
    embedding_dim: int = 384
    encryption_key_file: Path | None = None
    read_only: bool = False
    durability: Durability = "sync"
    fsync_batch: int = 1000
    fsync_interval_ms: int = 1000
    retention_days: int = 90
    working_capacity: int = 256
    tenant_max_records: int = 0
    tenant_max_bytes: int = 0
    max_index_bytes: int = 0
    no_lexical_index: bool = False
    no_usage_feedback: bool = False
    checkpoint_sec: int = 60
    record_cache_mb: int = 64
    ann_threshold: int = 10_000
    ann_ef_search: int = 0
    feeds_replicas: bool = False  # it keeps its latest writes in memory, for followers
    in_cluster: bool = False  # it is a member of a shard, whose leader etcd names
    shard: int = 0
    # Fewer rows than this are replayed about as fast as a checkpoint is read.
    checkpoint_min_rows: int = 1000
    language: Language = Language()
    clock: Callable[[], int] = wall_clock
