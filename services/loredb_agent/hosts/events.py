"""A host's event, in terms that are the same for every host."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

from loredb_agent.transcripts.lines import as_object, as_text, first_text

_PATH_ARGUMENTS = ("file_path", "filePath", "notebook_path", "path")
_SUBJECT_ARGUMENTS = ("pattern", "url", "query")

# The points of a session at which the hook acts. A host has its own name for each that it offers.
Moment = Literal[
    "start", "subagent_start", "prompt", "before_tool", "after_tool", "stop", "compact", "end"
]


class ToolUse(NamedTuple):
    """One call of a tool by the agent, and how it ended."""

    name: str = ""
    command: str = ""  # of a shell
    paths: tuple[str, ...] = ()  # of the files that it read or changed
    subject: str = ""  # whatever else it was about, such as a pattern or a URL
    failed: bool | None = None  # None if the host does not say
    output: str = ""
    was_stopped: bool = False  # by the person, which is no failure

    @property
    def summary(self) -> str:
        """The tool's name, with its command or its files."""
        return " ".join((self.name, self.command, *self.paths))


class Event(NamedTuple):
    """What a host tells one run of the hook."""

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


def tool_called(name: str, arguments: object) -> ToolUse:
    """Find what a tool call is about, by the names that the hosts give to arguments."""
    given = as_object(arguments)
    command = as_text(given.get("command"))
    patch = as_text(arguments) or as_text(given.get("patchText")) or command
    if patch.startswith("*** Begin Patch"):
        return ToolUse(name, paths=tuple(re.findall(r"(?m)^\*\*\* \w+ File: (.+)$", patch)))
    path = first_text(map(given.get, _PATH_ARGUMENTS))
    subject = first_text(map(given.get, _SUBJECT_ARGUMENTS))
    return ToolUse(name, command, (path,) if path else (), subject)
