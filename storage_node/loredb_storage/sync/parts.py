"""A memory as the parts that can change independently on two servers, but for its text."""

from copy import copy
from hashlib import blake2b
from typing import Any

import orjson

from loredb.v1.record_pb2 import Memory
from loredb_storage.ledger import merge
from loredb_storage.ledger.merge import Name, Parts

DELETION = ("deleted", "")
PEOPLE = ("note", "people")
SESSIONS = ("note", "sessions")
SUPPORT = "support"  # the first half of the name of each entry of a note's support

_NOTE = ("metadata", "note")
_WHOLE_SUPPORT = ("note", SUPPORT)
_TEXT_FIELDS = ("data", "indexed_text")
_OWN_FIELDS = ("helpful", "unhelpful", "captured", "deleted")  # those that an import leaves alone


def parts_of(memory: Memory) -> Parts:
    """Take a memory apart, down to each tag, each entry of its metadata and a note's support."""
    parts = merge.parts_of(memory, b"")
    for name in _TEXT_FIELDS:
        parts.pop((name, ""), None)
    for field, value in memory.ListFields():
        if field.name in _OWN_FIELDS:
            parts[field.name, ""] = value
    note = parts.get(_NOTE)
    if note and isinstance(note, dict):
        del parts[_NOTE]
        parts |= {("note", key): value for key, value in note.items()}
    if entries := _support_by_name(parts.get(_WHOLE_SUPPORT)):
        del parts[_WHOLE_SUPPORT]
        parts |= entries
    return parts


def assembled(parts: Parts, template: Memory) -> Memory:
    """Give the memory that has these parts. Its text and its names are those of `template`."""
    note = {key: value for (field, key), value in parts.items() if field == "note"}
    if support := support_in(parts):
        note[SUPPORT] = sorted(support, key=lambda entry: entry["time"])
    whole = parts | {(name, ""): value for name, value in _text_fields(template).items()}
    if note:
        whole[_NOTE] = note
    blank = copy(template)
    for name in _OWN_FIELDS:
        blank.ClearField(name)
    memory, _ = merge.assembled(whole, blank)
    for name in _OWN_FIELDS:
        if (name, "") in parts:
            setattr(memory, name, parts[name, ""])
    return memory


def support_in(parts: Parts) -> list[dict[str, Any]]:
    """List the entries of a note's support."""
    return [entry for (field, _), entry in parts.items() if field == SUPPORT]


def text_of(memory: Memory) -> bytes:
    """Encode a memory's text along with what stands for it in searches, which changes with it."""
    text = Memory(embeddings=memory.embeddings, **_text_fields(memory))
    return text.SerializeToString(deterministic=True)


def encoded(value: object) -> bytes:
    """Encode a part's name or value in a way that is the same on every server."""
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)


def number_of(name: Name) -> int:
    """Give the number by which servers know a part, even one that has been removed."""
    return int.from_bytes(blake2b(encoded(name), digest_size=8).digest())


def _text_fields(memory: Memory) -> dict[str, Any]:
    return {field.name: value for field, value in memory.ListFields() if field.name in _TEXT_FIELDS}


def _support_by_name(support: object) -> Parts:
    """Name each entry of a note's support. Any writer can set it, so it may have another form."""
    if not isinstance(support, list):
        return {}
    named = {
        (SUPPORT, f"{entry.get('session')} {entry['time']}"): entry
        for entry in support
        if isinstance(entry, dict) and type(entry.get("time")) is int
    }
    return named if len(named) == len(support) else {}
