"""What an idle session leaves behind once its turns have faded: how it began and ended."""

import re
from textwrap import shorten

from loredb.memories import owner_of, true_from
from loredb.v1.record_pb2 import MEMORY_TYPE_EPISODIC, Filter, Memory
from loredb_query.curation.cycle import Cycle
from loredb_query.curation.kinds import is_current, is_prose

MIN_TURNS = 4
READ_OF_SESSION = 300
SUMMARY_IMPORTANCE = 0.3
PART_CHARS = 300
_ROLE = re.compile("^(?:user|assistant): ")


async def summarise_session(cycle: Cycle, last: Memory) -> None:
    """Summarise the session of an episode that has lain idle, if that is the session's last."""
    caller = cycle.seeing(owner_of(last))
    episodes = Filter(session_id=last.session_id, type=MEMORY_TYPE_EPISODIC)
    ids = await cycle.latest(episodes, 100 * READ_OF_SESSION, caller)
    if ids[-1:] != [last.id]:
        return
    del ids[MIN_TURNS:-READ_OF_SESSION]
    turns = [each for each in await cycle.read(ids, caller) if is_current(each) and is_prose(each)]
    if len(turns) < MIN_TURNS:
        return
    summary = Memory(
        type=MEMORY_TYPE_EPISODIC,
        data=f"A session began: {_short(turns[0])}\nIt ended: {_short(turns[-1])}",
        importance=SUMMARY_IMPORTANCE,
        occurred_at=true_from(turns[-1]),
    )
    await cycle.derive(summary, last.session_id, "session", [turns[0], turns[-1]], renew=True)


def _short(turn: Memory) -> str:
    text = _ROLE.sub("", turn.data[:1000])
    return shorten(text, PART_CHARS, placeholder="…").strip("…") or text[:PART_CHARS]
