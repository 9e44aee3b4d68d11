"""What sort of thing a memory is, read from its text and metadata."""

import orjson

from loredb.model.notes import is_captured, metadata_of
from loredb.v1.record_pb2 import MEMORY_TYPE_EPISODIC, Memory

MAX_STATEMENT_CHARS = 600
MAX_STATEMENT_LINES = 4
RETRACTED = "retracted"  # in a derived memory's metadata: the ids of its fallen evidence


def kind_of(memory: Memory) -> str:
    """Give the kind that the metadata names, such as a note's, or else an empty string."""
    return str(metadata_of(memory).get("kind", ""))


def is_flagged(memory: Memory) -> bool:
    """Say whether it is derived from evidence of which some has since been retracted."""
    return bool(memory.derived_by and metadata_of(memory).get(RETRACTED))


def is_current(memory: Memory) -> bool:
    """Say whether it is neither deleted nor given a time at which it ends."""
    return not (memory.deleted or memory.HasField("ended_at"))


def is_prose(memory: Memory) -> bool:
    """Say whether it is text for people, and not a program's payload."""
    if memory.HasField("indexed_text") and not memory.indexed_text.endswith(memory.data):
        return False
    if not memory.data.lstrip().startswith(("{", "[")):
        return True
    try:
        orjson.loads(memory.data)
    except orjson.JSONDecodeError:
        return True
    return False


def is_statement(memory: Memory) -> bool:
    """Say whether it is a current fact or procedure that is wholly true or wholly out of date.

    That takes a short text. A document can be partly each.
    """
    if memory.type == MEMORY_TYPE_EPISODIC or not is_current(memory):
        return False
    text = memory.data
    is_short = len(text) <= MAX_STATEMENT_CHARS and text.count("\n") < MAX_STATEMENT_LINES
    return is_short and is_prose(memory)


def is_held(memory: Memory) -> bool:
    """Say whether someone counts on its staying: it is pinned, or has a key that they chose."""
    is_servers_key = memory.derived_by or is_captured(memory)
    return memory.pinned or bool(memory.key and not is_servers_key)
