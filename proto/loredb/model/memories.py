"""What a memory's fields add up to, for every role alike."""

from loredb.v1.record_pb2 import VISIBILITY_PRIVATE, Edge, Filter, Memory

_FIELDS = [field.name for field in Memory.DESCRIPTOR.fields]
SET_BY_SERVER = frozenset(_FIELDS[_FIELDS.index("id") :])


def owner_of(memory: Memory) -> str | None:
    """Who alone sees it. None if it is shared."""
    return memory.author if memory.visibility == VISIBILITY_PRIVATE else None


def searched_text(memory: Memory) -> str:
    return memory.indexed_text if memory.HasField("indexed_text") else memory.data


def true_from(memory: Memory) -> int:
    return memory.occurred_at if memory.HasField("occurred_at") else memory.created


def is_true_at(fact: Memory | Edge, time: int) -> bool:
    if fact.HasField("ended_at") and fact.ended_at <= time:
        return False
    if isinstance(fact, Memory):
        return true_from(fact) <= time
    return not fact.HasField("occurred_at") or fact.occurred_at <= time


def whole_session(where: Filter) -> str:
    """Give the id of the session that a filter chooses all of, or else nothing."""
    fields = [field.name for field, _ in where.ListFields()]
    return where.session_id if fields == ["session_id"] else ""
