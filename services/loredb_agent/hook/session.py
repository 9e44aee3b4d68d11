"""One run of the hook: its event, its server, and what its session has been shown."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from loredb.limits import MAX_EXCLUDED
from loredb_agent.config.identity import personal_namespace
from loredb_agent.config.settings import Settings
from loredb_agent.hook import state
from loredb_agent.hook.gaps import is_paused
from loredb_agent.hook.spool import Spool
from loredb_agent.hook.wire import Json, Wire


class Session:
    def __init__(self, event: Json, settings: Settings, deadline: float) -> None:
        self.event, self.settings = event, settings
        named = self.text("session_id") or self.text("sessionId") or self.text("transcript_path")
        self.id = named if 0 < len(named) <= 64 and named.isprintable() else state.digest(named)
        namespace = settings.namespace
        self.wire = Wire(settings.server, namespace, deadline)
        self.activity = state.Activity(settings.server.address, namespace)
        self.spool = Spool(self.activity)

    def text(self, field: str) -> str:
        value = self.event.get(field)
        return value if isinstance(value, str) else ""

    def file(self, part: str) -> Path:
        return state.session_file(self.id, part)

    @property
    def capturing(self) -> bool:
        return self.settings.capture != "off" and not is_paused()

    @cached_property
    def whoami(self) -> Json:
        return self.wire.call("whoami")

    def known(self) -> list[int]:
        """List the memories that the session has already, having been shown them or said them."""
        ids: list[int] = state.read(self.file("shown")).get("ids", [])
        return ids

    def forget_shown(self) -> None:
        self.file("shown").unlink(missing_ok=True)

    def deliver(self) -> None:
        if self.settings.capture != "off" and self.spool.waiting():
            personal = personal_namespace(self.settings, self.whoami)
            private = {"visibility": "private"} if self.settings.capture == "private" else {}
            for session_id, ids in self.spool.deliver(
                self.wire, personal_namespace=personal, **private
            ):
                note_shown(session_id, ids)  # a session has its own words already


def note_shown(session_id: str, ids: Iterable[int]) -> None:
    with state.locked(state.session_file(session_id, "shown")) as shown:
        shown["ids"] = list(dict.fromkeys([*shown.get("ids", ()), *ids]))[-MAX_EXCLUDED:]
