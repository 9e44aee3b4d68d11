from loredb.v1 import record_pb2 as _record_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CurateRequest(_message.Message):
    __slots__ = ("namespace", "dry_run", "enabled")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    ENABLED_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    dry_run: bool
    enabled: bool
    def __init__(self, namespace: _Optional[str] = ..., dry_run: _Optional[bool] = ..., enabled: _Optional[bool] = ...) -> None: ...

class CurateResponse(_message.Message):
    __slots__ = ("actions", "examined", "enabled", "dry_run", "counts")
    class CountsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    ACTIONS_FIELD_NUMBER: _ClassVar[int]
    EXAMINED_FIELD_NUMBER: _ClassVar[int]
    ENABLED_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    actions: _containers.RepeatedCompositeFieldContainer[CurationAction]
    examined: int
    enabled: bool
    dry_run: bool
    counts: _containers.ScalarMap[str, int]
    def __init__(self, actions: _Optional[_Iterable[_Union[CurationAction, _Mapping]]] = ..., examined: _Optional[int] = ..., enabled: _Optional[bool] = ..., dry_run: _Optional[bool] = ..., counts: _Optional[_Mapping[str, int]] = ...) -> None: ...

class CurationAction(_message.Message):
    __slots__ = ("kind", "id", "other_id", "text", "other_text", "by", "reason", "is_private", "other_is_private")
    class Kind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        KIND_UNSPECIFIED: _ClassVar[CurationAction.Kind]
        KIND_RETIRED: _ClassVar[CurationAction.Kind]
        KIND_MERGED: _ClassVar[CurationAction.Kind]
        KIND_CONFLICT: _ClassVar[CurationAction.Kind]
        KIND_ARCHIVED: _ClassVar[CurationAction.Kind]
        KIND_DERIVED: _ClassVar[CurationAction.Kind]
        KIND_FLAGGED: _ClassVar[CurationAction.Kind]
        KIND_SKIPPED: _ClassVar[CurationAction.Kind]
    KIND_UNSPECIFIED: CurationAction.Kind
    KIND_RETIRED: CurationAction.Kind
    KIND_MERGED: CurationAction.Kind
    KIND_CONFLICT: CurationAction.Kind
    KIND_ARCHIVED: CurationAction.Kind
    KIND_DERIVED: CurationAction.Kind
    KIND_FLAGGED: CurationAction.Kind
    KIND_SKIPPED: CurationAction.Kind
    KIND_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    OTHER_ID_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    OTHER_TEXT_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    IS_PRIVATE_FIELD_NUMBER: _ClassVar[int]
    OTHER_IS_PRIVATE_FIELD_NUMBER: _ClassVar[int]
    kind: CurationAction.Kind
    id: int
    other_id: int
    text: str
    other_text: str
    by: str
    reason: str
    is_private: bool
    other_is_private: bool
    def __init__(self, kind: _Optional[_Union[CurationAction.Kind, str]] = ..., id: _Optional[int] = ..., other_id: _Optional[int] = ..., text: _Optional[str] = ..., other_text: _Optional[str] = ..., by: _Optional[str] = ..., reason: _Optional[str] = ..., is_private: _Optional[bool] = ..., other_is_private: _Optional[bool] = ...) -> None: ...

class ConflictsRequest(_message.Message):
    __slots__ = ("namespace", "limit", "as_of", "after_a", "after_b", "as_person", "collection")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    AFTER_A_FIELD_NUMBER: _ClassVar[int]
    AFTER_B_FIELD_NUMBER: _ClassVar[int]
    AS_PERSON_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    limit: int
    as_of: int
    after_a: int
    after_b: int
    as_person: bool
    collection: str
    def __init__(self, namespace: _Optional[str] = ..., limit: _Optional[int] = ..., as_of: _Optional[int] = ..., after_a: _Optional[int] = ..., after_b: _Optional[int] = ..., as_person: _Optional[bool] = ..., collection: _Optional[str] = ...) -> None: ...

class ConflictsResponse(_message.Message):
    __slots__ = ("conflicts", "total", "capped", "truncated")
    class Conflict(_message.Message):
        __slots__ = ("a", "b", "newer", "older")
        A_FIELD_NUMBER: _ClassVar[int]
        B_FIELD_NUMBER: _ClassVar[int]
        NEWER_FIELD_NUMBER: _ClassVar[int]
        OLDER_FIELD_NUMBER: _ClassVar[int]
        a: int
        b: int
        newer: _record_pb2.Memory
        older: _record_pb2.Memory
        def __init__(self, a: _Optional[int] = ..., b: _Optional[int] = ..., newer: _Optional[_Union[_record_pb2.Memory, _Mapping]] = ..., older: _Optional[_Union[_record_pb2.Memory, _Mapping]] = ...) -> None: ...
    CONFLICTS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    CAPPED_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    conflicts: _containers.RepeatedCompositeFieldContainer[ConflictsResponse.Conflict]
    total: int
    capped: bool
    truncated: bool
    def __init__(self, conflicts: _Optional[_Iterable[_Union[ConflictsResponse.Conflict, _Mapping]]] = ..., total: _Optional[int] = ..., capped: _Optional[bool] = ..., truncated: _Optional[bool] = ...) -> None: ...

