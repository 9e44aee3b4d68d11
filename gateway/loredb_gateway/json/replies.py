"""Response messages to JSON.

Every field is present, empty or not, except one that the .proto lets be unset and that is.
Records have a shape of their own. Those that storage has encoded go into the reply as they are.
A repeated field is sliced with `[:]`, which is quicker than iterating over it.
"""

from base64 import b64encode
from collections.abc import Callable, Container
from functools import cache
from typing import Any

import orjson

from loredb.model.record_json import edge_json, enum_names, record_json
from loredb.runtime.tasks import Pacer
from loredb.v1.record_pb2 import Edge, Memory
from loredb_gateway.json.parsing import Json

# The lists that make a response long, and which no envelope looks into.
_LONG_LISTS = frozenset(("records", "versions", "changes"))
_ENCODED_RECORDS = "records_json"  # shown as `records`


def encode(reply: Json) -> bytes:
    """Write a reply as one line of JSON."""
    return orjson.dumps(reply, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE)


async def reply_json(response: Any) -> Json:
    """Convert a response in slices. Only `encode` can read the result, as parts may be encoded."""
    long_lists = _long_lists(response.DESCRIPTOR)
    reply = to_json(response, but=long_lists)
    for name, convert in long_lists.items():
        if name == "records":
            reply[name] = await records_json(response)
        else:
            reply[name] = await _converted(getattr(response, name)[:], convert)
    return reply


async def records_json(response: Any) -> list[Any]:
    """Give a response's records, in whichever form they came, as parts of a list for `encode`."""
    if encoded := getattr(response, _ENCODED_RECORDS, None):
        return list(map(orjson.Fragment, encoded[:]))
    return await _converted(response.records[:], _record_json)


async def _converted(items: list[Any], convert: Callable[[Any], Json]) -> list[Any]:
    """Convert a list, and encode each slice of it but the last."""
    pacer = Pacer()
    encoded = []
    pending = []
    for each in items:
        pending.append(convert(each))
        if pacer.is_due():
            unbracketed = orjson.dumps(pending, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
            encoded.append(orjson.Fragment(unbracketed))
            pending = []
            await pacer.yield_if_due()
    return [*encoded, *pending]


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


def _record_json(memory: Memory) -> Json:
    record = record_json(memory)
    for name in filter(memory.HasField, ("explain", "traversal")):
        record[name] = to_json(getattr(memory, name))
    return record


@cache
def _plan(descriptor: Any) -> list[tuple[str, bool, Callable[[Any], Any] | None]]:
    """Give each field's name, whether it may be unset, and its converter."""
    return [
        (field.name, field.has_presence, _converter(field))
        for field in descriptor.fields
        if field.name != _ENCODED_RECORDS
    ]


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
        return _record_json
    if descriptor is Edge.DESCRIPTOR:
        return edge_json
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
