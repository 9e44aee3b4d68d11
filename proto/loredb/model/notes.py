"""Which memories are notes, the few that agents are told without asking.

A note is a fact or procedure that a person, an agent or a model chose to keep. What LoreDB knows
of one stands in its metadata, and docs/notes.md describes each field:

{"kind": "rule", "note": {"origin": "distilled", "general": true, "sessions": 2, ...}}
"""

from typing import Any

import orjson

from loredb.model.note_kinds import DISTILLED, HOST, STATED
from loredb.model.vocabulary import is_entry
from loredb.v1.record_pb2 import (
    MEMORY_TYPE_PROCEDURAL,
    MEMORY_TYPE_SEMANTIC,
    VISIBILITY_PRIVATE,
    Memory,
)

_MADE_KEY_DIGITS = range(20, 30)  # of a 96-bit digest


def metadata_of(memory: Memory) -> dict[str, Any]:
    """Give a memory's metadata, parsed."""
    metadata: dict[str, Any] = orjson.loads(memory.metadata or "{}")
    return metadata


def details_of(memory: Memory) -> dict[str, Any]:
    """Give `metadata.note`. Any writer can set it, so its values may be of any type."""
    details = metadata_of(memory).get("note")
    return details if isinstance(details, dict) else {}


def imported_of(memory: Memory) -> dict[str, Any]:
    """Give `metadata.imported`, in which `loredb import` says where a memory came from."""
    imported = metadata_of(memory).get("imported") if '"imported"' in memory.metadata else None
    return imported if isinstance(imported, dict) else {}


def is_captured(memory: Memory) -> bool:
    """Say whether it came from a session through capture or distilling, which make its key."""
    if memory.HasField("captured"):
        return memory.captured
    # Release 0.1.0 did not record it, so the form of the key has to do.
    is_digest = memory.key.isdecimal() and len(memory.key) in _MADE_KEY_DIGITS
    return bool(memory.session_id) and is_digest


def is_note(memory: Memory) -> bool:
    """Say whether this version is a note, going by its content alone."""
    if is_entry(memory):
        return False
    if memory.pinned:
        return True
    if memory.type not in (MEMORY_TYPE_SEMANTIC, MEMORY_TYPE_PROCEDURAL):
        return False
    if is_guess(memory):
        return memory.helpful > 0
    is_section = '"document"' in memory.metadata and "checkout_time" in metadata_of(memory)
    return not is_section


def needs_review(note: Memory) -> bool:
    """Say whether a note has yet to be looked at. The host's own files and turns never are."""
    if note.type not in (MEMORY_TYPE_SEMANTIC, MEMORY_TYPE_PROCEDURAL):
        return False
    details = details_of(note) if '"note"' in note.metadata else {}
    return "reviewed" not in details and details.get("origin") != HOST


def is_guess(memory: Memory) -> bool:
    """Say whether release 0.1.0 picked this fact out of sessions by itself. Few of those last."""
    if memory.type not in (MEMORY_TYPE_SEMANTIC, MEMORY_TYPE_PROCEDURAL):
        return False
    if memory.derived_by:
        return True
    if not is_captured(memory):
        return False
    metadata = metadata_of(memory)
    return "kind" in metadata and "note" not in metadata


def vouches_for(before: Memory, after: Memory) -> bool:
    """Say whether a new version shows that a person stands by a guess: they edited or shared it."""
    is_shared = before.visibility == VISIBILITY_PRIVATE and after.visibility != VISIBILITY_PRIVATE
    return is_shared or before.data != after.data


def comes_from_a_session(memory: Memory) -> bool:
    """Say whether the memory repeats a claim that the turns of some session make too."""
    return is_guess(memory) or details_of(memory).get("origin") in (DISTILLED, STATED)