class ResolveRequest(_message.Message):
    __slots__ = ("namespace", "id", "other_id", "keep_both", "expected_version", "other_expected_version", "collection")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    OTHER_ID_FIELD_NUMBER: _ClassVar[int]
    KEEP_BOTH_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_VERSION_FIELD_NUMBER: _ClassVar[int]
    OTHER_EXPECTED_VERSION_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    id: int
    other_id: int
    keep_both: bool
    expected_version: int
    other_expected_version: int
    collection: str
    def __init__(self, namespace: _Optional[str] = ..., id: _Optional[int] = ..., other_id: _Optional[int] = ..., keep_both: _Optional[bool] = ..., expected_version: _Optional[int] = ..., other_expected_version: _Optional[int] = ..., collection: _Optional[str] = ...) -> None: ...

class ResolveResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class UndoRequest(_message.Message):
    __slots__ = ("namespace", "collection", "id")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    collection: str
    id: int
    def __init__(self, namespace: _Optional[str] = ..., collection: _Optional[str] = ..., id: _Optional[int] = ...) -> None: ...

class UndoResponse(_message.Message):
    __slots__ = ("record",)
    RECORD_FIELD_NUMBER: _ClassVar[int]
    record: _record_pb2.Memory
    def __init__(self, record: _Optional[_Union[_record_pb2.Memory, _Mapping]] = ...) -> None: ...

class WikiRequest(_message.Message):
    __slots__ = ("namespace", "include_private", "as_of")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_PRIVATE_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    include_private: bool
    as_of: int
    def __init__(self, namespace: _Optional[str] = ..., include_private: _Optional[bool] = ..., as_of: _Optional[int] = ...) -> None: ...

class WikiResponse(_message.Message):
    __slots__ = ("pages", "profile", "capped")
    class Page(_message.Message):
        __slots__ = ("area", "file", "sections", "overview")
        AREA_FIELD_NUMBER: _ClassVar[int]
        FILE_FIELD_NUMBER: _ClassVar[int]
        SECTIONS_FIELD_NUMBER: _ClassVar[int]
        OVERVIEW_FIELD_NUMBER: _ClassVar[int]
        area: str
        file: str
        sections: _containers.RepeatedCompositeFieldContainer[WikiResponse.Section]
        overview: Overview
        def __init__(self, area: _Optional[str] = ..., file: _Optional[str] = ..., sections: _Optional[_Iterable[_Union[WikiResponse.Section, _Mapping]]] = ..., overview: _Optional[_Union[Overview, _Mapping]] = ...) -> None: ...
    class Section(_message.Message):
        __slots__ = ("title", "records")
        TITLE_FIELD_NUMBER: _ClassVar[int]
        RECORDS_FIELD_NUMBER: _ClassVar[int]
        title: str
        records: _containers.RepeatedCompositeFieldContainer[_record_pb2.Memory]
        def __init__(self, title: _Optional[str] = ..., records: _Optional[_Iterable[_Union[_record_pb2.Memory, _Mapping]]] = ...) -> None: ...
    PAGES_FIELD_NUMBER: _ClassVar[int]
    PROFILE_FIELD_NUMBER: _ClassVar[int]
    CAPPED_FIELD_NUMBER: _ClassVar[int]
    pages: _containers.RepeatedCompositeFieldContainer[WikiResponse.Page]
    profile: str
    capped: bool
    def __init__(self, pages: _Optional[_Iterable[_Union[WikiResponse.Page, _Mapping]]] = ..., profile: _Optional[str] = ..., capped: _Optional[bool] = ...) -> None: ...

class Overview(_message.Message):
    __slots__ = ("sentences", "runner", "time", "is_behind")
    class Sentence(_message.Message):
        __slots__ = ("text", "notes")
        TEXT_FIELD_NUMBER: _ClassVar[int]
        NOTES_FIELD_NUMBER: _ClassVar[int]
        text: str
        notes: _containers.RepeatedScalarFieldContainer[int]
        def __init__(self, text: _Optional[str] = ..., notes: _Optional[_Iterable[int]] = ...) -> None: ...
    SENTENCES_FIELD_NUMBER: _ClassVar[int]
    RUNNER_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    IS_BEHIND_FIELD_NUMBER: _ClassVar[int]
    sentences: _containers.RepeatedCompositeFieldContainer[Overview.Sentence]
    runner: str
    time: int
    is_behind: bool
    def __init__(self, sentences: _Optional[_Iterable[_Union[Overview.Sentence, _Mapping]]] = ..., runner: _Optional[str] = ..., time: _Optional[int] = ..., is_behind: _Optional[bool] = ...) -> None: ...

class ReportRequest(_message.Message):
    __slots__ = ("namespace", "days", "size_every_days", "as_of", "with_notes", "as_person")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    DAYS_FIELD_NUMBER: _ClassVar[int]
    SIZE_EVERY_DAYS_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    WITH_NOTES_FIELD_NUMBER: _ClassVar[int]
    AS_PERSON_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    days: int
    size_every_days: int
    as_of: int
    with_notes: bool
    as_person: bool
    def __init__(self, namespace: _Optional[str] = ..., days: _Optional[int] = ..., size_every_days: _Optional[int] = ..., as_of: _Optional[int] = ..., with_notes: _Optional[bool] = ..., as_person: _Optional[bool] = ...) -> None: ...

