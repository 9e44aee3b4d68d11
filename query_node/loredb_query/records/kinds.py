"""What sort of thing a memory is to curation, read from its text and metadata."""

import orjson

from loredb.model.notes import is_captured, metadata_of
from loredb.v1.record_pb2 import MEMORY_TYPE_EPISODIC, Memory

MAX_STATEMENT_CHARS = 600
RETRACTED = "retracted"  # in a derived memory's metadata: the ids of its fallen evidence


def kind_of(memory: Memory) -> str:
    return str(metadata_of(memory).get("kind", ""))


def is_flagged(memory: Memory) -> bool:
    return bool(memory.derived_by and metadata_of(memory).get(RETRACTED))


def is_current(memory: Memory) -> bool:
    return not (memory.deleted or memory.HasField("ended_at"))


def is_prose(memory: Memory) -> bool:
    """Not a program's payload."""
    if memory.HasField("indexed_text") and not memory.indexed_text.endswith(memory.data):
        return False
    try:
        return not (memory.data.lstrip()[:1] in "{[" and orjson.loads(memory.data) is not None)
    except orjson.JSONDecodeError:
        return True


def is_statement(memory: Memory) -> bool:
    """Short enough to be wholly true or wholly out of date, which a document is not."""
    is_short = len(memory.data) <= MAX_STATEMENT_CHARS and memory.data.count("\n") < 4
    return (
        memory.type != MEMORY_TYPE_EPISODIC and is_short and is_current(memory) and is_prose(memory)
    )


def is_held(memory: Memory) -> bool:
    """Someone counts on its staying: it is pinned, or has a key that capture did not make."""
    made_key = memory.derived_by or is_captured(memory)
    return memory.pinned or bool(memory.key and not made_key)
