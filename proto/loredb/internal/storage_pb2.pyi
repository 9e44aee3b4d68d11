from loredb.internal import routing_pb2 as _routing_pb2
from loredb.v1 import agent_pb2 as _agent_pb2
from loredb.v1 import changes_pb2 as _changes_pb2
from loredb.v1 import cluster_pb2 as _cluster_pb2
from loredb.v1 import copy_pb2 as _copy_pb2
from loredb.v1 import curation_pb2 as _curation_pb2
from loredb.v1 import ingest_pb2 as _ingest_pb2
from loredb.v1 import memory_pb2 as _memory_pb2
from loredb.v1 import options_pb2 as _options_pb2
from loredb.v1 import record_pb2 as _record_pb2
from loredb.v1 import safety_pb2 as _safety_pb2
from loredb.v1 import sessions_pb2 as _sessions_pb2
from loredb.v1 import stats_pb2 as _stats_pb2
from loredb.v1 import sync_pb2 as _sync_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Weighting(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    WEIGHTING_UNSPECIFIED: _ClassVar[Weighting]
    WEIGHTING_SEARCH: _ClassVar[Weighting]
    WEIGHTING_RECALL: _ClassVar[Weighting]

class Trait(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TRAIT_UNSPECIFIED: _ClassVar[Trait]
    TRAIT_TURN: _ClassVar[Trait]
    TRAIT_ASKS: _ClassVar[Trait]
    TRAIT_TELLS_TIME: _ClassVar[Trait]
    TRAIT_OTHER_SPEAKER: _ClassVar[Trait]
    TRAIT_ENDED: _ClassVar[Trait]
WEIGHTING_UNSPECIFIED: Weighting
WEIGHTING_SEARCH: Weighting
WEIGHTING_RECALL: Weighting
TRAIT_UNSPECIFIED: Trait
TRAIT_TURN: Trait
TRAIT_ASKS: Trait
TRAIT_TELLS_TIME: Trait
TRAIT_OTHER_SPEAKER: Trait
TRAIT_ENDED: Trait

class Mutation(_message.Message):
    __slots__ = ("insert", "update", "delete", "relate", "promote", "feedback", "check", "supersede", "undo", "archive", "mentions", "best_effort", "if_absent", "by_server", "keeps_evidence", "captured")
    INSERT_FIELD_NUMBER: _ClassVar[int]
    UPDATE_FIELD_NUMBER: _ClassVar[int]
    DELETE_FIELD_NUMBER: _ClassVar[int]
    RELATE_FIELD_NUMBER: _ClassVar[int]
    PROMOTE_FIELD_NUMBER: _ClassVar[int]
    FEEDBACK_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    SUPERSEDE_FIELD_NUMBER: _ClassVar[int]
    UNDO_FIELD_NUMBER: _ClassVar[int]
    ARCHIVE_FIELD_NUMBER: _ClassVar[int]
    MENTIONS_FIELD_NUMBER: _ClassVar[int]
    BEST_EFFORT_FIELD_NUMBER: _ClassVar[int]
    IF_ABSENT_FIELD_NUMBER: _ClassVar[int]
    BY_SERVER_FIELD_NUMBER: _ClassVar[int]
    KEEPS_EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    CAPTURED_FIELD_NUMBER: _ClassVar[int]
    insert: _record_pb2.Memory
    update: _memory_pb2.UpdateRequest
    delete: _memory_pb2.DeleteRequest
    relate: _memory_pb2.RelateRequest
    promote: _memory_pb2.PromoteRequest
    feedback: _agent_pb2.FeedbackRequest
    check: _memory_pb2.Condition
    supersede: _memory_pb2.RelateRequest
    undo: _curation_pb2.UndoRequest
    archive: _memory_pb2.DeleteRequest
    mentions: Mentions
    best_effort: bool
    if_absent: bool
    by_server: bool
    keeps_evidence: bool
    captured: bool
    def __init__(self, insert: _Optional[_Union[_record_pb2.Memory, _Mapping]] = ..., update: _Optional[_Union[_memory_pb2.UpdateRequest, _Mapping]] = ..., delete: _Optional[_Union[_memory_pb2.DeleteRequest, _Mapping]] = ..., relate: _Optional[_Union[_memory_pb2.RelateRequest, _Mapping]] = ..., promote: _Optional[_Union[_memory_pb2.PromoteRequest, _Mapping]] = ..., feedback: _Optional[_Union[_agent_pb2.FeedbackRequest, _Mapping]] = ..., check: _Optional[_Union[_memory_pb2.Condition, _Mapping]] = ..., supersede: _Optional[_Union[_memory_pb2.RelateRequest, _Mapping]] = ..., undo: _Optional[_Union[_curation_pb2.UndoRequest, _Mapping]] = ..., archive: _Optional[_Union[_memory_pb2.DeleteRequest, _Mapping]] = ..., mentions: _Optional[_Union[Mentions, _Mapping]] = ..., best_effort: _Optional[bool] = ..., if_absent: _Optional[bool] = ..., by_server: _Optional[bool] = ..., keeps_evidence: _Optional[bool] = ..., captured: _Optional[bool] = ...) -> None: ...

class Mentions(_message.Message):
    __slots__ = ("id", "entities", "text")
    class EntitiesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    ID_FIELD_NUMBER: _ClassVar[int]
    ENTITIES_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    id: int
    entities: _containers.ScalarMap[str, str]
    text: str
    def __init__(self, id: _Optional[int] = ..., entities: _Optional[_Mapping[str, str]] = ..., text: _Optional[str] = ...) -> None: ...

class WriteRequest(_message.Message):
    __slots__ = ("mutations", "idempotency_key", "include_embeddings", "action", "subject", "subject_user", "dry_run", "namespace", "ids_only", "as_json")
    MUTATIONS_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_EMBEDDINGS_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_USER_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    IDS_ONLY_FIELD_NUMBER: _ClassVar[int]
    AS_JSON_FIELD_NUMBER: _ClassVar[int]
    mutations: _containers.RepeatedCompositeFieldContainer[Mutation]
    idempotency_key: str
    include_embeddings: bool
    action: str
    subject: str
    subject_user: str
    dry_run: bool
    namespace: str
    ids_only: bool
    as_json: bool
    def __init__(self, mutations: _Optional[_Iterable[_Union[Mutation, _Mapping]]] = ..., idempotency_key: _Optional[str] = ..., include_embeddings: _Optional[bool] = ..., action: _Optional[str] = ..., subject: _Optional[str] = ..., subject_user: _Optional[str] = ..., dry_run: _Optional[bool] = ..., namespace: _Optional[str] = ..., ids_only: _Optional[bool] = ..., as_json: _Optional[bool] = ...) -> None: ...

class WriteResponse(_message.Message):
    __slots__ = ("records", "deleted", "existing", "seq", "ids", "records_json")
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    DELETED_FIELD_NUMBER: _ClassVar[int]
    EXISTING_FIELD_NUMBER: _ClassVar[int]
    SEQ_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    RECORDS_JSON_FIELD_NUMBER: _ClassVar[int]
    records: _containers.RepeatedCompositeFieldContainer[_record_pb2.Memory]
    deleted: int
    existing: _containers.RepeatedScalarFieldContainer[int]
    seq: int
    ids: _containers.RepeatedScalarFieldContainer[int]
    records_json: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, records: _Optional[_Iterable[_Union[_record_pb2.Memory, _Mapping]]] = ..., deleted: _Optional[int] = ..., existing: _Optional[_Iterable[int]] = ..., seq: _Optional[int] = ..., ids: _Optional[_Iterable[int]] = ..., records_json: _Optional[_Iterable[bytes]] = ...) -> None: ...

class ReadRequest(_message.Message):
    __slots__ = ("namespace", "collection", "ids", "key", "locators", "as_of", "include_embeddings", "include_usage", "track_usage", "exporting", "valid_at", "with_entities", "with_deleted", "max_bytes", "without_edges", "as_json", "skip_unavailable")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    LOCATORS_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_EMBEDDINGS_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_USAGE_FIELD_NUMBER: _ClassVar[int]
    TRACK_USAGE_FIELD_NUMBER: _ClassVar[int]
    EXPORTING_FIELD_NUMBER: _ClassVar[int]
    VALID_AT_FIELD_NUMBER: _ClassVar[int]
    WITH_ENTITIES_FIELD_NUMBER: _ClassVar[int]
    WITH_DELETED_FIELD_NUMBER: _ClassVar[int]
    MAX_BYTES_FIELD_NUMBER: _ClassVar[int]
    WITHOUT_EDGES_FIELD_NUMBER: _ClassVar[int]
    AS_JSON_FIELD_NUMBER: _ClassVar[int]
    SKIP_UNAVAILABLE_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    collection: str
    ids: _containers.RepeatedScalarFieldContainer[int]
    key: str
    locators: _containers.RepeatedScalarFieldContainer[int]
    as_of: int
    include_embeddings: bool
    include_usage: bool
    track_usage: bool
    exporting: bool
    valid_at: int
    with_entities: bool
    with_deleted: bool
    max_bytes: int
    without_edges: bool
    as_json: bool
    skip_unavailable: bool
    def __init__(self, namespace: _Optional[str] = ..., collection: _Optional[str] = ..., ids: _Optional[_Iterable[int]] = ..., key: _Optional[str] = ..., locators: _Optional[_Iterable[int]] = ..., as_of: _Optional[int] = ..., include_embeddings: _Optional[bool] = ..., include_usage: _Optional[bool] = ..., track_usage: _Optional[bool] = ..., exporting: _Optional[bool] = ..., valid_at: _Optional[int] = ..., with_entities: _Optional[bool] = ..., with_deleted: _Optional[bool] = ..., max_bytes: _Optional[int] = ..., without_edges: _Optional[bool] = ..., as_json: _Optional[bool] = ..., skip_unavailable: _Optional[bool] = ...) -> None: ...

class ReadResponse(_message.Message):
    __slots__ = ("records", "truncated", "records_json")
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    RECORDS_JSON_FIELD_NUMBER: _ClassVar[int]
    records: _containers.RepeatedCompositeFieldContainer[_record_pb2.Memory]
    truncated: bool
    records_json: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, records: _Optional[_Iterable[_Union[_record_pb2.Memory, _Mapping]]] = ..., truncated: _Optional[bool] = ..., records_json: _Optional[_Iterable[bytes]] = ...) -> None: ...

