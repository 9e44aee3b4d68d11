"""JSON to request messages, by one mapping that is read from the .proto definitions.

Keys are the fields' names, with `agent_id` for `namespace`, a Filter's fields beside the
others, and enums in lower case. Null is the same as absent. A strict decoder refuses an unknown
key; any other ignores it, unless it is a misspelling of a field that guards something.
"""

import struct
from collections.abc import Callable, Container
from functools import cache, partial
from string import ascii_lowercase
from typing import Any

import orjson
from google.protobuf.descriptor import EnumDescriptor, FieldDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from loredb.model import limits, vectors
from loredb.model.errors import LoreError, invalid
from loredb.model.memories import SET_BY_SERVER
from loredb.v1.memory_pb2 import Write
from loredb.v1.record_pb2 import Filter, TagList, Vector
from loredb_gateway.json.parsing import Json

Convert = Callable[[Any], Any]

_INTEGER_RANGES = {
    FieldDescriptor.TYPE_UINT32: range(1 << 32),
    FieldDescriptor.TYPE_UINT64: range(1 << 64),
    FieldDescriptor.TYPE_INT64: range(-(1 << 63), 1 << 63),
}
_OUTRANKED = {"embedding": "embeddings", "namespace": "agent_id"}  # where both are given
_GUARDS = ("visibility", "expected_version", "dry_run")


class WrongTypeError(Exception):
    """Says what was expected. For a lenient field, the value counts as absent instead."""


@cache
def enum_names(enum: EnumDescriptor) -> dict[int, str]:
    prefix = len(enum.values[0].name) - len("UNSPECIFIED")
    return {value.number: value.name[prefix:].lower() for value in enum.values[1:]}


class Decoder:
    """AegisDB's fields are `lenient`, as its clients may rely on that. Ours are strict."""

    def __init__(
        self,
        message: type[Message],
        lenient: Container[str] = (),
        skip: Container[str] = (),
        strict: bool = False,
    ) -> None:
        """The keys in `skip` are passed over, even by a `strict` decoder."""
        self._message = message
        self._skip = skip
        self._strict = strict
        # By JSON key: the field, how to convert to it, whether leniently, and if it is a filter's.
        self._fields: dict[str, tuple[str, Convert, bool, bool]] = {}
        descriptor: Any = message.DESCRIPTOR
        for outer in descriptor.fields:
            inline = outer.message_type is Filter.DESCRIPTOR
            for field in outer.message_type.fields if inline else [outer]:
                if (name := field.name) not in skip:
                    soft = name in lenient
                    self._fields[name] = (name, _converter(field, soft, strict), soft, inline)
        if "namespace" in self._fields:
            self._fields["agent_id"] = self._fields["namespace"]
        if "embeddings" in self._fields:
            self._fields["embedding"] = ("embeddings", _lone_vector, "embeddings" in lenient, False)
        guards = (name for name in _GUARDS if name in self._fields)
        self._meant = {slip: name for name in guards for slip in _misspellings(name)}

    def __call__(self, body: Json, **defaults: Any) -> Any:
        return self._message(**self.fields(body, defaults))

    def fields(self, body: Json, values: Json) -> Json:
        """Add the converted fields to `values`."""
        known = self._fields
        for key, value in body.items():
            if key not in known:
                if self._strict or key.lower() in self._meant:
                    self._refuse_unknown(key)
                continue
            if value is None:
                continue
            name, convert, lenient, in_filter = known[key]
            if (
                key in _OUTRANKED
                and body.get(_OUTRANKED[key]) is not None
                and _OUTRANKED[key] in known
            ):
                continue
            try:
                value = convert(value)
            except WrongTypeError as expected:
                if lenient:
                    continue
                raise invalid(key, f"must be {expected}") from None
            except ValueError as rule:
                raise invalid(key, str(rule)) from None
            except LoreError as error:
                raise error.within(key) from None
            (values.setdefault("filter", {}) if in_filter else values)[name] = value
        return values

    def check_spelling(self, body: Json) -> None:
        """Refuse a key that is a misspelling of one of the message's guards."""
        for key in body:
            if key not in self._fields and key.lower() in self._meant:
                self._refuse_unknown(key)

    def _refuse_unknown(self, key: str) -> None:
        if key in self._skip:
            return
        if meant := self._meant.get(key.lower()):
            raise invalid(key, f"is not a field of this request, but {meant} is")
        fields = ", ".join(sorted(self._fields))
        raise invalid(key[: limits.MAX_NAME_BYTES], f"is none of this request's fields: {fields}")


