from loredb.v1 import record_pb2 as _record_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class VocabularyEntry(_message.Message):
    __slots__ = ("id", "term", "synonyms", "learned", "visibility", "author", "updated")
    ID_FIELD_NUMBER: _ClassVar[int]
    TERM_FIELD_NUMBER: _ClassVar[int]
    SYNONYMS_FIELD_NUMBER: _ClassVar[int]
    LEARNED_FIELD_NUMBER: _ClassVar[int]
    VISIBILITY_FIELD_NUMBER: _ClassVar[int]
    AUTHOR_FIELD_NUMBER: _ClassVar[int]
    UPDATED_FIELD_NUMBER: _ClassVar[int]
    id: int
    term: str
    synonyms: _containers.RepeatedScalarFieldContainer[str]
    learned: bool
    visibility: _record_pb2.Visibility
    author: str
    updated: int
    def __init__(self, id: _Optional[int] = ..., term: _Optional[str] = ..., synonyms: _Optional[_Iterable[str]] = ..., learned: _Optional[bool] = ..., visibility: _Optional[_Union[_record_pb2.Visibility, str]] = ..., author: _Optional[str] = ..., updated: _Optional[int] = ...) -> None: ...

class VocabularyListRequest(_message.Message):
    __slots__ = ("namespace",)
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    def __init__(self, namespace: _Optional[str] = ...) -> None: ...

class VocabularyListResponse(_message.Message):
    __slots__ = ("entries",)
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    entries: _containers.RepeatedCompositeFieldContainer[VocabularyEntry]
    def __init__(self, entries: _Optional[_Iterable[_Union[VocabularyEntry, _Mapping]]] = ...) -> None: ...

class VocabularySetRequest(_message.Message):
    __slots__ = ("namespace", "term", "synonyms", "visibility")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    TERM_FIELD_NUMBER: _ClassVar[int]
    SYNONYMS_FIELD_NUMBER: _ClassVar[int]
    VISIBILITY_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    term: str
    synonyms: _containers.RepeatedScalarFieldContainer[str]
    visibility: _record_pb2.Visibility
    def __init__(self, namespace: _Optional[str] = ..., term: _Optional[str] = ..., synonyms: _Optional[_Iterable[str]] = ..., visibility: _Optional[_Union[_record_pb2.Visibility, str]] = ...) -> None: ...

class VocabularySetResponse(_message.Message):
    __slots__ = ("entry",)
    ENTRY_FIELD_NUMBER: _ClassVar[int]
    entry: VocabularyEntry
    def __init__(self, entry: _Optional[_Union[VocabularyEntry, _Mapping]] = ...) -> None: ...

class VocabularyRemoveRequest(_message.Message):
    __slots__ = ("namespace", "term")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    TERM_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    term: str
    def __init__(self, namespace: _Optional[str] = ..., term: _Optional[str] = ...) -> None: ...

class VocabularyRemoveResponse(_message.Message):
    __slots__ = ("entries",)
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    entries: _containers.RepeatedCompositeFieldContainer[VocabularyEntry]
    def __init__(self, entries: _Optional[_Iterable[_Union[VocabularyEntry, _Mapping]]] = ...) -> None: ...
