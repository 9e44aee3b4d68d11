"""Response messages to JSON.

Every field is present, empty or not, except one that the .proto lets be unset and that is.
Records are the hot path and AegisDB fixed their shape, so they are written out by hand.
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
from loredb.v1 import record_pb2 as rec
from loredb_gateway.json.parsing import Json
from loredb_gateway.json.requests import enum_names

_TYPES = enum_names(rec.MemoryType.DESCRIPTOR)
_VISIBILITIES = enum_names(rec.Visibility.DESCRIPTOR)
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
    return orjson.dumps(reply, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE)


async def reply_json(response: Any) -> Json:
    """Convert a response in slices. Only `encode` can read the result, as parts may be encoded."""
    long_lists = _long_lists(response.DESCRIPTOR)
    reply = to_json(response, but=long_lists)
    for name, convert in long_lists.items():
        pacer = Pacer()
        encoded = []
        latest = []
        for each in getattr(response, name)[:]:
            latest.append(convert(each))
            if pacer.is_due():
                items = orjson.dumps(latest, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
                encoded.append(orjson.Fragment(items))
                latest = []
                await pacer.breathe()
        reply[name] = [*encoded, *latest]
    return reply


def to_json(message: Any, but: Container[str] = ()) -> Json:
    result: Json = {}
    for name, optional, convert in _plan(message.DESCRIPTOR):
        if name in but:
            result[name] = None  # which keeps its place
        elif not optional or message.HasField(name):
            value = getattr(message, name)
            result[name] = convert(value) if convert else value
    return result


def record_json(memory: rec.Memory) -> Json:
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
        record |= {"embeddings": arrays} if arrays[1:] else {"embedding": arrays[0]}
    for name in filter(memory.HasField, _OPTIONAL):
        value = getattr(memory, name)
        record[name] = to_json(value) if name in ("explain", "traversal") else value
    if "valid_to" in record:
        record |= {"valid_from": memory.updated, "deleted": memory.deleted}
        record |= {} if memory.HasField("importance") else {"importance_unset": True}
    return record


def _edge_json(edge: rec.Edge) -> Json:
    ends = {"from_id": edge.from_id, "to_id": edge.to_id}
    return ends | {field.name: value for field, value in edge.ListFields()}


@cache
def _plan(descriptor: Any) -> list[tuple[str, bool, Callable[[Any], Any] | None]]:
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
    by_hand: dict[Any, Callable[[Any], Json]]
    by_hand = {rec.Memory.DESCRIPTOR: record_json, rec.Edge.DESCRIPTOR: _edge_json}
    return by_hand.get(descriptor, to_json)


def _converter(field: Any) -> Callable[[Any], Any] | None:
    one: Callable[[Any], Any]
    if field.enum_type:
        one = enum_names(field.enum_type).get
    elif field.type == field.TYPE_BYTES:
        one = lambda raw: b64encode(raw).decode()  # noqa: E731
    elif field.message_type is None:
        return list if field.is_repeated else None
    elif field.message_type.GetOptions().map_entry:
        return dict
    else:
        one = _message_converter(field.message_type)
    return (lambda values: list(map(one, values[:]))) if field.is_repeated else one
