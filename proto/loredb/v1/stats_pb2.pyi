from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class StatsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class StatsResponse(_message.Message):
    __slots__ = ("version", "phase", "uptime_ms", "next_id", "durability", "fsync_batch", "fsync_interval_ms", "records", "tombstones", "log_bytes", "log_flush_pending", "embedding_backlog", "embedder", "indexes", "memory", "metrics", "tenant_limits", "tenants", "replication", "missing_shards")
    VERSION_FIELD_NUMBER: _ClassVar[int]
    PHASE_FIELD_NUMBER: _ClassVar[int]
    UPTIME_MS_FIELD_NUMBER: _ClassVar[int]
    NEXT_ID_FIELD_NUMBER: _ClassVar[int]
    DURABILITY_FIELD_NUMBER: _ClassVar[int]
    FSYNC_BATCH_FIELD_NUMBER: _ClassVar[int]
    FSYNC_INTERVAL_MS_FIELD_NUMBER: _ClassVar[int]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    TOMBSTONES_FIELD_NUMBER: _ClassVar[int]
    LOG_BYTES_FIELD_NUMBER: _ClassVar[int]
    LOG_FLUSH_PENDING_FIELD_NUMBER: _ClassVar[int]
    EMBEDDING_BACKLOG_FIELD_NUMBER: _ClassVar[int]
    EMBEDDER_FIELD_NUMBER: _ClassVar[int]
    INDEXES_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    TENANT_LIMITS_FIELD_NUMBER: _ClassVar[int]
    TENANTS_FIELD_NUMBER: _ClassVar[int]
    REPLICATION_FIELD_NUMBER: _ClassVar[int]
    MISSING_SHARDS_FIELD_NUMBER: _ClassVar[int]
    version: str
    phase: int
    uptime_ms: int
    next_id: int
    durability: str
    fsync_batch: int
    fsync_interval_ms: int
    records: int
    tombstones: int
    log_bytes: int
    log_flush_pending: bool
    embedding_backlog: int
    embedder: Embedder
    indexes: IndexCounts
    memory: IndexMemory
    metrics: Metrics
    tenant_limits: TenantLimits
    tenants: _containers.RepeatedCompositeFieldContainer[NamespaceUsage]
    replication: Replication
    missing_shards: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, version: _Optional[str] = ..., phase: _Optional[int] = ..., uptime_ms: _Optional[int] = ..., next_id: _Optional[int] = ..., durability: _Optional[str] = ..., fsync_batch: _Optional[int] = ..., fsync_interval_ms: _Optional[int] = ..., records: _Optional[int] = ..., tombstones: _Optional[int] = ..., log_bytes: _Optional[int] = ..., log_flush_pending: _Optional[bool] = ..., embedding_backlog: _Optional[int] = ..., embedder: _Optional[_Union[Embedder, _Mapping]] = ..., indexes: _Optional[_Union[IndexCounts, _Mapping]] = ..., memory: _Optional[_Union[IndexMemory, _Mapping]] = ..., metrics: _Optional[_Union[Metrics, _Mapping]] = ..., tenant_limits: _Optional[_Union[TenantLimits, _Mapping]] = ..., tenants: _Optional[_Iterable[_Union[NamespaceUsage, _Mapping]]] = ..., replication: _Optional[_Union[Replication, _Mapping]] = ..., missing_shards: _Optional[_Iterable[int]] = ...) -> None: ...

