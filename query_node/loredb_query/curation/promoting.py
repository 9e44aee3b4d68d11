"""What an idle session leaves behind: a summary, facts that recur, and procedures."""

import re
from collections import defaultdict
from collections.abc import Sequence
from textwrap import shorten

from loredb.memories import owner_of, true_from
from loredb.v1 import record_pb2 as rec
from loredb.v1.record_pb2 import Filter, Memory
from loredb_query.curation.advisor import MAX_TURNS, Advisor
from loredb_query.curation.certainty import differ_in_substance
from loredb_query.curation.cycle import Cycle
from loredb_query.curation.kinds import COMMAND, is_current, is_prose, is_statement
from loredb_query.curation.procedures import MIN_SESSIONS, repeated_procedures
from loredb_query.curation.statements import Statement

MIN_TURNS, READ_OF_SESSION, RECENT_COMMANDS = 4, 300, 600
SUMMARY_IMPORTANCE, DERIVED_IMPORTANCE = 0.3, 0.6
MAX_SUMMED_FACTS = 2
MAX_RECURRING_CHARS, MIN_OVERLAP = 240, 0.7
_ROLE = re.compile("(?:user|assistant): ")
# It states how things are, as a request or a question does not.
_STATES = re.compile(
    r"(?i)(?!assistant: )(?!.*\b(?:i|you|me|my|please|this|that|it)\b)[^?\n]+ "
    r"(?:is|are|has|needs?|must|always|never|fails?|requires?|uses|runs|takes|lives?"
    r"|times out)\b[^?\n]+"
)


async def promote_session(cycle: Cycle, advisor: Advisor, last: Memory) -> None:
    """`last` is an episode that has lain idle. If it is not its session's last, that will come."""
    caller, where = cycle.seeing(owner_of(last)), Filter(session_id=last.session_id)
    episodes = Filter(session_id=last.session_id, type=rec.MEMORY_TYPE_EPISODIC)
    if await cycle.latest(episodes, 1, caller) != [last.id]:
        return
    ids = await cycle.latest(where, 100 * READ_OF_SESSION, caller)
    del ids[MIN_TURNS:-READ_OF_SESSION]
    memories = list(filter(is_current, await cycle.read(ids, caller)))
    turns = [m for m in memories if m.type == rec.MEMORY_TYPE_EPISODIC and is_prose(m)]
    if len(turns) >= MIN_TURNS:
        await _summarise(cycle, advisor, turns, list(filter(is_statement, memories)))
    if commands := [memory for memory in memories if COMMAND in memory.tags]:
        recent = await cycle.latest(Filter(tags=[COMMAND]), RECENT_COMMANDS, caller)
        sessions: dict[str, list[Memory]] = defaultdict(list)
        for command in await cycle.read(recent, caller):
            sessions[command.session_id].append(command)
        sessions[last.session_id] = commands
        for text, evidence in repeated_procedures(commands, list(sessions.values())):
            procedure = Memory(
                type=rec.MEMORY_TYPE_PROCEDURAL, data=text, importance=DERIVED_IMPORTANCE
            )
            await cycle.derive(procedure, evidence[-1].data, "procedure", evidence)


async def promote_if_recurring(cycle: Cycle, episode: Memory) -> None:
    if len(episode.data) > MAX_RECURRING_CHARS or not _STATES.fullmatch(episode.data):
        return
    caller, said = cycle.seeing(owner_of(episode)), Statement(_said(episode))

    async def repeats(kind: rec.MemoryType) -> list[Memory]:
        found = await cycle.similar(said.text, Filter(type=kind), 4 * MIN_SESSIONS, caller)
        return [
            m
            for m in await cycle.read(sorted(found), caller)
            if _is_alike(said, Statement(_said(m)))
        ]

    if len(set(said.words)) < 3 or not is_prose(episode):
        return
    by_session = {m.session_id: m for m in await repeats(rec.MEMORY_TYPE_EPISODIC) if is_current(m)}
    by_session.pop("", None)
    # A fact that has been retired also counts as known: being said before must not revive it.
    if len(by_session) >= MIN_SESSIONS and not await repeats(rec.MEMORY_TYPE_SEMANTIC):
        evidence = list(by_session.values())
        fact = Memory(
            type=rec.MEMORY_TYPE_SEMANTIC, data=_said(evidence[0]), importance=DERIVED_IMPORTANCE
        )
        fact.occurred_at = max(map(true_from, evidence))
        await cycle.derive(fact, " ".join(Statement(fact.data).words), "recurring", evidence)


async def _summarise(
    cycle: Cycle, advisor: Advisor, turns: Sequence[Memory], facts: Sequence[Memory]
) -> None:
    settled = sorted(facts, key=lambda fact: (fact.importance, fact.id))[-MAX_SUMMED_FACTS:]
    parts = [
        ("A session began", turns[0]),
        *(("Noted", f) for f in settled),
        ("It ended", turns[-1]),
    ]
    summary = Memory(
        type=rec.MEMORY_TYPE_EPISODIC,
        data="\n".join(f"{label}: {_short(_said(memory))}" for label, memory in parts),
        importance=SUMMARY_IMPORTANCE,
        occurred_at=true_from(turns[-1]),
    )
    evidence = [memory for _, memory in parts]
    read = list({turn.id: turn for turn in (turns[0], *turns[1 - MAX_TURNS :])}.values())
    text, further = await advisor.digest(cycle, read, settled := list(facts[-MAX_TURNS:]))
    if text:
        summary.data, summary.derived_by, evidence = text, advisor.name, [*read, *settled]
    await cycle.derive(summary, turns[-1].session_id, "session", evidence, renew=True)
    for text, turn in further:
        fact = Memory(type=rec.MEMORY_TYPE_SEMANTIC, data=text, derived_by=advisor.name)
        fact.occurred_at = true_from(turn)
        # The model read them all, so the fact is as private as any of them.
        private = [each for each in (*read, *settled) if owner_of(each) is not None][:1]
        sources = {each.id: each for each in (turn, *private * (owner_of(turn) is None))}
        await cycle.derive(fact, f"{turn.id} {text}", "decision", list(sources.values()))


def _said(memory: Memory) -> str:
    return memory.data[role.end() :] if (role := _ROLE.match(memory.data)) else memory.data


def _short(text: str) -> str:
    return shorten(text[:1000], 300, placeholder="…").strip("…") or text[:300]


def _is_alike(one: Statement, other: Statement) -> bool:
    if len(other.text) > 2 * MAX_RECURRING_CHARS:
        return False
    ours, theirs = set(one.words), set(other.words)
    return len(ours & theirs) >= MIN_OVERLAP * len(ours | theirs) and not differ_in_substance(
        one, other
    )
