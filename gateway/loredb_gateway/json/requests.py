"""JSON to request messages, by one mapping that is read from the .proto definitions.

Keys are the fields' names, with `agent_id` for `namespace`, a Filter's fields beside the
others, and enums in lower case. Null is the same as absent. A strict decoder refuses an unknown
key; any other ignores it, unless it is a misspelling of a field that guards something.
"""

from collections.abc import Container
from functools import cache, partial
from string import ascii_lowercase
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from loredb.model import limits
from loredb.model.errors import LoreError, invalid
from loredb.model.memories import SET_BY_SERVER
from loredb.v1.memory_pb2 import Write
from loredb.v1.record_pb2 import Filter, TagList, Vector
from loredb_gateway.json import values
from loredb_gateway.json.parsing import Json
from loredb_gateway.json.values import Convert, WrongTypeError, of_type

# Where a request has two keys for one field, each of these gives way to the other.
_GIVES_WAY_TO = {"embedding": "embeddings", "namespace": "agent_id"}
# To ignore a misspelling of one of these would share, overwrite or carry out what was not meant.
_GUARDS = ("visibility", "expected_version", "dry_run")
_INSERTED_MEMORY = Write.DESCRIPTOR.fields_by_name["insert"]


class Decoder:
    """Makes one kind of message out of JSON objects."""

    def __init__(
        self, message: type[Message], skip: Container[str] = (), strict: bool = False
    ) -> None:
        """Plan the conversion. The keys in `skip` are passed over, even by a `strict` decoder."""
        self._message = message
        self._skip = skip
        self._strict = strict
        # By JSON key: the field's name, its converter, and whether it is one of the filter's.
        self._fields: dict[str, tuple[str, Convert, bool]] = {}
        descriptor: Any = message.DESCRIPTOR
        for outer in descriptor.fields:
            is_filter = outer.message_type is Filter.DESCRIPTOR
            for field in outer.message_type.fields if is_filter else [outer]:
                if field.name not in skip:
                    self._fields[field.name] = (field.name, self._converter(field), is_filter)
        if "namespace" in self._fields:
            self._fields["agent_id"] = self._fields["namespace"]
        if "embeddings" in self._fields:
            self._fields["embedding"] = ("embeddings", values.to_lone_vector, False)
        guards = [name for name in _GUARDS if name in self._fields]
        self._guard_meant_by = {slip: name for name in guards for slip in _misspellings(name)}

    def __call__(self, body: Json, **defaults: Any) -> Any:
        """Make the message. `defaults` are the values of fields that the object leaves out."""
        return self._message(**self.fields(body, defaults))

    def fields(self, body: Json, converted: Json) -> Json:
        """Add an object's fields to `converted`, as a message's constructor takes them."""
        known = self._fields
        for key, given in body.items():
            if key not in known:
                if self._strict or key.lower() in self._guard_meant_by:
                    self._refuse_unknown(key)
                continue
            if given is None:
                continue
            if key in _GIVES_WAY_TO:
                rival = _GIVES_WAY_TO[key]
                if body.get(rival) is not None and rival in known:
                    continue
            name, convert, in_filter = known[key]
            try:
                value = convert(given)
            except (WrongTypeError, ValueError, LoreError) as fault:
                self._on_fault(key, name, fault)
                continue
            if in_filter:
                converted.setdefault("filter", {})[name] = value
            else:
                converted[name] = value
        return converted

    def check_spelling(self, body: Json) -> None:
        """Refuse a key that is a misspelling of one of the message's guards."""
        for key in body:
            if key not in self._fields and key.lower() in self._guard_meant_by:
                self._refuse_unknown(key)

    def _on_fault(self, key: str, name: str, fault: Exception) -> None:
        """Refuse the value of the field `name`. An override that returns has it left out."""
        if isinstance(fault, LoreError):  # from a nested message
            raise fault.within(key) from None
        if isinstance(fault, WrongTypeError):
            raise invalid(key, f"must be {fault}") from None
        raise invalid(key, str(fault)) from None

    def _refuse_unknown(self, key: str) -> None:
        if key in self._skip:
            return
        if meant := self._guard_meant_by.get(key.lower()):
            raise invalid(key, f"is not a field of this request, but {meant} is")
        fields = ", ".join(sorted(self._fields))
        raise invalid(key[: limits.MAX_NAME_BYTES], f"is none of this request's fields: {fields}")

    def _converter(self, field: Any) -> Convert:
        """Choose how to convert the whole of a field's value."""
        if field.message_type is Vector.DESCRIPTOR:
            return values.to_vectors if field.is_repeated else values.to_vector
        if field.message_type is TagList.DESCRIPTOR:
            to_strings = self._strings_converter(field)
            return lambda value: TagList(values=to_strings(value))
        if field.is_repeated and field.type == FieldDescriptor.TYPE_STRING:
            return self._strings_converter(field)
        convert_item = self._item_converter(field)
        if field.is_repeated:
            return lambda value: [convert_item(each) for each in of_type(list, "a list", value)]
        return convert_item

    def _strings_converter(self, field: Any) -> Convert:
        """Choose how to convert a list of texts."""
        return values.to_strings

    def _item_converter(self, field: Any) -> Convert:
        """Choose how to convert a single value, or one item of a list."""
        if field.name == "metadata":
            return values.to_metadata
        if field.message_type:
            skip = SET_BY_SERVER if field is _INSERTED_MEMORY else ()
            nested = Decoder(GetMessageClass(field.message_type), skip, self._strict)
            return lambda value: nested(of_type(dict, "an object", value))
        if field.enum_type:
            return partial(values.to_enum, values.enum_numbers(field.enum_type))
        if field.type in values.INTEGER_RANGES:
            return partial(values.to_integer, values.INTEGER_RANGES[field.type])
        if field.type == FieldDescriptor.TYPE_DOUBLE:
            return values.to_float
        if field.type == FieldDescriptor.TYPE_BYTES:
            return values.to_bytes
        if field.type == FieldDescriptor.TYPE_BOOL:
            return partial(of_type, bool, "true or false")
        return partial(of_type, str, "text")


@cache
def _misspellings(name: str) -> set[str]:
    """Give every way to leave out, add or change one character of a name, or to swap two.

    They are listed beforehand, so that each unknown key of a request costs one look-up.
    """
    slips = set()
    for cut in range(len(name) + 1):
        start = name[:cut]
        rest = name[cut:]
        slips.add(start + rest[1:])
        slips.add(start + rest[1:2] + rest[:1] + rest[2:])
        for character in f"{ascii_lowercase}_- ":
            slips.add(start + character + rest)
            slips.add(start + character + rest[1:])
    return slips
