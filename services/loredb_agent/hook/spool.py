"""Captures on their way to the server. Each is written here first, so one path serves all.

The server stores a turn once however often it arrives, so a delivery may safely be repeated.
"""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from loredb.model.errors import Code, LoreError
from loredb.model.limits import MIB
from loredb_agent.hook import state
from loredb_agent.hook.state import Activity
from loredb_agent.hook.wire import Json, Wire

MAX_BYTES = 32 * MIB
_HOPELESS = (Code.INVALID_REQUEST, Code.PAYLOAD_TOO_LARGE)


class Spool:
    def __init__(self, activity: Activity) -> None:
        self._activity = activity
        self.folder = activity.folder / "spool"

    def waiting(self) -> list[Path]:
        return sorted(self.folder.glob("[0-9]*")) if self.folder.exists() else []

    def size_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.waiting() if path.exists())

    def add(self, capture: Json) -> None:
        self._note_place()
        state.write(self.folder / f"{time.time_ns():020}-{os.getpid()}", capture)

    def take_over(self, other: "Spool") -> None:
        """Move another spool's captures into this one. Their names keep them in order."""
        for path in other.waiting():
            self._note_place()
            self.folder.mkdir(0o700, exist_ok=True)
            with suppress(FileNotFoundError):  # another hook has just moved it
                path.replace(self.folder / path.name)

    def deliver(self, wire: Wire, **fields: str) -> Iterator[tuple[str, list[int]]]:
        """Oldest first. Gives each capture's session, and the ids of the memories that it made."""
        for path in self.waiting():
            capture = state.read(path)
            try:
                reply = capture and wire.call("capture", **capture | fields)
            except LoreError as error:
                if error.code in _HOPELESS:
                    path.unlink(missing_ok=True)
                raise
            path.unlink(missing_ok=True)
            self._activity.clear("problem")
            if reply:
                if reply["new_exchanges"] or reply["new_facts"]:
                    counts = {"exchanges": reply["new_exchanges"], "facts": reply["new_facts"]}
                    self._activity.note("captured", ids=reply["ids"], **counts)
                yield capture["session_id"], reply["ids"]

    def _note_place(self) -> None:
        self._activity.note(
            "place", address=self._activity.address, namespace=self._activity.namespace
        )
