"""A host's event, in terms that are the same for every host."""

from pathlib import Path
from typing import Literal, NamedTuple

Moment = Literal[
    "start", "subagent_start", "prompt", "before_tool", "after_tool", "stop", "compact", "end"
]


class ToolUse(NamedTuple):
    name: str = ""
    command: str = ""  # of a shell
    paths: tuple[str, ...] = ()  # of the files that it read or changed
    subject: str = ""  # whatever else it was about, such as a pattern or a URL
    failed: bool | None = None  # None if the host does not say
    output: str = ""
    was_stopped: bool = False  # by the person, which is no failure


class Event(NamedTuple):
    moment: Moment
    name: str  # the host's own
    session_id: str
    folder: Path
    transcript: Path | None = None
    subagent_id: str = ""
    source: str = ""  # why a session starts, such as "resume" or "compact"
    prompt: str = ""  # without what the host or LoreDB added to it
    reply: str = ""
    tool: ToolUse = ToolUse()
