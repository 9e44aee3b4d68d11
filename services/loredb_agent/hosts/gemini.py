"""Gemini CLI.

It writes a message again whenever the message changes. In the cursor, `seen` has the ids of the
latest prompts, replies and tool calls that were read, `unanswered` is the id of a prompt that has
no reply yet, and `is_subagent` says that nothing in the transcript is the person's.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from loredb.settings.client import VARIABLES
from loredb_agent import Json
from loredb_agent.hosts.events import Event, ToolUse, tool_called
from loredb_agent.hosts.host import (
    DISTILLER_PROMPT,
    Host,
    OneShot,
    PastSession,
    Reading,
)
from loredb_agent.hosts.parts import TIMEOUT_S, Hooks, McpEntry, Part
from loredb_agent.transcripts.happenings import (
    Answered,
    Compacted,
    Edited,
    Happening,
    Ran,
    Refused,
    Replied,
    Rewound,
    Said,
)
from loredb_agent.transcripts.lines import Line, as_object, as_objects, as_text, decoded

_EDIT_TOOLS = ("replace", "write_file")
_MATCHERS = {
    "AfterTool": "|".join(("run_shell_command", "read_file", *_EDIT_TOOLS)),
    "PreCompress": "manual",
}
_KEPT_IDS = 100

_BEFORE_THE_FILES = "\n--- Content from referenced files ---"
_STEERING = r"(?s)User (?:steering update|hints):\n<user_input>\n(.*)\n</user_input>"
# It writes these in the user's name.
_ITS_OWN = (
    "<session_context>",
    "System: Potential loop detected.",
    "Background execution update:\n",
    "I ran the following shell command:\n```sh\n",
    "Binary content provided (",
)
_REJECTED_PLAN = "Plan rejected. User feedback: "


def _home() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")


class Gemini(Host):
    """The adapter for Gemini CLI, which keeps its sessions in folders called `chats`."""

    name = "gemini"
    title = "Gemini CLI"
    program = "gemini"
    moments = {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "AfterTool": "after_tool",
        "AfterAgent": "stop",
        "PreCompress": "compact",
        "SessionEnd": "end",
    }
    session_variables = ("GEMINI_PROJECT_DIR", "GEMINI_SESSION_ID")
    first_step = "Start `gemini` in this project, trust the folder, and send a prompt."

    def sent(self, fields: Json) -> bool:
        name = fields.get("hook_event_name")
        if name in ("SessionStart", "SessionEnd"):  # other hosts have these names too
            return Path(as_text(fields.get("transcript_path"))).parent.name == "chats"
        return name in self.moments

    def event(self, fields: Json) -> Event | None:
        # This comes before every request, compressed or not. The transcript shows if it was.
        if fields.get("trigger") == "auto":
            return None
        event = super().event(fields)
        return event and event._replace(reply=as_text(fields.get("prompt_response")))

    def typed_part(self, prompt: str) -> str:
        """Take off attached files and hooks' context, and drop what it wrote itself.

        It escapes `<` inside a hook's context, so no note can end its block early.
        """
        prompt = prompt.partition(_BEFORE_THE_FILES)[0]
        prompt = re.sub(r"<hook_context>[^<]*</hook_context>", "", prompt).strip()
        if steering := re.match(_STEERING, prompt):
            return steering[1]
        if prompt.startswith(_ITS_OWN) or prompt == "Please continue.":
            return ""
        return super().typed_part(prompt)

    def tool_use(self, fields: Json) -> ToolUse:
        tool = super().tool_use(fields)
        response = as_object(fields.get("tool_response"))
        content = as_text(response.get("llmContent"))
        if not tool.command:
            return tool._replace(failed=bool(response.get("error")))
        failed = bool(response.get("error")) or _has_failed(content)
        return tool._replace(failed=failed, output=as_text(response.get("returnDisplay")))

    def history(self) -> tuple[Path, str]:
        return _home() / "tmp", "*/chats/session-*.json*"

    def sessions_in(self, path: Path, head: list[Json]) -> list[PastSession] | None:
        if not head or not {"sessionId", "startTime"} <= head[0].keys():
            return None
        marker = path.parent.parent / ".project_root"
        folder = Path(marker.read_text(encoding="utf-8").strip()) if marker.is_file() else None
        is_subagent = head[0].get("kind") == "subagent"
        return [PastSession(as_text(head[0]["sessionId"]), folder, is_subagent)]

    def lines(self, reading: Reading) -> Iterator[Line]:
        """Give each message as a line, also from a file that has them all in one document."""
        for line in super().lines(reading):
            yield line
            for message in as_objects(line.entry.get("messages")):
                yield Line(line.offset, message)

    def happenings(self, line: Line, reading: Reading) -> Iterator[Happening]:
        cursor = reading.cursor
        if line.text("kind") == "subagent":
            cursor["is_subagent"] = True
        if cursor.get("is_subagent"):
            return
        rewound_to = line.text("$rewindTo")
        # It also drops a prompt whose request failed or was cancelled, which takes nothing back.
        if rewound_to and rewound_to != cursor.get("unanswered"):
            yield Rewound(rewound_to)
        elif line.text("type") == "user":
            yield from self._read_prompt(line, cursor)
        elif line.text("type") == "gemini":
            yield from _read_reply(line, cursor)

    def _read_prompt(self, line: Line, cursor: Json) -> Iterator[Happening]:
        """Give what a message in the user's name holds: a prompt, a summary, or nothing."""
        # What is displayed is what was typed, before a custom command or a file was expanded.
        content = line.entry.get("displayContent") or line.entry.get("content")
        parts = as_objects(content)
        if any("functionResponse" in part for part in parts):  # with any file that the tool read
            parts = [part for part in parts if re.match(_STEERING, as_text(part.get("text")))]
        text = as_text(content) or "".join(as_text(part.get("text")) for part in parts)
        message_id = line.text("id")
        if "<state_snapshot>" in text and "</state_snapshot>" in text:  # the model wrote it
            yield Compacted()
        elif (typed := self.typed_part(text)) and _is_new(message_id, cursor):
            cursor["unanswered"] = message_id
            yield Said(f"{message_id} {typed}", typed, message_id)

    def parts(self, root: Path, for_user: bool) -> list[Part]:
        settings = (_home() if for_user else root / ".gemini") / "settings.json"
        # It hides variables that look like secrets from a server, unless they are named.
        tokens = {name: f"${name}" for name in VARIABLES if name.endswith("TOKEN")}
        return [
            Hooks(settings, tuple(self.moments), _MATCHERS, timeout=1000 * TIMEOUT_S),
            McpEntry(settings, settings={"env": tokens}),
        ]

    def one_shot(self) -> OneShot:
        alone = ("-e", "none", "--allowed-mcp-server-names", "none")
        return OneShot(
            ("gemini", *alone, "-p", DISTILLER_PROMPT),
            {"GEMINI_CLI_TRUST_WORKSPACE": "true"},  # or it would not read the file below
            {".gemini/settings.json": '{"hooksConfig": {"enabled": false}, "tools": {"core": []}}'},
        )


