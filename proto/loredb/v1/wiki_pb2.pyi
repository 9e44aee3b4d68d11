from loredb.v1 import curation_pb2 as _curation_pb2
from loredb.v1 import record_pb2 as _record_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class WikiPageRequest(_message.Message):
    __slots__ = ("namespace", "as_of", "area", "document", "offset", "as_markdown")
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    AREA_FIELD_NUMBER: _ClassVar[int]
    DOCUMENT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    AS_MARKDOWN_FIELD_NUMBER: _ClassVar[int]
    namespace: str
    as_of: int
    area: str
    document: str
    offset: int
    as_markdown: bool
    def __init__(self, namespace: _Optional[str] = ..., as_of: _Optional[int] = ..., area: _Optional[str] = ..., document: _Optional[str] = ..., offset: _Optional[int] = ..., as_markdown: _Optional[bool] = ...) -> None: ...

class WikiPageResponse(_message.Message):
    __slots__ = ("areas", "documents", "capped", "profile", "page", "overview", "entries", "next_offset")
    AREAS_FIELD_NUMBER: _ClassVar[int]
    DOCUMENTS_FIELD_NUMBER: _ClassVar[int]
    CAPPED_FIELD_NUMBER: _ClassVar[int]
    PROFILE_FIELD_NUMBER: _ClassVar[int]
    PAGE_FIELD_NUMBER: _ClassVar[int]
    OVERVIEW_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    NEXT_OFFSET_FIELD_NUMBER: _ClassVar[int]
    areas: _containers.RepeatedCompositeFieldContainer[WikiLink]
    documents: _containers.RepeatedCompositeFieldContainer[WikiLink]
    capped: bool
    profile: str
    page: WikiLink
    overview: _curation_pb2.Overview
    entries: _containers.RepeatedCompositeFieldContainer[WikiEntry]
    next_offset: int
    def __init__(self, areas: _Optional[_Iterable[_Union[WikiLink, _Mapping]]] = ..., documents: _Optional[_Iterable[_Union[WikiLink, _Mapping]]] = ..., capped: _Optional[bool] = ..., profile: _Optional[str] = ..., page: _Optional[_Union[WikiLink, _Mapping]] = ..., overview: _Optional[_Union[_curation_pb2.Overview, _Mapping]] = ..., entries: _Optional[_Iterable[_Union[WikiEntry, _Mapping]]] = ..., next_offset: _Optional[int] = ...) -> None: ...

class WikiLink(_message.Message):
    __slots__ = ("name", "title", "memories")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    MEMORIES_FIELD_NUMBER: _ClassVar[int]
    name: str
    title: str
    memories: int
    def __init__(self, name: _Optional[str] = ..., title: _Optional[str] = ..., memories: _Optional[int] = ...) -> None: ...

class WikiEntry(_message.Message):
    __slots__ = ("headings", "records", "body", "is_cut", "markdown")
    HEADINGS_FIELD_NUMBER: _ClassVar[int]
    RECORDS_FIELD_NUMBER: _ClassVar[int]
    BODY_FIELD_NUMBER: _ClassVar[int]
    IS_CUT_FIELD_NUMBER: _ClassVar[int]
    MARKDOWN_FIELD_NUMBER: _ClassVar[int]
    headings: _containers.RepeatedScalarFieldContainer[str]
    records: _containers.RepeatedCompositeFieldContainer[_record_pb2.Memory]
    body: _containers.RepeatedCompositeFieldContainer[Markup]
    is_cut: bool
    markdown: str
    def __init__(self, headings: _Optional[_Iterable[str]] = ..., records: _Optional[_Iterable[_Union[_record_pb2.Memory, _Mapping]]] = ..., body: _Optional[_Iterable[_Union[Markup, _Mapping]]] = ..., is_cut: _Optional[bool] = ..., markdown: _Optional[str] = ...) -> None: ...

class Markup(_message.Message):
    __slots__ = ("tag", "text", "children", "href", "document", "start")
    TAG_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    CHILDREN_FIELD_NUMBER: _ClassVar[int]
    HREF_FIELD_NUMBER: _ClassVar[int]
    DOCUMENT_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    tag: str
    text: str
    children: _containers.RepeatedCompositeFieldContainer[Markup]
    href: str
    document: str
    start: int
    def __init__(self, tag: _Optional[str] = ..., text: _Optional[str] = ..., children: _Optional[_Iterable[_Union[Markup, _Mapping]]] = ..., href: _Optional[str] = ..., document: _Optional[str] = ..., start: _Optional[int] = ...) -> None: ...
