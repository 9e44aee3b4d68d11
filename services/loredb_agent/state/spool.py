"""Captures on their way to the server. Each is written here first, so one path serves all.

The server stores a turn once however often it arrives, so a delivery may safely be repeated.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from loredb.model.errors import Code, LoreError
from loredb.model.limits import MIB
from loredb_agent import Json, state
from loredb_agent.state.activity import Activity

MAX_SPOOL_BYTES = 32 * MIB
# The server would refuse such a capture however often it was sent.
_PERMANENT_REFUSALS = (Code.INVALID_REQUEST, Code.PAYLOAD_TOO_LARGE)


class Unsettled(str):
    """Stands for a namespace that is not known yet. It names a spool, and is never sent."""


class Spool:
    """The captures that wait for one namespace of one server, with a file for each."""

    def __init__(self, activity: Activity) -> None:
        self.activity = activity
        self.folder = activity.folder / "spool"

    def waiting(self) -> list[Path]:
        """List the captures' files, oldest first."""
        return sorted(self.folder.glob("[0-9]*")) if self.folder.exists() else []

    def size_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.waiting() if path.exists())

    def add(self, capture: Json) -> None:
        self._note_destination()
        state.write(self.folder / f"{time.time_ns():020}-{os.getpid()}", capture)

    def take_over(self, other: "Spool") -> None:
        """Move another spool's captures into this one. Their names keep them in order."""
        for path in other.waiting():
            self._note_destination()
            self.folder.mkdir(0o700, exist_ok=True)
            with suppress(FileNotFoundError):  # another hook has just moved it
                path.replace(self.folder / path.name)

    def deliver(self, call: Callable[..., Json], **fields: str) -> Iterator[tuple[str, list[int]]]:
        """Send the captures with these further fields, oldest first, until one fails.

        Give each capture's session, and the ids of the memories that it made.
        """
        for path in self.waiting():
            capture = state.read(path)  # empty if another hook has just delivered it
            try:
                reply = call("capture", **capture | fields) if capture else {}
            except LoreError as error:
                if error.code in _PERMANENT_REFUSALS:
                    path.unlink(missing_ok=True)
                raise
            path.unlink(missing_ok=True)
            self.activity.clear("problem")
            if reply:
                self._note_captured(reply)
                yield capture["session_id"], reply["ids"]

    def _note_captured(self, reply: Json) -> None:
        exchanges = reply["new_exchanges"]
        facts = reply["new_facts"]
        if exchanges or facts:
            self.activity.note("captured", ids=reply["ids"], exchanges=exchanges, facts=facts)

    def _note_destination(self) -> None:
        """Record whose spool this is, for `loredb doctor`. The folder's name is only a digest."""
        activity = self.activity
        activity.note("place", address=activity.address, namespace=activity.namespace)
