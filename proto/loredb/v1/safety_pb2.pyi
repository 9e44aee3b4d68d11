from loredb.v1 import record_pb2 as _record_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SnapshotRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class SnapshotResponse(_message.Message):
    __slots__ = ("snapshot", "log_size", "record_count", "next_id", "created_ms", "missing_shards")
    SNAPSHOT_FIELD_NUMBER: _ClassVar[int]
    LOG_SIZE_FIELD_NUMBER: _ClassVar[int]
    RECORD_COUNT_FIELD_NUMBER: _ClassVar[int]
    NEXT_ID_FIELD_NUMBER: _ClassVar[int]
    CREATED_MS_FIELD_NUMBER: _ClassVar[int]
    MISSING_SHARDS_FIELD_NUMBER: _ClassVar[int]
    snapshot: str
    log_size: int
    record_count: int
    next_id: int
    created_ms: int
    missing_shards: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, snapshot: _Optional[str] = ..., log_size: _Optional[int] = ..., record_count: _Optional[int] = ..., next_id: _Optional[int] = ..., created_ms: _Optional[int] = ..., missing_shards: _Optional[_Iterable[int]] = ...) -> None: ...

class BackupStartRequest(_message.Message):
    __slots__ = ("shard",)
    SHARD_FIELD_NUMBER: _ClassVar[int]
    shard: int
    def __init__(self, shard: _Optional[int] = ...) -> None: ...

class BackupStartResponse(_message.Message):
    __slots__ = ("backup", "manifest")
    BACKUP_FIELD_NUMBER: _ClassVar[int]
    MANIFEST_FIELD_NUMBER: _ClassVar[int]
    backup: str
    manifest: str
    def __init__(self, backup: _Optional[str] = ..., manifest: _Optional[str] = ...) -> None: ...

class BackupReadRequest(_message.Message):
    __slots__ = ("backup", "file", "offset")
    BACKUP_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    backup: str
    file: str
    offset: int
    def __init__(self, backup: _Optional[str] = ..., file: _Optional[str] = ..., offset: _Optional[int] = ...) -> None: ...

class BackupReadResponse(_message.Message):
    __slots__ = ("content",)
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    content: bytes
    def __init__(self, content: _Optional[bytes] = ...) -> None: ...

class BackupEndRequest(_message.Message):
    __slots__ = ("backup", "stored_backup_ms")
    BACKUP_FIELD_NUMBER: _ClassVar[int]
    STORED_BACKUP_MS_FIELD_NUMBER: _ClassVar[int]
    backup: str
    stored_backup_ms: int
    def __init__(self, backup: _Optional[str] = ..., stored_backup_ms: _Optional[int] = ...) -> None: ...

class BackupEndResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class EraseRequest(_message.Message):
    __slots__ = ("namespace", "id", "filter", "dry_run", "personal_namespace")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    PERSONAL_NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    id: int
    filter: _record_pb2.Filter
    dry_run: bool
    personal_namespace: str
    def __init__(self, namespace: _Optional[str] = ..., id: _Optional[int] = ..., filter: _Optional[_Union[_record_pb2.Filter, _Mapping]] = ..., dry_run: _Optional[bool] = ..., personal_namespace: _Optional[str] = ...) -> None: ...

class EraseResponse(_message.Message):
    __slots__ = ("erased", "derived", "ids", "snapshots", "dry_run", "kept", "working")
    ERASED_FIELD_NUMBER: _ClassVar[int]
    DERIVED_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    SNAPSHOTS_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    KEPT_FIELD_NUMBER: _ClassVar[int]
    WORKING_FIELD_NUMBER: _ClassVar[int]
    erased: int
    derived: int
    ids: _containers.RepeatedScalarFieldContainer[int]
    snapshots: _containers.RepeatedScalarFieldContainer[str]
    dry_run: bool
    kept: int
    working: int
    def __init__(self, erased: _Optional[int] = ..., derived: _Optional[int] = ..., ids: _Optional[_Iterable[int]] = ..., snapshots: _Optional[_Iterable[str]] = ..., dry_run: _Optional[bool] = ..., kept: _Optional[int] = ..., working: _Optional[int] = ...) -> None: ...

class ErasuresRequest(_message.Message):
    __slots__ = ("namespace", "after")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    after: int
    def __init__(self, namespace: _Optional[str] = ..., after: _Optional[int] = ...) -> None: ...

