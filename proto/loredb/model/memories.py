"""What a memory's fields add up to, for every role alike."""

from loredb.v1.record_pb2 import VISIBILITY_PRIVATE, Edge, Filter, Memory

_FIELDS = [field.name for field in Memory.DESCRIPTOR.fields]
# In record.proto, the fields that a writer may set stand before `id`.
SET_BY_SERVER = frozenset(_FIELDS[_FIELDS.index("id") :])


def owner_of(memory: Memory) -> str | None:
    """Give the user who alone sees a memory, or None if it is shared."""
    return memory.author if memory.visibility == VISIBILITY_PRIVATE else None


def searched_text(memory: Memory) -> str:
    """Give the text by which a memory is found, which need not be its content."""
    return memory.indexed_text if memory.HasField("indexed_text") else memory.data


def true_from(memory: Memory) -> int:
    """Give the time from which a memory holds: when it occurred, or else when it was stored."""
    return memory.occurred_at if memory.HasField("occurred_at") else memory.created


def is_true_at(fact: Memory | Edge, time: int) -> bool:
    """Say whether a memory or an edge holds at this time in the world."""
    if fact.HasField("ended_at") and fact.ended_at <= time:
        return False
    if isinstance(fact, Memory):
        return true_from(fact) <= time
    return not fact.HasField("occurred_at") or fact.occurred_at <= time


def whole_session(where: Filter) -> str:
    """Give the id of the session that a filter chooses all of, or else nothing."""
    fields = [field.name for field, _ in where.ListFields()]
    return where.session_id if fields == ["session_id"] else ""


def written_at(memory: Memory) -> int:
    """Give when a memory's text was written. Pinning, sharing and linking leave that alone."""
    return memory.written_at or memory.updated
