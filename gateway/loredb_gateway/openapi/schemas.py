"""Messages as JSON Schemas, by the gateway's own mapping.

That mapping reads a message differently from how it writes one, so there are two kinds of schema.
A request's follow `json/requests.py`, and a reply's `json/replies.py` and `model/record_json.py`.
"""

from collections.abc import Iterator
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from loredb.model.memories import SET_BY_SERVER
from loredb.model.record_json import edge_json, enum_names, record_json
from loredb.v1 import record_pb2
from loredb.v1.record_pb2 import Edge, Filter, Memory, TagList, Vector
from loredb_gateway.json.parsing import Json

_SCALARS: dict[int, Json] = {
    FieldDescriptor.TYPE_BOOL: {"type": "boolean"},
    FieldDescriptor.TYPE_STRING: {"type": "string"},
    FieldDescriptor.TYPE_BYTES: {"type": "string", "contentEncoding": "base64"},
    FieldDescriptor.TYPE_DOUBLE: {"type": "number", "format": "double"},
    FieldDescriptor.TYPE_FLOAT: {"type": "number", "format": "float"},
    FieldDescriptor.TYPE_INT64: {"type": "integer", "format": "int64"},
    # OpenAPI's formats are signed, so the upper half of 32 bits needs the wider one.
    FieldDescriptor.TYPE_UINT32: {"type": "integer", "format": "int64", "minimum": 0},
    FieldDescriptor.TYPE_UINT64: {"type": "integer", "format": "int64", "minimum": 0},
}
_ANY_OBJECT = {"type": "object", "additionalProperties": True}
_NUMBERS = {"type": "array", "items": _SCALARS[FieldDescriptor.TYPE_FLOAT]}
_BASE64_FLOATS = {"type": "string", "description": "Base64 of little-endian 32-bit floats."}
_GIVEN_VECTOR = {"oneOf": [_NUMBERS, _BASE64_FLOATS]}
# What the gateway and the query node tell each other in public messages.
_GATEWAYS_OWN = {
    "loredb.v1.InsertRequest.audit",
    "loredb.v1.InsertRequest.as_json",
    "loredb.v1.InsertResponse.records_json",
    "loredb.v1.SearchRequest.as_json",
    "loredb.v1.SearchResponse.records_json",
}
_NEVER_IN_A_RECORD = {
    "ttl_ms",
    "supersedes",
    "supersedes_key",
    "trim_history",
    "abridged",
    "written_at",
}
# Where a field's comment, which is written for gRPC, would mislead.
_IN_A_REQUEST = {
    "include_embeddings": "Over HTTP it is true unless given.",
    "metadata": "Over HTTP it is the object itself.",
}


def reference(name: str) -> Json:
    """Refer to one of the description's schemas."""
    return {"$ref": f"#/components/schemas/{name}"}


def described(schema: Json, *sentences: str | None) -> Json:
    """Give a schema with those of the sentences that there are as its description."""
    text = " ".join(filter(None, sentences))
    return schema | {"description": text} if text else schema


