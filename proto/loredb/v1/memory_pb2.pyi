from loredb.v1 import agent_pb2 as _agent_pb2
from loredb.v1 import changes_pb2 as _changes_pb2
from loredb.v1 import cluster_pb2 as _cluster_pb2
from loredb.v1 import copy_pb2 as _copy_pb2
from loredb.v1 import curation_pb2 as _curation_pb2
from loredb.v1 import distil_pb2 as _distil_pb2
from loredb.v1 import ingest_pb2 as _ingest_pb2
from loredb.v1 import options_pb2 as _options_pb2
from loredb.v1 import record_pb2 as _record_pb2
from loredb.v1 import review_pb2 as _review_pb2
from loredb.v1 import safety_pb2 as _safety_pb2
from loredb.v1 import sessions_pb2 as _sessions_pb2
from loredb.v1 import stats_pb2 as _stats_pb2
from loredb.v1 import sync_pb2 as _sync_pb2
from loredb.v1 import vocabulary_pb2 as _vocabulary_pb2
from loredb.v1 import wiki_pb2 as _wiki_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class PingRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class PingResponse(_message.Message):
    __slots__ = ("version", "phase", "embedding_dimensions")
    VERSION_FIELD_NUMBER: _ClassVar[int]
    PHASE_FIELD_NUMBER: _ClassVar[int]
    EMBEDDING_DIMENSIONS_FIELD_NUMBER: _ClassVar[int]
    version: str
    phase: int
    embedding_dimensions: int
    def __init__(self, version: _Optional[str] = ..., phase: _Optional[int] = ..., embedding_dimensions: _Optional[int] = ...) -> None: ...

class InsertRequest(_message.Message):
    __slots__ = ("records", "idempotency_key", "include_embeddings", "audit", "ids_only", "as_json")
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_EMBEDDINGS_FIELD_NUMBER: _ClassVar[int]
    AUDIT_FIELD_NUMBER: _ClassVar[int]
    IDS_ONLY_FIELD_NUMBER: _ClassVar[int]
    AS_JSON_FIELD_NUMBER: _ClassVar[int]
    records: _containers.RepeatedCompositeFieldContainer[_record_pb2.Memory]
    idempotency_key: str
    include_embeddings: bool
    audit: _safety_pb2.AuditAction
    ids_only: bool
    as_json: bool
    def __init__(self, records: _Optional[_Iterable[_Union[_record_pb2.Memory, _Mapping]]] = ..., idempotency_key: _Optional[str] = ..., include_embeddings: _Optional[bool] = ..., audit: _Optional[_Union[_safety_pb2.AuditAction, _Mapping]] = ..., ids_only: _Optional[bool] = ..., as_json: _Optional[bool] = ...) -> None: ...

class InsertResponse(_message.Message):
    __slots__ = ("records", "ids", "records_json")
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    RECORDS_JSON_FIELD_NUMBER: _ClassVar[int]
    records: _containers.RepeatedCompositeFieldContainer[_record_pb2.Memory]
    ids: _containers.RepeatedScalarFieldContainer[int]
    records_json: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, records: _Optional[_Iterable[_Union[_record_pb2.Memory, _Mapping]]] = ..., ids: _Optional[_Iterable[int]] = ..., records_json: _Optional[_Iterable[bytes]] = ...) -> None: ...

class TransactRequest(_message.Message):
    __slots__ = ("namespace", "conditions", "writes", "idempotency_key")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    CONDITIONS_FIELD_NUMBER: _ClassVar[int]
    WRITES_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    conditions: _containers.RepeatedCompositeFieldContainer[Condition]
    writes: _containers.RepeatedCompositeFieldContainer[Write]
    idempotency_key: str
    def __init__(self, namespace: _Optional[str] = ..., conditions: _Optional[_Iterable[_Union[Condition, _Mapping]]] = ..., writes: _Optional[_Iterable[_Union[Write, _Mapping]]] = ..., idempotency_key: _Optional[str] = ...) -> None: ...

class Condition(_message.Message):
    __slots__ = ("collection", "id", "key", "version")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    collection: str
    id: int
    key: str
    version: int
    def __init__(self, collection: _Optional[str] = ..., id: _Optional[int] = ..., key: _Optional[str] = ..., version: _Optional[int] = ...) -> None: ...