class ErasuresResponse(_message.Message):
    __slots__ = ("sessions", "capped", "purged_age_ms", "position")
    class Session(_message.Message):
        __slots__ = ("digest", "whole_age_ms")
        DIGEST_FIELD_NUMBER: _ClassVar[int]
        WHOLE_AGE_MS_FIELD_NUMBER: _ClassVar[int]
        digest: str
        whole_age_ms: int
        def __init__(self, digest: _Optional[str] = ..., whole_age_ms: _Optional[int] = ...) -> None: ...
    SESSIONS_FIELD_NUMBER: _ClassVar[int]
    CAPPED_FIELD_NUMBER: _ClassVar[int]
    PURGED_AGE_MS_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    sessions: _containers.RepeatedCompositeFieldContainer[ErasuresResponse.Session]
    capped: bool
    purged_age_ms: int
    position: int
    def __init__(self, sessions: _Optional[_Iterable[_Union[ErasuresResponse.Session, _Mapping]]] = ..., capped: _Optional[bool] = ..., purged_age_ms: _Optional[int] = ..., position: _Optional[int] = ...) -> None: ...

class AdoptRequest(_message.Message):
    __slots__ = ("namespace", "user", "dry_run")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    USER_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    user: str
    dry_run: bool
    def __init__(self, namespace: _Optional[str] = ..., user: _Optional[str] = ..., dry_run: _Optional[bool] = ...) -> None: ...

class AdoptResponse(_message.Message):
    __slots__ = ("adopted", "skipped", "dry_run")
    ADOPTED_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    adopted: int
    skipped: int
    dry_run: bool
    def __init__(self, adopted: _Optional[int] = ..., skipped: _Optional[int] = ..., dry_run: _Optional[bool] = ...) -> None: ...

class AuditRequest(_message.Message):
    __slots__ = ("namespace", "user", "start_time", "end_time", "cursor", "limit", "describe", "without_upkeep")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    USER_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    END_TIME_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    DESCRIBE_FIELD_NUMBER: _ClassVar[int]
    WITHOUT_UPKEEP_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    user: str
    start_time: int
    end_time: int
    cursor: int
    limit: int
    describe: bool
    without_upkeep: bool
    def __init__(self, namespace: _Optional[str] = ..., user: _Optional[str] = ..., start_time: _Optional[int] = ..., end_time: _Optional[int] = ..., cursor: _Optional[int] = ..., limit: _Optional[int] = ..., describe: _Optional[bool] = ..., without_upkeep: _Optional[bool] = ...) -> None: ...

class AuditResponse(_message.Message):
    __slots__ = ("events", "cursor", "missing_shards", "reached_time")
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    MISSING_SHARDS_FIELD_NUMBER: _ClassVar[int]
    REACHED_TIME_FIELD_NUMBER: _ClassVar[int]
    events: _containers.RepeatedCompositeFieldContainer[AuditEvent]
    cursor: int
    missing_shards: _containers.RepeatedScalarFieldContainer[int]
    reached_time: int
    def __init__(self, events: _Optional[_Iterable[_Union[AuditEvent, _Mapping]]] = ..., cursor: _Optional[int] = ..., missing_shards: _Optional[_Iterable[int]] = ..., reached_time: _Optional[int] = ...) -> None: ...

class AuditEvent(_message.Message):
    __slots__ = ("seq", "time", "user", "action", "namespace", "collection", "ids", "subject", "subject_user", "targets")
    SEQ_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    USER_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_USER_FIELD_NUMBER: _ClassVar[int]
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    seq: int
    time: int
    user: str
    action: str
    namespace: str
    collection: str
    ids: _containers.RepeatedScalarFieldContainer[int]
    subject: str
    subject_user: str
    targets: _containers.RepeatedCompositeFieldContainer[AuditTarget]
    def __init__(self, seq: _Optional[int] = ..., time: _Optional[int] = ..., user: _Optional[str] = ..., action: _Optional[str] = ..., namespace: _Optional[str] = ..., collection: _Optional[str] = ..., ids: _Optional[_Iterable[int]] = ..., subject: _Optional[str] = ..., subject_user: _Optional[str] = ..., targets: _Optional[_Iterable[_Union[AuditTarget, _Mapping]]] = ...) -> None: ...

class AuditTarget(_message.Message):
    __slots__ = ("id", "kind", "text", "changes")
    ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    id: int
    kind: str
    text: str
    changes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, id: _Optional[int] = ..., kind: _Optional[str] = ..., text: _Optional[str] = ..., changes: _Optional[_Iterable[str]] = ...) -> None: ...

class AuditAction(_message.Message):
    __slots__ = ("action", "subject", "subject_user")
    ACTION_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_USER_FIELD_NUMBER: _ClassVar[int]
    action: str
    subject: str
    subject_user: str
    def __init__(self, action: _Optional[str] = ..., subject: _Optional[str] = ..., subject_user: _Optional[str] = ...) -> None: ...
