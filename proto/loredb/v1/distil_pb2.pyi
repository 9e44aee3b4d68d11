from loredb.v1 import agent_pb2 as _agent_pb2
from loredb.v1 import record_pb2 as _record_pb2
from loredb.v1 import vocabulary_pb2 as _vocabulary_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DistilStatusRequest(_message.Message):
    __slots__ = ("namespace", "estimate", "retry", "overviews")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    ESTIMATE_FIELD_NUMBER: _ClassVar[int]
    RETRY_FIELD_NUMBER: _ClassVar[int]
    OVERVIEWS_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    estimate: bool
    retry: bool
    overviews: bool
    def __init__(self, namespace: _Optional[str] = ..., estimate: _Optional[bool] = ..., retry: _Optional[bool] = ..., overviews: _Optional[bool] = ...) -> None: ...

class DistilStatusResponse(_message.Message):
    __slots__ = ("waiting", "given_up", "estimated_tokens", "spent_today_tokens", "problem", "problem_time", "llm", "overviews_waiting")
    WAITING_FIELD_NUMBER: _ClassVar[int]
    GIVEN_UP_FIELD_NUMBER: _ClassVar[int]
    ESTIMATED_TOKENS_FIELD_NUMBER: _ClassVar[int]
    SPENT_TODAY_TOKENS_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_TIME_FIELD_NUMBER: _ClassVar[int]
    LLM_FIELD_NUMBER: _ClassVar[int]
    OVERVIEWS_WAITING_FIELD_NUMBER: _ClassVar[int]
    waiting: int
    given_up: int
    estimated_tokens: int
    spent_today_tokens: int
    problem: str
    problem_time: int
    llm: str
    overviews_waiting: int
    def __init__(self, waiting: _Optional[int] = ..., given_up: _Optional[int] = ..., estimated_tokens: _Optional[int] = ..., spent_today_tokens: _Optional[int] = ..., problem: _Optional[str] = ..., problem_time: _Optional[int] = ..., llm: _Optional[str] = ..., overviews_waiting: _Optional[int] = ...) -> None: ...

class DistilNextRequest(_message.Message):
    __slots__ = ("namespace", "idle_ms", "ended_session_id", "max_age_ms", "daily_tokens", "retry", "instructions", "overviews")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    IDLE_MS_FIELD_NUMBER: _ClassVar[int]
    ENDED_SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    MAX_AGE_MS_FIELD_NUMBER: _ClassVar[int]
    DAILY_TOKENS_FIELD_NUMBER: _ClassVar[int]
    RETRY_FIELD_NUMBER: _ClassVar[int]
    INSTRUCTIONS_FIELD_NUMBER: _ClassVar[int]
    OVERVIEWS_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    idle_ms: int
    ended_session_id: str
    max_age_ms: int
    daily_tokens: int
    retry: bool
    instructions: str
    overviews: bool
    def __init__(self, namespace: _Optional[str] = ..., idle_ms: _Optional[int] = ..., ended_session_id: _Optional[str] = ..., max_age_ms: _Optional[int] = ..., daily_tokens: _Optional[int] = ..., retry: _Optional[bool] = ..., instructions: _Optional[str] = ..., overviews: _Optional[bool] = ...) -> None: ...

class DistilNextResponse(_message.Message):
    __slots__ = ("task", "text", "tokens", "session_id", "waiting", "capped", "area")
    TASK_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    WAITING_FIELD_NUMBER: _ClassVar[int]
    CAPPED_FIELD_NUMBER: _ClassVar[int]
    AREA_FIELD_NUMBER: _ClassVar[int]
    task: str
    text: str
    tokens: int
    session_id: str
    waiting: int
    capped: bool
    area: str
    def __init__(self, task: _Optional[str] = ..., text: _Optional[str] = ..., tokens: _Optional[int] = ..., session_id: _Optional[str] = ..., waiting: _Optional[int] = ..., capped: _Optional[bool] = ..., area: _Optional[str] = ...) -> None: ...

class DistilSubmitRequest(_message.Message):
    __slots__ = ("namespace", "task", "answer", "failure", "use_llm", "runner", "visibility", "files", "commit", "branch")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    USE_LLM_FIELD_NUMBER: _ClassVar[int]
    RUNNER_FIELD_NUMBER: _ClassVar[int]
    VISIBILITY_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    COMMIT_FIELD_NUMBER: _ClassVar[int]
    BRANCH_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    task: str
    answer: str
    failure: str
    use_llm: bool
    runner: str
    visibility: _record_pb2.Visibility
    files: _containers.RepeatedCompositeFieldContainer[_agent_pb2.CitedFile]
    commit: str
    branch: str
    def __init__(self, namespace: _Optional[str] = ..., task: _Optional[str] = ..., answer: _Optional[str] = ..., failure: _Optional[str] = ..., use_llm: _Optional[bool] = ..., runner: _Optional[str] = ..., visibility: _Optional[_Union[_record_pb2.Visibility, str]] = ..., files: _Optional[_Iterable[_Union[_agent_pb2.CitedFile, _Mapping]]] = ..., commit: _Optional[str] = ..., branch: _Optional[str] = ...) -> None: ...

class DistilSubmitResponse(_message.Message):
    __slots__ = ("accepted", "problem", "attempts_left", "added", "supported", "retired", "is_overview", "learned")
    ACCEPTED_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    ATTEMPTS_LEFT_FIELD_NUMBER: _ClassVar[int]
    ADDED_FIELD_NUMBER: _ClassVar[int]
    SUPPORTED_FIELD_NUMBER: _ClassVar[int]
    RETIRED_FIELD_NUMBER: _ClassVar[int]
    IS_OVERVIEW_FIELD_NUMBER: _ClassVar[int]
    LEARNED_FIELD_NUMBER: _ClassVar[int]
    accepted: bool
    problem: str
    attempts_left: int
    added: _containers.RepeatedCompositeFieldContainer[_record_pb2.Memory]
    supported: _containers.RepeatedScalarFieldContainer[int]
    retired: _containers.RepeatedScalarFieldContainer[int]
    is_overview: bool
    learned: _containers.RepeatedCompositeFieldContainer[_vocabulary_pb2.VocabularyEntry]
    def __init__(self, accepted: _Optional[bool] = ..., problem: _Optional[str] = ..., attempts_left: _Optional[int] = ..., added: _Optional[_Iterable[_Union[_record_pb2.Memory, _Mapping]]] = ..., supported: _Optional[_Iterable[int]] = ..., retired: _Optional[_Iterable[int]] = ..., is_overview: _Optional[bool] = ..., learned: _Optional[_Iterable[_Union[_vocabulary_pb2.VocabularyEntry, _Mapping]]] = ...) -> None: ...