class Replication(_message.Message):
    __slots__ = ("role", "replicas", "log_generation", "connected", "applied_offset", "primary_offset", "lag_bytes")
    ROLE_FIELD_NUMBER: _ClassVar[int]
    REPLICAS_FIELD_NUMBER: _ClassVar[int]
    LOG_GENERATION_FIELD_NUMBER: _ClassVar[int]
    CONNECTED_FIELD_NUMBER: _ClassVar[int]
    APPLIED_OFFSET_FIELD_NUMBER: _ClassVar[int]
    PRIMARY_OFFSET_FIELD_NUMBER: _ClassVar[int]
    LAG_BYTES_FIELD_NUMBER: _ClassVar[int]
    role: str
    replicas: int
    log_generation: int
    connected: bool
    applied_offset: int
    primary_offset: int
    lag_bytes: int
    def __init__(self, role: _Optional[str] = ..., replicas: _Optional[int] = ..., log_generation: _Optional[int] = ..., connected: _Optional[bool] = ..., applied_offset: _Optional[int] = ..., primary_offset: _Optional[int] = ..., lag_bytes: _Optional[int] = ...) -> None: ...

class Embedder(_message.Message):
    __slots__ = ("model", "status")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    model: str
    status: str
    def __init__(self, model: _Optional[str] = ..., status: _Optional[str] = ...) -> None: ...

class IndexCounts(_message.Message):
    __slots__ = ("time", "tags", "lexical_terms", "lexical_docs", "usage_tracked", "semantic", "working", "loaded", "hnsw")
    TIME_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    LEXICAL_TERMS_FIELD_NUMBER: _ClassVar[int]
    LEXICAL_DOCS_FIELD_NUMBER: _ClassVar[int]
    USAGE_TRACKED_FIELD_NUMBER: _ClassVar[int]
    SEMANTIC_FIELD_NUMBER: _ClassVar[int]
    WORKING_FIELD_NUMBER: _ClassVar[int]
    LOADED_FIELD_NUMBER: _ClassVar[int]
    HNSW_FIELD_NUMBER: _ClassVar[int]
    time: int
    tags: int
    lexical_terms: int
    lexical_docs: int
    usage_tracked: int
    semantic: int
    working: int
    loaded: int
    hnsw: int
    def __init__(self, time: _Optional[int] = ..., tags: _Optional[int] = ..., lexical_terms: _Optional[int] = ..., lexical_docs: _Optional[int] = ..., usage_tracked: _Optional[int] = ..., semantic: _Optional[int] = ..., working: _Optional[int] = ..., loaded: _Optional[int] = ..., hnsw: _Optional[int] = ...) -> None: ...

class IndexMemory(_message.Message):
    __slots__ = ("hash_bytes", "time_bytes", "tag_bytes", "lexical_bytes", "usage_bytes", "semantic_bytes", "index_bytes_total", "index_bytes_limit")
    HASH_BYTES_FIELD_NUMBER: _ClassVar[int]
    TIME_BYTES_FIELD_NUMBER: _ClassVar[int]
    TAG_BYTES_FIELD_NUMBER: _ClassVar[int]
    LEXICAL_BYTES_FIELD_NUMBER: _ClassVar[int]
    USAGE_BYTES_FIELD_NUMBER: _ClassVar[int]
    SEMANTIC_BYTES_FIELD_NUMBER: _ClassVar[int]
    INDEX_BYTES_TOTAL_FIELD_NUMBER: _ClassVar[int]
    INDEX_BYTES_LIMIT_FIELD_NUMBER: _ClassVar[int]
    hash_bytes: int
    time_bytes: int
    tag_bytes: int
    lexical_bytes: int
    usage_bytes: int
    semantic_bytes: int
    index_bytes_total: int
    index_bytes_limit: int
    def __init__(self, hash_bytes: _Optional[int] = ..., time_bytes: _Optional[int] = ..., tag_bytes: _Optional[int] = ..., lexical_bytes: _Optional[int] = ..., usage_bytes: _Optional[int] = ..., semantic_bytes: _Optional[int] = ..., index_bytes_total: _Optional[int] = ..., index_bytes_limit: _Optional[int] = ...) -> None: ...

