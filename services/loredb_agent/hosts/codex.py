"""Codex: the CLI, and the editor extension and application that share its files.

In the cursor, `turn` is the id of the turn in hand, `plan` is the offset of the latest plan's line,
and `is_subagent` says that nothing in the transcript is the person's.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from loredb.settings.client import VARIABLES
from loredb_agent import Json
from loredb_agent.hosts.events import Event, ToolUse, tool_called
from loredb_agent.hosts.host import Host, OneShot, PastSession, Reading
from loredb_agent.hosts.parts import NAME, Document, Hooks, McpEntry, Part, Setting, drop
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
from loredb_agent.transcripts.lines import (
    Line,
    as_object,
    as_objects,
    as_path,
    as_text,
    decoded,
    text_of,
)

_MATCHERS = {"PreToolUse": "Bash", "PostToolUse": "Bash|apply_patch"}
_TIMEOUT_S = 3  # it warns of more for Interrupt and SessionEnd
_TOOL_FEATURES = ("hooks", "shell_tool", "multi_agent", "goals", "view_image", "apps", "plugins")

_BEFORE_THE_REQUEST = "\n## My request for Codex:\n"  # above it is the editor's context
_INIT = "Generate a file named AGENTS.md that serves as a contributor guide"
_APPROVAL = "Implement the plan."
_PLAN_HANDOVER = "PLEASE IMPLEMENT THIS PLAN:"
_EXIT_CODE = r"(?m)^(?:Process exited with code|Exit code:) (-?\d+)$"
_STILL_RUNNING = r"(?m)^Process running with session ID (\d+)$"


def _home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


class Codex(Host):
    """The adapter for Codex, whose transcripts are called rollouts."""

    name = "codex"
    title = "Codex"
    program = "codex"
    moments = {
        "SessionStart": "start",
        "SubagentStart": "subagent_start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before_tool",
        "PostToolUse": "after_tool",
        "Stop": "stop",
        "Interrupt": "stop",
        "PreCompact": "compact",
        "SessionEnd": "end",
    }
    max_context = 9_900  # past 10,000 it cuts out the middle
    first_step = (
        "Start `codex` in this project, see that /hooks shows LoreDB's hooks as trusted, and send "
        "a prompt in a new session."
    )

    def sent(self, fields: Json) -> bool:
        """Know it by its transcript's name, by a null in place of one, or by a turn's id."""
        transcript = fields.get("transcript_path", "")
        is_ephemeral = transcript is None and "cursor_version" not in fields
        is_rollout = Path(as_text(transcript)).name.startswith("rollout-")
        return is_rollout or is_ephemeral or "turn_id" in fields

    def event(self, fields: Json) -> Event | None:
        event = super().event(fields)
        # It does not set CLAUDE_PROJECT_DIR, so any value is that of a session that started it.
        return event and event._replace(folder=Path(as_text(fields.get("cwd"))))

    def typed_part(self, prompt: str) -> str:
        """Take off its editor's context and any piped input, and give `/init` as it was typed."""
        if prompt.startswith(_INIT):
            return "/init"
        if prompt.rstrip().endswith("</stdin>"):
            prompt = f"\n{prompt}".partition("\n<stdin>\n")[0]
        if prompt.lstrip().startswith("# "):
            prompt = prompt.rpartition(_BEFORE_THE_REQUEST)[2]
        return super().typed_part(prompt).strip()

    def tool_use(self, fields: Json) -> ToolUse:
        tool = super().tool_use(fields)
        output = as_text(fields.get("tool_response"))
        # Of a command it gives only the output, in which anything may stand.
        failed = None if tool.command else _has_failed(output)
        return tool._replace(failed=failed, output=output)

    def size_of(self, context: str) -> int:
        """Measure a text in bytes, as it does."""
        return len(context.encode(errors="replace"))

    def history(self) -> tuple[Path, str]:
        return _home(), "*sessions/**/rollout-*.jsonl"  # archived_sessions too

    def sessions_in(self, path: Path, head: list[Json]) -> list[PastSession] | None:
        if not head or head[0].get("type") != "session_meta":
            return None
        meta = as_object(head[0].get("payload"))
        return [PastSession(as_text(meta.get("id")), as_path(meta.get("cwd")), _is_subagent(meta))]

    def happenings(self, line: Line, reading: Reading) -> Iterator[Happening]:
        payload = as_object(line.entry.get("payload"))
        cursor = reading.cursor
        if line.text("type") == "session_meta" and _is_subagent(payload):
            cursor["is_subagent"] = True
        if cursor.get("is_subagent"):
            return
        cursor["turn"] = as_text(payload.get("turn_id")) or cursor.get("turn", "")
        # A `response_item` repeats each message too, but among the host's own in the user's name.
        if line.text("type") == "event_msg":
            yield from self._read_message(payload, line, reading)
        elif payload.get("type") in ("function_call", "custom_tool_call"):
            reading.await_result(as_text(payload.get("call_id")), line)
        elif payload.get("type") in ("function_call_output", "custom_tool_call_output"):
            yield from _read_result(payload, reading)

    def _read_message(self, payload: Json, line: Line, reading: Reading) -> Iterator[Happening]:
        """Say what an `event_msg` line tells of."""
        item = as_object(payload.get("item")) or payload
        text = as_text(item.get("message")) or text_of(item.get("content"))
        match item.get("type"):
            case "UserMessage" | "user_message":
                yield from self._read_prompt(text, line, reading)
            case "AgentMessage" | "agent_message":
                yield Replied(text)
            case "Plan":
                reading.cursor["plan"] = line.offset
            case "CommandExecution" if isinstance(item.get("exit_code"), int):
                call_id = as_text(item.get("id"))
                for key in (call_id, f"process {item.get('process_id')}"):
                    reading.take_call(key)  # so that its result does not tell of it again
                yield Ran(call_id or str(line.offset), _command_in(item), item["exit_code"] != 0)
            case "FileChange" if item.get("status") == "completed":
                for path in as_object(item.get("changes")):
                    yield Edited(as_text(item.get("id")), path)
            case "thread_rolled_back" if isinstance(item.get("num_turns"), int):
                yield Rewound(exchanges=item["num_turns"])

    def _read_prompt(self, text: str, line: Line, reading: Reading) -> Iterator[Happening]:
        """Give a prompt, and the plan that it approves if it is the host's wording for that."""
        key = f"{reading.cursor['turn'] or line.text('timestamp')} {text}"
        plan = ""
        if text.startswith(_PLAN_HANDOVER):
            plan = text.removeprefix(_PLAN_HANDOVER)
        elif text == _APPROVAL and "plan" in reading.cursor:
            proposal = reading.transcript.line_at(reading.cursor.pop("plan")).entry
            item = as_object(as_object(proposal.get("payload")).get("item"))
            plan = as_text(item.get("text"))
        yield Said(key, "" if plan else self.typed_part(text))
        if plan:
            yield Approved("plan", plan)

    def parts(self, root: Path, for_user: bool) -> list[Part]:
        folder = _home() if for_user else root / ".codex"
        config = _home() / "config.toml"
        settings = {
            "required": True,  # or it would not wait for the tools
            "env_vars": list(VARIABLES),  # or it would hide the user's variables from them
            "startup_timeout_sec": 60,  # as it does not start without a required server
        }
        return [
            Hooks(folder / "hooks.json", tuple(self.moments), _MATCHERS, _TIMEOUT_S),
            Setting(config, _drop_our_feature_flag),
            McpEntry(config, "mcp_servers", settings=settings),
        ]

    def obstacle(self, hooks_file: Path) -> str:
        """Look for the user's approval. It is theirs to give, so LoreDB never writes it."""
        approvals = as_object(as_object(_config().get("hooks")).get("state"))
        for event in ("session_start", "user_prompt_submit", "stop", "session_end"):
            if not any(key.startswith(f"{hooks_file}:{event}:") for key in approvals):
                return (
                    "Codex skips each hook until you approve it. Start `codex` in this project, "
                    "trust the folder, and approve LoreDB's hooks in /hooks."
                )
        return ""

    def one_shot(self) -> OneShot:
        command = ["codex", "exec", "--ephemeral", "--skip-git-repo-check", "-s", "read-only"]
        command += ["-c", "web_search=disabled"]
        for feature in _TOOL_FEATURES:
            command += ["--disable", feature]
        for server in as_object(_config().get("mcp_servers")):
            command += ["-c", f"mcp_servers.{server}.enabled=false"]
        return OneShot((*command, "-"))


