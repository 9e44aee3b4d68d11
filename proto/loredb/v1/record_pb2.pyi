from google.protobuf import descriptor_pb2 as _descriptor_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Scope(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SCOPE_UNSPECIFIED: _ClassVar[Scope]
    SCOPE_OPEN: _ClassVar[Scope]
    SCOPE_RO: _ClassVar[Scope]
    SCOPE_RW: _ClassVar[Scope]
    SCOPE_ADMIN: _ClassVar[Scope]

class MemoryType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    MEMORY_TYPE_UNSPECIFIED: _ClassVar[MemoryType]
    MEMORY_TYPE_WORKING: _ClassVar[MemoryType]
    MEMORY_TYPE_EPISODIC: _ClassVar[MemoryType]
    MEMORY_TYPE_SEMANTIC: _ClassVar[MemoryType]
    MEMORY_TYPE_PROCEDURAL: _ClassVar[MemoryType]

class Visibility(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    VISIBILITY_UNSPECIFIED: _ClassVar[Visibility]
    VISIBILITY_SHARED: _ClassVar[Visibility]
    VISIBILITY_PRIVATE: _ClassVar[Visibility]

class Direction(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    DIRECTION_UNSPECIFIED: _ClassVar[Direction]
    DIRECTION_OUT: _ClassVar[Direction]
    DIRECTION_IN: _ClassVar[Direction]
    DIRECTION_BOTH: _ClassVar[Direction]
SCOPE_UNSPECIFIED: Scope
SCOPE_OPEN: Scope
SCOPE_RO: Scope
SCOPE_RW: Scope
SCOPE_ADMIN: Scope
MEMORY_TYPE_UNSPECIFIED: MemoryType
MEMORY_TYPE_WORKING: MemoryType
MEMORY_TYPE_EPISODIC: MemoryType
MEMORY_TYPE_SEMANTIC: MemoryType
MEMORY_TYPE_PROCEDURAL: MemoryType
VISIBILITY_UNSPECIFIED: Visibility
VISIBILITY_SHARED: Visibility
VISIBILITY_PRIVATE: Visibility
DIRECTION_UNSPECIFIED: Direction
DIRECTION_OUT: Direction
DIRECTION_IN: Direction
DIRECTION_BOTH: Direction
SCOPE_FIELD_NUMBER: _ClassVar[int]
scope: _descriptor.FieldDescriptor
STRICT_FIELD_NUMBER: _ClassVar[int]
strict: _descriptor.FieldDescriptor

class Memory(_message.Message):
    __slots__ = ("type", "data", "namespace", "tags", "importance", "confidence", "embeddings", "session_id", "source", "metadata", "visibility", "collection", "key", "occurred_at", "ended_at", "ttl_ms", "pinned", "indexed_text", "supersedes", "supersedes_key", "trim_history", "id", "version", "created", "updated", "expires_at", "author", "editor", "rewritten_by", "captured", "relationships", "recall_count", "last_recalled", "score", "explain", "traversal", "valid_to", "deleted", "relevance", "helpful", "unhelpful", "derived_by", "archived", "conflicts_with", "abridged", "written_at", "synced")
    TYPE_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    IMPORTANCE_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    EMBEDDINGS_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    VISIBILITY_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    OCCURRED_AT_FIELD_NUMBER: _ClassVar[int]
    ENDED_AT_FIELD_NUMBER: _ClassVar[int]
    TTL_MS_FIELD_NUMBER: _ClassVar[int]
    PINNED_FIELD_NUMBER: _ClassVar[int]
    INDEXED_TEXT_FIELD_NUMBER: _ClassVar[int]
    SUPERSEDES_FIELD_NUMBER: _ClassVar[int]
    SUPERSEDES_KEY_FIELD_NUMBER: _ClassVar[int]
    TRIM_HISTORY_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    CREATED_FIELD_NUMBER: _ClassVar[int]
    UPDATED_FIELD_NUMBER: _ClassVar[int]
    EXPIRES_AT_FIELD_NUMBER: _ClassVar[int]
    AUTHOR_FIELD_NUMBER: _ClassVar[int]
    EDITOR_FIELD_NUMBER: _ClassVar[int]
    REWRITTEN_BY_FIELD_NUMBER: _ClassVar[int]
    CAPTURED_FIELD_NUMBER: _ClassVar[int]
    RELATIONSHIPS_FIELD_NUMBER: _ClassVar[int]
    RECALL_COUNT_FIELD_NUMBER: _ClassVar[int]
    LAST_RECALLED_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    TRAVERSAL_FIELD_NUMBER: _ClassVar[int]
    VALID_TO_FIELD_NUMBER: _ClassVar[int]
    DELETED_FIELD_NUMBER: _ClassVar[int]
    RELEVANCE_FIELD_NUMBER: _ClassVar[int]
    HELPFUL_FIELD_NUMBER: _ClassVar[int]
    UNHELPFUL_FIELD_NUMBER: _ClassVar[int]
    DERIVED_BY_FIELD_NUMBER: _ClassVar[int]
    ARCHIVED_FIELD_NUMBER: _ClassVar[int]
    CONFLICTS_WITH_FIELD_NUMBER: _ClassVar[int]
    ABRIDGED_FIELD_NUMBER: _ClassVar[int]
    WRITTEN_AT_FIELD_NUMBER: _ClassVar[int]
    SYNCED_FIELD_NUMBER: _ClassVar[int]
    type: MemoryType
    data: str
    namespace: str
    tags: _containers.RepeatedScalarFieldContainer[str]
    importance: float
    confidence: float
    embeddings: _containers.RepeatedCompositeFieldContainer[Vector]
    session_id: str
    source: str
    metadata: str
    visibility: Visibility
    collection: str
    key: str
    occurred_at: int
    ended_at: int
    ttl_ms: int
    pinned: bool
    indexed_text: str
    supersedes: _containers.RepeatedScalarFieldContainer[int]
    supersedes_key: str
    trim_history: bool
    id: int
    version: int
    created: int
    updated: int
    expires_at: int
    author: str
    editor: str
    rewritten_by: str
    captured: bool
    relationships: _containers.RepeatedCompositeFieldContainer[Edge]
    recall_count: int
    last_recalled: int
    score: float
    explain: Explanation
    traversal: Traversal
    valid_to: int
    deleted: bool
    relevance: float
    helpful: int
    unhelpful: int
    derived_by: str
    archived: bool
    conflicts_with: _containers.RepeatedScalarFieldContainer[int]
    abridged: bool
    written_at: int
    synced: bool
    def __init__(self, type: _Optional[_Union[MemoryType, str]] = ..., data: _Optional[str] = ..., namespace: _Optional[str] = ..., tags: _Optional[_Iterable[str]] = ..., importance: _Optional[float] = ..., confidence: _Optional[float] = ..., embeddings: _Optional[_Iterable[_Union[Vector, _Mapping]]] = ..., session_id: _Optional[str] = ..., source: _Optional[str] = ..., metadata: _Optional[str] = ..., visibility: _Optional[_Union[Visibility, str]] = ..., collection: _Optional[str] = ..., key: _Optional[str] = ..., occurred_at: _Optional[int] = ..., ended_at: _Optional[int] = ..., ttl_ms: _Optional[int] = ..., pinned: _Optional[bool] = ..., indexed_text: _Optional[str] = ..., supersedes: _Optional[_Iterable[int]] = ..., supersedes_key: _Optional[str] = ..., trim_history: _Optional[bool] = ..., id: _Optional[int] = ..., version: _Optional[int] = ..., created: _Optional[int] = ..., updated: _Optional[int] = ..., expires_at: _Optional[int] = ..., author: _Optional[str] = ..., editor: _Optional[str] = ..., rewritten_by: _Optional[str] = ..., captured: _Optional[bool] = ..., relationships: _Optional[_Iterable[_Union[Edge, _Mapping]]] = ..., recall_count: _Optional[int] = ..., last_recalled: _Optional[int] = ..., score: _Optional[float] = ..., explain: _Optional[_Union[Explanation, _Mapping]] = ..., traversal: _Optional[_Union[Traversal, _Mapping]] = ..., valid_to: _Optional[int] = ..., deleted: _Optional[bool] = ..., relevance: _Optional[float] = ..., helpful: _Optional[int] = ..., unhelpful: _Optional[int] = ..., derived_by: _Optional[str] = ..., archived: _Optional[bool] = ..., conflicts_with: _Optional[_Iterable[int]] = ..., abridged: _Optional[bool] = ..., written_at: _Optional[int] = ..., synced: _Optional[bool] = ...) -> None: ...

class Vector(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, values: _Optional[_Iterable[float]] = ...) -> None: ...

class Edge(_message.Message):
    __slots__ = ("from_id", "to_id", "kind", "occurred_at", "ended_at", "removed", "rewords", "by_teammate")
    FROM_ID_FIELD_NUMBER: _ClassVar[int]
    TO_ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    OCCURRED_AT_FIELD_NUMBER: _ClassVar[int]
    ENDED_AT_FIELD_NUMBER: _ClassVar[int]
    REMOVED_FIELD_NUMBER: _ClassVar[int]
    REWORDS_FIELD_NUMBER: _ClassVar[int]
    BY_TEAMMATE_FIELD_NUMBER: _ClassVar[int]
    from_id: int
    to_id: int
    kind: str
    occurred_at: int
    ended_at: int
    removed: bool
    rewords: bool
    by_teammate: bool
    def __init__(self, from_id: _Optional[int] = ..., to_id: _Optional[int] = ..., kind: _Optional[str] = ..., occurred_at: _Optional[int] = ..., ended_at: _Optional[int] = ..., removed: _Optional[bool] = ..., rewords: _Optional[bool] = ..., by_teammate: _Optional[bool] = ...) -> None: ...

class Explanation(_message.Message):
    __slots__ = ("score", "semantic", "lexical", "importance", "confidence", "weight", "recency_factor", "similarity", "bm25", "rrf", "semantic_rank", "lexical_rank", "parts", "evidence")
    class PartsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class EvidenceEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    SCORE_FIELD_NUMBER: _ClassVar[int]
    SEMANTIC_FIELD_NUMBER: _ClassVar[int]
    LEXICAL_FIELD_NUMBER: _ClassVar[int]
    IMPORTANCE_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    RECENCY_FACTOR_FIELD_NUMBER: _ClassVar[int]
    SIMILARITY_FIELD_NUMBER: _ClassVar[int]
    BM25_FIELD_NUMBER: _ClassVar[int]
    RRF_FIELD_NUMBER: _ClassVar[int]
    SEMANTIC_RANK_FIELD_NUMBER: _ClassVar[int]
    LEXICAL_RANK_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    EVIDENCE_FIELD_NUMBER: _ClassVar[int]
    score: float
    semantic: bool
    lexical: bool
    importance: float
    confidence: float
    weight: float
    recency_factor: float
    similarity: float
    bm25: float
    rrf: float
    semantic_rank: int
    lexical_rank: int
    parts: _containers.ScalarMap[str, float]
    evidence: _containers.ScalarMap[str, float]
    def __init__(self, score: _Optional[float] = ..., semantic: _Optional[bool] = ..., lexical: _Optional[bool] = ..., importance: _Optional[float] = ..., confidence: _Optional[float] = ..., weight: _Optional[float] = ..., recency_factor: _Optional[float] = ..., similarity: _Optional[float] = ..., bm25: _Optional[float] = ..., rrf: _Optional[float] = ..., semantic_rank: _Optional[int] = ..., lexical_rank: _Optional[int] = ..., parts: _Optional[_Mapping[str, float]] = ..., evidence: _Optional[_Mapping[str, float]] = ...) -> None: ...

class Traversal(_message.Message):
    __slots__ = ("depth", "via_id", "via_kind", "via_direction")
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    VIA_ID_FIELD_NUMBER: _ClassVar[int]
    VIA_KIND_FIELD_NUMBER: _ClassVar[int]
    VIA_DIRECTION_FIELD_NUMBER: _ClassVar[int]
    depth: int
    via_id: int
    via_kind: str
    via_direction: Direction
    def __init__(self, depth: _Optional[int] = ..., via_id: _Optional[int] = ..., via_kind: _Optional[str] = ..., via_direction: _Optional[_Union[Direction, str]] = ...) -> None: ...

class Filter(_message.Message):
    __slots__ = ("type", "tags", "match", "start_time", "end_time", "max_importance", "session_id", "collection", "as_of", "valid_at", "key_prefix", "metadata", "notes", "unreviewed")
    class Match(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        MATCH_UNSPECIFIED: _ClassVar[Filter.Match]
        MATCH_ALL: _ClassVar[Filter.Match]
        MATCH_ANY: _ClassVar[Filter.Match]
    MATCH_UNSPECIFIED: Filter.Match
    MATCH_ALL: Filter.Match
    MATCH_ANY: Filter.Match
    TYPE_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    MATCH_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    END_TIME_FIELD_NUMBER: _ClassVar[int]
    MAX_IMPORTANCE_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    VALID_AT_FIELD_NUMBER: _ClassVar[int]
    KEY_PREFIX_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    UNREVIEWED_FIELD_NUMBER: _ClassVar[int]
    type: MemoryType
    tags: _containers.RepeatedScalarFieldContainer[str]
    match: Filter.Match
    start_time: int
    end_time: int
    max_importance: float
    session_id: str
    collection: str
    as_of: int
    valid_at: int
    key_prefix: str
    metadata: str
    notes: bool
    unreviewed: bool
    def __init__(self, type: _Optional[_Union[MemoryType, str]] = ..., tags: _Optional[_Iterable[str]] = ..., match: _Optional[_Union[Filter.Match, str]] = ..., start_time: _Optional[int] = ..., end_time: _Optional[int] = ..., max_importance: _Optional[float] = ..., session_id: _Optional[str] = ..., collection: _Optional[str] = ..., as_of: _Optional[int] = ..., valid_at: _Optional[int] = ..., key_prefix: _Optional[str] = ..., metadata: _Optional[str] = ..., notes: _Optional[bool] = ..., unreviewed: _Optional[bool] = ...) -> None: ...

class TagList(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, values: _Optional[_Iterable[str]] = ...) -> None: ...