class Metrics(_message.Message):
    __slots__ = ("requests", "errors", "unauthorized", "dispatch_micros", "memories_merged", "memories_forgotten", "memories_purged", "by_op", "recall_latency", "vector_plans")
    class ByOpEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    class VectorPlansEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    REQUESTS_FIELD_NUMBER: _ClassVar[int]
    ERRORS_FIELD_NUMBER: _ClassVar[int]
    UNAUTHORIZED_FIELD_NUMBER: _ClassVar[int]
    DISPATCH_MICROS_FIELD_NUMBER: _ClassVar[int]
    MEMORIES_MERGED_FIELD_NUMBER: _ClassVar[int]
    MEMORIES_FORGOTTEN_FIELD_NUMBER: _ClassVar[int]
    MEMORIES_PURGED_FIELD_NUMBER: _ClassVar[int]
    BY_OP_FIELD_NUMBER: _ClassVar[int]
    RECALL_LATENCY_FIELD_NUMBER: _ClassVar[int]
    VECTOR_PLANS_FIELD_NUMBER: _ClassVar[int]
    requests: int
    errors: int
    unauthorized: int
    dispatch_micros: int
    memories_merged: int
    memories_forgotten: int
    memories_purged: int
    by_op: _containers.ScalarMap[str, int]
    recall_latency: Latency
    vector_plans: _containers.ScalarMap[str, int]
    def __init__(self, requests: _Optional[int] = ..., errors: _Optional[int] = ..., unauthorized: _Optional[int] = ..., dispatch_micros: _Optional[int] = ..., memories_merged: _Optional[int] = ..., memories_forgotten: _Optional[int] = ..., memories_purged: _Optional[int] = ..., by_op: _Optional[_Mapping[str, int]] = ..., recall_latency: _Optional[_Union[Latency, _Mapping]] = ..., vector_plans: _Optional[_Mapping[str, int]] = ...) -> None: ...

class Latency(_message.Message):
    __slots__ = ("count", "micros_total", "mean_micros", "p50_micros", "p95_micros", "p99_micros", "buckets")
    class BucketsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    COUNT_FIELD_NUMBER: _ClassVar[int]
    MICROS_TOTAL_FIELD_NUMBER: _ClassVar[int]
    MEAN_MICROS_FIELD_NUMBER: _ClassVar[int]
    P50_MICROS_FIELD_NUMBER: _ClassVar[int]
    P95_MICROS_FIELD_NUMBER: _ClassVar[int]
    P99_MICROS_FIELD_NUMBER: _ClassVar[int]
    BUCKETS_FIELD_NUMBER: _ClassVar[int]
    count: int
    micros_total: int
    mean_micros: float
    p50_micros: float
    p95_micros: float
    p99_micros: float
    buckets: _containers.ScalarMap[str, int]
    def __init__(self, count: _Optional[int] = ..., micros_total: _Optional[int] = ..., mean_micros: _Optional[float] = ..., p50_micros: _Optional[float] = ..., p95_micros: _Optional[float] = ..., p99_micros: _Optional[float] = ..., buckets: _Optional[_Mapping[str, int]] = ...) -> None: ...

class TenantLimits(_message.Message):
    __slots__ = ("max_records", "max_bytes", "rate_qps")
    MAX_RECORDS_FIELD_NUMBER: _ClassVar[int]
    MAX_BYTES_FIELD_NUMBER: _ClassVar[int]
    RATE_QPS_FIELD_NUMBER: _ClassVar[int]
    max_records: int
    max_bytes: int
    rate_qps: float
    def __init__(self, max_records: _Optional[int] = ..., max_bytes: _Optional[int] = ..., rate_qps: _Optional[float] = ...) -> None: ...

class NamespaceUsage(_message.Message):
    __slots__ = ("namespace", "records", "bytes", "history_bytes")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    HISTORY_BYTES_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    records: int
    bytes: int
    history_bytes: int
    def __init__(self, namespace: _Optional[str] = ..., records: _Optional[int] = ..., bytes: _Optional[int] = ..., history_bytes: _Optional[int] = ...) -> None: ...