class NoteUsageRequest(_message.Message):
    __slots__ = ("locators", "namespace", "tally")
    LOCATORS_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    TALLY_FIELD_NUMBER: _ClassVar[int]
    locators: _containers.RepeatedScalarFieldContainer[int]
    namespace: str
    tally: _curation_pb2.Tally
    def __init__(self, locators: _Optional[_Iterable[int]] = ..., namespace: _Optional[str] = ..., tally: _Optional[_Union[_curation_pb2.Tally, _Mapping]] = ...) -> None: ...

class NoteUsageResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class CandidatesRequest(_message.Message):
    __slots__ = ("namespace", "filter", "text", "bm25_b", "vector", "model", "min_similarity", "limit", "weighting", "half_life_ms", "context", "similar_to", "below_id")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    BM25_B_FIELD_NUMBER: _ClassVar[int]
    VECTOR_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    MIN_SIMILARITY_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    WEIGHTING_FIELD_NUMBER: _ClassVar[int]
    HALF_LIFE_MS_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    SIMILAR_TO_FIELD_NUMBER: _ClassVar[int]
    BELOW_ID_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    filter: _record_pb2.Filter
    text: str
    bm25_b: float
    vector: _record_pb2.Vector
    model: str
    min_similarity: float
    limit: int
    weighting: Weighting
    half_life_ms: int
    context: Context
    similar_to: int
    below_id: int
    def __init__(self, namespace: _Optional[str] = ..., filter: _Optional[_Union[_record_pb2.Filter, _Mapping]] = ..., text: _Optional[str] = ..., bm25_b: _Optional[float] = ..., vector: _Optional[_Union[_record_pb2.Vector, _Mapping]] = ..., model: _Optional[str] = ..., min_similarity: _Optional[float] = ..., limit: _Optional[int] = ..., weighting: _Optional[_Union[Weighting, str]] = ..., half_life_ms: _Optional[int] = ..., context: _Optional[_Union[Context, _Mapping]] = ..., similar_to: _Optional[int] = ..., below_id: _Optional[int] = ...) -> None: ...