class ReportResponse(_message.Message):
    __slots__ = ("days", "total", "most_repeated")
    DAYS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    MOST_REPEATED_FIELD_NUMBER: _ClassVar[int]
    days: _containers.RepeatedCompositeFieldContainer[Tally]
    total: Tally
    most_repeated: _containers.RepeatedCompositeFieldContainer[_record_pb2.Memory]
    def __init__(self, days: _Optional[_Iterable[_Union[Tally, _Mapping]]] = ..., total: _Optional[_Union[Tally, _Mapping]] = ..., most_repeated: _Optional[_Iterable[_Union[_record_pb2.Memory, _Mapping]]] = ...) -> None: ...

class Tally(_message.Message):
    __slots__ = ("day", "captured_exchanges", "captured_facts", "recalls", "recall_micros", "answered", "injected_memories", "injected_tokens", "helpful", "unhelpful", "retired", "merged", "conflict", "archived", "derived", "flagged", "skipped", "undone", "llm_tokens", "distilled", "distil_failures", "distil_tokens", "notes_added", "notes_supported", "overviews", "repeated", "sessions_read", "memories")
    DAY_FIELD_NUMBER: _ClassVar[int]
    CAPTURED_EXCHANGES_FIELD_NUMBER: _ClassVar[int]
    CAPTURED_FACTS_FIELD_NUMBER: _ClassVar[int]
    RECALLS_FIELD_NUMBER: _ClassVar[int]
    RECALL_MICROS_FIELD_NUMBER: _ClassVar[int]
    ANSWERED_FIELD_NUMBER: _ClassVar[int]
    INJECTED_MEMORIES_FIELD_NUMBER: _ClassVar[int]
    INJECTED_TOKENS_FIELD_NUMBER: _ClassVar[int]
    HELPFUL_FIELD_NUMBER: _ClassVar[int]
    UNHELPFUL_FIELD_NUMBER: _ClassVar[int]
    RETIRED_FIELD_NUMBER: _ClassVar[int]
    MERGED_FIELD_NUMBER: _ClassVar[int]
    CONFLICT_FIELD_NUMBER: _ClassVar[int]
    ARCHIVED_FIELD_NUMBER: _ClassVar[int]
    DERIVED_FIELD_NUMBER: _ClassVar[int]
    FLAGGED_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    UNDONE_FIELD_NUMBER: _ClassVar[int]
    LLM_TOKENS_FIELD_NUMBER: _ClassVar[int]
    DISTILLED_FIELD_NUMBER: _ClassVar[int]
    DISTIL_FAILURES_FIELD_NUMBER: _ClassVar[int]
    DISTIL_TOKENS_FIELD_NUMBER: _ClassVar[int]
    NOTES_ADDED_FIELD_NUMBER: _ClassVar[int]
    NOTES_SUPPORTED_FIELD_NUMBER: _ClassVar[int]
    OVERVIEWS_FIELD_NUMBER: _ClassVar[int]
    REPEATED_FIELD_NUMBER: _ClassVar[int]
    SESSIONS_READ_FIELD_NUMBER: _ClassVar[int]
    MEMORIES_FIELD_NUMBER: _ClassVar[int]
    day: int
    captured_exchanges: int
    captured_facts: int
    recalls: int
    recall_micros: int
    answered: int
    injected_memories: int
    injected_tokens: int
    helpful: int
    unhelpful: int
    retired: int
    merged: int
    conflict: int
    archived: int
    derived: int
    flagged: int
    skipped: int
    undone: int
    llm_tokens: int
    distilled: int
    distil_failures: int
    distil_tokens: int
    notes_added: int
    notes_supported: int
    overviews: int
    repeated: int
    sessions_read: int
    memories: int
    def __init__(self, day: _Optional[int] = ..., captured_exchanges: _Optional[int] = ..., captured_facts: _Optional[int] = ..., recalls: _Optional[int] = ..., recall_micros: _Optional[int] = ..., answered: _Optional[int] = ..., injected_memories: _Optional[int] = ..., injected_tokens: _Optional[int] = ..., helpful: _Optional[int] = ..., unhelpful: _Optional[int] = ..., retired: _Optional[int] = ..., merged: _Optional[int] = ..., conflict: _Optional[int] = ..., archived: _Optional[int] = ..., derived: _Optional[int] = ..., flagged: _Optional[int] = ..., skipped: _Optional[int] = ..., undone: _Optional[int] = ..., llm_tokens: _Optional[int] = ..., distilled: _Optional[int] = ..., distil_failures: _Optional[int] = ..., distil_tokens: _Optional[int] = ..., notes_added: _Optional[int] = ..., notes_supported: _Optional[int] = ..., overviews: _Optional[int] = ..., repeated: _Optional[int] = ..., sessions_read: _Optional[int] = ..., memories: _Optional[int] = ...) -> None: ...
