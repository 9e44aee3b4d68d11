from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SyncItem(_message.Message):
    __slots__ = ("uid", "collection", "state")
    UID_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    uid: str
    collection: str
    state: bytes
    def __init__(self, uid: _Optional[str] = ..., collection: _Optional[str] = ..., state: _Optional[bytes] = ...) -> None: ...

class SyncPeer(_message.Message):
    __slots__ = ("user", "link")
    USER_FIELD_NUMBER: _ClassVar[int]
    LINK_FIELD_NUMBER: _ClassVar[int]
    user: str
    link: str
    def __init__(self, user: _Optional[str] = ..., link: _Optional[str] = ...) -> None: ...

class SyncReadRequest(_message.Message):
    __slots__ = ("namespace", "peer", "after", "wanted", "without_collections")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    PEER_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    WANTED_FIELD_NUMBER: _ClassVar[int]
    WITHOUT_COLLECTIONS_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    peer: SyncPeer
    after: str
    wanted: _containers.RepeatedCompositeFieldContainer[SyncItem]
    without_collections: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, namespace: _Optional[str] = ..., peer: _Optional[_Union[SyncPeer, _Mapping]] = ..., after: _Optional[str] = ..., wanted: _Optional[_Iterable[_Union[SyncItem, _Mapping]]] = ..., without_collections: _Optional[_Iterable[str]] = ...) -> None: ...

class SyncReadResponse(_message.Message):
    __slots__ = ("items", "position", "has_more", "also", "copy", "protocol", "user", "may_write")
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    HAS_MORE_FIELD_NUMBER: _ClassVar[int]
    ALSO_FIELD_NUMBER: _ClassVar[int]
    COPY_FIELD_NUMBER: _ClassVar[int]
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    USER_FIELD_NUMBER: _ClassVar[int]
    MAY_WRITE_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[SyncItem]
    position: str
    has_more: bool
    also: _containers.RepeatedCompositeFieldContainer[SyncItem]
    copy: str
    protocol: int
    user: str
    may_write: bool
    def __init__(self, items: _Optional[_Iterable[_Union[SyncItem, _Mapping]]] = ..., position: _Optional[str] = ..., has_more: _Optional[bool] = ..., also: _Optional[_Iterable[_Union[SyncItem, _Mapping]]] = ..., copy: _Optional[str] = ..., protocol: _Optional[int] = ..., user: _Optional[str] = ..., may_write: _Optional[bool] = ...) -> None: ...

class SyncWriteRequest(_message.Message):
    __slots__ = ("namespace", "peer", "protocol", "items", "refill")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    PEER_FIELD_NUMBER: _ClassVar[int]
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    REFILL_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    peer: SyncPeer
    protocol: int
    items: _containers.RepeatedCompositeFieldContainer[SyncItem]
    refill: bool
    def __init__(self, namespace: _Optional[str] = ..., peer: _Optional[_Union[SyncPeer, _Mapping]] = ..., protocol: _Optional[int] = ..., items: _Optional[_Iterable[_Union[SyncItem, _Mapping]]] = ..., refill: _Optional[bool] = ...) -> None: ...

class SyncWriteResponse(_message.Message):
    __slots__ = ("results", "copy")
    class Result(_message.Message):
        __slots__ = ("outcome", "id", "reason", "conflict_id", "is_ahead", "lacks_target", "kept_id")
        OUTCOME_FIELD_NUMBER: _ClassVar[int]
        ID_FIELD_NUMBER: _ClassVar[int]
        REASON_FIELD_NUMBER: _ClassVar[int]
        CONFLICT_ID_FIELD_NUMBER: _ClassVar[int]
        IS_AHEAD_FIELD_NUMBER: _ClassVar[int]
        LACKS_TARGET_FIELD_NUMBER: _ClassVar[int]
        KEPT_ID_FIELD_NUMBER: _ClassVar[int]
        outcome: str
        id: int
        reason: str
        conflict_id: int
        is_ahead: bool
        lacks_target: bool
        kept_id: int
        def __init__(self, outcome: _Optional[str] = ..., id: _Optional[int] = ..., reason: _Optional[str] = ..., conflict_id: _Optional[int] = ..., is_ahead: _Optional[bool] = ..., lacks_target: _Optional[bool] = ..., kept_id: _Optional[int] = ...) -> None: ...
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    COPY_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[SyncWriteResponse.Result]
    copy: str
    def __init__(self, results: _Optional[_Iterable[_Union[SyncWriteResponse.Result, _Mapping]]] = ..., copy: _Optional[str] = ...) -> None: ...

class SyncEraseRequest(_message.Message):
    __slots__ = ("namespace", "ids")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    ids: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, namespace: _Optional[str] = ..., ids: _Optional[_Iterable[int]] = ...) -> None: ...

class SyncEraseResponse(_message.Message):
    __slots__ = ("kept",)
    KEPT_FIELD_NUMBER: _ClassVar[int]
    kept: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, kept: _Optional[_Iterable[int]] = ...) -> None: ...