class Context(_message.Message):
    __slots__ = ("namespaces", "current_only", "vector_wait_ms", "index_wait_ms", "names", "speakers", "turns", "span_start", "span_end", "words_only", "best_by_words")
    NAMESPACES_FIELD_NUMBER: _ClassVar[int]
    CURRENT_ONLY_FIELD_NUMBER: _ClassVar[int]
    VECTOR_WAIT_MS_FIELD_NUMBER: _ClassVar[int]
    INDEX_WAIT_MS_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    SPEAKERS_FIELD_NUMBER: _ClassVar[int]
    TURNS_FIELD_NUMBER: _ClassVar[int]
    SPAN_START_FIELD_NUMBER: _ClassVar[int]
    SPAN_END_FIELD_NUMBER: _ClassVar[int]
    WORDS_ONLY_FIELD_NUMBER: _ClassVar[int]
    BEST_BY_WORDS_FIELD_NUMBER: _ClassVar[int]
    namespaces: _containers.RepeatedScalarFieldContainer[str]
    current_only: bool
    vector_wait_ms: int
    index_wait_ms: int
    names: str
    speakers: str
    turns: bool
    span_start: int
    span_end: int
    words_only: bool
    best_by_words: WordRanking
    def __init__(self, namespaces: _Optional[_Iterable[str]] = ..., current_only: _Optional[bool] = ..., vector_wait_ms: _Optional[int] = ..., index_wait_ms: _Optional[int] = ..., names: _Optional[str] = ..., speakers: _Optional[str] = ..., turns: _Optional[bool] = ..., span_start: _Optional[int] = ..., span_end: _Optional[int] = ..., words_only: _Optional[bool] = ..., best_by_words: _Optional[_Union[WordRanking, _Mapping]] = ...) -> None: ...