class Write(_message.Message):
    __slots__ = ("insert", "update", "delete", "relate")
    INSERT_FIELD_NUMBER: _ClassVar[int]
    UPDATE_FIELD_NUMBER: _ClassVar[int]
    DELETE_FIELD_NUMBER: _ClassVar[int]
    RELATE_FIELD_NUMBER: _ClassVar[int]
    insert: _record_pb2.Memory
    update: UpdateRequest
    delete: DeleteRequest
    relate: RelateRequest
    def __init__(self, insert: _Optional[_Union[_record_pb2.Memory, _Mapping]] = ..., update: _Optional[_Union[UpdateRequest, _Mapping]] = ..., delete: _Optional[_Union[DeleteRequest, _Mapping]] = ..., relate: _Optional[_Union[RelateRequest, _Mapping]] = ...) -> None: ...

class TransactResponse(_message.Message):
    __slots__ = ("records", "deleted", "seq")
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    DELETED_FIELD_NUMBER: _ClassVar[int]
    SEQ_FIELD_NUMBER: _ClassVar[int]
    records: _containers.RepeatedCompositeFieldContainer[_record_pb2.Memory]
    deleted: int
    seq: int
    def __init__(self, records: _Optional[_Iterable[_Union[_record_pb2.Memory, _Mapping]]] = ..., deleted: _Optional[int] = ..., seq: _Optional[int] = ...) -> None: ...

