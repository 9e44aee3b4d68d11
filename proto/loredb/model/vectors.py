"""Vectors as messages and as raw floats, converted without a Python loop.

A packed repeated float is on the wire what it is in memory, after a short header.
"""

from collections.abc import Iterable
from functools import cache

import numpy as np
from google.protobuf.wrappers_pb2 import BytesValue
from numpy.typing import NDArray

from loredb.model.errors import invalid
from loredb.v1.record_pb2 import Vector

Floats = NDArray[np.float32]


@cache
def _header(size: int) -> bytes:
    """Give the bytes that stand before the values in a Vector of this many bytes."""
    # BytesValue.value and Vector.values share a field number and a wire type.
    return BytesValue(value=bytes(size)).SerializeToString()[:-size]


def from_bytes(raw: bytes) -> Vector:
    """Make a message of little-endian 32-bit floats."""
    return Vector.FromString(_header(len(raw)) + raw)


def to_bytes(vector: Vector) -> bytes:
    """Give a message's values as little-endian 32-bit floats."""
    vector.DiscardUnknownFields()
    encoded = vector.SerializeToString()
    return encoded[len(encoded) - 4 * len(vector.values) :]


def to_array(vector: Vector) -> Floats:
    """Give a message's values as a read-only array."""
    return np.frombuffer(to_bytes(vector), np.float32)


def is_finite(vector: Vector) -> bool:
    """Say whether a message holds neither NaN nor an infinity."""
    raw = to_bytes(vector)
    # The last byte of those is one of two, which otherwise only a number over 1e38 has.
    last_bytes = raw[3::4]
    if 0x7F not in last_bytes and 0xFF not in last_bytes:
        return True
    return bool(np.isfinite(np.frombuffer(raw, np.float32)).all())


def check_width(vectors: Iterable[Vector], width: int) -> None:
    """Refuse a vector that has not `width` numbers."""
    for vector in vectors:
        if len(vector.values) != width:
            rule = f"has {len(vector.values)} numbers, and this server's --embedding-dim is {width}"
            raise invalid("embedding", rule)