class WordRanking(_message.Message):
    __slots__ = ("locators",)
    LOCATORS_FIELD_NUMBER: _ClassVar[int]
    locators: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, locators: _Optional[_Iterable[int]] = ...) -> None: ...

class CandidatesResponse(_message.Message):
    __slots__ = ("locators", "ids", "weights", "bm25", "similarities", "coverage", "names", "times", "lengths", "sessions", "turns", "session_bm25", "traits", "links", "records", "unembedded", "partial", "missing_shards", "best_by_words")
    LOCATORS_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    BM25_FIELD_NUMBER: _ClassVar[int]
    SIMILARITIES_FIELD_NUMBER: _ClassVar[int]
    COVERAGE_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    TIMES_FIELD_NUMBER: _ClassVar[int]
    LENGTHS_FIELD_NUMBER: _ClassVar[int]
    SESSIONS_FIELD_NUMBER: _ClassVar[int]
    TURNS_FIELD_NUMBER: _ClassVar[int]
    SESSION_BM25_FIELD_NUMBER: _ClassVar[int]
    TRAITS_FIELD_NUMBER: _ClassVar[int]
    LINKS_FIELD_NUMBER: _ClassVar[int]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    UNEMBEDDED_FIELD_NUMBER: _ClassVar[int]
    PARTIAL_FIELD_NUMBER: _ClassVar[int]
    MISSING_SHARDS_FIELD_NUMBER: _ClassVar[int]
    BEST_BY_WORDS_FIELD_NUMBER: _ClassVar[int]
    locators: _containers.RepeatedScalarFieldContainer[int]
    ids: _containers.RepeatedScalarFieldContainer[int]
    weights: _containers.RepeatedScalarFieldContainer[float]
    bm25: _containers.RepeatedScalarFieldContainer[float]
    similarities: _containers.RepeatedScalarFieldContainer[float]
    coverage: _containers.RepeatedScalarFieldContainer[float]
    names: _containers.RepeatedScalarFieldContainer[float]
    times: _containers.RepeatedScalarFieldContainer[int]
    lengths: _containers.RepeatedScalarFieldContainer[float]
    sessions: _containers.RepeatedScalarFieldContainer[int]
    turns: _containers.RepeatedScalarFieldContainer[int]
    session_bm25: _containers.RepeatedScalarFieldContainer[float]
    traits: _containers.RepeatedScalarFieldContainer[int]
    links: _containers.RepeatedCompositeFieldContainer[Link]
    records: int
    unembedded: float
    partial: bool
    missing_shards: _containers.RepeatedScalarFieldContainer[int]
    best_by_words: WordRanking
    def __init__(self, locators: _Optional[_Iterable[int]] = ..., ids: _Optional[_Iterable[int]] = ..., weights: _Optional[_Iterable[float]] = ..., bm25: _Optional[_Iterable[float]] = ..., similarities: _Optional[_Iterable[float]] = ..., coverage: _Optional[_Iterable[float]] = ..., names: _Optional[_Iterable[float]] = ..., times: _Optional[_Iterable[int]] = ..., lengths: _Optional[_Iterable[float]] = ..., sessions: _Optional[_Iterable[int]] = ..., turns: _Optional[_Iterable[int]] = ..., session_bm25: _Optional[_Iterable[float]] = ..., traits: _Optional[_Iterable[int]] = ..., links: _Optional[_Iterable[_Union[Link, _Mapping]]] = ..., records: _Optional[int] = ..., unembedded: _Optional[float] = ..., partial: _Optional[bool] = ..., missing_shards: _Optional[_Iterable[int]] = ..., best_by_words: _Optional[_Union[WordRanking, _Mapping]] = ...) -> None: ...

