from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ClusterStatusRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ClusterStatusResponse(_message.Message):
    __slots__ = ("shards", "etcd_answers")
    SHARDS_FIELD_NUMBER: _ClassVar[int]
    ETCD_ANSWERS_FIELD_NUMBER: _ClassVar[int]
    shards: _containers.RepeatedCompositeFieldContainer[ShardStatus]
    etcd_answers: bool
    def __init__(self, shards: _Optional[_Iterable[_Union[ShardStatus, _Mapping]]] = ..., etcd_answers: _Optional[bool] = ...) -> None: ...

class ShardStatus(_message.Message):
    __slots__ = ("shard", "epoch", "obstacle", "nodes", "namespaces")
    class Node(_message.Message):
        __slots__ = ("name", "address", "leader", "in_sync", "seq")
        NAME_FIELD_NUMBER: _ClassVar[int]
        ADDRESS_FIELD_NUMBER: _ClassVar[int]
        LEADER_FIELD_NUMBER: _ClassVar[int]
        IN_SYNC_FIELD_NUMBER: _ClassVar[int]
        SEQ_FIELD_NUMBER: _ClassVar[int]
        name: str
        address: str
        leader: bool
        in_sync: bool
        seq: int
        def __init__(self, name: _Optional[str] = ..., address: _Optional[str] = ..., leader: _Optional[bool] = ..., in_sync: _Optional[bool] = ..., seq: _Optional[int] = ...) -> None: ...
    SHARD_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    OBSTACLE_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    NAMESPACES_FIELD_NUMBER: _ClassVar[int]
    shard: int
    epoch: int
    obstacle: str
    nodes: _containers.RepeatedCompositeFieldContainer[ShardStatus.Node]
    namespaces: int
    def __init__(self, shard: _Optional[int] = ..., epoch: _Optional[int] = ..., obstacle: _Optional[str] = ..., nodes: _Optional[_Iterable[_Union[ShardStatus.Node, _Mapping]]] = ..., namespaces: _Optional[int] = ...) -> None: ...

class SwitchoverRequest(_message.Message):
    __slots__ = ("shard", "to")
    SHARD_FIELD_NUMBER: _ClassVar[int]
    TO_FIELD_NUMBER: _ClassVar[int]
    shard: int
    to: str
    def __init__(self, shard: _Optional[int] = ..., to: _Optional[str] = ...) -> None: ...

class SwitchoverResponse(_message.Message):
    __slots__ = ("shard",)
    SHARD_FIELD_NUMBER: _ClassVar[int]
    shard: ShardStatus
    def __init__(self, shard: _Optional[_Union[ShardStatus, _Mapping]] = ...) -> None: ...