@cache
def _misspellings(name: str) -> set[str]:
    """Give every way to leave out, add or change one character of a name, or to swap two."""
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


def _converter(field: Any, lenient: bool, strict: bool) -> Convert:
    if field.message_type is Vector.DESCRIPTOR:
        return _vectors if field.is_repeated else _vector
    if field.message_type is TagList.DESCRIPTOR:
        return lambda value: TagList(values=_strings(lenient, value))
    if field.is_repeated and field.type == FieldDescriptor.TYPE_STRING:
        return partial(_strings, lenient)
    one = _scalar_converter(field, lenient, strict)
    if field.is_repeated:
        return lambda value: [one(each) for each in _of_type(list, "a list", value)]
    return one


def _scalar_converter(field: Any, lenient: bool, strict: bool) -> Convert:
    if field.name == "metadata":
        return _metadata
    if field.message_type:
        skip = (
            SET_BY_SERVER
            if field.containing_type is Write.DESCRIPTOR and field.name == "insert"
            else ()
        )
        nested = Decoder(GetMessageClass(field.message_type), skip=skip, strict=strict)
        return lambda value: nested(_of_type(dict, "an object", value))
    if field.enum_type:
        numbers = {name: number for number, name in enum_names(field.enum_type).items()}
        return partial(_enum, numbers, lenient and field.name in ("match", "order"))
    if field.type in _INTEGER_RANGES:
        return partial(_lenient_integer if lenient else _integer, _INTEGER_RANGES[field.type])
    if field.type == FieldDescriptor.TYPE_DOUBLE:
        return _number
    if field.type == FieldDescriptor.TYPE_BOOL:
        return partial(_of_type, bool, "true or false")
    return partial(_of_type, str, "text")


def _of_type(kind: type, expected: str, value: Any) -> Any:
    if type(value) is not kind:
        raise WrongTypeError(expected)
    return value


def _number(value: Any) -> float:
    if type(value) not in (float, int) or not abs(value) < 1e308:
        raise WrongTypeError("a number")
    return float(value)


def _integer(allowed: range, value: Any) -> int:
    if type(value) not in (int, float) or value % 1 or int(value) not in allowed:
        signed = allowed[0] < 0  # only times are
        raise WrongTypeError(
            "a time in Unix milliseconds" if signed else "a whole number, 0 or more"
        )
    return int(value)


def _lenient_integer(allowed: range, value: Any) -> int:
    if type(value) not in (int, float) or not 0 <= value < 1 << 64:
        raise WrongTypeError
    return min(int(value), allowed[-1])


def _enum(numbers: dict[str, int], any_text: bool, value: Any) -> int:
    if type(value) is str and (any_text or value in numbers):
        return numbers.get(value, 0)
    expected = f"one of {', '.join(numbers)}"
    raise ValueError(f"must be {expected}") if type(value) is str else WrongTypeError(expected)


def _strings(lenient: bool, value: Any) -> list[str]:
    texts = [each for each in _of_type(list, "a list of texts", value) if type(each) is str]
    if len(texts) < len(value) and not lenient:
        raise WrongTypeError("a list of texts")
    return texts


def _metadata(value: Any) -> str:
    try:
        return orjson.dumps(_of_type(dict, "an object", value)).decode()
    except orjson.JSONEncodeError:
        rule = f"at most {limits.MAX_METADATA_DEPTH} levels deep, with integers of at most 64 bits"
        raise ValueError(f"must be {rule}") from None


def _vector(value: Any) -> Vector | None:
    if not _of_type(list, "a list of numbers", value):
        return None
    try:
        raw = struct.pack(f"<{len(value)}f", *value)
    except (struct.error, OverflowError):
        raise ValueError("must hold only numbers that fit a 32-bit float") from None
    # true and false would have been packed as 1 and 0, so only then is it worth looking.
    if (b"\0\0\x80?" in raw or b"\0\0\0\0" in raw) and bool in set(map(type, value)):
        raise ValueError("must hold only numbers")
    return vectors.from_bytes(raw)


def _lone_vector(value: Any) -> list[Vector]:
    return [vector] if (vector := _vector(value)) is not None else []


def _vectors(value: Any) -> list[Vector | None]:
    count = len(_of_type(list, "a list of vectors", value))
    if not 0 < count <= limits.MAX_VECTORS or not all(type(v) is list and v for v in value):
        raise ValueError(f"must hold 1 to {limits.MAX_VECTORS} lists of numbers")
    return [_vector(each) for each in value]
