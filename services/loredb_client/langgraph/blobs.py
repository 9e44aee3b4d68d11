"""Serialised values, as memories. Each is compressed, cut into parts and written in one commit."""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable
from itertools import groupby
from uuid import uuid4

from loredb.model.errors import Code, refused
from loredb.model.limits import DEFAULT_MAX_PAYLOAD_BYTES, MIB
from loredb_client.results import Json, Memory

Typed = tuple[str, bytes]  # a serialiser's name for the format, and the bytes

MAX_BYTES = 23 * MIB  # as base64, what fits in one request


def to_parts(prefix: str, role: str, value: Typed) -> list[Json]:
    """The keys are new each time, so no part is ever overwritten."""
    format, packed = value[0], zlib.compress(value[1], 1)
    if len(packed) > MAX_BYTES:
        rule = f"is {len(packed)} bytes when compressed, and the most is {MAX_BYTES}"
        raise refused(Code.PAYLOAD_TOO_LARGE, role, rule)
    text, name = b64encode(packed).decode(), uuid4().hex
    return [
        {
            "key": f"{prefix}{name}/{number}",
            "data": text[start : start + DEFAULT_MAX_PAYLOAD_BYTES],
            "tags": [role],
            "metadata": {"format": format},
        }
        for number, start in enumerate(range(0, len(text), DEFAULT_MAX_PAYLOAD_BYTES))
    ]


def grouped(parts: Iterable[Memory]) -> list[list[Memory]]:
    """Memories in the order of their ids, blob by blob."""
    return [list(blob) for _, blob in groupby(parts, lambda part: part.key.rpartition("/")[0])]


def from_parts(parts: Iterable[Memory], role: str) -> list[Typed]:
    """The values of one role, oldest first. Decompression would notice a missing part."""
    return [
        (blob[0].metadata["format"], zlib.decompress(b64decode("".join(p.data for p in blob))))
        for blob in grouped(part for part in parts if role in part.tags)
    ]
