"""Keeping replies within what a gRPC client takes by default."""

from typing import Any

from google.protobuf.message import Message

from loredb.model.limits import GRPC_PAGE_BYTES, GRPC_REPLY_BYTES
from loredb.rpc.methods import Method
from loredb.v1.record_pb2 import SCOPE_RW, Memory

_BULKY = ("data", "indexed_text", "metadata", "embeddings", "relationships", "tags", "source")


def bound_page(request: Any) -> None:
    """Have a paged request ask for small pages, unless it names a size."""
    if "max_bytes" in request.DESCRIPTOR.fields_by_name and not request.max_bytes:
        request.max_bytes = GRPC_PAGE_BYTES


def serialized(method: Method, response: Message) -> bytes:
    """Encode a reply. That to a write is abridged if need be, or its success would be lost."""
    encoded = response.SerializeToString()
    if len(encoded) <= GRPC_REPLY_BYTES or method.scope != SCOPE_RW:
        return encoded
    for field, value in response.ListFields():
        if field.message_type is Memory.DESCRIPTOR:
            records = value if field.is_repeated else [value]
            for record in records:
                _abridge(record)
    return response.SerializeToString()


def _abridge(record: Memory) -> None:
    for name in _BULKY:
        record.ClearField(name)
    record.abridged = True