class Link(_message.Message):
    __slots__ = ("origin", "reached", "kind")
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    REACHED_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    origin: int
    reached: int
    kind: str
    def __init__(self, origin: _Optional[int] = ..., reached: _Optional[int] = ..., kind: _Optional[str] = ...) -> None: ...

class ScanRequest(_message.Message):
    __slots__ = ("namespace", "filter", "order", "after_id", "after_key", "limit", "with_deleted", "descending", "last_of_sessions", "before_row", "visibility")
    class Order(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        ORDER_UNSPECIFIED: _ClassVar[ScanRequest.Order]
        ORDER_OLDEST: _ClassVar[ScanRequest.Order]
        ORDER_NEWEST: _ClassVar[ScanRequest.Order]
        ORDER_WEIGHTIEST: _ClassVar[ScanRequest.Order]
        ORDER_KEY: _ClassVar[ScanRequest.Order]
        ORDER_VERSIONS: _ClassVar[ScanRequest.Order]
        ORDER_DELETIONS: _ClassVar[ScanRequest.Order]
    ORDER_UNSPECIFIED: ScanRequest.Order
    ORDER_OLDEST: ScanRequest.Order
    ORDER_NEWEST: ScanRequest.Order
    ORDER_WEIGHTIEST: ScanRequest.Order
    ORDER_KEY: ScanRequest.Order
    ORDER_VERSIONS: ScanRequest.Order
    ORDER_DELETIONS: ScanRequest.Order
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    AFTER_ID_FIELD_NUMBER: _ClassVar[int]
    AFTER_KEY_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    WITH_DELETED_FIELD_NUMBER: _ClassVar[int]
    DESCENDING_FIELD_NUMBER: _ClassVar[int]
    LAST_OF_SESSIONS_FIELD_NUMBER: _ClassVar[int]
    BEFORE_ROW_FIELD_NUMBER: _ClassVar[int]
    VISIBILITY_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    filter: _record_pb2.Filter
    order: ScanRequest.Order
    after_id: int
    after_key: str
    limit: int
    with_deleted: bool
    descending: bool
    last_of_sessions: bool
    before_row: int
    visibility: _record_pb2.Visibility
    def __init__(self, namespace: _Optional[str] = ..., filter: _Optional[_Union[_record_pb2.Filter, _Mapping]] = ..., order: _Optional[_Union[ScanRequest.Order, str]] = ..., after_id: _Optional[int] = ..., after_key: _Optional[str] = ..., limit: _Optional[int] = ..., with_deleted: _Optional[bool] = ..., descending: _Optional[bool] = ..., last_of_sessions: _Optional[bool] = ..., before_row: _Optional[int] = ..., visibility: _Optional[_Union[_record_pb2.Visibility, str]] = ...) -> None: ...

class ScanResponse(_message.Message):
    __slots__ = ("locators", "ids", "collections", "ranks", "keys", "id_sign", "now")
    LOCATORS_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    COLLECTIONS_FIELD_NUMBER: _ClassVar[int]
    RANKS_FIELD_NUMBER: _ClassVar[int]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    ID_SIGN_FIELD_NUMBER: _ClassVar[int]
    NOW_FIELD_NUMBER: _ClassVar[int]
    locators: _containers.RepeatedScalarFieldContainer[int]
    ids: _containers.RepeatedScalarFieldContainer[int]
    collections: _containers.RepeatedScalarFieldContainer[str]
    ranks: _containers.RepeatedScalarFieldContainer[int]
    keys: _containers.RepeatedScalarFieldContainer[str]
    id_sign: int
    now: int
    def __init__(self, locators: _Optional[_Iterable[int]] = ..., ids: _Optional[_Iterable[int]] = ..., collections: _Optional[_Iterable[str]] = ..., ranks: _Optional[_Iterable[int]] = ..., keys: _Optional[_Iterable[str]] = ..., id_sign: _Optional[int] = ..., now: _Optional[int] = ...) -> None: ...

class ScanSessionsResponse(_message.Message):
    __slots__ = ("page", "locators")
    class Locators(_message.Message):
        __slots__ = ("opening", "first_notes")
        OPENING_FIELD_NUMBER: _ClassVar[int]
        FIRST_NOTES_FIELD_NUMBER: _ClassVar[int]
        opening: int
        first_notes: _containers.RepeatedScalarFieldContainer[int]
        def __init__(self, opening: _Optional[int] = ..., first_notes: _Optional[_Iterable[int]] = ...) -> None: ...
    PAGE_FIELD_NUMBER: _ClassVar[int]
    LOCATORS_FIELD_NUMBER: _ClassVar[int]
    page: _sessions_pb2.SessionsResponse
    locators: _containers.RepeatedCompositeFieldContainer[ScanSessionsResponse.Locators]
    def __init__(self, page: _Optional[_Union[_sessions_pb2.SessionsResponse, _Mapping]] = ..., locators: _Optional[_Iterable[_Union[ScanSessionsResponse.Locators, _Mapping]]] = ...) -> None: ...

class ScanDocumentsRequest(_message.Message):
    __slots__ = ("namespace", "as_of", "document", "limit")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    DOCUMENT_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    as_of: int
    document: str
    limit: int
    def __init__(self, namespace: _Optional[str] = ..., as_of: _Optional[int] = ..., document: _Optional[str] = ..., limit: _Optional[int] = ...) -> None: ...

class ScanDocumentsResponse(_message.Message):
    __slots__ = ("documents", "capped", "locators")
    class Document(_message.Message):
        __slots__ = ("name", "source", "sections")
        NAME_FIELD_NUMBER: _ClassVar[int]
        SOURCE_FIELD_NUMBER: _ClassVar[int]
        SECTIONS_FIELD_NUMBER: _ClassVar[int]
        name: str
        source: str
        sections: int
        def __init__(self, name: _Optional[str] = ..., source: _Optional[str] = ..., sections: _Optional[int] = ...) -> None: ...
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    CAPPED_FIELD_NUMBER: _ClassVar[int]
    LOCATORS_FIELD_NUMBER: _ClassVar[int]
    documents: _containers.RepeatedCompositeFieldContainer[ScanDocumentsResponse.Document]
    capped: bool
    locators: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, documents: _Optional[_Iterable[_Union[ScanDocumentsResponse.Document, _Mapping]]] = ..., capped: _Optional[bool] = ..., locators: _Optional[_Iterable[int]] = ...) -> None: ...