def _is_subagent(meta: Json) -> bool:
    return "subagent" in as_object(meta.get("source"))


def _read_result(result: Json, reading: Reading) -> Iterator[Happening]:
    """Say what came of a tool call, from the line with its output."""
    call_id = as_text(result.get("call_id"))
    line = reading.take_call(call_id)
    call = as_object(line.entry.get("payload"))
    arguments = decoded(call.get("arguments"))
    output = as_text(result.get("output"))
    if call.get("name") == "request_user_input":
        yield from _read_answers(call_id, arguments, decoded(output))
        return
    if call.get("name") == "write_stdin":  # it polls a command that was still running
        line = reading.take_call(f"process {arguments.get('session_id')}")
        arguments = decoded(as_object(line.entry.get("payload")).get("arguments"))
    command = _command_in(arguments)
    paths = tool_called("", call.get("input")).paths
    heading = output.partition("Output:")[0]
    if running := re.search(_STILL_RUNNING, heading):
        reading.await_result(f"process {running[1]}", line)
    elif "rejected by user" in heading[:200]:
        yield Refused(call_id, command or " ".join(paths) or "an action", "")
    elif (failed := _has_failed(output)) is not None:
        if command:
            yield Ran(call_id, command, failed)
        elif not failed:
            yield from (Edited(call_id, path) for path in paths)


