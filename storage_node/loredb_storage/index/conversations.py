"""Turns, which are episodic memories in a session: their order, speakers and traits.

A session's other memories are its facts.
"""

import re
from array import array
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from loredb.model.memories import searched_text
from loredb.v1.record_pb2 import MEMORY_TYPE_EPISODIC, Memory
from loredb.v1.storage_pb2 import TRAIT_ASKS, TRAIT_TELLS_TIME, TRAIT_TURN
from loredb_storage.index.arrays import Mask, Positions, view
from loredb_storage.index.postings import COUNT_BITS, Postings
from loredb_storage.index.state_file import State

# A label on fewer turns than this is more likely "Note:" or "Error:" than a person.
MIN_SPEAKER_TURNS, MIN_SPEAKER_SHARE = 3, 0.02
_ROLES = {"user", "assistant", "system", "human", "ai", "agent", "tool", "error", "note"}
_LABEL = re.compile(r"([^\W\d_]{2,30})(?: [^\W\d_]{1,30})?: ")
_ASKS = re.compile(r"[?？]\s*(?:\[[^\]]*\])?\s*$")  # an attachment may follow in brackets
_TELLS_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|(?:19|20)\d\d|(?:days|weeks|months|years)"
    r"|(?:last|next|this) (?:night|week|weekend|month|year|summer|winter|spring|fall"
    r"|\w{3,6}day))\b",
    re.IGNORECASE,
)


class Conversations:
    def __init__(self) -> None:
        self.traits = array("b")
        self._speaker_of = array("i")
        self._speakers: dict[str, int] = {"": 0}
        self._turns = Postings()  # by session number
        self.facts = Postings()  # likewise

    def __bool__(self) -> bool:
        return bool(self._turns.lists)

    def add(self, position: int, memory: Memory, session: int) -> None:
        traits, speaker, session = 0, "", session * bool(searched_text(memory))
        if session and memory.type == MEMORY_TYPE_EPISODIC:
            text = memory.data
            traits = TRAIT_TURN + TRAIT_ASKS * bool(_ASKS.search(text[-300:]))
            traits += TRAIT_TELLS_TIME * bool(_TELLS_TIME.search(text, 0, 4000))
            label = _LABEL.match(text)
            speaker = label[1] if label and label[1].casefold() not in _ROLES else memory.author
            self._turns.add(position, {str(session): 1})
        elif session:
            self.facts.add(position, {str(session): 1})
        self.traits.append(traits)
        self._speaker_of.append(self._speakers.setdefault(speaker.casefold(), len(self._speakers)))

    def spoken_by_those_named(self, text: str, visible: Mask) -> Mask | None:
        """The turns of the speakers whom the text names, if it names any."""
        spoken = None
        for name in self._speakers.keys() & re.findall(r"\w+", text.casefold()):
            theirs = visible & (view(self._speaker_of) == self._speakers[name])
            all_turns = np.count_nonzero(visible & (view(self.traits) > 0))
            if np.count_nonzero(theirs) >= max(MIN_SPEAKER_TURNS, MIN_SPEAKER_SHARE * all_turns):
                spoken = theirs if spoken is None else spoken | theirs
        return spoken

    def in_order(
        self, sessions: NDArray[np.int32], ids: NDArray[np.int64], wanted: list[int], mask: Mask
    ) -> Positions:
        """The turns of the wanted sessions: session by session, each as it was written."""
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
        self.traits, self._speaker_of = state["traits"], state["speaker_of"]
        self._speakers = state["speakers"]
        yield from self._turns.restore(state["turns"])
        yield from self.facts.restore(state["facts"])