class ListMemoriesRequest(_message.Message):
    __slots__ = ("namespace", "filter", "order", "descending", "cursor", "limit", "include_embeddings", "max_bytes", "as_person")
    class Order(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        ORDER_UNSPECIFIED: _ClassVar[ListMemoriesRequest.Order]
        ORDER_ID: _ClassVar[ListMemoriesRequest.Order]
        ORDER_KEY: _ClassVar[ListMemoriesRequest.Order]
    ORDER_UNSPECIFIED: ListMemoriesRequest.Order
    ORDER_ID: ListMemoriesRequest.Order
    ORDER_KEY: ListMemoriesRequest.Order
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    DESCENDING_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_EMBEDDINGS_FIELD_NUMBER: _ClassVar[int]
    MAX_BYTES_FIELD_NUMBER: _ClassVar[int]
    AS_PERSON_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    filter: _record_pb2.Filter
    order: ListMemoriesRequest.Order
    descending: bool
    cursor: str
    limit: int
    include_embeddings: bool
    max_bytes: int
    as_person: bool
    def __init__(self, namespace: _Optional[str] = ..., filter: _Optional[_Union[_record_pb2.Filter, _Mapping]] = ..., order: _Optional[_Union[ListMemoriesRequest.Order, str]] = ..., descending: _Optional[bool] = ..., cursor: _Optional[str] = ..., limit: _Optional[int] = ..., include_embeddings: _Optional[bool] = ..., max_bytes: _Optional[int] = ..., as_person: _Optional[bool] = ...) -> None: ...

class ListMemoriesResponse(_message.Message):
    __slots__ = ("records", "cursor")
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    records: _containers.RepeatedCompositeFieldContainer[_record_pb2.Memory]
    cursor: str
    def __init__(self, records: _Optional[_Iterable[_Union[_record_pb2.Memory, _Mapping]]] = ..., cursor: _Optional[str] = ...) -> None: ...

class GetRequest(_message.Message):
    __slots__ = ("namespace", "collection", "id", "key", "as_of", "include_embeddings", "valid_at")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_EMBEDDINGS_FIELD_NUMBER: _ClassVar[int]
    VALID_AT_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    collection: str
    id: int
    key: str
    as_of: int
    include_embeddings: bool
    valid_at: int
    def __init__(self, namespace: _Optional[str] = ..., collection: _Optional[str] = ..., id: _Optional[int] = ..., key: _Optional[str] = ..., as_of: _Optional[int] = ..., include_embeddings: _Optional[bool] = ..., valid_at: _Optional[int] = ...) -> None: ...

class GetResponse(_message.Message):
    __slots__ = ("record",)
    RECORD_FIELD_NUMBER: _ClassVar[int]
    record: _record_pb2.Memory
    def __init__(self, record: _Optional[_Union[_record_pb2.Memory, _Mapping]] = ...) -> None: ...

class HistoryRequest(_message.Message):
    __slots__ = ("namespace", "collection", "id", "include_embeddings", "cursor", "max_bytes")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_EMBEDDINGS_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    MAX_BYTES_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    collection: str
    id: int
    include_embeddings: bool
    cursor: int
    max_bytes: int
    def __init__(self, namespace: _Optional[str] = ..., collection: _Optional[str] = ..., id: _Optional[int] = ..., include_embeddings: _Optional[bool] = ..., cursor: _Optional[int] = ..., max_bytes: _Optional[int] = ...) -> None: ...

class HistoryResponse(_message.Message):
    __slots__ = ("id", "versions", "count", "cursor")
    ID_FIELD_NUMBER: _ClassVar[int]
    VERSIONS_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    id: int
    versions: _containers.RepeatedCompositeFieldContainer[_record_pb2.Memory]
    count: int
    cursor: int
    def __init__(self, id: _Optional[int] = ..., versions: _Optional[_Iterable[_Union[_record_pb2.Memory, _Mapping]]] = ..., count: _Optional[int] = ..., cursor: _Optional[int] = ...) -> None: ...

class UpdateRequest(_message.Message):
    __slots__ = ("namespace", "collection", "id", "expected_version", "data", "tags", "importance", "confidence", "embeddings", "source", "metadata", "visibility", "occurred_at", "ended_at", "include_embeddings", "idempotency_key", "pinned", "indexed_text", "trim_history")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_VERSION_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    IMPORTANCE_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    EMBEDDINGS_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    VISIBILITY_FIELD_NUMBER: _ClassVar[int]
    OCCURRED_AT_FIELD_NUMBER: _ClassVar[int]
    ENDED_AT_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_EMBEDDINGS_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    PINNED_FIELD_NUMBER: _ClassVar[int]
    INDEXED_TEXT_FIELD_NUMBER: _ClassVar[int]
    TRIM_HISTORY_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    collection: str
    id: int
    expected_version: int
    data: str
    tags: _record_pb2.TagList
    importance: float
    confidence: float
    embeddings: _containers.RepeatedCompositeFieldContainer[_record_pb2.Vector]
    source: str
    metadata: str
    visibility: _record_pb2.Visibility
    occurred_at: int
    ended_at: int
    include_embeddings: bool
    idempotency_key: str
    pinned: bool
    indexed_text: str
    trim_history: bool
    def __init__(self, namespace: _Optional[str] = ..., collection: _Optional[str] = ..., id: _Optional[int] = ..., expected_version: _Optional[int] = ..., data: _Optional[str] = ..., tags: _Optional[_Union[_record_pb2.TagList, _Mapping]] = ..., importance: _Optional[float] = ..., confidence: _Optional[float] = ..., embeddings: _Optional[_Iterable[_Union[_record_pb2.Vector, _Mapping]]] = ..., source: _Optional[str] = ..., metadata: _Optional[str] = ..., visibility: _Optional[_Union[_record_pb2.Visibility, str]] = ..., occurred_at: _Optional[int] = ..., ended_at: _Optional[int] = ..., include_embeddings: _Optional[bool] = ..., idempotency_key: _Optional[str] = ..., pinned: _Optional[bool] = ..., indexed_text: _Optional[str] = ..., trim_history: _Optional[bool] = ...) -> None: ...

class UpdateResponse(_message.Message):
    __slots__ = ("record",)
    RECORD_FIELD_NUMBER: _ClassVar[int]
    record: _record_pb2.Memory
    def __init__(self, record: _Optional[_Union[_record_pb2.Memory, _Mapping]] = ...) -> None: ...

class DeleteRequest(_message.Message):
    __slots__ = ("namespace", "collection", "id", "expected_version", "idempotency_key", "key", "if_present")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_VERSION_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    IF_PRESENT_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    collection: str
    id: int
    expected_version: int
    idempotency_key: str
    key: str
    if_present: bool
    def __init__(self, namespace: _Optional[str] = ..., collection: _Optional[str] = ..., id: _Optional[int] = ..., expected_version: _Optional[int] = ..., idempotency_key: _Optional[str] = ..., key: _Optional[str] = ..., if_present: _Optional[bool] = ...) -> None: ...

class DeleteResponse(_message.Message):
    __slots__ = ("id", "deleted")
    ID_FIELD_NUMBER: _ClassVar[int]
    DELETED_FIELD_NUMBER: _ClassVar[int]
    id: int
    deleted: bool
    def __init__(self, id: _Optional[int] = ..., deleted: _Optional[bool] = ...) -> None: ...

class DeleteMatchingRequest(_message.Message):
    __slots__ = ("namespace", "filter")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    filter: _record_pb2.Filter
    def __init__(self, namespace: _Optional[str] = ..., filter: _Optional[_Union[_record_pb2.Filter, _Mapping]] = ...) -> None: ...

class DeleteMatchingResponse(_message.Message):
    __slots__ = ("deleted",)
    DELETED_FIELD_NUMBER: _ClassVar[int]
    deleted: int
    def __init__(self, deleted: _Optional[int] = ...) -> None: ...

class CountRequest(_message.Message):
    __slots__ = ("namespace", "filter", "deleted", "as_person")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    DELETED_FIELD_NUMBER: _ClassVar[int]
    AS_PERSON_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    filter: _record_pb2.Filter
    deleted: bool
    as_person: bool
    def __init__(self, namespace: _Optional[str] = ..., filter: _Optional[_Union[_record_pb2.Filter, _Mapping]] = ..., deleted: _Optional[bool] = ..., as_person: _Optional[bool] = ...) -> None: ...

class CountResponse(_message.Message):
    __slots__ = ("count", "capped")
    COUNT_FIELD_NUMBER: _ClassVar[int]
    CAPPED_FIELD_NUMBER: _ClassVar[int]
    count: int
    capped: bool
    def __init__(self, count: _Optional[int] = ..., capped: _Optional[bool] = ...) -> None: ...

class SearchRequest(_message.Message):
    __slots__ = ("namespace", "filter", "query", "embedding", "top_k", "offset", "min_score", "half_life_ms", "order", "track_usage", "explain", "include_embeddings", "as_json", "as_person")
    class Order(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        ORDER_UNSPECIFIED: _ClassVar[SearchRequest.Order]
        ORDER_OLDEST: _ClassVar[SearchRequest.Order]
        ORDER_NEWEST: _ClassVar[SearchRequest.Order]
    ORDER_UNSPECIFIED: SearchRequest.Order
    ORDER_OLDEST: SearchRequest.Order
    ORDER_NEWEST: SearchRequest.Order
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    EMBEDDING_FIELD_NUMBER: _ClassVar[int]
    TOP_K_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    MIN_SCORE_FIELD_NUMBER: _ClassVar[int]
    HALF_LIFE_MS_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    TRACK_USAGE_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_EMBEDDINGS_FIELD_NUMBER: _ClassVar[int]
    AS_JSON_FIELD_NUMBER: _ClassVar[int]
    AS_PERSON_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    filter: _record_pb2.Filter
    query: str
    embedding: _record_pb2.Vector
    top_k: int
    offset: int
    min_score: float
    half_life_ms: int
    order: SearchRequest.Order
    track_usage: bool
    explain: bool
    include_embeddings: bool
    as_json: bool
    as_person: bool
    def __init__(self, namespace: _Optional[str] = ..., filter: _Optional[_Union[_record_pb2.Filter, _Mapping]] = ..., query: _Optional[str] = ..., embedding: _Optional[_Union[_record_pb2.Vector, _Mapping]] = ..., top_k: _Optional[int] = ..., offset: _Optional[int] = ..., min_score: _Optional[float] = ..., half_life_ms: _Optional[int] = ..., order: _Optional[_Union[SearchRequest.Order, str]] = ..., track_usage: _Optional[bool] = ..., explain: _Optional[bool] = ..., include_embeddings: _Optional[bool] = ..., as_json: _Optional[bool] = ..., as_person: _Optional[bool] = ...) -> None: ...

class SearchResponse(_message.Message):
    __slots__ = ("records", "total", "records_json")
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    RECORDS_JSON_FIELD_NUMBER: _ClassVar[int]
    records: _containers.RepeatedCompositeFieldContainer[_record_pb2.Memory]
    total: int
    records_json: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, records: _Optional[_Iterable[_Union[_record_pb2.Memory, _Mapping]]] = ..., total: _Optional[int] = ..., records_json: _Optional[_Iterable[bytes]] = ...) -> None: ...

class RecallRequest(_message.Message):
    __slots__ = ("namespace", "filter", "query", "top_k", "budget_tokens", "deadline_ms", "track_usage", "explain", "include_embeddings", "namespaces", "unprompted", "exclude_ids", "max_per_session", "asked_at", "fusion", "without", "as_person")
    class Fusion(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        FUSION_UNSPECIFIED: _ClassVar[RecallRequest.Fusion]
        FUSION_SCORE: _ClassVar[RecallRequest.Fusion]
        FUSION_RANK: _ClassVar[RecallRequest.Fusion]
    FUSION_UNSPECIFIED: RecallRequest.Fusion
    FUSION_SCORE: RecallRequest.Fusion
    FUSION_RANK: RecallRequest.Fusion
    class Stage(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        STAGE_UNSPECIFIED: _ClassVar[RecallRequest.Stage]
        STAGE_WORDS: _ClassVar[RecallRequest.Stage]
        STAGE_MEANING: _ClassVar[RecallRequest.Stage]
        STAGE_GRAPH: _ClassVar[RecallRequest.Stage]
        STAGE_NEIGHBOURS: _ClassVar[RecallRequest.Stage]
        STAGE_SESSION: _ClassVar[RecallRequest.Stage]
        STAGE_SPEAKER: _ClassVar[RecallRequest.Stage]
        STAGE_DETAIL: _ClassVar[RecallRequest.Stage]
        STAGE_DATES: _ClassVar[RecallRequest.Stage]
        STAGE_ENDING: _ClassVar[RecallRequest.Stage]
        STAGE_RERANK: _ClassVar[RecallRequest.Stage]
        STAGE_AMENDMENT: _ClassVar[RecallRequest.Stage]
        STAGE_DUPLICATES: _ClassVar[RecallRequest.Stage]
    STAGE_UNSPECIFIED: RecallRequest.Stage
    STAGE_WORDS: RecallRequest.Stage
    STAGE_MEANING: RecallRequest.Stage
    STAGE_GRAPH: RecallRequest.Stage
    STAGE_NEIGHBOURS: RecallRequest.Stage
    STAGE_SESSION: RecallRequest.Stage
    STAGE_SPEAKER: RecallRequest.Stage
    STAGE_DETAIL: RecallRequest.Stage
    STAGE_DATES: RecallRequest.Stage
    STAGE_ENDING: RecallRequest.Stage
    STAGE_RERANK: RecallRequest.Stage
    STAGE_AMENDMENT: RecallRequest.Stage
    STAGE_DUPLICATES: RecallRequest.Stage
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    QUERY_FIELD_NUMBER: _ClassVar[int]
    TOP_K_FIELD_NUMBER: _ClassVar[int]
    BUDGET_TOKENS_FIELD_NUMBER: _ClassVar[int]
    DEADLINE_MS_FIELD_NUMBER: _ClassVar[int]
    TRACK_USAGE_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_EMBEDDINGS_FIELD_NUMBER: _ClassVar[int]
    NAMESPACES_FIELD_NUMBER: _ClassVar[int]
    UNPROMPTED_FIELD_NUMBER: _ClassVar[int]
    EXCLUDE_IDS_FIELD_NUMBER: _ClassVar[int]
    MAX_PER_SESSION_FIELD_NUMBER: _ClassVar[int]
    ASKED_AT_FIELD_NUMBER: _ClassVar[int]
    FUSION_FIELD_NUMBER: _ClassVar[int]
    WITHOUT_FIELD_NUMBER: _ClassVar[int]
    AS_PERSON_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    filter: _record_pb2.Filter
    query: str
    top_k: int
    budget_tokens: int
    deadline_ms: int
    track_usage: bool
    explain: bool
    include_embeddings: bool
    namespaces: _containers.RepeatedScalarFieldContainer[str]
    unprompted: bool
    exclude_ids: _containers.RepeatedScalarFieldContainer[int]
    max_per_session: int
    asked_at: int
    fusion: RecallRequest.Fusion
    without: _containers.RepeatedScalarFieldContainer[RecallRequest.Stage]
    as_person: bool
    def __init__(self, namespace: _Optional[str] = ..., filter: _Optional[_Union[_record_pb2.Filter, _Mapping]] = ..., query: _Optional[str] = ..., top_k: _Optional[int] = ..., budget_tokens: _Optional[int] = ..., deadline_ms: _Optional[int] = ..., track_usage: _Optional[bool] = ..., explain: _Optional[bool] = ..., include_embeddings: _Optional[bool] = ..., namespaces: _Optional[_Iterable[str]] = ..., unprompted: _Optional[bool] = ..., exclude_ids: _Optional[_Iterable[int]] = ..., max_per_session: _Optional[int] = ..., asked_at: _Optional[int] = ..., fusion: _Optional[_Union[RecallRequest.Fusion, str]] = ..., without: _Optional[_Iterable[_Union[RecallRequest.Stage, str]]] = ..., as_person: _Optional[bool] = ...) -> None: ...

class RecallResponse(_message.Message):
    __slots__ = ("records", "context", "tokens", "degraded", "degraded_reasons", "left_out")
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    DEGRADED_FIELD_NUMBER: _ClassVar[int]
    DEGRADED_REASONS_FIELD_NUMBER: _ClassVar[int]
    LEFT_OUT_FIELD_NUMBER: _ClassVar[int]
    records: _containers.RepeatedCompositeFieldContainer[_record_pb2.Memory]
    context: str
    tokens: int
    degraded: bool
    degraded_reasons: _containers.RepeatedScalarFieldContainer[str]
    left_out: _containers.RepeatedCompositeFieldContainer[LeftOut]
    def __init__(self, records: _Optional[_Iterable[_Union[_record_pb2.Memory, _Mapping]]] = ..., context: _Optional[str] = ..., tokens: _Optional[int] = ..., degraded: _Optional[bool] = ..., degraded_reasons: _Optional[_Iterable[str]] = ..., left_out: _Optional[_Iterable[_Union[LeftOut, _Mapping]]] = ...) -> None: ...

class LeftOut(_message.Message):
    __slots__ = ("id", "reason", "score", "relevance")
    class Reason(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        REASON_UNSPECIFIED: _ClassVar[LeftOut.Reason]
        REASON_EXCLUDED: _ClassVar[LeftOut.Reason]
        REASON_SUPERSEDED: _ClassVar[LeftOut.Reason]
        REASON_SESSION_CAP: _ClassVar[LeftOut.Reason]
        REASON_UNLIKELY: _ClassVar[LeftOut.Reason]
        REASON_DUPLICATE: _ClassVar[LeftOut.Reason]
        REASON_BUDGET: _ClassVar[LeftOut.Reason]
    REASON_UNSPECIFIED: LeftOut.Reason
    REASON_EXCLUDED: LeftOut.Reason
    REASON_SUPERSEDED: LeftOut.Reason
    REASON_SESSION_CAP: LeftOut.Reason
    REASON_UNLIKELY: LeftOut.Reason
    REASON_DUPLICATE: LeftOut.Reason
    REASON_BUDGET: LeftOut.Reason
    ID_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    RELEVANCE_FIELD_NUMBER: _ClassVar[int]
    id: int
    reason: LeftOut.Reason
    score: float
    relevance: float
    def __init__(self, id: _Optional[int] = ..., reason: _Optional[_Union[LeftOut.Reason, str]] = ..., score: _Optional[float] = ..., relevance: _Optional[float] = ...) -> None: ...

class ListWorkingRequest(_message.Message):
    __slots__ = ("namespace", "session_id", "include_embeddings")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_EMBEDDINGS_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    session_id: str
    include_embeddings: bool
    def __init__(self, namespace: _Optional[str] = ..., session_id: _Optional[str] = ..., include_embeddings: _Optional[bool] = ...) -> None: ...

class ListWorkingResponse(_message.Message):
    __slots__ = ("records",)
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    records: _containers.RepeatedCompositeFieldContainer[_record_pb2.Memory]
    def __init__(self, records: _Optional[_Iterable[_Union[_record_pb2.Memory, _Mapping]]] = ...) -> None: ...

class PromoteRequest(_message.Message):
    __slots__ = ("namespace", "session_id", "working_id", "to_type", "include_embeddings", "idempotency_key")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    WORKING_ID_FIELD_NUMBER: _ClassVar[int]
    TO_TYPE_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_EMBEDDINGS_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    session_id: str
    working_id: int
    to_type: _record_pb2.MemoryType
    include_embeddings: bool
    idempotency_key: str
    def __init__(self, namespace: _Optional[str] = ..., session_id: _Optional[str] = ..., working_id: _Optional[int] = ..., to_type: _Optional[_Union[_record_pb2.MemoryType, str]] = ..., include_embeddings: _Optional[bool] = ..., idempotency_key: _Optional[str] = ...) -> None: ...

class PromoteResponse(_message.Message):
    __slots__ = ("record",)
    RECORD_FIELD_NUMBER: _ClassVar[int]
    record: _record_pb2.Memory
    def __init__(self, record: _Optional[_Union[_record_pb2.Memory, _Mapping]] = ...) -> None: ...

class RelateRequest(_message.Message):
    __slots__ = ("namespace", "collection", "from_id", "to_id", "kind", "occurred_at", "ended_at", "remove")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    FROM_ID_FIELD_NUMBER: _ClassVar[int]
    TO_ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    OCCURRED_AT_FIELD_NUMBER: _ClassVar[int]
    ENDED_AT_FIELD_NUMBER: _ClassVar[int]
    REMOVE_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    collection: str
    from_id: int
    to_id: int
    kind: str
    occurred_at: int
    ended_at: int
    remove: bool
    def __init__(self, namespace: _Optional[str] = ..., collection: _Optional[str] = ..., from_id: _Optional[int] = ..., to_id: _Optional[int] = ..., kind: _Optional[str] = ..., occurred_at: _Optional[int] = ..., ended_at: _Optional[int] = ..., remove: _Optional[bool] = ...) -> None: ...

class RelateResponse(_message.Message):
    __slots__ = ("relationship",)
    RELATIONSHIP_FIELD_NUMBER: _ClassVar[int]
    relationship: _record_pb2.Edge
    def __init__(self, relationship: _Optional[_Union[_record_pb2.Edge, _Mapping]] = ...) -> None: ...

class TraverseRequest(_message.Message):
    __slots__ = ("namespace", "collection", "id", "depth", "kinds", "direction", "include_embeddings", "as_of", "valid_at", "as_person")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    DIRECTION_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_EMBEDDINGS_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    VALID_AT_FIELD_NUMBER: _ClassVar[int]
    AS_PERSON_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    collection: str
    id: int
    depth: int
    kinds: _containers.RepeatedScalarFieldContainer[str]
    direction: _record_pb2.Direction
    include_embeddings: bool
    as_of: int
    valid_at: int
    as_person: bool
    def __init__(self, namespace: _Optional[str] = ..., collection: _Optional[str] = ..., id: _Optional[int] = ..., depth: _Optional[int] = ..., kinds: _Optional[_Iterable[str]] = ..., direction: _Optional[_Union[_record_pb2.Direction, str]] = ..., include_embeddings: _Optional[bool] = ..., as_of: _Optional[int] = ..., valid_at: _Optional[int] = ..., as_person: _Optional[bool] = ...) -> None: ...

class TraverseResponse(_message.Message):
    __slots__ = ("records", "total", "capped")
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    CAPPED_FIELD_NUMBER: _ClassVar[int]
    records: _containers.RepeatedCompositeFieldContainer[_record_pb2.Memory]
    total: int
    capped: bool
    def __init__(self, records: _Optional[_Iterable[_Union[_record_pb2.Memory, _Mapping]]] = ..., total: _Optional[int] = ..., capped: _Optional[bool] = ...) -> None: ...

class ConsolidateRequest(_message.Message):
    __slots__ = ("namespace", "collection", "min_similarity", "dry_run")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    MIN_SIMILARITY_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    collection: str
    min_similarity: float
    dry_run: bool
    def __init__(self, namespace: _Optional[str] = ..., collection: _Optional[str] = ..., min_similarity: _Optional[float] = ..., dry_run: _Optional[bool] = ...) -> None: ...

class ConsolidateResponse(_message.Message):
    __slots__ = ("clusters", "merged", "dry_run")
    CLUSTERS_FIELD_NUMBER: _ClassVar[int]
    MERGED_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    clusters: int
    merged: int
    dry_run: bool
    def __init__(self, clusters: _Optional[int] = ..., merged: _Optional[int] = ..., dry_run: _Optional[bool] = ...) -> None: ...

class ForgetRequest(_message.Message):
    __slots__ = ("namespace", "collection", "type", "half_life_ms", "min_retention", "usage_weight", "max_forget", "dry_run")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    HALF_LIFE_MS_FIELD_NUMBER: _ClassVar[int]
    MIN_RETENTION_FIELD_NUMBER: _ClassVar[int]
    USAGE_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    MAX_FORGET_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    collection: str
    type: _record_pb2.MemoryType
    half_life_ms: int
    min_retention: float
    usage_weight: float
    max_forget: int
    dry_run: bool
    def __init__(self, namespace: _Optional[str] = ..., collection: _Optional[str] = ..., type: _Optional[_Union[_record_pb2.MemoryType, str]] = ..., half_life_ms: _Optional[int] = ..., min_retention: _Optional[float] = ..., usage_weight: _Optional[float] = ..., max_forget: _Optional[int] = ..., dry_run: _Optional[bool] = ...) -> None: ...

class ForgetResponse(_message.Message):
    __slots__ = ("scanned", "forgotten", "dry_run", "usage_weight")
    SCANNED_FIELD_NUMBER: _ClassVar[int]
    FORGOTTEN_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    USAGE_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    scanned: int
    forgotten: int
    dry_run: bool
    usage_weight: float
    def __init__(self, scanned: _Optional[int] = ..., forgotten: _Optional[int] = ..., dry_run: _Optional[bool] = ..., usage_weight: _Optional[float] = ...) -> None: ...

class ExportRequest(_message.Message):
    __slots__ = ("namespace", "collection", "after_id", "limit", "include_embeddings", "history", "max_bytes")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    AFTER_ID_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_EMBEDDINGS_FIELD_NUMBER: _ClassVar[int]
    HISTORY_FIELD_NUMBER: _ClassVar[int]
    MAX_BYTES_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    collection: str
    after_id: int
    limit: int
    include_embeddings: bool
    history: bool
    max_bytes: int
    def __init__(self, namespace: _Optional[str] = ..., collection: _Optional[str] = ..., after_id: _Optional[int] = ..., limit: _Optional[int] = ..., include_embeddings: _Optional[bool] = ..., history: _Optional[bool] = ..., max_bytes: _Optional[int] = ...) -> None: ...

class ExportResponse(_message.Message):
    __slots__ = ("namespace", "records", "count", "cursor", "has_more", "collections", "history_cursor")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    HAS_MORE_FIELD_NUMBER: _ClassVar[int]
    COLLECTIONS_FIELD_NUMBER: _ClassVar[int]
    HISTORY_CURSOR_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    records: _containers.RepeatedCompositeFieldContainer[_record_pb2.Memory]
    count: int
    cursor: int
    has_more: bool
    collections: _containers.RepeatedScalarFieldContainer[str]
    history_cursor: int
    def __init__(self, namespace: _Optional[str] = ..., records: _Optional[_Iterable[_Union[_record_pb2.Memory, _Mapping]]] = ..., count: _Optional[int] = ..., cursor: _Optional[int] = ..., has_more: _Optional[bool] = ..., collections: _Optional[_Iterable[str]] = ..., history_cursor: _Optional[int] = ...) -> None: ...

class PurgeRequest(_message.Message):
    __slots__ = ("namespace", "dry_run", "compact")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    COMPACT_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    dry_run: bool
    compact: bool
    def __init__(self, namespace: _Optional[str] = ..., dry_run: _Optional[bool] = ..., compact: _Optional[bool] = ...) -> None: ...

class PurgeResponse(_message.Message):
    __slots__ = ("namespace", "purged", "dry_run", "compacted", "snapshots")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    PURGED_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    COMPACTED_FIELD_NUMBER: _ClassVar[int]
    SNAPSHOTS_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    purged: int
    dry_run: bool
    compacted: bool
    snapshots: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, namespace: _Optional[str] = ..., purged: _Optional[int] = ..., dry_run: _Optional[bool] = ..., compacted: _Optional[bool] = ..., snapshots: _Optional[_Iterable[str]] = ...) -> None: ...

class NamespaceListRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class NamespaceListResponse(_message.Message):
    __slots__ = ("namespaces", "missing_shards")
    NAMESPACES_FIELD_NUMBER: _ClassVar[int]
    MISSING_SHARDS_FIELD_NUMBER: _ClassVar[int]
    namespaces: _containers.RepeatedCompositeFieldContainer[_stats_pb2.NamespaceUsage]
    missing_shards: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, namespaces: _Optional[_Iterable[_Union[_stats_pb2.NamespaceUsage, _Mapping]]] = ..., missing_shards: _Optional[_Iterable[int]] = ...) -> None: ...

class NamespaceRenameRequest(_message.Message):
    __slots__ = ("old_name", "new_name")
    OLD_NAME_FIELD_NUMBER: _ClassVar[int]
    NEW_NAME_FIELD_NUMBER: _ClassVar[int]
    old_name: str
    new_name: str
    def __init__(self, old_name: _Optional[str] = ..., new_name: _Optional[str] = ...) -> None: ...

class NamespaceRenameResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
