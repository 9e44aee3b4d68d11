"""What an adapter says about its host. The defaults are the contract that most hosts share."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from loredb_agent import Json
from loredb_agent.config.settings import project_folder
from loredb_agent.hosts.events import Event, Moment, ToolUse, tool_called
from loredb_agent.transcripts.lines import (
    Line,
    Transcript,
    as_path,
    as_text,
    without_notes,
)

if TYPE_CHECKING:
    from loredb_agent.hosts.parts import Part
    from loredb_agent.transcripts.happenings import Happening
    from loredb_agent.transcripts.passages import Passage
    from loredb_agent.transcripts.turns import Step, Turns

DISTILLER_PROMPT = "You keep a software project's notes. Answer with one JSON object."
MAX_PENDING_CALLS = 50


class PastSession(NamedTuple):
    """A session that `loredb import` can read from a host's files."""

    id: str
    folder: Path | None  # where it ran, if that is known
    is_subagent: bool = False


class OneShot(NamedTuple):
    """A command that answers standard input once, with no hook and as few tools as can be."""

    command: tuple[str, ...]
    environment: Mapping[str, str] = {}
    files: Mapping[str, str] = {}  # to be written in its otherwise empty folder
    has_tools: bool = False  # if so, it is used only when it is asked for by name
    hidden_from_hooks: tuple[str, ...] = ()  # variables that choose its model


class Host:
    """A coding agent. An adapter needs only `name`, `title` and `parts` to give it the MCP tools.

    With `moments` and `sent`, it is briefed and its prompts are captured from events. `history`,
    `sessions_in` and `happenings` add its transcripts, and `one_shot` lets it distil.
    """

    name: str  # as in NAMES
    title: str  # as people write it
    program = ""  # its command, if it has one

    # Events and injection

    moments: Mapping[str, Moment] = {}  # by the host's names for its events
    max_context = 9_900  # in the unit of `size_of`
    shows_messages = True  # whether a hook can tell the user something
    merges_hooks = False  # whether it runs a hook once, however many of its files name it
    trusts_transcript = False  # if not, prompts are held until its transcript has shown one

    def sent(self, fields: Json) -> bool:
        """Tell whether an event is this host's."""
        return False

    def event(self, fields: Json) -> Event | None:
        """Read an event. None means that it calls for nothing."""
        name = as_text(fields.get("hook_event_name"))
        if name not in self.moments:
            return None
        transcript = as_text(fields.get("transcript_path"))
        return Event(
            self.moments[name],
            name,
            session_id=as_text(fields.get("session_id")) or transcript,
            folder=project_folder(fields.get("cwd")),
            transcript=as_path(transcript),
            subagent_id=as_text(fields.get("agent_id")),
            source=as_text(fields.get("source")),
            prompt=self.typed_part(as_text(fields.get("prompt"))),
            reply=as_text(fields.get("last_assistant_message")),
            tool=self.tool_use(fields),
        )

    def typed_part(self, prompt: str) -> str:
        """Give a prompt without whatever the person did not type."""
        return without_notes(prompt)

    def passages(self, prompt: str) -> list[Passage]:
        """Split the typed part of a prompt into the person's words and what they pasted."""
        from loredb_agent.transcripts.passages import Passage

        return [Passage(prompt)]

    def tool_use(self, fields: Json) -> ToolUse:
        """Read what an event says of a tool."""
        return tool_called(as_text(fields.get("tool_name")), fields.get("tool_input"))

    def size_of(self, context: str) -> int:
        """Measure a text as JavaScript does, in UTF-16 code units."""
        if context.isascii():
            return len(context)
        return len(context) + sum(character > "\uffff" for character in context)

    def output(self, event: Event, context: str, message: str) -> Json:
        """Give what the hook prints, to add `context` for the agent and show the user `message`."""
        output: Json = {}
        if context:
            injected = {"hookEventName": event.name, "additionalContext": context}
            output["hookSpecificOutput"] = injected
        if message:
            output["systemMessage"] = message
        return output

    # Transcripts

    transcript_lag_s = 0.0  # how long after a turn's last event it may still be writing that turn

    def history(self) -> tuple[Path, str] | None:
        """Give the folder in which it keeps its sessions, and a pattern for their files."""
        return None

    def sessions_in(self, path: Path, head: list[Json]) -> list[PastSession] | None:
        """List a file's sessions from its first lines. None means that it is not this host's."""
        return None

    def unread_bytes(self, path: Path, cursor: Json) -> int:
        """Give how far a transcript goes past the cursor, or less than 0 if it has shrunk."""
        offset: int = cursor.get("offset", 0)
        return path.stat().st_size - offset

    def pass_over(self, path: Path, cursor: Json) -> None:
        """Move the cursor to the transcript's end, without reading what lies between."""
        cursor |= {"offset": path.stat().st_size, "pending": {}, "queue": []}

    def steps(self, reading: Reading) -> Iterator[Step]:
        """Give what a transcript adds from its cursor on. The cursor follows each step."""
        from loredb_agent.transcripts.recorder import Recorder
        from loredb_agent.transcripts.turns import Step

        recorder = Recorder(reading.cursor, reading.turns)
        for line in self.lines(reading):
            # One step for a line, as the cursor cannot stand in the middle of one.
            step = Step([], [])
            for happening in self.happenings(line, reading):
                added = recorder.step(happening, line.time)
                step.turns.extend(added.turns)
                step.undone.extend(added.undone)
            yield step

    def lines(self, reading: Reading) -> Iterator[Line]:
        """Give the transcript's lines from the cursor on."""
        return reading.transcript.lines(reading.cursor)

    def happenings(self, line: Line, reading: Reading) -> Iterator[Happening]:
        """Say what one line tells of. Whatever must be remembered goes in the cursor."""
        return iter(())

    # Setting up

    # What `loredb doctor` tells a user to do, until the host has been seen to run the hook.
    first_step = "Start a new session of it in this project, and send a prompt."

    def parts(self, root: Path, for_user: bool) -> list[Part]:
        """List what LoreDB needs in its files. `root` is a project's, or the user's home."""
        return []

    def is_in_use(self, root: Path) -> bool:
        """Tell whether `init` should set it up without being asked to."""
        import shutil

        if not self.program:
            return False
        if shutil.which(self.program):
            return True
        return any((folder / f".{self.name}").is_dir() for folder in (root, Path.home()))

    def obstacle(self, hooks_file: Path) -> str:
        """Name the step without which it is known not to run the hooks in this file."""
        return ""

    # Distilling

    # What it sets for its hooks. A host that finds these takes itself for part of that session.
    session_variables: tuple[str, ...] = ()

    def one_shot(self) -> OneShot | None:
        """Give its command for distilling, if it has one."""
        return None


class Reading(NamedTuple):
    """One pass over a session's transcript.

    In the cursor, `pending` has the offset of the line of each call that still awaits its result.
    """

    session_id: str
    path: Path
    transcript: Transcript
    cursor: Json
    turns: Turns
    has_ended: bool = False
    last_reply: str = ""  # that an event told of, which the transcript may not have yet

    def await_result(self, call_id: str, line: Line) -> None:
        """Remember the line of a tool call until its result comes."""
        pending = self.cursor.setdefault("pending", {})
        pending[call_id] = line.offset
        if len(pending) > MAX_PENDING_CALLS:
            del pending[next(iter(pending))]

    def take_call(self, call_id: str) -> Line:
        """Give the line of a call that awaited its result, or an empty line."""
        offset = self.cursor.get("pending", {}).pop(call_id, None)
        return Line(0, {}) if offset is None else self.transcript.line_at(offset)
