from loredb.v1 import record_pb2 as _record_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SyncState(_message.Message):
    __slots__ = ("fate", "memory", "text", "times", "links", "original", "was_shared", "was_chosen")
    class Fate(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        FATE_WHOLE: _ClassVar[SyncState.Fate]
        FATE_WITHDRAWN: _ClassVar[SyncState.Fate]
        FATE_GONE: _ClassVar[SyncState.Fate]
        FATE_ERASED: _ClassVar[SyncState.Fate]
    FATE_WHOLE: SyncState.Fate
    FATE_WITHDRAWN: SyncState.Fate
    FATE_GONE: SyncState.Fate
    FATE_ERASED: SyncState.Fate
    class Text(_message.Message):
        __slots__ = ("clock", "time", "copy", "writer")
        class ClockEntry(_message.Message):
            __slots__ = ("key", "value")
            KEY_FIELD_NUMBER: _ClassVar[int]
            VALUE_FIELD_NUMBER: _ClassVar[int]
            key: int
            value: int
            def __init__(self, key: _Optional[int] = ..., value: _Optional[int] = ...) -> None: ...
        CLOCK_FIELD_NUMBER: _ClassVar[int]
        TIME_FIELD_NUMBER: _ClassVar[int]
        COPY_FIELD_NUMBER: _ClassVar[int]
        WRITER_FIELD_NUMBER: _ClassVar[int]
        clock: _containers.ScalarMap[int, int]
        time: int
        copy: int
        writer: str
        def __init__(self, clock: _Optional[_Mapping[int, int]] = ..., time: _Optional[int] = ..., copy: _Optional[int] = ..., writer: _Optional[str] = ...) -> None: ...
    class Link(_message.Message):
        __slots__ = ("target", "edge", "time")
        TARGET_FIELD_NUMBER: _ClassVar[int]
        EDGE_FIELD_NUMBER: _ClassVar[int]
        TIME_FIELD_NUMBER: _ClassVar[int]
        target: bytes
        edge: _record_pb2.Edge
        time: int
        def __init__(self, target: _Optional[bytes] = ..., edge: _Optional[_Union[_record_pb2.Edge, _Mapping]] = ..., time: _Optional[int] = ...) -> None: ...
    class TimesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: int
        def __init__(self, key: _Optional[int] = ..., value: _Optional[int] = ...) -> None: ...
    FATE_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    TIMES_FIELD_NUMBER: _ClassVar[int]
    LINKS_FIELD_NUMBER: _ClassVar[int]
    ORIGINAL_FIELD_NUMBER: _ClassVar[int]
    WAS_SHARED_FIELD_NUMBER: _ClassVar[int]
    WAS_CHOSEN_FIELD_NUMBER: _ClassVar[int]
    fate: SyncState.Fate
    memory: _record_pb2.Memory
    text: SyncState.Text
    times: _containers.ScalarMap[int, int]
    links: _containers.RepeatedCompositeFieldContainer[SyncState.Link]
    original: bytes
    was_shared: bool
    was_chosen: bool
    def __init__(self, fate: _Optional[_Union[SyncState.Fate, str]] = ..., memory: _Optional[_Union[_record_pb2.Memory, _Mapping]] = ..., text: _Optional[_Union[SyncState.Text, _Mapping]] = ..., times: _Optional[_Mapping[int, int]] = ..., links: _Optional[_Iterable[_Union[SyncState.Link, _Mapping]]] = ..., original: _Optional[bytes] = ..., was_shared: _Optional[bool] = ..., was_chosen: _Optional[bool] = ...) -> None: ...
