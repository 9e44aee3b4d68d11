from loredb.v1 import record_pb2 as _record_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Turn(_message.Message):
    __slots__ = ("id", "kind", "text", "failed", "time", "about")
    class Kind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        KIND_UNSPECIFIED: _ClassVar[Turn.Kind]
        KIND_USER: _ClassVar[Turn.Kind]
        KIND_ASSISTANT: _ClassVar[Turn.Kind]
        KIND_COMMAND: _ClassVar[Turn.Kind]
        KIND_EDIT: _ClassVar[Turn.Kind]
        KIND_PLAN: _ClassVar[Turn.Kind]
        KIND_ANSWER: _ClassVar[Turn.Kind]
        KIND_REFUSAL: _ClassVar[Turn.Kind]
    KIND_UNSPECIFIED: Turn.Kind
    KIND_USER: Turn.Kind
    KIND_ASSISTANT: Turn.Kind
    KIND_COMMAND: Turn.Kind
    KIND_EDIT: Turn.Kind
    KIND_PLAN: Turn.Kind
    KIND_ANSWER: Turn.Kind
    KIND_REFUSAL: Turn.Kind
    ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    FAILED_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    ABOUT_FIELD_NUMBER: _ClassVar[int]
    id: str
    kind: Turn.Kind
    text: str
    failed: bool
    time: int
    about: str
    def __init__(self, id: _Optional[str] = ..., kind: _Optional[_Union[Turn.Kind, str]] = ..., text: _Optional[str] = ..., failed: _Optional[bool] = ..., time: _Optional[int] = ..., about: _Optional[str] = ...) -> None: ...

class CaptureRequest(_message.Message):
    __slots__ = ("namespace", "session_id", "turns", "earlier", "visibility", "personal_namespace", "files", "commit", "branch", "dry_run", "undone", "injections")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    TURNS_FIELD_NUMBER: _ClassVar[int]
    EARLIER_FIELD_NUMBER: _ClassVar[int]
    VISIBILITY_FIELD_NUMBER: _ClassVar[int]
    PERSONAL_NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    COMMIT_FIELD_NUMBER: _ClassVar[int]
    BRANCH_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    UNDONE_FIELD_NUMBER: _ClassVar[int]
    INJECTIONS_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    session_id: str
    turns: _containers.RepeatedCompositeFieldContainer[Turn]
    earlier: _containers.RepeatedCompositeFieldContainer[Turn]
    visibility: _record_pb2.Visibility
    personal_namespace: str
    files: _containers.RepeatedCompositeFieldContainer[CitedFile]
    commit: str
    branch: str
    dry_run: bool
    undone: _containers.RepeatedScalarFieldContainer[str]
    injections: _containers.RepeatedCompositeFieldContainer[Injection]
    def __init__(self, namespace: _Optional[str] = ..., session_id: _Optional[str] = ..., turns: _Optional[_Iterable[_Union[Turn, _Mapping]]] = ..., earlier: _Optional[_Iterable[_Union[Turn, _Mapping]]] = ..., visibility: _Optional[_Union[_record_pb2.Visibility, str]] = ..., personal_namespace: _Optional[str] = ..., files: _Optional[_Iterable[_Union[CitedFile, _Mapping]]] = ..., commit: _Optional[str] = ..., branch: _Optional[str] = ..., dry_run: _Optional[bool] = ..., undone: _Optional[_Iterable[str]] = ..., injections: _Optional[_Iterable[_Union[Injection, _Mapping]]] = ...) -> None: ...

class Injection(_message.Message):
    __slots__ = ("time", "occasion", "memories", "tokens")
    class Version(_message.Message):
        __slots__ = ("id", "updated")
        ID_FIELD_NUMBER: _ClassVar[int]
        UPDATED_FIELD_NUMBER: _ClassVar[int]
        id: int
        updated: int
        def __init__(self, id: _Optional[int] = ..., updated: _Optional[int] = ...) -> None: ...
    TIME_FIELD_NUMBER: _ClassVar[int]
    OCCASION_FIELD_NUMBER: _ClassVar[int]
    MEMORIES_FIELD_NUMBER: _ClassVar[int]
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    time: int
    occasion: str
    memories: _containers.RepeatedCompositeFieldContainer[Injection.Version]
    tokens: int
    def __init__(self, time: _Optional[int] = ..., occasion: _Optional[str] = ..., memories: _Optional[_Iterable[_Union[Injection.Version, _Mapping]]] = ..., tokens: _Optional[int] = ...) -> None: ...

