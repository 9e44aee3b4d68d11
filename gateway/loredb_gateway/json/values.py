"""Converting one JSON value to what a field of a message takes.

A converter raises WrongTypeError for a value of the wrong JSON type, and ValueError, with the rule,
for one of the right type that is not allowed.
"""

import binascii
import struct
from collections.abc import Callable
from typing import Any

import orjson
from google.protobuf.descriptor import EnumDescriptor, FieldDescriptor

from loredb.model import limits, vectors
from loredb.model.record_json import enum_names
from loredb.v1.record_pb2 import Vector

Convert = Callable[[Any], Any]

INTEGER_RANGES = {
    FieldDescriptor.TYPE_UINT32: range(1 << 32),
    FieldDescriptor.TYPE_UINT64: range(1 << 64),
    FieldDescriptor.TYPE_INT64: range(-(1 << 63), 1 << 63),
}
_PACKED_ONE = struct.pack("<f", 1)
_PACKED_ZERO = struct.pack("<f", 0)
_BASE64_RULE = "must be a list of numbers, or base64 of little-endian 32-bit floats"


class WrongTypeError(Exception):
    """A value is of the wrong JSON type. The message says what was expected."""


def enum_numbers(enum: EnumDescriptor) -> dict[str, int]:
    """Give an enum's numbers by JSON name."""
    return {name: number for number, name in enum_names(enum).items()}


def of_type(kind: type, expected: str, value: Any) -> Any:
    """Pass on a value that is of exactly this type, so that `true` is no integer."""
    if type(value) is not kind:
        raise WrongTypeError(expected)
    return value


def to_float(value: Any) -> float:
    """Convert a finite number."""
    if type(value) not in (float, int) or not abs(value) < 1e308:
        raise WrongTypeError("a number")
    return float(value)


def to_integer(allowed: range, value: Any) -> int:
    """Convert a whole number within a range. It may be written as a float, such as `3.0`."""
    if type(value) in (int, float) and value % 1 == 0 and int(value) in allowed:
        return int(value)
    if allowed[0] < 0:  # only times are signed
        raise WrongTypeError("a time in Unix milliseconds")
    raise WrongTypeError("a whole number, 0 or more")


def to_enum(numbers: dict[str, int], value: Any) -> int:
    """Convert one of an enum's names to its number."""
    if type(value) is str and value in numbers:
        return numbers[value]
    expected = f"one of {', '.join(numbers)}"
    if type(value) is str:
        raise ValueError(f"must be {expected}")
    raise WrongTypeError(expected)


def to_strings(value: Any) -> list[str]:
    """Convert a list that holds only texts."""
    texts = [each for each in of_type(list, "a list of texts", value) if type(each) is str]
    if len(texts) < len(value):
        raise WrongTypeError("a list of texts")
    return texts


def to_bytes(value: Any) -> bytes:
    """Convert base64."""
    try:
        return binascii.a2b_base64(of_type(str, "base64 text", value), strict_mode=True)
    except ValueError:
        raise ValueError("must be base64") from None


def to_metadata(value: Any) -> str:
    """Convert an object to the JSON text that a `metadata` field holds."""
    try:
        return orjson.dumps(of_type(dict, "an object", value)).decode()
    except orjson.JSONEncodeError:
        rule = f"at most {limits.MAX_METADATA_DEPTH} levels deep, with integers of at most 64 bits"
        raise ValueError(f"must be {rule}") from None


def to_vector(value: Any) -> Vector | None:
    """Convert a list of numbers, or base64 of their 32-bit floats. An empty one is no vector."""
    if type(value) is str:
        return _from_base64(value)
    if not of_type(list, "a list of numbers", value):
        return None
    try:
        raw = struct.pack(f"<{len(value)}f", *value)
    except (struct.error, OverflowError):
        raise ValueError("must hold only numbers that fit a 32-bit float") from None
    # true and false would have been packed as 1 and 0, so only then is it worth looking.
    last_bytes = raw[3::4]
    may_hold_either = _PACKED_ONE[-1] in last_bytes or _PACKED_ZERO[-1] in last_bytes
    if may_hold_either and bool in set(map(type, value)):
        raise ValueError("must hold only numbers")
    return vectors.from_bytes(raw)


def _from_base64(text: str) -> Vector | None:
    try:
        raw = binascii.a2b_base64(text, strict_mode=True)
    except ValueError as error:
        raise ValueError(f"{_BASE64_RULE}: {error}") from None
    if len(raw) % len(_PACKED_ONE):
        raise ValueError(f"{_BASE64_RULE}: it holds {len(raw)} bytes")
    return vectors.from_bytes(raw) if raw else None


def to_lone_vector(value: Any) -> list[Vector]:
    """Convert one vector for a field that holds several vectors."""
    vector = to_vector(value)
    return [] if vector is None else [vector]


def to_vectors(value: Any) -> list[Vector | None]:
    """Convert a list of vectors, none of which may be empty."""
    count = len(of_type(list, "a list of vectors", value))
    all_filled = all(type(each) in (list, str) and each for each in value)
    if not (0 < count <= limits.MAX_VECTORS and all_filled):
        raise ValueError(f"must hold 1 to {limits.MAX_VECTORS} lists of numbers")
    return [to_vector(each) for each in value]
