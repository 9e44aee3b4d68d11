from loredb.v1 import agent_pb2 as _agent_pb2
from loredb.v1 import record_pb2 as _record_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SessionsRequest(_message.Message):
    __slots__ = ("namespace", "as_of", "session_id", "own", "cursor", "limit")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    OWN_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    as_of: int
    session_id: str
    own: bool
    cursor: str
    limit: int
    def __init__(self, namespace: _Optional[str] = ..., as_of: _Optional[int] = ..., session_id: _Optional[str] = ..., own: _Optional[bool] = ..., cursor: _Optional[str] = ..., limit: _Optional[int] = ...) -> None: ...

class SessionsResponse(_message.Message):
    __slots__ = ("sessions", "cursor", "total", "outside")
    SESSIONS_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    OUTSIDE_FIELD_NUMBER: _ClassVar[int]
    sessions: _containers.RepeatedCompositeFieldContainer[Session]
    cursor: str
    total: int
    outside: int
    def __init__(self, sessions: _Optional[_Iterable[_Union[Session, _Mapping]]] = ..., cursor: _Optional[str] = ..., total: _Optional[int] = ..., outside: _Optional[int] = ...) -> None: ...

class Session(_message.Message):
    __slots__ = ("session_id", "first_time", "last_time", "episodes", "notes", "others", "opening", "first_notes", "shown_memories", "shown_tokens")
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    FIRST_TIME_FIELD_NUMBER: _ClassVar[int]
    LAST_TIME_FIELD_NUMBER: _ClassVar[int]
    EPISODES_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    OTHERS_FIELD_NUMBER: _ClassVar[int]
    OPENING_FIELD_NUMBER: _ClassVar[int]
    FIRST_NOTES_FIELD_NUMBER: _ClassVar[int]
    SHOWN_MEMORIES_FIELD_NUMBER: _ClassVar[int]
    SHOWN_TOKENS_FIELD_NUMBER: _ClassVar[int]
    session_id: str
    first_time: int
    last_time: int
    episodes: int
    notes: int
    others: int
    opening: _record_pb2.Memory
    first_notes: _containers.RepeatedCompositeFieldContainer[_record_pb2.Memory]
    shown_memories: int
    shown_tokens: int
    def __init__(self, session_id: _Optional[str] = ..., first_time: _Optional[int] = ..., last_time: _Optional[int] = ..., episodes: _Optional[int] = ..., notes: _Optional[int] = ..., others: _Optional[int] = ..., opening: _Optional[_Union[_record_pb2.Memory, _Mapping]] = ..., first_notes: _Optional[_Iterable[_Union[_record_pb2.Memory, _Mapping]]] = ..., shown_memories: _Optional[int] = ..., shown_tokens: _Optional[int] = ...) -> None: ...

class ShownRequest(_message.Message):
    __slots__ = ("namespace", "session_id")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    session_id: str
    def __init__(self, namespace: _Optional[str] = ..., session_id: _Optional[str] = ...) -> None: ...

class ShownResponse(_message.Message):
    __slots__ = ("injections", "records", "edited", "withdrawn")
    INJECTIONS_FIELD_NUMBER: _ClassVar[int]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    EDITED_FIELD_NUMBER: _ClassVar[int]
    WITHDRAWN_FIELD_NUMBER: _ClassVar[int]
    injections: _containers.RepeatedCompositeFieldContainer[_agent_pb2.Injection]
    records: _containers.RepeatedCompositeFieldContainer[_record_pb2.Memory]
    edited: _containers.RepeatedScalarFieldContainer[int]
    withdrawn: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, injections: _Optional[_Iterable[_Union[_agent_pb2.Injection, _Mapping]]] = ..., records: _Optional[_Iterable[_Union[_record_pb2.Memory, _Mapping]]] = ..., edited: _Optional[_Iterable[int]] = ..., withdrawn: _Optional[_Iterable[int]] = ...) -> None: ...
