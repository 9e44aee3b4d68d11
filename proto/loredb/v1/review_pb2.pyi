from loredb.v1 import record_pb2 as _record_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ReviewRequest(_message.Message):
    __slots__ = ("namespace", "all", "id", "cursor", "limit", "as_of")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    ALL_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    all: bool
    id: int
    cursor: int
    limit: int
    as_of: int
    def __init__(self, namespace: _Optional[str] = ..., all: _Optional[bool] = ..., id: _Optional[int] = ..., cursor: _Optional[int] = ..., limit: _Optional[int] = ..., as_of: _Optional[int] = ...) -> None: ...

class ReviewResponse(_message.Message):
    __slots__ = ("notes", "total", "cursor")
    NOTES_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    notes: _containers.RepeatedCompositeFieldContainer[ReviewedNote]
    total: int
    cursor: int
    def __init__(self, notes: _Optional[_Iterable[_Union[ReviewedNote, _Mapping]]] = ..., total: _Optional[int] = ..., cursor: _Optional[int] = ...) -> None: ...

class ReviewedNote(_message.Message):
    __slots__ = ("record", "earlier_text", "support")
    RECORD_FIELD_NUMBER: _ClassVar[int]
    EARLIER_TEXT_FIELD_NUMBER: _ClassVar[int]
    SUPPORT_FIELD_NUMBER: _ClassVar[int]
    record: _record_pb2.Memory
    earlier_text: str
    support: _containers.RepeatedCompositeFieldContainer[Testimony]
    def __init__(self, record: _Optional[_Union[_record_pb2.Memory, _Mapping]] = ..., earlier_text: _Optional[str] = ..., support: _Optional[_Iterable[_Union[Testimony, _Mapping]]] = ...) -> None: ...

class Testimony(_message.Message):
    __slots__ = ("user", "time", "quotations")
    USER_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    QUOTATIONS_FIELD_NUMBER: _ClassVar[int]
    user: str
    time: int
    quotations: _containers.RepeatedCompositeFieldContainer[Quotation]
    def __init__(self, user: _Optional[str] = ..., time: _Optional[int] = ..., quotations: _Optional[_Iterable[_Union[Quotation, _Mapping]]] = ...) -> None: ...

class Quotation(_message.Message):
    __slots__ = ("id", "by_agent", "text", "before", "after")
    ID_FIELD_NUMBER: _ClassVar[int]
    BY_AGENT_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    id: int
    by_agent: bool
    text: str
    before: str
    after: str
    def __init__(self, id: _Optional[int] = ..., by_agent: _Optional[bool] = ..., text: _Optional[str] = ..., before: _Optional[str] = ..., after: _Optional[str] = ...) -> None: ...
