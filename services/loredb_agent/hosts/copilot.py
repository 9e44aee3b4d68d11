"""GitHub Copilot CLI. Its hooks take Claude Code's names, as VS Code reads the same file."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from loredb_agent import Json
from loredb_agent.hosts.events import Event, ToolUse, tool_called
from loredb_agent.hosts.host import Host, OneShot, PastSession, Reading
from loredb_agent.hosts.parts import Hooks, McpEntry, Part
from loredb_agent.transcripts.happenings import (
    Answered,
    Approved,
    Edited,
    Happening,
    Ran,
    Refused,
    Replied,
    Rewound,
    Said,
)
from loredb_agent.transcripts.lines import Line, as_object, as_path, as_text, decoded

_MATCHERS = {"PreToolUse": "Bash", "PostToolUse": "Bash|Read|Edit|Write"}
_EDIT_TOOLS = ("edit", "create", "apply_patch", "create_file", "replace_string_in_file")
_EXIT_CODE = r"(?m)^<[^<>\n]* exit code (-?\d+)>$"
_BEFORE_THE_ANSWER = r"User (?:responded|selected): "


def _home() -> Path:
    return Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot")


class Copilot(Host):
    """The adapter for Copilot CLI, which has one `events.jsonl` for each session."""

    name = "copilot"
    title = "Copilot CLI"
    program = "copilot"
    moments = {
        "SessionStart": "start",
        "SubagentStart": "subagent_start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before_tool",
        "PostToolUse": "after_tool",
        "Stop": "stop",
        "PreCompact": "compact",
        "SessionEnd": "end",
    }
    shows_messages = False
    transcript_lag_s = 2.0
    session_variables = ("COPILOT_CLI", "COPILOT_PROJECT_DIR")
    first_step = "Start `copilot` in this project, trust the folder, and send a prompt."

    def sent(self, fields: Json) -> bool:
        """Know it by its variable and a timestamp. A host that it starts has only the variable."""
        return "COPILOT_CLI" in os.environ and "timestamp" in fields

    def event(self, fields: Json) -> Event | None:
        if "agentName" in fields and "hook_event_name" not in fields:  # this one alone has none
            fields = fields | {"hook_event_name": "SubagentStart"}
        session_id = as_text(fields.get("session_id") or fields.get("sessionId"))
        # Only some of its events name the transcript.
        usual = _home() / "session-state" / Path(session_id).name / "events.jsonl"
        return super().event({"session_id": session_id, "transcript_path": str(usual)} | fields)

    def tool_use(self, fields: Json) -> ToolUse:
        tool = super().tool_use(fields)
        result = as_object(fields.get("tool_result"))
        if not tool.command:
            return tool._replace(failed=result.get("result_type") == "failure")
        output = as_text(result.get("text_result_for_llm"))
        return tool._replace(failed=_has_failed(output), output=output)

    def output(self, event: Event, context: str, message: str) -> Json:
        return {"additionalContext": context} if context else {}

    def history(self) -> tuple[Path, str]:
        return _home() / "session-state", "*/events.jsonl"

    def sessions_in(self, path: Path, head: list[Json]) -> list[PastSession] | None:
        if not head or head[0].get("type") != "session.start":
            return None
        start = as_object(head[0].get("data"))
        folder = as_path(as_object(start.get("context")).get("cwd"))
        return [PastSession(as_text(start.get("sessionId")), folder)]

    def happenings(self, line: Line, reading: Reading) -> Iterator[Happening]:
        data = as_object(line.entry.get("data"))
        if line.entry.get("agentId") or data.get("parentToolCallId"):
            return  # a subagent's
        content = as_text(data.get("content"))
        call_id = as_text(data.get("toolCallId"))
        match line.text("type"):
            case "user.message" if _is_the_persons(data):
                key = f"{line.text('timestamp')} {content}"
                yield Said(key, self.typed_part(content), line.text("id"))
            case "assistant.message":
                yield Replied(content)
            case "tool.execution_start":
                reading.await_result(call_id, line)
            case "tool.execution_complete":
                yield from _read_result(call_id, reading.take_call(call_id), data)
            case "permission.completed":
                result = as_object(data.get("result"))
                if result.get("kind") == "denied-interactively-by-user":
                    action = _tool_in(reading.take_call(call_id)).summary.strip()
                    yield Refused(call_id, action or "an action", as_text(result.get("feedback")))
            case "exit_plan_mode.requested":
                reading.await_result("plan", line)
            case "exit_plan_mode.completed":
                yield from _read_verdict(line.text("id"), reading.take_call("plan"), data)
            case "session.snapshot_rewind":
                yield Rewound(as_text(data.get("upToEventId")))

    def parts(self, root: Path, for_user: bool) -> list[Part]:
        settings = {"type": "local", "tools": ["*"]}
        return [
            self.hooks(root, for_user),
            McpEntry(_home() / "mcp-config.json", settings=settings),
        ]

    def hooks(self, root: Path, for_user: bool) -> Hooks:
        """Give the hooks that the CLI and VS Code share."""
        path = (_home() if for_user else root / ".github") / "hooks/loredb.json"
        return Hooks(path, tuple(self.moments), _MATCHERS, is_flat=True)

    def one_shot(self) -> OneShot | None:
        alone = ("--available-tools=none", "--disable-builtin-mcps", "--no-custom-instructions")
        files = {
            ".github/copilot/settings.json": '{"disableAllHooks": true}',
            # It reads those settings only in a repository, and this is the least that is one.
            ".git/HEAD": "ref: refs/heads/main\n",
            ".git/objects/.keep": "",
            ".git/refs/.keep": "",
        }
        return OneShot(
            ("copilot", "-s", "--trust-folder", *alone),
            files=files,
            hidden_from_hooks=("COPILOT_PROVIDER_BASE_URL", "COPILOT_OFFLINE"),
        )


def _is_the_persons(message: Json) -> bool:
    """Tell a prompt from a skill's text, another agent's message and the autopilot's nudge."""
    return message.get("source") in (None, "user") and not message.get("isAutopilotContinuation")


