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
    """Cut a value into the memories of one blob, tagged with its role in the checkpoint.

    The keys are new each time, so no part is ever overwritten.
    """
    format, serialised = value
    packed = zlib.compress(serialised, level=1)
    if len(packed) > MAX_BYTES:
        rule = f"is {len(packed)} bytes when compressed, and the most is {MAX_BYTES}"
        raise refused(Code.PAYLOAD_TOO_LARGE, role, rule)
    text = b64encode(packed).decode()
    name = uuid4().hex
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
    """Group parts, which must be in the order of their ids, blob by blob."""
    return [list(blob) for _, blob in groupby(parts, lambda part: part.key.rpartition("/")[0])]


def from_parts(parts: Iterable[Memory], role: str) -> list[Typed]:
    """Put together the values of one role, oldest first."""
    return [_joined(blob) for blob in grouped(part for part in parts if role in part.tags)]


def _joined(blob: list[Memory]) -> Typed:
    """Put one value together. Decompression would notice a missing part."""
    packed = b64decode("".join(part.data for part in blob))
    return blob[0].metadata["format"], zlib.decompress(packed)
