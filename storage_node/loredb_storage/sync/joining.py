"""Joining two servers' states of one memory. These are pure decisions.

A text replaces another only if its writer had seen that one, which their clocks tell. Otherwise the
later stays, and the other is handed back to be kept apart. Of every other part, the later value
wins. A change is always dated after the value that it replaces, whatever the machines' clocks say.
"""

from collections.abc import Mapping
from typing import NamedTuple

from loredb.internal.sync_state_pb2 import SyncState
from loredb.model import limits
from loredb.v1.record_pb2 import VISIBILITY_PRIVATE, Memory
from loredb_storage.ledger.merge import VISIBILITY, Name, Parts
from loredb_storage.sync import parts
from loredb_storage.sync.parts import DELETION, PEOPLE, SESSIONS, number_of, parts_of, text_of

Text = SyncState.Text
Clock = Mapping[int, int]


class Joined(NamedTuple):
    """What two states come to."""

    state: SyncState
    displaced: SyncState | None  # the one whose text has lost to a text that it crossed with


def join(here: SyncState, there: SyncState, own_copy: int) -> Joined:
    """Join two whole states, but for their links. `own_copy` stands for this server in a clock."""
    times = {number: max(here.times.get(number, 0), time) for number, time in there.times.items()}
    state = SyncState(times=dict(here.times) | times)
    sides = parts_of(here.memory), parts_of(there.memory)
    chosen = _later_parts(sides, (here.times, there.times))
    for name, value in _added_up(chosen, sides).items():
        chosen[name] = value
        state.times[number_of(name)] += 1

    winner, loser = _by_text(here, there)
    has_crossed = here.memory.data != there.memory.data and not _replaces(winner.text, loser.text)
    clock = _joined_clock(here.text.clock, there.text.clock)
    if has_crossed and winner.memory.deleted and not loser.memory.deleted:
        # A text that has been deleted displaces none. Saying so is a write of this server's.
        winner, loser = loser, winner
        clock[own_copy] = max(clock.values(), default=0) + 1
    if winner.memory.data != loser.memory.data:
        # Whoever deleted or shared the memory on the other side had not seen this text.
        if DELETION in chosen and not winner.memory.deleted:
            del chosen[DELETION]
            state.times[number_of(DELETION)] += 1
        if winner.memory.visibility == VISIBILITY_PRIVATE != chosen.get(VISIBILITY):
            chosen[VISIBILITY] = VISIBILITY_PRIVATE
            state.times[number_of(VISIBILITY)] += 1

    state.text.CopyFrom(winner.text)
    set_clock(state.text, clock)
    state.memory.CopyFrom(_memory_of(chosen, winner.memory, here.memory, there.memory))
    displaces = has_crossed and not loser.memory.deleted
    return Joined(state, loser if displaces else None)


def outlives(live: SyncState, gone: SyncState) -> bool:
    """Say whether a live state stands against a deletion of which only the time is left."""
    if not has_seen(gone.text.clock, live.text.clock):
        return True
    return time_of(live, DELETION) > time_of(gone, DELETION)


def has_more(here: SyncState, there: SyncState) -> bool:
    """Say whether one state holds a change that another lacks, leaving links aside."""
    if not (has_seen(there.text.clock, here.text.clock) and has_seen(there.times, here.times)):
        return True
    # Equal times can hide different values, as when two servers have each kept a text apart.
    ours = parts_of(here.memory)
    theirs = parts_of(there.memory)
    return any(_rank(name, ours, here.times) > _rank(name, theirs, there.times) for name in ours)


def has_seen(clock: Clock, other: Clock) -> bool:
    """Say whether a clock has reached every time in another."""
    return all(clock.get(name, 0) >= time for name, time in other.items())


def time_of(state: SyncState, name: Name) -> int:
    """Give when a part was last set or removed, or zero."""
    return state.times.get(number_of(name), 0)


def set_clock(text: Text, clock: Clock) -> None:
    """Give a text its clock, less the oldest writers if there are too many.

    A text that one of those still has is then taken to have crossed, which loses nothing.
    """
    latest = sorted(clock.items(), key=lambda entry: entry[::-1])[-limits.MAX_SYNC_WRITERS :]
    text.ClearField("clock")
    text.clock.update(latest)


def _later_parts(sides: tuple[Parts, Parts], times: tuple[Clock, Clock]) -> Parts:
    """Take each part from the side that changed it last."""
    chosen = {}
    for name in sides[0] | sides[1]:
        is_second_later = _rank(name, sides[1], times[1]) > _rank(name, sides[0], times[0])
        later = sides[is_second_later]
        if name in later:
            chosen[name] = later[name]
    return chosen


def _rank(name: Name, side: Parts, times: Clock) -> tuple[int, bytes]:
    """Order the changes to one part, in the same way on every server. Values settle a tie."""
    value = parts.encoded(side[name]) if name in side else b""
    return times.get(number_of(name), 0), value


def _added_up(chosen: Parts, sides: tuple[Parts, Parts]) -> Parts:
    """Give the counts of a note that are out of date, as each side has added to its support."""
    sessions = _sessions_in(chosen)
    if any(sessions <= _sessions_in(side) for side in sides):
        return {}
    sums: Parts = {}
    counts = [
        side[SESSIONS] + len(sessions - _sessions_in(side))
        for side in sides
        if type(side.get(SESSIONS)) is int
    ]
    if counts:
        sums[SESSIONS] = min(max(counts), limits.MAX_TIME)  # any writer can set a count
    lists = [side[PEOPLE] for side in sides if isinstance(side.get(PEOPLE), list)]
    if lists:
        sums[PEOPLE] = sorted({str(person) for people in lists for person in people})
    return {name: value for name, value in sums.items() if value != chosen.get(name)}


def _sessions_in(note: Parts) -> set[str]:
    return {str(entry.get("session")) for entry in parts.support_in(note)}


def _by_text(here: SyncState, there: SyncState) -> tuple[SyncState, SyncState]:
    """Give the state whose text stays, and then the other."""
    if _replaces(here.text, there.text):
        return here, there
    if _replaces(there.text, here.text):
        return there, here
    earlier, later = sorted(
        (there, here), key=lambda each: (each.text.time, each.text.copy, text_of(each.memory))
    )
    return later, earlier


def _replaces(text: Text, other: Text) -> bool:
    return has_seen(text.clock, other.clock) and not has_seen(other.clock, text.clock)


def _joined_clock(one: Clock, other: Clock) -> dict[int, int]:
    return {name: max(one.get(name, 0), other.get(name, 0)) for name in {*one, *other}}


def _memory_of(chosen: Parts, with_text: Memory, here: Memory, there: Memory) -> Memory:
    """Put the joined memory together. Metadata that one side has whole keeps its order."""
    memory = parts.assembled(chosen, with_text)
    memory.archived = memory.deleted and (here.archived or there.archived)
    metadata = parts_of(Memory(metadata=memory.metadata))
    for side in (there, here):
        if parts_of(Memory(metadata=side.metadata)) == metadata:
            memory.metadata = side.metadata
        if set(side.tags) == set(memory.tags):
            memory.tags[:] = side.tags
    if len(memory.metadata.encode()) > limits.MAX_METADATA_BYTES:
        memory.metadata = with_text.metadata
    return memory