class CitedFile(_message.Message):
    __slots__ = ("path", "hash")
    PATH_FIELD_NUMBER: _ClassVar[int]
    HASH_FIELD_NUMBER: _ClassVar[int]
    path: str
    hash: str
    def __init__(self, path: _Optional[str] = ..., hash: _Optional[str] = ...) -> None: ...

class CaptureResponse(_message.Message):
    __slots__ = ("ids", "new_exchanges", "new_facts", "turns_left_out")
    IDS_FIELD_NUMBER: _ClassVar[int]
    NEW_EXCHANGES_FIELD_NUMBER: _ClassVar[int]
    NEW_FACTS_FIELD_NUMBER: _ClassVar[int]
    TURNS_LEFT_OUT_FIELD_NUMBER: _ClassVar[int]
    ids: _containers.RepeatedScalarFieldContainer[int]
    new_exchanges: int
    new_facts: int
    turns_left_out: int
    def __init__(self, ids: _Optional[_Iterable[int]] = ..., new_exchanges: _Optional[int] = ..., new_facts: _Optional[int] = ..., turns_left_out: _Optional[int] = ...) -> None: ...

class BriefingRequest(_message.Message):
    __slots__ = ("namespace", "namespaces", "budget_tokens", "exclude_ids", "track_usage", "as_of", "explain")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAMESPACES_FIELD_NUMBER: _ClassVar[int]
    BUDGET_TOKENS_FIELD_NUMBER: _ClassVar[int]
    EXCLUDE_IDS_FIELD_NUMBER: _ClassVar[int]
    TRACK_USAGE_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    EXPLAIN_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    namespaces: _containers.RepeatedScalarFieldContainer[str]
    budget_tokens: int
    exclude_ids: _containers.RepeatedScalarFieldContainer[int]
    track_usage: bool
    as_of: int
    explain: bool
    def __init__(self, namespace: _Optional[str] = ..., namespaces: _Optional[_Iterable[str]] = ..., budget_tokens: _Optional[int] = ..., exclude_ids: _Optional[_Iterable[int]] = ..., track_usage: _Optional[bool] = ..., as_of: _Optional[int] = ..., explain: _Optional[bool] = ...) -> None: ...

class BriefingResponse(_message.Message):
    __slots__ = ("records", "context", "tokens", "warnings", "missed")
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    MISSED_FIELD_NUMBER: _ClassVar[int]
    records: _containers.RepeatedCompositeFieldContainer[_record_pb2.Memory]
    context: str
    tokens: int
    warnings: _containers.RepeatedScalarFieldContainer[str]
    missed: _containers.RepeatedCompositeFieldContainer[MissedNote]
    def __init__(self, records: _Optional[_Iterable[_Union[_record_pb2.Memory, _Mapping]]] = ..., context: _Optional[str] = ..., tokens: _Optional[int] = ..., warnings: _Optional[_Iterable[str]] = ..., missed: _Optional[_Iterable[_Union[MissedNote, _Mapping]]] = ...) -> None: ...

class MissedNote(_message.Message):
    __slots__ = ("record", "reason", "rank")
    class Reason(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        REASON_UNSPECIFIED: _ClassVar[MissedNote.Reason]
        REASON_BUDGET: _ClassVar[MissedNote.Reason]
        REASON_DUPLICATE: _ClassVar[MissedNote.Reason]
        REASON_SUPERSEDED: _ClassVar[MissedNote.Reason]
    REASON_UNSPECIFIED: MissedNote.Reason
    REASON_BUDGET: MissedNote.Reason
    REASON_DUPLICATE: MissedNote.Reason
    REASON_SUPERSEDED: MissedNote.Reason
    RECORD_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    RANK_FIELD_NUMBER: _ClassVar[int]
    record: _record_pb2.Memory
    reason: MissedNote.Reason
    rank: int
    def __init__(self, record: _Optional[_Union[_record_pb2.Memory, _Mapping]] = ..., reason: _Optional[_Union[MissedNote.Reason, str]] = ..., rank: _Optional[int] = ...) -> None: ...

class FeedbackRequest(_message.Message):
    __slots__ = ("namespace", "collection", "id", "helpful", "idempotency_key")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    HELPFUL_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    collection: str
    id: int
    helpful: bool
    idempotency_key: str
    def __init__(self, namespace: _Optional[str] = ..., collection: _Optional[str] = ..., id: _Optional[int] = ..., helpful: _Optional[bool] = ..., idempotency_key: _Optional[str] = ...) -> None: ...

class FeedbackResponse(_message.Message):
    __slots__ = ("record",)
    RECORD_FIELD_NUMBER: _ClassVar[int]
    record: _record_pb2.Memory
    def __init__(self, record: _Optional[_Union[_record_pb2.Memory, _Mapping]] = ...) -> None: ...
