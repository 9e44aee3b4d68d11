from loredb.v1 import record_pb2 as _record_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CopyRequest(_message.Message):
    __slots__ = ("namespace", "include_private", "after", "wait_ms")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_PRIVATE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    WAIT_MS_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    include_private: bool
    after: str
    wait_ms: int
    def __init__(self, namespace: _Optional[str] = ..., include_private: _Optional[bool] = ..., after: _Optional[str] = ..., wait_ms: _Optional[int] = ...) -> None: ...

class CopyResponse(_message.Message):
    __slots__ = ("changes", "position", "has_more", "unfinished", "model")
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    HAS_MORE_FIELD_NUMBER: _ClassVar[int]
    UNFINISHED_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    changes: _containers.RepeatedCompositeFieldContainer[CopyChange]
    position: str
    has_more: bool
    unfinished: bool
    model: str
    def __init__(self, changes: _Optional[_Iterable[_Union[CopyChange, _Mapping]]] = ..., position: _Optional[str] = ..., has_more: _Optional[bool] = ..., unfinished: _Optional[bool] = ..., model: _Optional[str] = ...) -> None: ...

class CopyChange(_message.Message):
    __slots__ = ("kind", "namespace_id", "id", "version", "time", "record", "edge")
    class Kind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        KIND_UNSPECIFIED: _ClassVar[CopyChange.Kind]
        KIND_VERSION: _ClassVar[CopyChange.Kind]
        KIND_EDGE: _ClassVar[CopyChange.Kind]
        KIND_DROP: _ClassVar[CopyChange.Kind]
        KIND_PURGE: _ClassVar[CopyChange.Kind]
    KIND_UNSPECIFIED: CopyChange.Kind
    KIND_VERSION: CopyChange.Kind
    KIND_EDGE: CopyChange.Kind
    KIND_DROP: CopyChange.Kind
    KIND_PURGE: CopyChange.Kind
    KIND_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_ID_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    RECORD_FIELD_NUMBER: _ClassVar[int]
    EDGE_FIELD_NUMBER: _ClassVar[int]
    kind: CopyChange.Kind
    namespace_id: int
    id: int
    version: int
    time: int
    record: _record_pb2.Memory
    edge: _record_pb2.Edge
    def __init__(self, kind: _Optional[_Union[CopyChange.Kind, str]] = ..., namespace_id: _Optional[int] = ..., id: _Optional[int] = ..., version: _Optional[int] = ..., time: _Optional[int] = ..., record: _Optional[_Union[_record_pb2.Memory, _Mapping]] = ..., edge: _Optional[_Union[_record_pb2.Edge, _Mapping]] = ...) -> None: ...

class CopyVectorsRequest(_message.Message):
    __slots__ = ("namespace", "include_private", "memory_ids", "model")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_PRIVATE_FIELD_NUMBER: _ClassVar[int]
    MEMORY_IDS_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    include_private: bool
    memory_ids: _containers.RepeatedScalarFieldContainer[int]
    model: str
    def __init__(self, namespace: _Optional[str] = ..., include_private: _Optional[bool] = ..., memory_ids: _Optional[_Iterable[int]] = ..., model: _Optional[str] = ...) -> None: ...

class CopyVectorsResponse(_message.Message):
    __slots__ = ("memories",)
    MEMORIES_FIELD_NUMBER: _ClassVar[int]
    memories: _containers.RepeatedCompositeFieldContainer[MemoryVectors]
    def __init__(self, memories: _Optional[_Iterable[_Union[MemoryVectors, _Mapping]]] = ...) -> None: ...

class MemoryVectors(_message.Message):
    __slots__ = ("id", "embeddings", "model_embeddings")
    ID_FIELD_NUMBER: _ClassVar[int]
    EMBEDDINGS_FIELD_NUMBER: _ClassVar[int]
    MODEL_EMBEDDINGS_FIELD_NUMBER: _ClassVar[int]
    id: int
    embeddings: _containers.RepeatedCompositeFieldContainer[_record_pb2.Vector]
    model_embeddings: _containers.RepeatedCompositeFieldContainer[_record_pb2.Vector]
    def __init__(self, id: _Optional[int] = ..., embeddings: _Optional[_Iterable[_Union[_record_pb2.Vector, _Mapping]]] = ..., model_embeddings: _Optional[_Iterable[_Union[_record_pb2.Vector, _Mapping]]] = ...) -> None: ...
