"""Which events Claude Code fired during a recorded session, and where among its lines."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field

from bench.sessions.corpus import blocks_of, text_of
from loredb_client.results import Json

FILE_TOOLS = ("Read", "Edit", "Write")
_INTERRUPTION = "[Request interrupted"
_NOT_TYPED = (
    _INTERRUPTION,
    "<task-notification",
    "<teammate-message",
    "<local-command",
    "<bash-",
    '{"task_id"',
    # A command that the host carries out itself, such as /clear, opens with its name. One that
    # goes to the model opens with <command-message>.
    "<command-name>",
)


@dataclass(frozen=True)
class Event:
    """One run of the hook. It fires when the transcript holds `lines_written` lines."""

    name: str
    line: int  # the line that it concerns, counting from 1; 0 for the session's start
    lines_written: int
    fields: Json = field(default_factory=dict)
    reply: str = ""  # for a prompt, what the agent had last said


def events_of(entries: list[Json], seen_before: Container[str] = ()) -> Iterator[Event]:
    """Give a session's events in order. Lines resumed from an earlier session fire none."""
    yield Event("SessionStart", 0, 0, {"source": "startup"})
    finder = _EventFinder()
    for number, entry in enumerate(entries, 1):
        if not entry.get("isSidechain") and entry.get("uuid", "") not in seen_before:
            yield from finder.events_at(number, entry)
    last = len(entries)
    yield from finder.end_turn(last)
    yield Event("SessionEnd", last, last, {"reason": "prompt_input_exit"})


def typed_prompt(text: str) -> str:
    """Give what the person typed to make this message, or nothing if it is no prompt."""
    text = re.sub(r"(?s)<system-reminder>.*?</system-reminder>", "", text).strip()
    if text.startswith(_NOT_TYPED):
        return ""
    if text.startswith("<command-message>"):
        parts = re.findall(r"(?s)<command-(?:name|args)>(.*?)</command-", text)
        return " ".join(parts).strip()
    return text


class _EventFinder:
    """What must be remembered from one line of a session to the next."""

    def __init__(self) -> None:
        self._reply = ""
        self._has_answered = False  # the last message is the agent's, and calls no tool
        self._calls: dict[str, Json] = {}
        self._commands: set[str] = set()
        self._files: set[str] = set()

    def events_at(self, number: int, entry: Json) -> Iterator[Event]:
        """Give the events that fire just before or just after a line is written."""
        if entry.get("subtype") == "compact_boundary":
            yield from self.end_turn(number - 1)
            trigger = entry.get("compactMetadata", {}).get("trigger", "auto")
            yield Event("PreCompact", number, number - 1, {"trigger": trigger})
            yield Event("SessionStart", number, number, {"source": "compact"})
        elif entry["type"] == "assistant":
            yield from self._agent_message(number, entry)
        elif entry["type"] == "user":
            yield from self._tool_results(number, entry)
            yield from self._user_message(number, entry)

    def end_turn(self, number: int) -> Iterator[Event]:
        """Give Stop, if the agent had finished its answer by this line."""
        if self._has_answered:
            fields = {"stop_hook_active": False, "last_assistant_message": self._reply}
            yield Event("Stop", number, number, fields)
        self._has_answered = False

    def _agent_message(self, number: int, entry: Json) -> Iterator[Event]:
        if text := text_of(entry).strip():
            self._reply = text
            self._has_answered = True
        for block in blocks_of(entry):
            if block["type"] != "tool_use":
                continue
            self._has_answered = False
            self._calls[block["id"]] = block
            command = block["input"].get("command")
            if block["name"] == "Bash" and command and command not in self._commands:
                self._commands.add(command)
                yield Event("PreToolUse", number, number, _tool_fields(block))

    def _tool_results(self, number: int, entry: Json) -> Iterator[Event]:
        for block in blocks_of(entry):
            call = self._calls.get(block.get("tool_use_id", ""))
            if not call or call["name"] not in FILE_TOOLS or block.get("is_error"):
                continue
            path = call["input"].get("file_path")
            if path and path not in self._files:
                self._files.add(path)
                fields: Json = _tool_fields(call) | {"tool_response": {}}
                yield Event("PostToolUse", number, number - 1, fields)

    def _user_message(self, number: int, entry: Json) -> Iterator[Event]:
        text = text_of(entry)
        if not text or entry.get("isMeta") or entry.get("isCompactSummary"):
            return
        if text.startswith(_INTERRUPTION):
            self._has_answered = False
        yield from self.end_turn(number - 1)
        is_in_mid_turn = any(block["type"] == "tool_result" for block in blocks_of(entry))
        prompt = typed_prompt(text)
        if prompt and not is_in_mid_turn:
            yield Event("UserPromptSubmit", number, number - 1, {"prompt": prompt}, self._reply)


def _tool_fields(call: Json) -> Json:
    return {"tool_name": call["name"], "tool_input": call["input"], "tool_use_id": call["id"]}
