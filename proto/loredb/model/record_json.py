"""A memory as a JSON record, in the shape that AegisDB fixed.

It is shared because storage keeps records encoded, so that one is converted once however often it
is read. A repeated field is sliced with `[:]`, which is quicker than iterating over it.
"""

from functools import cache
from itertools import compress
from operator import attrgetter
from typing import Any

import orjson
from google.protobuf.descriptor import EnumDescriptor

from loredb.model.vectors import to_array
from loredb.v1.record_pb2 import Edge, Memory, MemoryType, Visibility

Json = dict[str, Any]


@cache
def enum_names(enum: EnumDescriptor) -> dict[int, str]:
    """Give an enum's JSON names by number: in lower case, without their prefix or UNSPECIFIED."""
    prefix_length = len(enum.values[0].name) - len("UNSPECIFIED")
    return {value.number: value.name[prefix_length:].lower() for value in enum.values[1:]}


_TYPES = enum_names(MemoryType.DESCRIPTOR)
_VISIBILITIES = enum_names(Visibility.DESCRIPTOR)
# A record's fields that are shown unless they are zero or empty.
_IF_SET = (
    "author",
    "editor",
    "rewritten_by",
    "session_id",
    "source",
    "collection",
    "key",
    "expires_at",
    "last_recalled",
    "helpful",
    "unhelpful",
    "pinned",
    "derived_by",
    "archived",
    "synced",
)
_read_if_set = attrgetter(*_IF_SET)
# Those that are shown whenever they are present, even as zero.
_OPTIONAL = (
    "recall_count",
    "occurred_at",
    "ended_at",
    "score",
    "relevance",
    "valid_to",
    "indexed_text",
    "captured",
)


def record_json(memory: Memory) -> Json:
    """Convert a memory, but for `explain` and `traversal`, which the gateway adds."""
    record = {
        "id": memory.id,
        "type": _TYPES[memory.type],
        "created": memory.created,
        "updated": memory.updated,
        "importance": memory.importance,
        "confidence": memory.confidence,
        "tags": memory.tags[:],
        "data": memory.data,
        "version": memory.version,
        "visibility": _VISIBILITIES[memory.visibility],
    }
    values = _read_if_set(memory)
    record.update(compress(zip(_IF_SET, values, strict=True), values))
    if namespace := memory.namespace:
        record["agent_id"] = namespace
    if metadata := memory.metadata:
        record["metadata"] = orjson.loads(metadata)
    if edges := memory.relationships:
        record["relationships"] = list(map(edge_json, edges))
    if others := memory.conflicts_with:
        record["conflicts_with"] = others[:]
    if vectors := memory.embeddings[:]:
        arrays = list(map(to_array, vectors))
        if len(arrays) == 1:
            record["embedding"] = arrays[0]
        else:
            record["embeddings"] = arrays
    for name in filter(memory.HasField, _OPTIONAL):
        record[name] = getattr(memory, name)
    if "valid_to" in record:  # a version in a history
        record["valid_from"] = memory.updated
        record["deleted"] = memory.deleted
        if not memory.HasField("importance"):
            record["importance_unset"] = True
    return record


def edge_json(edge: Edge) -> Json:
    """Convert an edge. Its two ends are always shown, and the rest if it is set."""
    ends = {"from_id": edge.from_id, "to_id": edge.to_id}
    return ends | {field.name: value for field, value in edge.ListFields()}


def open_record(memory: Memory) -> bytes:
    """Write a memory as a JSON object without its last brace, so that its usage can follow."""
    # Slicing also leaves behind orjson's buffer, which is many times the size of a usual record.
    return orjson.dumps(record_json(memory), option=orjson.OPT_SERIALIZE_NUMPY)[:-1]


def close_record(opened: bytes, recalls: tuple[int, int] | None) -> bytes:
    """End what `open_record` gave, with how often it was recalled and when last, if known."""
    if recalls is None:
        return opened + b"}"
    count, time = recalls
    if not time:
        return opened + b',"recall_count":%d}' % count
    return opened + b',"recall_count":%d,"last_recalled":%d}' % recalls