class EdgesRequest(_message.Message):
    __slots__ = ("namespace", "collection", "ids", "direction", "kinds", "visited", "limit", "as_of", "valid_at", "from_deleted")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    DIRECTION_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    VISITED_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    VALID_AT_FIELD_NUMBER: _ClassVar[int]
    FROM_DELETED_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    collection: str
    ids: _containers.RepeatedScalarFieldContainer[int]
    direction: _record_pb2.Direction
    kinds: _containers.RepeatedScalarFieldContainer[str]
    visited: _containers.RepeatedScalarFieldContainer[int]
    limit: int
    as_of: int
    valid_at: int
    from_deleted: bool
    def __init__(self, namespace: _Optional[str] = ..., collection: _Optional[str] = ..., ids: _Optional[_Iterable[int]] = ..., direction: _Optional[_Union[_record_pb2.Direction, str]] = ..., kinds: _Optional[_Iterable[str]] = ..., visited: _Optional[_Iterable[int]] = ..., limit: _Optional[int] = ..., as_of: _Optional[int] = ..., valid_at: _Optional[int] = ..., from_deleted: _Optional[bool] = ...) -> None: ...

class EdgesResponse(_message.Message):
    __slots__ = ("steps",)
    class Step(_message.Message):
        __slots__ = ("id", "traversal")
        ID_FIELD_NUMBER: _ClassVar[int]
        TRAVERSAL_FIELD_NUMBER: _ClassVar[int]
        id: int
        traversal: _record_pb2.Traversal
        def __init__(self, id: _Optional[int] = ..., traversal: _Optional[_Union[_record_pb2.Traversal, _Mapping]] = ...) -> None: ...
    STEPS_FIELD_NUMBER: _ClassVar[int]
    steps: _containers.RepeatedCompositeFieldContainer[EdgesResponse.Step]
    def __init__(self, steps: _Optional[_Iterable[_Union[EdgesResponse.Step, _Mapping]]] = ...) -> None: ...

