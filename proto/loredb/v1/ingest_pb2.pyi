from loredb.v1 import record_pb2 as _record_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class IngestRequest(_message.Message):
    __slots__ = ("namespace", "items", "dry_run")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    items: _containers.RepeatedCompositeFieldContainer[IngestItem]
    dry_run: bool
    def __init__(self, namespace: _Optional[str] = ..., items: _Optional[_Iterable[_Union[IngestItem, _Mapping]]] = ..., dry_run: _Optional[bool] = ...) -> None: ...

class IngestItem(_message.Message):
    __slots__ = ("origin", "collection", "steps", "fingerprint", "mirror")
    class Step(_message.Message):
        __slots__ = ("time", "editor", "content", "link", "delete")
        TIME_FIELD_NUMBER: _ClassVar[int]
        EDITOR_FIELD_NUMBER: _ClassVar[int]
        CONTENT_FIELD_NUMBER: _ClassVar[int]
        LINK_FIELD_NUMBER: _ClassVar[int]
        DELETE_FIELD_NUMBER: _ClassVar[int]
        time: int
        editor: str
        content: _record_pb2.Memory
        link: IngestItem.Link
        delete: bool
        def __init__(self, time: _Optional[int] = ..., editor: _Optional[str] = ..., content: _Optional[_Union[_record_pb2.Memory, _Mapping]] = ..., link: _Optional[_Union[IngestItem.Link, _Mapping]] = ..., delete: _Optional[bool] = ...) -> None: ...
    class Link(_message.Message):
        __slots__ = ("origin", "kind", "if_present", "occurred_at", "ended_at", "remove", "rewords")
        ORIGIN_FIELD_NUMBER: _ClassVar[int]
        KIND_FIELD_NUMBER: _ClassVar[int]
        IF_PRESENT_FIELD_NUMBER: _ClassVar[int]
        OCCURRED_AT_FIELD_NUMBER: _ClassVar[int]
        ENDED_AT_FIELD_NUMBER: _ClassVar[int]
        REMOVE_FIELD_NUMBER: _ClassVar[int]
        REWORDS_FIELD_NUMBER: _ClassVar[int]
        origin: str
        kind: str
        if_present: bool
        occurred_at: int
        ended_at: int
        remove: bool
        rewords: bool
        def __init__(self, origin: _Optional[str] = ..., kind: _Optional[str] = ..., if_present: _Optional[bool] = ..., occurred_at: _Optional[int] = ..., ended_at: _Optional[int] = ..., remove: _Optional[bool] = ..., rewords: _Optional[bool] = ...) -> None: ...
    class Mirror(_message.Message):
        __slots__ = ("former_origins", "is_common", "surroundings")
        FORMER_ORIGINS_FIELD_NUMBER: _ClassVar[int]
        IS_COMMON_FIELD_NUMBER: _ClassVar[int]
        SURROUNDINGS_FIELD_NUMBER: _ClassVar[int]
        former_origins: _containers.RepeatedScalarFieldContainer[str]
        is_common: bool
        surroundings: str
        def __init__(self, former_origins: _Optional[_Iterable[str]] = ..., is_common: _Optional[bool] = ..., surroundings: _Optional[str] = ...) -> None: ...
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    MIRROR_FIELD_NUMBER: _ClassVar[int]
    origin: str
    collection: str
    steps: _containers.RepeatedCompositeFieldContainer[IngestItem.Step]
    fingerprint: str
    mirror: IngestItem.Mirror
    def __init__(self, origin: _Optional[str] = ..., collection: _Optional[str] = ..., steps: _Optional[_Iterable[_Union[IngestItem.Step, _Mapping]]] = ..., fingerprint: _Optional[str] = ..., mirror: _Optional[_Union[IngestItem.Mirror, _Mapping]] = ...) -> None: ...

class IngestResponse(_message.Message):
    __slots__ = ("results",)
    class Result(_message.Message):
        __slots__ = ("outcome", "id", "reason")
        OUTCOME_FIELD_NUMBER: _ClassVar[int]
        ID_FIELD_NUMBER: _ClassVar[int]
        REASON_FIELD_NUMBER: _ClassVar[int]
        outcome: str
        id: int
        reason: str
        def __init__(self, outcome: _Optional[str] = ..., id: _Optional[int] = ..., reason: _Optional[str] = ...) -> None: ...
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[IngestResponse.Result]
    def __init__(self, results: _Optional[_Iterable[_Union[IngestResponse.Result, _Mapping]]] = ...) -> None: ...
