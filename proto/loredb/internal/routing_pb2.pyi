from google.protobuf import descriptor_pb2 as _descriptor_pb2
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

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
STORAGE_FIELD_NUMBER: _ClassVar[int]
storage: _descriptor.FieldDescriptor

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
