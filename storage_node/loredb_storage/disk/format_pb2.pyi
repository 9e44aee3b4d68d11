from loredb.internal import sync_state_pb2 as _sync_state_pb2
from loredb.v1 import record_pb2 as _record_pb2
from loredb.internal import storage_pb2 as _storage_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Identity(_message.Message):
    __slots__ = ("salt", "embedding_dim", "shard")
    SALT_FIELD_NUMBER: _ClassVar[int]
    EMBEDDING_DIM_FIELD_NUMBER: _ClassVar[int]
    SHARD_FIELD_NUMBER: _ClassVar[int]
    salt: bytes
    embedding_dim: int
    shard: int
    def __init__(self, salt: _Optional[bytes] = ..., embedding_dim: _Optional[int] = ..., shard: _Optional[int] = ...) -> None: ...

class Counters(_message.Message):
    __slots__ = ("epoch", "seq", "time", "id", "internal_id", "number", "trimmed_seq", "trimmed_time", "writes", "run", "lineage")
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    SEQ_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    INTERNAL_ID_FIELD_NUMBER: _ClassVar[int]
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    TRIMMED_SEQ_FIELD_NUMBER: _ClassVar[int]
    TRIMMED_TIME_FIELD_NUMBER: _ClassVar[int]
    WRITES_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    LINEAGE_FIELD_NUMBER: _ClassVar[int]
    epoch: int
    seq: int
    time: int
    id: int
    internal_id: int
    number: int
    trimmed_seq: int
    trimmed_time: int
    writes: int
    run: int
    lineage: int
    def __init__(self, epoch: _Optional[int] = ..., seq: _Optional[int] = ..., time: _Optional[int] = ..., id: _Optional[int] = ..., internal_id: _Optional[int] = ..., number: _Optional[int] = ..., trimmed_seq: _Optional[int] = ..., trimmed_time: _Optional[int] = ..., writes: _Optional[int] = ..., run: _Optional[int] = ..., lineage: _Optional[int] = ...) -> None: ...

class LogEntry(_message.Message):
    __slots__ = ("epoch", "seq", "time", "actor", "changes", "action", "namespace", "subject", "subject_user", "name_digest", "idempotency_key", "request", "answers", "deleted")
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    SEQ_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    ACTOR_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_USER_FIELD_NUMBER: _ClassVar[int]
    NAME_DIGEST_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    ANSWERS_FIELD_NUMBER: _ClassVar[int]
    DELETED_FIELD_NUMBER: _ClassVar[int]
    epoch: int
    seq: int
    time: int
    actor: str
    changes: _containers.RepeatedCompositeFieldContainer[Change]
    action: str
    namespace: int
    subject: str
    subject_user: str
    name_digest: bytes
    idempotency_key: bytes
    request: bytes
    answers: _containers.RepeatedCompositeFieldContainer[Change]
    deleted: int
    def __init__(self, epoch: _Optional[int] = ..., seq: _Optional[int] = ..., time: _Optional[int] = ..., actor: _Optional[str] = ..., changes: _Optional[_Iterable[_Union[Change, _Mapping]]] = ..., action: _Optional[str] = ..., namespace: _Optional[int] = ..., subject: _Optional[str] = ..., subject_user: _Optional[str] = ..., name_digest: _Optional[bytes] = ..., idempotency_key: _Optional[bytes] = ..., request: _Optional[bytes] = ..., answers: _Optional[_Iterable[_Union[Change, _Mapping]]] = ..., deleted: _Optional[int] = ...) -> None: ...

class Change(_message.Message):
    __slots__ = ("kind", "collection", "row", "id", "owner", "had_other_readers", "trims_history")
    class Kind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        KIND_UNSPECIFIED: _ClassVar[Change.Kind]
        KIND_INSERT: _ClassVar[Change.Kind]
        KIND_UPDATE: _ClassVar[Change.Kind]
        KIND_RELATE: _ClassVar[Change.Kind]
        KIND_DELETE: _ClassVar[Change.Kind]
        KIND_EXPIRE: _ClassVar[Change.Kind]
        KIND_RETIRE: _ClassVar[Change.Kind]
        KIND_ERASE: _ClassVar[Change.Kind]
    KIND_UNSPECIFIED: Change.Kind
    KIND_INSERT: Change.Kind
    KIND_UPDATE: Change.Kind
    KIND_RELATE: Change.Kind
    KIND_DELETE: Change.Kind
    KIND_EXPIRE: Change.Kind
    KIND_RETIRE: Change.Kind
    KIND_ERASE: Change.Kind
    KIND_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    ROW_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    OWNER_FIELD_NUMBER: _ClassVar[int]
    HAD_OTHER_READERS_FIELD_NUMBER: _ClassVar[int]
    TRIMS_HISTORY_FIELD_NUMBER: _ClassVar[int]
    kind: Change.Kind
    collection: int
    row: int
    id: int
    owner: str
    had_other_readers: bool
    trims_history: bool
    def __init__(self, kind: _Optional[_Union[Change.Kind, str]] = ..., collection: _Optional[int] = ..., row: _Optional[int] = ..., id: _Optional[int] = ..., owner: _Optional[str] = ..., had_other_readers: _Optional[bool] = ..., trims_history: _Optional[bool] = ...) -> None: ...