def _command_in(arguments: Json) -> str:
    """Give the shell command in a call's arguments, which may be a text or a list of words."""
    command = arguments.get("cmd") or arguments.get("command")
    if isinstance(command, list) and command:  # a shell, its flags, and the script
        is_script = len(command) == 3 and command[1] in ("-c", "-lc")
        return str(command[-1]) if is_script else " ".join(map(str, command))
    return as_text(command)


def _has_failed(output: str) -> bool | None:
    """Read the exit code that the host put above a tool's output."""
    if output.startswith("{"):
        code = as_object(decoded(output).get("metadata")).get("exit_code")
        return None if code is None else code != 0
    found = re.search(_EXIT_CODE, output.partition("Output:")[0])
    return found[1] != "0" if found else None


def _read_answers(call_id: str, arguments: Json, result: Json) -> Iterator[Happening]:
    answers = as_object(result.get("answers"))
    for question in as_objects(arguments.get("questions")):
        chosen = as_object(answers.get(as_text(question.get("id")))).get("answers")
        if isinstance(chosen, list):
            answer = "\n".join(as_text(each).removeprefix("user_note: ") for each in chosen)
            yield Answered(call_id, as_text(question.get("question")), answer)


def _config() -> Json:
    """Read the user's config.toml of Codex."""
    from loredb.settings.sources import read_toml

    path = _home() / "config.toml"
    return read_toml(path) if path.is_file() else {}


def _drop_our_feature_flag(document: Document) -> None:
    """Take out the flag that release 0.1.0 wrote beside its MCP entry. Codex now warns of it."""
    is_ours = NAME in document.get("mcp_servers", {})
    if is_ours and document.get("features", {}).get("codex_hooks") is True:
        drop(document, "features", "codex_hooks")


HOST = Codex()
