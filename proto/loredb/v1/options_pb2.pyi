from google.protobuf import descriptor_pb2 as _descriptor_pb2
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Removal(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    REMOVAL_UNSPECIFIED: _ClassVar[Removal]
    REMOVAL_DELETES: _ClassVar[Removal]
    REMOVAL_ERASES: _ClassVar[Removal]
REMOVAL_UNSPECIFIED: Removal
REMOVAL_DELETES: Removal
REMOVAL_ERASES: Removal
CALL_FIELD_NUMBER: _ClassVar[int]
call: _descriptor.FieldDescriptor
GATEWAY_FIELD_NUMBER: _ClassVar[int]
gateway: _descriptor.FieldDescriptor

class CallOptions(_message.Message):
    __slots__ = ("repeatable", "long_running", "long_poll", "background")
    REPEATABLE_FIELD_NUMBER: _ClassVar[int]
    LONG_RUNNING_FIELD_NUMBER: _ClassVar[int]
    LONG_POLL_FIELD_NUMBER: _ClassVar[int]
    BACKGROUND_FIELD_NUMBER: _ClassVar[int]
    repeatable: bool
    long_running: bool
    long_poll: bool
    background: bool
    def __init__(self, repeatable: _Optional[bool] = ..., long_running: _Optional[bool] = ..., long_poll: _Optional[bool] = ..., background: _Optional[bool] = ...) -> None: ...

class GatewayOptions(_message.Message):
    __slots__ = ("phase", "removal", "bulk", "one_namespace", "spans_namespaces", "filtered", "lenient", "counted", "timed")
    PHASE_FIELD_NUMBER: _ClassVar[int]
    REMOVAL_FIELD_NUMBER: _ClassVar[int]
    BULK_FIELD_NUMBER: _ClassVar[int]
    ONE_NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    SPANS_NAMESPACES_FIELD_NUMBER: _ClassVar[int]
    FILTERED_FIELD_NUMBER: _ClassVar[int]
    LENIENT_FIELD_NUMBER: _ClassVar[int]
    COUNTED_FIELD_NUMBER: _ClassVar[int]
    TIMED_FIELD_NUMBER: _ClassVar[int]
    phase: int
    removal: Removal
    bulk: bool
    one_namespace: bool
    spans_namespaces: bool
    filtered: bool
    lenient: bool
    counted: bool
    timed: bool
    def __init__(self, phase: _Optional[int] = ..., removal: _Optional[_Union[Removal, str]] = ..., bulk: _Optional[bool] = ..., one_namespace: _Optional[bool] = ..., spans_namespaces: _Optional[bool] = ..., filtered: _Optional[bool] = ..., lenient: _Optional[bool] = ..., counted: _Optional[bool] = ..., timed: _Optional[bool] = ...) -> None: ...
