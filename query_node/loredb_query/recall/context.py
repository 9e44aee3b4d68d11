"""Memories as lines for a prompt."""

from loredb.model.labels import labelled
from loredb.model.memories import written_at
from loredb.v1.record_pb2 import Memory
from loredb_query.language.dates import date_of
from loredb_query.records.kinds import is_flagged


def line_of(memory: Memory, reader: str | None = None) -> str:
    """Write a memory's line.

    For a given `reader` the label is shorter: it has only the month, and not their own name.
    """
    time = memory.occurred_at if memory.HasField("occurred_at") else written_at(memory)
    date = date_of(time).isoformat()
    if reader is not None:
        date = date.rpartition("-")[0]
    author = "" if memory.author == reader else memory.author
    marks = [f"may contradict #{other}" for other in memory.conflicts_with]
    if memory.derived_by:
        marks.append("its evidence was retracted" if is_flagged(memory) else "derived")
    return labelled(
        memory.id,
        date,
        memory.data,
        author=author,
        rewritten_by=memory.rewritten_by,
        source=memory.source,
        marks=marks,
    )
