from loredb.v1 import record_pb2 as _record_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Grant(_message.Message):
    __slots__ = ("namespace", "scope")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    scope: _record_pb2.Scope
    def __init__(self, namespace: _Optional[str] = ..., scope: _Optional[_Union[_record_pb2.Scope, str]] = ...) -> None: ...

class Token(_message.Message):
    __slots__ = ("id", "scope", "namespace", "name", "expires_at", "grants")
    ID_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    EXPIRES_AT_FIELD_NUMBER: _ClassVar[int]
    GRANTS_FIELD_NUMBER: _ClassVar[int]
    id: str
    scope: _record_pb2.Scope
    namespace: str
    name: str
    expires_at: int
    grants: _containers.RepeatedCompositeFieldContainer[Grant]
    def __init__(self, id: _Optional[str] = ..., scope: _Optional[_Union[_record_pb2.Scope, str]] = ..., namespace: _Optional[str] = ..., name: _Optional[str] = ..., expires_at: _Optional[int] = ..., grants: _Optional[_Iterable[_Union[Grant, _Mapping]]] = ...) -> None: ...

class WhoamiRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class WhoamiResponse(_message.Message):
    __slots__ = ("user", "admin", "grants")
    USER_FIELD_NUMBER: _ClassVar[int]
    ADMIN_FIELD_NUMBER: _ClassVar[int]
    GRANTS_FIELD_NUMBER: _ClassVar[int]
    user: str
    admin: bool
    grants: _containers.RepeatedCompositeFieldContainer[Grant]
    def __init__(self, user: _Optional[str] = ..., admin: _Optional[bool] = ..., grants: _Optional[_Iterable[_Union[Grant, _Mapping]]] = ...) -> None: ...

class TokenListRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class TokenListResponse(_message.Message):
    __slots__ = ("tokens",)
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    tokens: _containers.RepeatedCompositeFieldContainer[Token]
    def __init__(self, tokens: _Optional[_Iterable[_Union[Token, _Mapping]]] = ...) -> None: ...

class TokenAddRequest(_message.Message):
    __slots__ = ("namespace", "scope", "new_token", "name", "expires_at", "grants")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    NEW_TOKEN_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    EXPIRES_AT_FIELD_NUMBER: _ClassVar[int]
    GRANTS_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    scope: _record_pb2.Scope
    new_token: str
    name: str
    expires_at: int
    grants: _containers.RepeatedCompositeFieldContainer[Grant]
    def __init__(self, namespace: _Optional[str] = ..., scope: _Optional[_Union[_record_pb2.Scope, str]] = ..., new_token: _Optional[str] = ..., name: _Optional[str] = ..., expires_at: _Optional[int] = ..., grants: _Optional[_Iterable[_Union[Grant, _Mapping]]] = ...) -> None: ...

class TokenAddResponse(_message.Message):
    __slots__ = ("id", "persisted", "token", "unowned")
    ID_FIELD_NUMBER: _ClassVar[int]
    PERSISTED_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    UNOWNED_FIELD_NUMBER: _ClassVar[int]
    id: str
    persisted: bool
    token: str
    unowned: int
    def __init__(self, id: _Optional[str] = ..., persisted: _Optional[bool] = ..., token: _Optional[str] = ..., unowned: _Optional[int] = ...) -> None: ...

class TokenRevokeRequest(_message.Message):
    __slots__ = ("id", "force")
    ID_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    id: str
    force: bool
    def __init__(self, id: _Optional[str] = ..., force: _Optional[bool] = ...) -> None: ...

class TokenRevokeResponse(_message.Message):
    __slots__ = ("revoked", "persisted")
    REVOKED_FIELD_NUMBER: _ClassVar[int]
    PERSISTED_FIELD_NUMBER: _ClassVar[int]
    revoked: bool
    persisted: bool
    def __init__(self, revoked: _Optional[bool] = ..., persisted: _Optional[bool] = ...) -> None: ...

class OwnTokenListRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class OwnTokenListResponse(_message.Message):
    __slots__ = ("tokens", "current", "revocable")
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    CURRENT_FIELD_NUMBER: _ClassVar[int]
    REVOCABLE_FIELD_NUMBER: _ClassVar[int]
    tokens: _containers.RepeatedCompositeFieldContainer[Token]
    current: str
    revocable: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, tokens: _Optional[_Iterable[_Union[Token, _Mapping]]] = ..., current: _Optional[str] = ..., revocable: _Optional[_Iterable[str]] = ...) -> None: ...

class OwnTokenRevokeRequest(_message.Message):
    __slots__ = ("id",)
    ID_FIELD_NUMBER: _ClassVar[int]
    id: str
    def __init__(self, id: _Optional[str] = ...) -> None: ...

class OwnTokenRevokeResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
