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

class Routing(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ROUTING_UNSPECIFIED: _ClassVar[Routing]
    ROUTING_BY_ADDRESS: _ClassVar[Routing]
    ROUTING_PLACING: _ClassVar[Routing]
    ROUTING_BY_BACKUP: _ClassVar[Routing]
    ROUTING_CUSTOM: _ClassVar[Routing]

class OnReplica(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ON_REPLICA_UNSPECIFIED: _ClassVar[OnReplica]
    ON_REPLICA_REFUSED: _ClassVar[OnReplica]
    ON_REPLICA_ALWAYS: _ClassVar[OnReplica]
    ON_REPLICA_AS_IT_IS: _ClassVar[OnReplica]
    ON_REPLICA_CAUGHT_UP: _ClassVar[OnReplica]
    ON_REPLICA_PREFERRED: _ClassVar[OnReplica]
REMOVAL_UNSPECIFIED: Removal
REMOVAL_DELETES: Removal
REMOVAL_ERASES: Removal
ROUTING_UNSPECIFIED: Routing
ROUTING_BY_ADDRESS: Routing
ROUTING_PLACING: Routing
ROUTING_BY_BACKUP: Routing
ROUTING_CUSTOM: Routing
ON_REPLICA_UNSPECIFIED: OnReplica
ON_REPLICA_REFUSED: OnReplica
ON_REPLICA_ALWAYS: OnReplica
ON_REPLICA_AS_IT_IS: OnReplica
ON_REPLICA_CAUGHT_UP: OnReplica
ON_REPLICA_PREFERRED: OnReplica
CALL_FIELD_NUMBER: _ClassVar[int]
call: _descriptor.FieldDescriptor
GATEWAY_FIELD_NUMBER: _ClassVar[int]
gateway: _descriptor.FieldDescriptor
STORAGE_FIELD_NUMBER: _ClassVar[int]
storage: _descriptor.FieldDescriptor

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

class StorageOptions(_message.Message):
    __slots__ = ("routing", "on_replica", "partial", "retried_on_failover", "for_replicas")
    ROUTING_FIELD_NUMBER: _ClassVar[int]
    ON_REPLICA_FIELD_NUMBER: _ClassVar[int]
    PARTIAL_FIELD_NUMBER: _ClassVar[int]
    RETRIED_ON_FAILOVER_FIELD_NUMBER: _ClassVar[int]
    FOR_REPLICAS_FIELD_NUMBER: _ClassVar[int]
    routing: Routing
    on_replica: OnReplica
    partial: bool
    retried_on_failover: bool
    for_replicas: bool
    def __init__(self, routing: _Optional[_Union[Routing, str]] = ..., on_replica: _Optional[_Union[OnReplica, str]] = ..., partial: _Optional[bool] = ..., retried_on_failover: _Optional[bool] = ..., for_replicas: _Optional[bool] = ...) -> None: ...
