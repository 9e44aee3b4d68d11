"""A three-way merge of a memory with its source.

A memory is taken apart into named parts: its fields, each tag and each entry of its metadata. A
part that still is as the source last gave it follows the source. One that differs was changed here,
and stays.
"""

from collections.abc import Callable, Mapping
from copy import copy
from typing import Any

import orjson

from loredb.model import limits
from loredb.model.notes import metadata_of
from loredb.v1.record_pb2 import Memory

Name = tuple[str, str]  # a field, and within `tags` or `metadata`, the tag or the entry's key
Parts = dict[Name, Any]
Digest = Callable[[object], int]

TEXT = ("data", "")
VISIBILITY = ("visibility", "")
VECTORS = ("embeddings", "")
END = ("ended_at", "")
RETIREMENT = ("metadata", "retired")

_FIELDS = (
    "type",
    "data",
    "indexed_text",
    "importance",
    "confidence",
    "session_id",
    "source",
    "visibility",
    "key",
    "occurred_at",
    "ended_at",
    "expires_at",
    "pinned",
)


def parts_of(memory: Memory, vectors: bytes) -> Parts:
    """Take a memory apart. A field that is not set has no part."""
    parts: Parts = {}
    for field, value in memory.ListFields():
        if field.name in _FIELDS:
            parts[field.name, ""] = value
    for tag in memory.tags:
        parts["tags", tag] = True
    for key, value in metadata_of(memory).items():
        parts["metadata", key] = value
    if vectors:
        parts[VECTORS] = vectors.hex()
    return parts


def assembled(parts: Parts, template: Memory) -> tuple[Memory, bytes]:
    """Give the memory that has these parts, and its vectors. The rest is as in `template`."""
    memory = copy(template)
    for field in (*_FIELDS, "tags", "metadata"):
        memory.ClearField(field)
    metadata = {}
    for (field, key), value in parts.items():
        if field in _FIELDS:
            setattr(memory, field, value)
        elif field == "metadata":
            metadata[key] = value
        elif field == "tags" and len(memory.tags) < limits.MAX_TAGS:
            memory.tags.append(key)
    if metadata:
        memory.metadata = orjson.dumps(metadata).decode()
    return memory, bytes.fromhex(parts.get(VECTORS, ""))


def digests_of(parts: Parts, digest: Digest) -> dict[int, int]:
    """Give the parts in the form that a baseline keeps them in."""
    return {digest(name): digest(value) for name, value in parts.items()}


def merged(here: Parts, source: Parts, baseline: Mapping[int, int], digest: Digest) -> Parts:
    """Take each part from the source, unless it has been changed, added or removed here."""
    parts: Parts = {}
    for name in here | source:
        digest_here = digest(here[name]) if name in here else None
        is_untouched = digest_here == baseline.get(digest(name))
        winner = source if is_untouched else here
        if name in winner:
            parts[name] = winner[name]
    return parts


def without_retirement(parts: Parts) -> Parts:
    """Take off the end that an import gave to a memory whose source had gone."""
    retirement = parts.get(RETIREMENT)
    if not isinstance(retirement, dict) or "at" not in retirement:
        return parts
    dropped = {RETIREMENT}
    if retirement["at"] == parts.get(END):  # else a person has since given it another
        dropped.add(END)
    return {name: value for name, value in parts.items() if name not in dropped}
