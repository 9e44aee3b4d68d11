"""Memories as lines for a prompt."""

from datetime import UTC, datetime, timedelta

from loredb.v1.record_pb2 import Memory
from loredb_query.curation.kinds import is_flagged

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def line_of(memory: Memory) -> str:
    """Later lines are indented, so that a memory's text cannot pose as another memory."""
    time = memory.occurred_at if memory.HasField("occurred_at") else memory.updated
    date = (_EPOCH + timedelta(milliseconds=time)).date().isoformat()
    marks = [f"may contradict #{other}" for other in memory.conflicts_with]
    if memory.derived_by:
        marks.append("its evidence was retracted" if is_flagged(memory) else "derived")
    label = ", ".join(filter(None, (f"#{memory.id}", date, memory.author, memory.source, *marks)))
    return "\n  ".join(f"- [{label}] {memory.data}".splitlines()) + "\n"