class ClaimTextsRequest(_message.Message):
    __slots__ = ("model", "limit", "wait_ms", "max_chars")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    WAIT_MS_FIELD_NUMBER: _ClassVar[int]
    MAX_CHARS_FIELD_NUMBER: _ClassVar[int]
    model: str
    limit: int
    wait_ms: int
    max_chars: int
    def __init__(self, model: _Optional[str] = ..., limit: _Optional[int] = ..., wait_ms: _Optional[int] = ..., max_chars: _Optional[int] = ...) -> None: ...

class Claim(_message.Message):
    __slots__ = ("collection", "after_row", "last_row", "rows", "model", "shard")
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    AFTER_ROW_FIELD_NUMBER: _ClassVar[int]
    LAST_ROW_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SHARD_FIELD_NUMBER: _ClassVar[int]
    collection: int
    after_row: int
    last_row: int
    rows: _containers.RepeatedScalarFieldContainer[int]
    model: str
    shard: int
    def __init__(self, collection: _Optional[int] = ..., after_row: _Optional[int] = ..., last_row: _Optional[int] = ..., rows: _Optional[_Iterable[int]] = ..., model: _Optional[str] = ..., shard: _Optional[int] = ...) -> None: ...

class ClaimTextsResponse(_message.Message):
    __slots__ = ("claim", "texts")
    CLAIM_FIELD_NUMBER: _ClassVar[int]
    TEXTS_FIELD_NUMBER: _ClassVar[int]
    claim: Claim
    texts: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, claim: _Optional[_Union[Claim, _Mapping]] = ..., texts: _Optional[_Iterable[str]] = ...) -> None: ...

class PutVectorsRequest(_message.Message):
    __slots__ = ("claim", "dimensions", "vectors")
    CLAIM_FIELD_NUMBER: _ClassVar[int]
    DIMENSIONS_FIELD_NUMBER: _ClassVar[int]
    VECTORS_FIELD_NUMBER: _ClassVar[int]
    claim: Claim
    dimensions: int
    vectors: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, claim: _Optional[_Union[Claim, _Mapping]] = ..., dimensions: _Optional[int] = ..., vectors: _Optional[_Iterable[bytes]] = ...) -> None: ...

class PutVectorsResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Progress(_message.Message):
    __slots__ = ("judged_row", "promoted_row", "promote_at", "fade_at", "off")
    JUDGED_ROW_FIELD_NUMBER: _ClassVar[int]
    PROMOTED_ROW_FIELD_NUMBER: _ClassVar[int]
    PROMOTE_AT_FIELD_NUMBER: _ClassVar[int]
    FADE_AT_FIELD_NUMBER: _ClassVar[int]
    OFF_FIELD_NUMBER: _ClassVar[int]
    judged_row: int
    promoted_row: int
    promote_at: int
    fade_at: int
    off: bool
    def __init__(self, judged_row: _Optional[int] = ..., promoted_row: _Optional[int] = ..., promote_at: _Optional[int] = ..., fade_at: _Optional[int] = ..., off: _Optional[bool] = ...) -> None: ...

class ClaimRowsRequest(_message.Message):
    __slots__ = ("namespace", "holder", "after_row", "limit", "model")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    HOLDER_FIELD_NUMBER: _ClassVar[int]
    AFTER_ROW_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    holder: str
    after_row: int
    limit: int
    model: str
    def __init__(self, namespace: _Optional[str] = ..., holder: _Optional[str] = ..., after_row: _Optional[int] = ..., limit: _Optional[int] = ..., model: _Optional[str] = ...) -> None: ...

