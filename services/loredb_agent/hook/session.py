"""One run of the hook: its event, its server, and what its session has been shown.

In the session's `shown` file, `ids` has the memories that it has, `files` has the files whose
notes were looked up, and `briefing_due_s` says from when a prompt should bring a briefing. Under
a moment's name are a digest and the time of its latest event. `injections` has those that no
capture has yet told the server of.
"""

import time
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from loredb.model.errors import Code
from loredb.model.limits import MAX_EXCLUDED, MAX_INJECTED, MAX_INJECTIONS
from loredb_agent import Json, state
from loredb_agent.config.identity import personal_namespace
from loredb_agent.config.settings import Settings, load_settings
from loredb_agent.hook.process import BUDGET_S
from loredb_agent.hook.wire import Wire
from loredb_agent.hosts.events import Event
from loredb_agent.hosts.host import Host
from loredb_agent.state.activity import Activity
from loredb_agent.state.gaps import is_paused
from loredb_agent.state.spool import Spool

if TYPE_CHECKING:
    from loredb_agent.transcripts.echoes import Echoes

DUPLICATE_WITHIN_S = 3  # in which a host runs the same hook from each of its files
MAX_SESSION_ID_CHARS = 64


class Session:
    """What every handler works with: an event, its host, and the way to its project's server."""

    def __init__(self, host: Host, event: Event, settings: Settings, deadline: float) -> None:
        self.host = host
        self.event = event
        self.settings = settings
        self.id = stored_id(event.session_id)
        self.wire = Wire(settings.server, settings.namespace, deadline)
        self.activity = Activity(settings.server.address, settings.namespace)
        self.spool = Spool(self.activity)

    def file(self, part: str) -> Path:
        """Give the file for one part of the session's state. `state.session_file` lists them."""
        return state.session_file(self.id, part)

    def echoes(self) -> "Echoes":
        """Load what is known of the secrets that the session has had."""
        from loredb_agent.transcripts.echoes import Echoes

        return Echoes(self.file("echoes"))

    @property
    def is_capturing(self) -> bool:
        return self.settings.capture != "off" and not is_paused()

    @cached_property
    def whoami(self) -> Json:
        return self.wire.call("whoami")

    def shown_ids(self) -> list[int]:
        """List the memories that the session has already, having been shown them or said them."""
        ids: list[int] = state.read(self.file("shown")).get("ids", [])
        return ids

    def note_injection(self, records: list[Json], tokens: int, occasion: str) -> None:
        """Record that the session has been given these memories, for its next capture to report."""
        injection = {
            "time": time.time_ns() // 1_000_000,
            "occasion": occasion,
            "tokens": tokens,
            "memories": [
                {"id": record["id"], "updated": record["updated"]}
                for record in records[:MAX_INJECTED]
            ],
        }
        with state.locked(self.file("shown")) as shown:
            _add_ids(shown, (record["id"] for record in records))
            if self.is_capturing:
                shown["injections"] = [*shown.get("injections", ()), injection][:MAX_INJECTIONS]

    def take_injections(self) -> list[Json]:
        """Give the injections that have not been reported, and count them as reported."""
        with state.locked(self.file("shown")) as shown:
            injections: list[Json] = shown.pop("injections", [])
        return injections

    def needs_briefing(self) -> bool:
        """Tell whether the session's briefing failed, or was lost to a compaction."""
        due_s: float = state.read(self.file("shown")).get("briefing_due_s", float("inf"))
        return due_s <= time.time()

    def note_problem(self, code: Code, message: str) -> None:
        """Keep a problem for `loredb status` to show, and for the user to be told of at a start."""
        self.activity.note("problem", code=code, message=message)

    def note_start(self, has_new_context: bool) -> None:
        """Owe the session a briefing, in case this run does not live to give it."""
        with state.locked(self.file("shown")) as shown:
            # Some hosts send the first prompt while the start's hook is still at work.
            shown["briefing_due_s"] = time.time() + BUDGET_S
            if has_new_context:
                shown.pop("ids", None)
                shown.pop("files", None)

    def note_briefed(self) -> None:
        with state.locked(self.file("shown")) as shown:
            shown.pop("briefing_due_s", None)

    def note_briefing_failed(self) -> None:
        with state.locked(self.file("shown")) as shown:
            shown["briefing_due_s"] = 0

    def note_compaction(self) -> None:
        """Forget what the session was shown, as it has lost that, and owe it a briefing."""
        with state.locked(self.file("shown")) as shown:
            for name in shown.keys() - {"injections"}:
                del shown[name]
            shown["briefing_due_s"] = 0

    def is_duplicate_run(self) -> bool:
        """Tell whether another run of the hook has just taken this very event.

        A host may find the hook in several files: the user's, the project's and Claude Code's.
        """
        event = self.event
        if self.host.merges_hooks or event.moment not in ("start", "subagent_start", "prompt"):
            return False
        mark = state.digest(event.source, event.subagent_id, event.prompt)
        with state.locked(self.file("shown")) as shown:
            latest_mark, time_s = shown.get(event.moment, ("", 0))
            if latest_mark == mark and abs(time.time() - time_s) < DUPLICATE_WITHIN_S:
                return True
            shown[event.moment] = (mark, time.time())
        return False

    def deliver(self) -> None:
        """Send the captures that wait in the project's spool, whichever session they are of."""
        if self.settings.capture == "off" or not self.spool.waiting():
            return
        fields = {"personal_namespace": personal_namespace(self.settings, self.whoami)}
        if self.settings.capture == "private":  # even if it was "shared" when they were made
            fields["visibility"] = "private"
        for session_id, ids in self.spool.deliver(self.wire.call, **fields):
            note_shown(session_id, ids)  # a session has its own words already


def stored_id(session_id: str) -> str:
    """Give the id under which the server keeps a host's session."""
    is_fit = 0 < len(session_id) <= MAX_SESSION_ID_CHARS and session_id.isprintable()
    return session_id if is_fit else state.digest(session_id)


def note_shown(session_id: str, ids: Iterable[int]) -> None:
    """Add to the memories that a session has, so that they are not injected again."""
    with state.locked(state.session_file(session_id, "shown")) as shown:
        _add_ids(shown, ids)


def _add_ids(shown: Json, ids: Iterable[int]) -> None:
    distinct = dict.fromkeys([*shown.get("ids", ()), *ids])
    shown["ids"] = list(distinct)[-MAX_EXCLUDED:]


def settings_for(folder: Path, deadline: float, is_start: bool) -> tuple[Settings, str]:
    """Give a folder's settings and, at a session's start, anything to tell the user about them.

    The server is asked at a session's start, and otherwise only while the namespace is unsettled.
    If it cannot say, the namespace is an `Unsettled`, for which a Wire sends nothing.
    """
    settings = load_settings(folder)
    if settings.named_namespace or not settings.project.git:
        return settings, ""
    if settings.settled_namespace and not is_start:
        return settings, ""

    from loredb_agent.hook.settlement import settle_in_hook

    return settle_in_hook(settings, deadline, is_start)
