"""Who is who on two servers, and what a token may vouch for."""

from dataclasses import dataclass
from typing import Any

import orjson

from loredb.internal.sync_state_pb2 import SyncState
from loredb.model.access import Caller
from loredb.model.notes import details_of, metadata_of
from loredb.v1.record_pb2 import Memory
from loredb_storage.ledger import revision
from loredb_storage.ledger.view import Version
from loredb_storage.sync.parts import number_of, parts_of


@dataclass(frozen=True)
class Courier:
    """The holder of both tokens, as this server's caller and under their name on the other."""

    caller: Caller
    other_name: str
    link: int  # a digest of the pair of servers and this caller, or zero

    @property
    def is_one_person(self) -> bool:
        """Whether both names are one person's. With tokens off, a server has only its owner."""
        return self.caller.user == self.other_name or not (self.caller.user and self.other_name)

    def carries(self, author: str, is_private: bool) -> bool:
        """Say whether a memory's content may pass: it is shared, or is this person's own."""
        return not is_private or (self.is_one_person and author == self.caller.user)

    def author_of(self, state: SyncState) -> str:
        """Name the user whose memory this would be here, if it were new."""
        if self.caller.admin and state.fate == SyncState.FATE_WHOLE:
            return str(self._name_here(state.memory.author))
        return self.caller.user

    def vouch(self, state: SyncState, predecessors: list[Version]) -> None:
        """Put this server's names into a state from the other. Only an admin speaks for others."""
        memory = state.memory
        self._rename_in_note(memory)
        if self.caller.admin:
            memory.author = self._name_here(memory.author)
            memory.editor = self._name_here(memory.editor)
            state.text.writer = self._name_here(state.text.writer)
            return
        memory.author = self.caller.user
        memory.editor = self.caller.user
        state.text.writer = self.caller.user
        claimed = memory.metadata
        revision.drop_false_support(memory, self.caller, predecessors)
        if memory.metadata != claimed:
            # What was taken out is as if it had not come, so that its own user can still bring it.
            left = parts_of(memory)
            for name, value in parts_of(Memory(metadata=claimed)).items():
                if left.get(name) != value:
                    state.times.pop(number_of(name), None)

    def _name_here(self, name: Any) -> Any:
        return self.caller.user if self.is_one_person and name == self.other_name else name

    def _rename_in_note(self, note: Memory) -> None:
        """Rename the courier among a note's supporters and as its reviewer."""
        if '"note"' not in note.metadata or not details_of(note):
            return
        metadata = metadata_of(note)
        details = metadata["note"]
        if isinstance(details.get("people"), list):
            details["people"] = list(map(self._name_here, details["people"]))
        support = details["support"] if isinstance(details.get("support"), list) else []
        for entry in (*support, details.get("reviewed")):
            if isinstance(entry, dict) and "user" in entry:
                entry["user"] = self._name_here(entry["user"])
        if details != details_of(note):
            note.metadata = orjson.dumps(metadata).decode()
