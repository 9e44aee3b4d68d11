"""Response messages to JSON.

Every field is present, empty or not, except one that the .proto lets be unset and that is.
Records are the hot path and AegisDB fixed their shape, so they are written out by hand.
A repeated field is sliced with `[:]`, which is quicker than iterating over it.
"""

from base64 import b64encode
from collections.abc import Callable, Container
from functools import cache
from itertools import compress
from operator import attrgetter
from typing import Any

import orjson

from loredb.model.vectors import to_array
from loredb.runtime.tasks import Pacer
from loredb.v1.record_pb2 import Edge, Memory, MemoryType, Visibility
from loredb_gateway.json.parsing import Json
from loredb_gateway.json.values import enum_names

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
)
_read_if_set = attrgetter(*_IF_SET)
# Those that are shown whenever they are present, even as zero.
_OPTIONAL = (
    "recall_count",
    "occurred_at",
    "ended_at",
    "score",
    "relevance",
    "explain",
    "traversal",
    "valid_to",
    "indexed_text",
    "captured",
)
# The lists that make a response long, and which no envelope looks into.
_LONG_LISTS = frozenset(("records", "versions", "changes"))


def encode(reply: Json) -> bytes:
    """Write a reply as one line of JSON."""
    return orjson.dumps(reply, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE)


async def reply_json(response: Any) -> Json:
    """Convert a response in slices. Only `encode` can read the result, as parts may be encoded."""
    long_lists = _long_lists(response.DESCRIPTOR)
    reply = to_json(response, but=long_lists)
    for name, convert in long_lists.items():
        pacer = Pacer()
        encoded = []
        pending = []
        for each in getattr(response, name)[:]:
            pending.append(convert(each))
            if pacer.is_due():
                # The items alone, without the brackets of their list.
                items = orjson.dumps(pending, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
                encoded.append(orjson.Fragment(items))
                pending = []
                await pacer.yield_if_due()
        reply[name] = [*encoded, *pending]
    return reply


def to_json(message: Any, but: Container[str] = ()) -> Json:
    """Convert a message. The fields in `but` are left as None, for the caller to fill in."""
    result: Json = {}
    for name, optional, convert in _plan(message.DESCRIPTOR):
        if name in but:
            result[name] = None  # which keeps its place
        elif not optional or message.HasField(name):
            value = getattr(message, name)
            result[name] = convert(value) if convert else value
    return result


def record_json(memory: Memory) -> Json:
    """Convert a memory to a record in AegisDB's shape."""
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
        record["relationships"] = list(map(_edge_json, edges))
    if others := memory.conflicts_with:
        record["conflicts_with"] = others[:]
    if vectors := memory.embeddings[:]:
        arrays = list(map(to_array, vectors))
        if len(arrays) == 1:
            record["embedding"] = arrays[0]
        else:
            record["embeddings"] = arrays
    for name in filter(memory.HasField, _OPTIONAL):
        value = getattr(memory, name)
        record[name] = to_json(value) if name in ("explain", "traversal") else value
    if "valid_to" in record:  # a version in a history
        record["valid_from"] = memory.updated
        record["deleted"] = memory.deleted
        if not memory.HasField("importance"):
            record["importance_unset"] = True
    return record


def _edge_json(edge: Edge) -> Json:
    ends = {"from_id": edge.from_id, "to_id": edge.to_id}
    return ends | {field.name: value for field, value in edge.ListFields()}


@cache
def _plan(descriptor: Any) -> list[tuple[str, bool, Callable[[Any], Any] | None]]:
    """Give each field's name, whether it may be unset, and its converter."""
    return [(field.name, field.has_presence, _converter(field)) for field in descriptor.fields]


@cache
def _long_lists(descriptor: Any) -> dict[str, Callable[[Any], Json]]:
    """Give how to convert an item of each list that may be long."""
    return {
        field.name: _message_converter(field.message_type)
        for field in descriptor.fields
        if field.name in _LONG_LISTS and field.is_repeated and field.message_type
    }


def _message_converter(descriptor: Any) -> Callable[[Any], Json]:
    if descriptor is Memory.DESCRIPTOR:
        return record_json
    if descriptor is Edge.DESCRIPTOR:
        return _edge_json
    return to_json


def _converter(field: Any) -> Callable[[Any], Any] | None:
    """Choose how to convert a field's value. None leaves it as it is."""
    convert_item: Callable[[Any], Any]
    if field.enum_type:
        convert_item = enum_names(field.enum_type).get
    elif field.type == field.TYPE_BYTES:
        convert_item = _base64
    elif field.message_type is None:
        return list if field.is_repeated else None
    elif field.message_type.GetOptions().map_entry:
        return dict
    else:
        convert_item = _message_converter(field.message_type)
    if field.is_repeated:
        return lambda values: list(map(convert_item, values[:]))
    return convert_item


def _base64(raw: bytes) -> str:
    return b64encode(raw).decode()
