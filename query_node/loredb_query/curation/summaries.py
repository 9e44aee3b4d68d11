"""What an idle session leaves behind once its turns have faded: how it began and ended."""

import re
from textwrap import shorten

import orjson

from loredb.internal.storage_pb2 import Mutation
from loredb.model.edge_kinds import DERIVED_FROM
from loredb.model.memories import owner_of, true_from
from loredb.v1.curation_pb2 import CurationAction
from loredb.v1.memory_pb2 import RelateRequest
from loredb.v1.record_pb2 import MEMORY_TYPE_EPISODIC, VISIBILITY_PRIVATE, Filter, Memory
from loredb_query.curation.cycle import DERIVED_CONFIDENCE, RULES, Cycle
from loredb_query.notes.episodes import key_of
from loredb_query.records.kinds import is_current, is_prose

KIND = "session"  # in a summary's metadata
MIN_TURNS = 4
MAX_LISTED_TURNS = 30_000
LAST_TURNS_READ = 300  # besides the first few
SUMMARY_IMPORTANCE = 0.3
PART_CHARS = 300
_ROLE = re.compile("^(?:user|assistant): ")


async def summarise_session(cycle: Cycle, last: Memory) -> None:
    """Summarise the session of an episode that has lain idle, if that is the session's last."""
    caller = cycle.viewer(owner_of(last))
    episodes = Filter(session_id=last.session_id, type=MEMORY_TYPE_EPISODIC)
    ids = await cycle.latest_ids(episodes, MAX_LISTED_TURNS, caller)
    if not ids or ids[-1] != last.id:
        return
    del ids[MIN_TURNS:-LAST_TURNS_READ]
    turns = [each for each in await cycle.read(ids, caller) if is_current(each) and is_prose(each)]
    if len(turns) < MIN_TURNS:
        return
    evidence = [turns[0], turns[-1]]
    summary = _summary(cycle.namespace, *evidence)
    links = [Mutation(relate=RelateRequest(to_id=turn.id, kind=DERIVED_FROM)) for turn in evidence]
    done = await cycle.write([Mutation(insert=summary), *links], evidence)
    if done is not None:
        cycle.record_action(
            CurationAction.KIND_DERIVED, done.records[0] if done.records else summary
        )


def _summary(namespace: str, first: Memory, last: Memory) -> Memory:
    """Make a summary as private as its turns. Its key makes it replace the session's last one."""
    summary = Memory(
        type=MEMORY_TYPE_EPISODIC,
        namespace=namespace,
        key=key_of(KIND, last.session_id),
        data=f"A session began: {_short(first)}\nIt ended: {_short(last)}",
        metadata=orjson.dumps({"kind": KIND}).decode(),
        importance=SUMMARY_IMPORTANCE,
        confidence=DERIVED_CONFIDENCE,
        occurred_at=true_from(last),
        derived_by=RULES,
    )
    for owner in (owner_of(first), owner_of(last)):
        if owner is not None:
            summary.author = owner
            summary.visibility = VISIBILITY_PRIVATE
    return summary


def _short(turn: Memory) -> str:
    text = _ROLE.sub("", turn.data[:1000])
    return shorten(text, PART_CHARS, placeholder="…").strip("…") or text[:PART_CHARS]
