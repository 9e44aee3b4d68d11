from loredb.v1 import record_pb2 as _record_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ChangesRequest(_message.Message):
    __slots__ = ("namespace", "collection", "key", "key_prefix", "type", "tags", "match", "after", "since", "wait_ms", "as_person")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    KEY_PREFIX_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    MATCH_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    WAIT_MS_FIELD_NUMBER: _ClassVar[int]
    AS_PERSON_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    collection: str
    key: str
    key_prefix: str
    type: _record_pb2.MemoryType
    tags: _containers.RepeatedScalarFieldContainer[str]
    match: _record_pb2.Filter.Match
    after: str
    since: int
    wait_ms: int
    as_person: bool
    def __init__(self, namespace: _Optional[str] = ..., collection: _Optional[str] = ..., key: _Optional[str] = ..., key_prefix: _Optional[str] = ..., type: _Optional[_Union[_record_pb2.MemoryType, str]] = ..., tags: _Optional[_Iterable[str]] = ..., match: _Optional[_Union[_record_pb2.Filter.Match, str]] = ..., after: _Optional[str] = ..., since: _Optional[int] = ..., wait_ms: _Optional[int] = ..., as_person: _Optional[bool] = ...) -> None: ...

class ChangesResponse(_message.Message):
    __slots__ = ("changes", "position", "has_more")
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    HAS_MORE_FIELD_NUMBER: _ClassVar[int]
    changes: _containers.RepeatedCompositeFieldContainer[Change]
    position: str
    has_more: bool
    def __init__(self, changes: _Optional[_Iterable[_Union[Change, _Mapping]]] = ..., position: _Optional[str] = ..., has_more: _Optional[bool] = ...) -> None: ...

class Change(_message.Message):
    __slots__ = ("kind", "seq", "time", "user", "namespace", "id", "record")
    class Kind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        KIND_UNSPECIFIED: _ClassVar[Change.Kind]
        KIND_INSERT: _ClassVar[Change.Kind]
        KIND_UPDATE: _ClassVar[Change.Kind]
        KIND_RELATE: _ClassVar[Change.Kind]
        KIND_DELETE: _ClassVar[Change.Kind]
        KIND_EXPIRE: _ClassVar[Change.Kind]
        KIND_ERASE: _ClassVar[Change.Kind]
        KIND_PURGE: _ClassVar[Change.Kind]
    KIND_UNSPECIFIED: Change.Kind
    KIND_INSERT: Change.Kind
    KIND_UPDATE: Change.Kind
    KIND_RELATE: Change.Kind
    KIND_DELETE: Change.Kind
    KIND_EXPIRE: Change.Kind
    KIND_ERASE: Change.Kind
    KIND_PURGE: Change.Kind
    KIND_FIELD_NUMBER: _ClassVar[int]
    SEQ_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    USER_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    RECORD_FIELD_NUMBER: _ClassVar[int]
    kind: Change.Kind
    seq: int
    time: int
    user: str
    namespace: str
    id: int
    record: _record_pb2.Memory
    def __init__(self, kind: _Optional[_Union[Change.Kind, str]] = ..., seq: _Optional[int] = ..., time: _Optional[int] = ..., user: _Optional[str] = ..., namespace: _Optional[str] = ..., id: _Optional[int] = ..., record: _Optional[_Union[_record_pb2.Memory, _Mapping]] = ...) -> None: ...

class ListVersionsRequest(_message.Message):
    __slots__ = ("namespace", "filter", "deleted", "cursor", "limit")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    DELETED_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    filter: _record_pb2.Filter
    deleted: bool
    cursor: int
    limit: int
    def __init__(self, namespace: _Optional[str] = ..., filter: _Optional[_Union[_record_pb2.Filter, _Mapping]] = ..., deleted: _Optional[bool] = ..., cursor: _Optional[int] = ..., limit: _Optional[int] = ...) -> None: ...

class ListVersionsResponse(_message.Message):
    __slots__ = ("versions", "cursor")
    VERSIONS_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    versions: _containers.RepeatedCompositeFieldContainer[_record_pb2.Memory]
    cursor: int
    def __init__(self, versions: _Optional[_Iterable[_Union[_record_pb2.Memory, _Mapping]]] = ..., cursor: _Optional[int] = ...) -> None: ...