class Row(_message.Message):
    __slots__ = ("memory", "previous_row", "content_row", "ended_row", "vectors", "edges", "size", "edges_size", "former_holder")
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    PREVIOUS_ROW_FIELD_NUMBER: _ClassVar[int]
    CONTENT_ROW_FIELD_NUMBER: _ClassVar[int]
    ENDED_ROW_FIELD_NUMBER: _ClassVar[int]
    VECTORS_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    EDGES_SIZE_FIELD_NUMBER: _ClassVar[int]
    FORMER_HOLDER_FIELD_NUMBER: _ClassVar[int]
    memory: _record_pb2.Memory
    previous_row: int
    content_row: int
    ended_row: int
    vectors: int
    edges: int
    size: int
    edges_size: int
    former_holder: int
    def __init__(self, memory: _Optional[_Union[_record_pb2.Memory, _Mapping]] = ..., previous_row: _Optional[int] = ..., content_row: _Optional[int] = ..., ended_row: _Optional[int] = ..., vectors: _Optional[int] = ..., edges: _Optional[int] = ..., size: _Optional[int] = ..., edges_size: _Optional[int] = ..., former_holder: _Optional[int] = ...) -> None: ...

class ErasedSessions(_message.Message):
    __slots__ = ("sessions", "dropped_seq")
    class Session(_message.Message):
        __slots__ = ("digest", "seq", "whole_at")
        DIGEST_FIELD_NUMBER: _ClassVar[int]
        SEQ_FIELD_NUMBER: _ClassVar[int]
        WHOLE_AT_FIELD_NUMBER: _ClassVar[int]
        digest: str
        seq: int
        whole_at: int
        def __init__(self, digest: _Optional[str] = ..., seq: _Optional[int] = ..., whole_at: _Optional[int] = ...) -> None: ...
    SESSIONS_FIELD_NUMBER: _ClassVar[int]
    DROPPED_SEQ_FIELD_NUMBER: _ClassVar[int]
    sessions: _containers.RepeatedCompositeFieldContainer[ErasedSessions.Session]
    dropped_seq: int
    def __init__(self, sessions: _Optional[_Iterable[_Union[ErasedSessions.Session, _Mapping]]] = ..., dropped_seq: _Optional[int] = ...) -> None: ...

class CollectionState(_message.Message):
    __slots__ = ("namespace", "name", "rows", "written_at", "records", "bytes", "vectors", "tombstones", "removed_rows", "last_removed_row", "erasures", "model", "model_dim", "embedded_row", "unembedded", "complete_from", "curation", "history_bytes")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    WRITTEN_AT_FIELD_NUMBER: _ClassVar[int]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    VECTORS_FIELD_NUMBER: _ClassVar[int]
    TOMBSTONES_FIELD_NUMBER: _ClassVar[int]
    REMOVED_ROWS_FIELD_NUMBER: _ClassVar[int]
    LAST_REMOVED_ROW_FIELD_NUMBER: _ClassVar[int]
    ERASURES_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    MODEL_DIM_FIELD_NUMBER: _ClassVar[int]
    EMBEDDED_ROW_FIELD_NUMBER: _ClassVar[int]
    UNEMBEDDED_FIELD_NUMBER: _ClassVar[int]
    COMPLETE_FROM_FIELD_NUMBER: _ClassVar[int]
    CURATION_FIELD_NUMBER: _ClassVar[int]
    HISTORY_BYTES_FIELD_NUMBER: _ClassVar[int]
    namespace: int
    name: str
    rows: int
    written_at: int
    records: int
    bytes: int
    vectors: int
    tombstones: int
    removed_rows: int
    last_removed_row: int
    erasures: int
    model: str
    model_dim: int
    embedded_row: int
    unembedded: int
    complete_from: int
    curation: _storage_pb2.Progress
    history_bytes: int
    def __init__(self, namespace: _Optional[int] = ..., name: _Optional[str] = ..., rows: _Optional[int] = ..., written_at: _Optional[int] = ..., records: _Optional[int] = ..., bytes: _Optional[int] = ..., vectors: _Optional[int] = ..., tombstones: _Optional[int] = ..., removed_rows: _Optional[int] = ..., last_removed_row: _Optional[int] = ..., erasures: _Optional[int] = ..., model: _Optional[str] = ..., model_dim: _Optional[int] = ..., embedded_row: _Optional[int] = ..., unembedded: _Optional[int] = ..., complete_from: _Optional[int] = ..., curation: _Optional[_Union[_storage_pb2.Progress, _Mapping]] = ..., history_bytes: _Optional[int] = ...) -> None: ...

