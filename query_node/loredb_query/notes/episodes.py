"""How a session's turns are stored, and found again."""

from hashlib import sha256
from typing import cast, get_args

from loredb.model.memories import true_from
from loredb.model.notes import metadata_of
from loredb.v1.record_pb2 import Memory
from loredb_query.language.digest import Episode
from loredb_query.language.stated import MAX_NOTES
from loredb_query.language.turns import Kind

OPENING = "kickoff"  # the tag of a session's first prompt; a rare word, as recall matches tags
NOTED_ELSEWHERE = "noted_elsewhere"  # in a turn's metadata: spans that are personal notes
NOTED_IN = "noted_in"  # likewise: the namespace of those notes
SAID_IN = "said_in"  # in the details of such a note: the namespace of its turn
PRIVATE_NOTES = "private_notes"  # in a turn's metadata: no note from it may be shared unasked


def key_of(kind: str, *parts: str) -> str:
    """Make a key that is a number, so that recall, which matches keys, finds no word in it."""
    return str(int.from_bytes(sha256("\0".join((kind, *parts)).encode()).digest()[:12]))


def turn_kind(memory: Memory) -> Kind | None:
    """Give the kind that capture recorded. Other episodes, and those of 0.1.0, have none."""
    kind = metadata_of(memory).get("turn")
    return cast(Kind, kind) if kind in get_args(Kind) else None


def episode_of(memory: Memory) -> Episode:
    """Read a stored turn. Without a recorded kind, only a leading "user: " makes it a person's."""
    kind = turn_kind(memory)
    speaker, separator, _ = memory.data.partition(": ")
    is_labelled = kind is not None or speaker in ("user", "assistant")
    start = metadata_of(memory).get("start")
    if type(start) is not int:
        start = len(speaker + separator) if is_labelled else 0
    if kind is None:
        kind = "user" if speaker == "user" else "assistant"
    return Episode(memory.id, kind, _undistilled_text(memory), start, true_from(memory))


def _undistilled_text(memory: Memory) -> str:
    """Blank what is a note in the personal namespace, keeping every other word in its place."""
    text = memory.data
    spans = metadata_of(memory).get(NOTED_ELSEWHERE)
    if not isinstance(spans, list):
        return text
    for span in spans[:MAX_NOTES]:
        match span:
            case [int(start), int(end)] if 0 <= start < end <= len(text):
                text = text[:start] + " " * (end - start) + text[end:]
    return text