def _read_reply(line: Line, cursor: Json) -> Iterator[Happening]:
    """Give what is new in a message of the model's: its text, and the calls that have ended."""
    cursor.pop("unanswered", None)
    # Content that is a list is what it made up itself, such as its thanks for a summary.
    if line.text("content") and _is_new(line.text("id"), cursor):
        yield Replied(line.text("content"))
    for call in as_objects(line.entry.get("toolCalls")):
        has_ended = call.get("status") in ("success", "error", "cancelled")
        if has_ended and _is_new(as_text(call.get("id")), cursor):
            yield from _read_call(call)


def _is_new(message_id: str, cursor: Json) -> bool:
    """Tell whether an id is met for the first time, and remember it."""
    seen = cursor.setdefault("seen", [])
    if message_id and message_id in seen:
        return False
    seen.append(message_id)
    del seen[:-_KEPT_IDS]
    return True


def _read_call(call: Json) -> Iterator[Happening]:
    """Say what came of a tool call that has ended."""
    call_id = as_text(call.get("id"))
    tool = tool_called(as_text(call.get("name")), call.get("args"))
    result = next(iter(as_objects(call.get("result"))), {})
    response = as_object(as_object(result.get("functionResponse")).get("response"))
    output = as_text(response.get("output"))
    if call["status"] == "cancelled":
        if "User denied" in as_text(response.get("error")):
            yield Refused(call_id, tool.summary, "")
    elif call["status"] == "error":
        return  # the tool itself did not run
    elif tool.command and (failed := _has_failed(output)) is not None:
        yield Ran(call_id, tool.command, failed)
    elif tool.name in _EDIT_TOOLS:
        yield from (Edited(call_id, path) for path in tool.paths)
    elif tool.name == "ask_user":
        answers = as_object(decoded(output).get("answers"))
        questions = as_objects(as_object(call.get("args")).get("questions"))
        for number, question in enumerate(questions):
            answer = as_text(answers.get(str(number)))
            yield Answered(call_id, as_text(question.get("question")), answer)
    elif tool.name == "exit_plan_mode" and output.startswith(_REJECTED_PLAN):
        reason = output.removeprefix(_REJECTED_PLAN).partition("\n\nThe plan is stored at")[0]
        yield Refused(call_id, "the plan", reason)


def _has_failed(output: str) -> bool | None:
    """Read the lines below a command's output. They name an exit code only if it is not 0."""
    ending = output.partition("\n\n<hook_context>")[0][-200:]
    if output.startswith("Command ") or re.search(r"(?m)^Signal: ", ending):
        return None  # it was cancelled, timed out, killed or moved to the background
    return bool(re.search(r"(?m)^Exit Code: -?[1-9]", ending))


HOST = Gemini()