class Shipment(_message.Message):
    __slots__ = ("writes",)
    class Write(_message.Message):
        __slots__ = ("keys", "values", "deleted", "bounds")
        KEYS_FIELD_NUMBER: _ClassVar[int]
        VALUES_FIELD_NUMBER: _ClassVar[int]
        DELETED_FIELD_NUMBER: _ClassVar[int]
        BOUNDS_FIELD_NUMBER: _ClassVar[int]
        keys: _containers.RepeatedScalarFieldContainer[bytes]
        values: _containers.RepeatedScalarFieldContainer[bytes]
        deleted: _containers.RepeatedScalarFieldContainer[bytes]
        bounds: _containers.RepeatedScalarFieldContainer[bytes]
        def __init__(self, keys: _Optional[_Iterable[bytes]] = ..., values: _Optional[_Iterable[bytes]] = ..., deleted: _Optional[_Iterable[bytes]] = ..., bounds: _Optional[_Iterable[bytes]] = ...) -> None: ...
    WRITES_FIELD_NUMBER: _ClassVar[int]
    writes: _containers.RepeatedCompositeFieldContainer[Shipment.Write]
    def __init__(self, writes: _Optional[_Iterable[_Union[Shipment.Write, _Mapping]]] = ...) -> None: ...

class Baseline(_message.Message):
    __slots__ = ("parts", "texts", "withdrawn")
    class PartsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: int
        def __init__(self, key: _Optional[int] = ..., value: _Optional[int] = ...) -> None: ...
    PARTS_FIELD_NUMBER: _ClassVar[int]
    TEXTS_FIELD_NUMBER: _ClassVar[int]
    WITHDRAWN_FIELD_NUMBER: _ClassVar[int]
    parts: _containers.ScalarMap[int, int]
    texts: _containers.RepeatedScalarFieldContainer[int]
    withdrawn: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, parts: _Optional[_Mapping[int, int]] = ..., texts: _Optional[_Iterable[int]] = ..., withdrawn: _Optional[_Iterable[int]] = ...) -> None: ...

class SyncRecord(_message.Message):
    __slots__ = ("uid", "id", "created", "author", "is_private", "was_shared", "original", "row", "text", "text_digest", "parts", "links", "level_with", "is_erased", "is_erased_elsewhere", "is_withdrawn", "was_chosen")
    class Stamp(_message.Message):
        __slots__ = ("time", "digest")
        TIME_FIELD_NUMBER: _ClassVar[int]
        DIGEST_FIELD_NUMBER: _ClassVar[int]
        time: int
        digest: int
        def __init__(self, time: _Optional[int] = ..., digest: _Optional[int] = ...) -> None: ...
    class PartsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: SyncRecord.Stamp
        def __init__(self, key: _Optional[int] = ..., value: _Optional[_Union[SyncRecord.Stamp, _Mapping]] = ...) -> None: ...
    class LinksEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: SyncRecord.Stamp
        def __init__(self, key: _Optional[int] = ..., value: _Optional[_Union[SyncRecord.Stamp, _Mapping]] = ...) -> None: ...
    UID_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    CREATED_FIELD_NUMBER: _ClassVar[int]
    AUTHOR_FIELD_NUMBER: _ClassVar[int]
    IS_PRIVATE_FIELD_NUMBER: _ClassVar[int]
    WAS_SHARED_FIELD_NUMBER: _ClassVar[int]
    ORIGINAL_FIELD_NUMBER: _ClassVar[int]
    ROW_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    TEXT_DIGEST_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    LINKS_FIELD_NUMBER: _ClassVar[int]
    LEVEL_WITH_FIELD_NUMBER: _ClassVar[int]
    IS_ERASED_FIELD_NUMBER: _ClassVar[int]
    IS_ERASED_ELSEWHERE_FIELD_NUMBER: _ClassVar[int]
    IS_WITHDRAWN_FIELD_NUMBER: _ClassVar[int]
    WAS_CHOSEN_FIELD_NUMBER: _ClassVar[int]
    uid: bytes
    id: int
    created: int
    author: str
    is_private: bool
    was_shared: bool
    original: bytes
    row: int
    text: _sync_state_pb2.SyncState.Text
    text_digest: int
    parts: _containers.MessageMap[int, SyncRecord.Stamp]
    links: _containers.MessageMap[int, SyncRecord.Stamp]
    level_with: int
    is_erased: bool
    is_erased_elsewhere: bool
    is_withdrawn: bool
    was_chosen: bool
    def __init__(self, uid: _Optional[bytes] = ..., id: _Optional[int] = ..., created: _Optional[int] = ..., author: _Optional[str] = ..., is_private: _Optional[bool] = ..., was_shared: _Optional[bool] = ..., original: _Optional[bytes] = ..., row: _Optional[int] = ..., text: _Optional[_Union[_sync_state_pb2.SyncState.Text, _Mapping]] = ..., text_digest: _Optional[int] = ..., parts: _Optional[_Mapping[int, SyncRecord.Stamp]] = ..., links: _Optional[_Mapping[int, SyncRecord.Stamp]] = ..., level_with: _Optional[int] = ..., is_erased: _Optional[bool] = ..., is_erased_elsewhere: _Optional[bool] = ..., is_withdrawn: _Optional[bool] = ..., was_chosen: _Optional[bool] = ...) -> None: ...
