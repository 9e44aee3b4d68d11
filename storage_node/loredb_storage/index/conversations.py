"""Turns, which are episodic memories in a session: their order, speakers and traits.

A session's other memories are its facts. Speakers and traits are read by the Language's rules.
"""

from array import array
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from loredb.internal.storage_pb2 import TRAIT_ASKS, TRAIT_TELLS_TIME, TRAIT_TURN
from loredb.model.language import Language
from loredb.model.memories import searched_text
from loredb.v1.record_pb2 import MEMORY_TYPE_EPISODIC, Memory
from loredb_storage.index.arrays import Mask, Positions, view
from loredb_storage.index.postings import COUNT_BITS, Postings
from loredb_storage.index.state_file import State

# A label on fewer turns than this is more likely a heading than a person.
MIN_SPEAKER_TURNS = 3
MIN_SPEAKER_SHARE = 0.02
# How much of a long turn is searched: its end for a question, and its start for a time.
ASKS_CHARS = 300
TELLS_TIME_CHARS = 4000


class Conversations:
    """The turns and facts of each session. It is false while there are no turns."""

    def __init__(self, language: Language) -> None:
        self._language = language
        self.traits = array("b")  # by position; zero for what is not a turn
        self._speaker_of = array("i")  # by position
        self._speakers: dict[str, int] = {"": 0}  # numbers, by name in lower case
        self._turns = Postings()  # by session number
        self.facts = Postings()  # likewise

    def __bool__(self) -> bool:
        return bool(self._turns.lists)

    def add(self, position: int, memory: Memory, session: int) -> None:
        """Describe the next position. Its `session` is the table's number for it, or zero."""
        traits = 0
        speaker = ""
        if session and searched_text(memory):
            if memory.type == MEMORY_TYPE_EPISODIC:
                traits, speaker = self._read_turn(memory)
                self._turns.add(position, {str(session): 1})
            else:
                self.facts.add(position, {str(session): 1})
        self.traits.append(traits)
        self._speaker_of.append(self._speakers.setdefault(speaker, len(self._speakers)))

    def spoken_by_those_named(self, text: str, visible: Mask) -> Mask | None:
        """Mark the turns of the speakers whom a text names, or return None if it names none."""
        spoken = None
        for name in self._speakers.keys() & self._language.name.findall(text.casefold()):
            theirs = visible & (view(self._speaker_of) == self._speakers[name])
            all_turns = np.count_nonzero(visible & (view(self.traits) > 0))
            if np.count_nonzero(theirs) >= max(MIN_SPEAKER_TURNS, MIN_SPEAKER_SHARE * all_turns):
                spoken = theirs if spoken is None else spoken | theirs
        return spoken

    def in_order(
        self, sessions: NDArray[np.int32], ids: NDArray[np.int64], wanted: list[int], mask: Mask
    ) -> Positions:
        """List the turns of the wanted sessions: session by session, each as it was written."""
        lists = (self._turns.lists.get(str(session), b"") for session in wanted)
        positions: Positions = np.frombuffer(b"".join(lists), np.int64) >> COUNT_BITS
        positions = positions[mask[positions]]
        return positions[np.lexsort((ids[positions], sessions[positions]))]

    def dump(self) -> State:
        return {
            "traits": self.traits,
            "speaker_of": self._speaker_of,
            "speakers": self._speakers,
            "turns": self._turns.dump(),
            "facts": self.facts.dump(),
        }

    def restore(self, state: State) -> Iterator[None]:
        """Take over what `dump` gave, pausing after each session."""
        self.traits = state["traits"]
        self._speaker_of = state["speaker_of"]
        self._speakers = state["speakers"]
        yield from self._turns.restore(state["turns"])
        yield from self.facts.restore(state["facts"])

    def _read_turn(self, turn: Memory) -> tuple[int, str]:
        """Return a turn's traits, and its speaker's name in lower case."""
        language = self._language
        text = turn.data
        traits: int = TRAIT_TURN
        if language.asks.search(text[-ASKS_CHARS:]):
            traits += TRAIT_ASKS
        if language.tells_time.search(text, 0, TELLS_TIME_CHARS):
            traits += TRAIT_TELLS_TIME
        label = language.speaker_label.match(text)
        if label and (name := label[1].casefold()) not in language.roles:
            return traits, name
        return traits, turn.author.casefold()
