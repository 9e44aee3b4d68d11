"""Passing storage's records on to the caller."""

from typing import TypeVar

from loredb.internal.storage_pb2 import ReadResponse, WriteResponse
from loredb.v1.memory_pb2 import InsertResponse, SearchResponse

Response = TypeVar("Response", InsertResponse, SearchResponse)


def with_records_of(found: ReadResponse | WriteResponse, kind: type[Response]) -> Response:
    """Make a response of this kind that holds the records which storage gave.

    The four messages number these fields alike, and one parse is quicker than copying each record.
    """
    return kind.FromString(found.SerializeToString())