class ClaimRowsResponse(_message.Message):
    __slots__ = ("rows", "last_row", "end_row", "progress", "now")
    class Row(_message.Message):
        __slots__ = ("record", "locator", "row", "is_news")
        RECORD_FIELD_NUMBER: _ClassVar[int]
        LOCATOR_FIELD_NUMBER: _ClassVar[int]
        ROW_FIELD_NUMBER: _ClassVar[int]
        IS_NEWS_FIELD_NUMBER: _ClassVar[int]
        record: _record_pb2.Memory
        locator: int
        row: int
        is_news: bool
        def __init__(self, record: _Optional[_Union[_record_pb2.Memory, _Mapping]] = ..., locator: _Optional[int] = ..., row: _Optional[int] = ..., is_news: _Optional[bool] = ...) -> None: ...
    ROWS_FIELD_NUMBER: _ClassVar[int]
    LAST_ROW_FIELD_NUMBER: _ClassVar[int]
    END_ROW_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    NOW_FIELD_NUMBER: _ClassVar[int]
    rows: _containers.RepeatedCompositeFieldContainer[ClaimRowsResponse.Row]
    last_row: int
    end_row: int
    progress: Progress
    now: int
    def __init__(self, rows: _Optional[_Iterable[_Union[ClaimRowsResponse.Row, _Mapping]]] = ..., last_row: _Optional[int] = ..., end_row: _Optional[int] = ..., progress: _Optional[_Union[Progress, _Mapping]] = ..., now: _Optional[int] = ...) -> None: ...

class PutProgressRequest(_message.Message):
    __slots__ = ("namespace", "holder", "progress", "release")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    HOLDER_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    RELEASE_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    holder: str
    progress: Progress
    release: bool
    def __init__(self, namespace: _Optional[str] = ..., holder: _Optional[str] = ..., progress: _Optional[_Union[Progress, _Mapping]] = ..., release: _Optional[bool] = ...) -> None: ...

class PutProgressResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListDueRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListDueResponse(_message.Message):
    __slots__ = ("namespaces",)
    NAMESPACES_FIELD_NUMBER: _ClassVar[int]
    namespaces: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, namespaces: _Optional[_Iterable[str]] = ...) -> None: ...

class StorageStatsRequest(_message.Message):
    __slots__ = ("model",)
    MODEL_FIELD_NUMBER: _ClassVar[int]
    model: str
    def __init__(self, model: _Optional[str] = ...) -> None: ...

class FollowRequest(_message.Message):
    __slots__ = ("follower", "identity", "key_fingerprint", "embedding_dim", "writes", "run", "wait_ms", "epoch")
    FOLLOWER_FIELD_NUMBER: _ClassVar[int]
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    KEY_FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    EMBEDDING_DIM_FIELD_NUMBER: _ClassVar[int]
    WRITES_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    WAIT_MS_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    follower: str
    identity: bytes
    key_fingerprint: str
    embedding_dim: int
    writes: int
    run: int
    wait_ms: int
    epoch: int
    def __init__(self, follower: _Optional[str] = ..., identity: _Optional[bytes] = ..., key_fingerprint: _Optional[str] = ..., embedding_dim: _Optional[int] = ..., writes: _Optional[int] = ..., run: _Optional[int] = ..., wait_ms: _Optional[int] = ..., epoch: _Optional[int] = ...) -> None: ...

class FollowResponse(_message.Message):
    __slots__ = ("needs_snapshot", "shipment", "committed_seq", "lag_bytes", "epoch")
    NEEDS_SNAPSHOT_FIELD_NUMBER: _ClassVar[int]
    SHIPMENT_FIELD_NUMBER: _ClassVar[int]
    COMMITTED_SEQ_FIELD_NUMBER: _ClassVar[int]
    LAG_BYTES_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    needs_snapshot: bool
    shipment: bytes
    committed_seq: int
    lag_bytes: int
    epoch: int
    def __init__(self, needs_snapshot: _Optional[bool] = ..., shipment: _Optional[bytes] = ..., committed_seq: _Optional[int] = ..., lag_bytes: _Optional[int] = ..., epoch: _Optional[int] = ...) -> None: ...

class PositionRequest(_message.Message):
    __slots__ = ("namespace",)
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    def __init__(self, namespace: _Optional[str] = ...) -> None: ...

class PositionResponse(_message.Message):
    __slots__ = ("committed_seq", "has_namespace", "obstacle")
    COMMITTED_SEQ_FIELD_NUMBER: _ClassVar[int]
    HAS_NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    OBSTACLE_FIELD_NUMBER: _ClassVar[int]
    committed_seq: int
    has_namespace: bool
    obstacle: str
    def __init__(self, committed_seq: _Optional[int] = ..., has_namespace: _Optional[bool] = ..., obstacle: _Optional[str] = ...) -> None: ...