def _tool_in(start: Line) -> ToolUse:
    data = as_object(start.entry.get("data"))
    arguments = data.get("arguments")
    return tool_called(as_text(data.get("toolName")), decoded(arguments) or arguments)


def _read_result(call_id: str, start: Line, result: Json) -> Iterator[Happening]:
    """Say what came of the tool call that began on the line `start`."""
    if not result.get("success"):
        return  # the tool itself did not run; a command that fails is still a success
    tool = _tool_in(start)
    output = as_text(as_object(result.get("result")).get("content"))
    if tool.command:
        code = as_object(result.get("shellExecution")).get("exitCode")
        failed = _has_failed(output) if code is None else code != 0
        if failed is not None:
            yield Ran(call_id, tool.command, failed)
    elif tool.name in _EDIT_TOOLS:
        yield from (Edited(call_id, path) for path in tool.paths)
    elif tool.name == "ask_user" and (opening := re.match(_BEFORE_THE_ANSWER, output)):
        question = as_text(decoded(start.entry["data"].get("arguments")).get("question"))
        answer = output[opening.end() :].partition('\n\nTool "ask_user" succeeded.')[0]
        yield Answered(call_id, question, answer)


def _read_verdict(key: str, request: Line, verdict: Json) -> Iterator[Happening]:
    """Say whether the person approved a plan, or refused it with a reason."""
    if verdict.get("approved"):
        yield Approved(key, as_text(as_object(request.entry.get("data")).get("planContent")))
    elif feedback := as_text(verdict.get("feedback")):
        yield Refused(key, "the plan", feedback)


def _has_failed(output: str) -> bool | None:
    """Read the exit code that the host put below a command's output."""
    codes = re.findall(_EXIT_CODE, output)
    return codes[-1] != "0" if codes else None


HOST = Copilot()