class Schemas:
    """The named schemas of a description. Each is made when something first refers to it."""

    def __init__(self, comments: dict[str, str]) -> None:
        self._comments = comments
        self.by_name: dict[str, Json] = {}

    def request(self, message: Any) -> Json:
        """Refer to a message as a client sends it. Any field may be left out."""
        name = _name_of(message)
        if not name.endswith("Request"):
            name += "Input"
        if name not in self.by_name:
            schema = self._begin(name, message)
            schema["properties"] = self.request_properties(message)
        return reference(name)

    def request_properties(self, message: Any) -> Json:
        """Give the schema of each key that a client may send in a message."""
        properties = {}
        for field in _settable_fields(message):
            schema = self._request_value(field)
            if field.is_repeated:
                schema = {"type": "array", "items": schema}
            key = "agent_id" if field.name == "namespace" else field.name
            meaning = "The namespace." if key == "agent_id" else None
            properties[key] = described(
                schema, meaning, self._comment(field), _IN_A_REQUEST.get(key)
            )
        if "embeddings" in properties:
            properties["embedding"] = described(_GIVEN_VECTOR, "One, in place of `embeddings`.")
        return properties

    def reply(self, message: Any) -> Json:
        """Refer to a message as the server sends it."""
        name = _name_of(message)
        if name not in self.by_name:
            schema = self._begin(name, message)
            fields = [each for each in message.fields if each.full_name not in _GATEWAYS_OWN]
            schema["properties"] = {
                field.name: described(self._reply_field(field), self._comment(field))
                for field in fields
            }
            schema["required"] = [field.name for field in fields if not field.has_presence]
            if message is Memory.DESCRIPTOR:
                self._reshape_as_a_record(schema)
            elif message is Edge.DESCRIPTOR:
                schema["required"] = list(edge_json(Edge()))
        return reference(name)

    def _begin(self, name: str, message: Any) -> Json:
        """Name a message's schema before it has properties, as one of those may refer to it."""
        self.by_name[name] = described({"type": "object"}, self._comment(message))
        return self.by_name[name]

    def _request_value(self, field: Any) -> Json:
        if field.name == "metadata":
            return _ANY_OBJECT
        if field.message_type is Vector.DESCRIPTOR:
            return _GIVEN_VECTOR
        if field.message_type is TagList.DESCRIPTOR:
            return {"type": "array", "items": {"type": "string"}}
        if field.message_type:
            return self.request(field.message_type)
        if field.enum_type:
            return self._enum(field.enum_type)
        return _SCALARS[field.type]

    def _reply_field(self, field: Any) -> Json:
        if field.message_type and field.message_type.GetOptions().map_entry:
            values = self._reply_value(field.message_type.fields_by_name["value"])
            return {"type": "object", "additionalProperties": values}
        if field.is_repeated:
            return {"type": "array", "items": self._reply_value(field)}
        return self._reply_value(field)

    def _reply_value(self, field: Any) -> Json:
        if field.message_type is Vector.DESCRIPTOR and field.containing_type is Memory.DESCRIPTOR:
            return _NUMBERS
        if field.message_type:
            return self.reply(field.message_type)
        if not field.enum_type:
            return _SCALARS[field.type]
        if field.containing_type is Memory.DESCRIPTOR:
            return self._enum(field.enum_type)
        return {"anyOf": [self._enum(field.enum_type), {"type": "null"}]}  # for UNSPECIFIED

    def _reshape_as_a_record(self, schema: Json) -> None:
        """Turn the plain schema of a Memory into that of a record, whose shape AegisDB fixed."""
        properties = schema["properties"]
        for name in _NEVER_IN_A_RECORD:
            del properties[name]
        properties["agent_id"] = described(properties.pop("namespace"), "The namespace.")
        properties["metadata"] = described(_ANY_OBJECT, "The writer's own fields.")
        properties["embedding"] = described(_NUMBERS, "In place of `embeddings`, if there is one.")
        properties["valid_from"] = described(properties["updated"], "From History: `updated`.")
        properties["importance_unset"] = described(
            {"type": "boolean"}, "From History: `importance` was never set, and shows as 0."
        )
        barest = Memory(
            type=record_pb2.MEMORY_TYPE_SEMANTIC, visibility=record_pb2.VISIBILITY_SHARED
        )
        schema["required"] = list(record_json(barest))

    def _enum(self, enum: Any) -> Json:
        names = enum_names(enum)
        lines = []
        for value in enum.values:
            if comment := self._comments.get(f"{enum.full_name}.{value.name}"):
                label = f"`{names[value.number]}`" if value.number else "Unset"
                lines.append(f"- {label}: {comment}")
        text = "\n\n".join(filter(None, [self._comment(enum), "\n".join(lines)]))
        schema = {"type": "string", "enum": list(names.values())}
        self.by_name[_name_of(enum)] = described(schema, text)
        return reference(_name_of(enum))

    def _comment(self, definition: Any) -> str | None:
        return self._comments.get(definition.full_name)


def _settable_fields(message: Any) -> Iterator[Any]:
    """Yield the fields that a client may set, with a filter's beside the others."""
    for field in message.fields:
        if field.message_type is Filter.DESCRIPTOR:
            yield from field.message_type.fields
            continue
        is_the_servers = message is Memory.DESCRIPTOR and field.name in SET_BY_SERVER
        if not (is_the_servers or field.full_name in _GATEWAYS_OWN):
            yield field


def _name_of(definition: Any) -> str:
    """Name a message or an enum. A nested one has its parent's name in front."""
    name: str = definition.full_name.removeprefix(f"{definition.file.package}.")
    return name.replace(".", "")
