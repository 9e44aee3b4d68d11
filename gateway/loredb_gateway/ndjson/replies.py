"""Response messages to JSON.

Every field is present, empty or not, except one that the .proto lets be unset and that is.
Records are the hot path and AegisDB fixed their shape, so they are written out by hand.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import orjson

from loredb.v1 import record_pb2 as rec
from loredb.vectors import to_array
from loredb_gateway.ndjson.parsing import Json
from loredb_gateway.ndjson.requests import enum_names

_TYPES = enum_names(rec.MemoryType.DESCRIPTOR)
_VISIBILITIES = enum_names(rec.Visibility.DESCRIPTOR)


def encode(reply: Json) -> bytes:
    return orjson.dumps(reply, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE)


def to_json(message: Any) -> Json:
    result = {}
    for name, optional, convert in _plan(message.DESCRIPTOR):
        if not optional or message.HasField(name):
            value = getattr(message, name)
            result[name] = convert(value) if convert else value
    return result


def record_json(memory: rec.Memory) -> Json:
    record: Json = {"id": 0, "type": "", "created": 0, "updated": 0, "importance": 0, "tags": []}
    for field, value in memory.ListFields():
        if special := _RECORD_FIELDS.get(field):
            special(record, value)
        else:
            record[field.name] = value
    return record


def _edge_json(edge: rec.Edge) -> Json:
    return {"from_id": edge.from_id, "to_id": edge.to_id} | (
        {"kind": edge.kind} if edge.kind else {}
    )


def _put_vectors(record: Json, vectors: Any) -> None:
    if len(vectors) == 1:
        record["embedding"] = to_array(vectors[0])
    else:
        record["embeddings"] = [to_array(vector) for vector in vectors]


def _put_validity(record: Json, valid_to: int) -> None:
    record |= {"valid_from": record["updated"], "valid_to": valid_to, "deleted": False}


def _put(key: str, convert: Callable[[Any], Any]) -> Callable[[Json, Any], None]:
    return lambda record, value: record.__setitem__(key, convert(value))


_RECORD_FIELDS = {
    rec.Memory.DESCRIPTOR.fields_by_name[name]: put
    for name, put in {
        "type": _put("type", _TYPES.get),
        "namespace": _put("agent_id", str),
        "tags": _put("tags", list),
        "visibility": _put("visibility", _VISIBILITIES.get),
        "metadata": _put("metadata", orjson.loads),
        "relationships": _put("relationships", lambda edges: list(map(_edge_json, edges))),
        "explain": _put("explain", to_json),
        "traversal": _put("traversal", to_json),
        "embeddings": _put_vectors,
        "valid_to": _put_validity,
    }.items()
}


@cache
def _plan(descriptor: Any) -> list[tuple[str, bool, Callable[[Any], Any] | None]]:
    return [(field.name, field.has_presence, _converter(field)) for field in descriptor.fields]


def _converter(field: Any) -> Callable[[Any], Any] | None:
    one: Callable[[Any], Any]
    if field.enum_type:
        one = enum_names(field.enum_type).get
    elif field.message_type is None:
        return list if field.is_repeated else None
    elif field.message_type.GetOptions().map_entry:
        return dict
    else:
        by_hand: dict[Any, Callable[[Any], Json]]
        by_hand = {rec.Memory.DESCRIPTOR: record_json, rec.Edge.DESCRIPTOR: _edge_json}
        one = by_hand.get(field.message_type, to_json)
    return (lambda values: list(map(one, values))) if field.is_repeated else one
