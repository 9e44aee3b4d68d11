"""Claude Code. Its transcript takes more reading than any other, so its reader is a package."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from loredb_agent import Json
from loredb_agent.hosts.events import ToolUse
from loredb_agent.hosts.host import DISTILLER_PROMPT, Host, OneShot, PastSession, Reading
from loredb_agent.transcripts.lines import as_object, as_path, as_text, first_text

if TYPE_CHECKING:
    from loredb_agent.hosts.parts import Document, Part
    from loredb_agent.transcripts.passages import Passage
    from loredb_agent.transcripts.turns import Step

# The other tools only search, and a hook would add its start-up time to every call.
_OBSERVED = "Bash|Read|Edit|Write|NotebookEdit"
_MATCHERS = {"PreToolUse": "Bash", "PostToolUse": _OBSERVED, "PostToolUseFailure": _OBSERVED}
_ROW_TEXTS = ("data", "text", "content")


def projects_folder() -> Path:
    """Give the folder in which Claude Code has a folder for each project."""
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude", "projects")


def slug_of(path: Path | str) -> str:
    """Give Claude Code's name for the project at this path."""
    return re.sub(r"[^A-Za-z0-9]", "-", str(path))


class Claude(Host):
    """The adapter for Claude Code, whose events are the ones that `Host` takes for usual."""

    name = "claude"
    title = "Claude Code"
    program = "claude"
    moments = {
        "SessionStart": "start",
        "SubagentStart": "subagent_start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before_tool",
        "PostToolUse": "after_tool",
        "PostToolUseFailure": "after_tool",
        "Stop": "stop",
        "PreCompact": "compact",
        "SessionEnd": "end",
    }
    max_context = 9_900  # from 10,000 on, it hands the model a file's path instead
    merges_hooks = True
    trusts_transcript = True
    session_variables = (
        "CLAUDECODE",
        "CLAUDE_PROJECT_DIR",
        "CLAUDE_CODE_ENTRYPOINT",
        "CLAUDE_ENV_FILE",
    )
    first_step = "Start a new session of it in this project, trust the folder, and send a prompt."

    def sent(self, fields: Json) -> bool:
        transcript = Path(as_text(fields.get("transcript_path")))
        is_named = transcript.stem == fields.get("session_id")
        return is_named and transcript.parent.parent.name == "projects"

    def typed_part(self, prompt: str) -> str:
        """Leave it whole for the search, which has no time to read the host's tags."""
        return prompt

    def passages(self, prompt: str) -> list[Passage]:
        from loredb_agent.hosts.claude.messages import read_message

        return read_message(prompt).words

    def tool_use(self, fields: Json) -> ToolUse:
        response = as_object(fields.get("tool_response"))
        error = as_text(fields.get("error")) or as_text(response.get("error"))
        tool = super().tool_use(fields)
        return tool._replace(
            failed=bool(error) or fields["hook_event_name"] == "PostToolUseFailure",
            output=error or as_text(response.get("stdout")),
            was_stopped=bool(fields.get("is_interrupt")),
        )

    def history(self) -> tuple[Path, str]:
        return projects_folder(), "*/*.jsonl"

    def sessions_in(self, path: Path, head: list[Json]) -> list[PastSession] | None:
        if not any(map(_is_its_line, head)):
            return None
        session_id = first_text(entry.get("sessionId") for entry in head)
        folder = first_text(entry.get("cwd") for entry in head)
        return [PastSession(session_id, as_path(folder))]

    def steps(self, reading: Reading) -> Iterator[Step]:
        from loredb_agent.hosts.claude.reader import Reader

        reader = Reader(reading.transcript, reading.path.parent, reading.cursor, reading.turns)
        yield from reader.steps(reading.has_ended)
        # The transcript lags behind Stop, and after Ctrl-C there is no later event.
        yield reader.last_reply(reading.last_reply)

    def parts(self, root: Path, for_user: bool) -> list[Part]:
        from loredb_agent.hosts.parts import Hooks, McpEntry, Setting

        config_folder = os.environ.get("CLAUDE_CONFIG_DIR") if for_user else None
        settings = Path(config_folder or root / ".claude", "settings.json")
        hooks = Hooks(settings, tuple(self.moments), _MATCHERS)
        if for_user:
            return [hooks, McpEntry(Path(config_folder or root, ".claude.json"))]
        return [hooks, McpEntry(root / ".mcp.json"), Setting(settings, _allow_mcp, _disallow_mcp)]

    def one_shot(self) -> OneShot:
        alone = ("--safe-mode", "--tools", "", "--no-session-persistence")
        return OneShot(("claude", "-p", *alone, "--system-prompt", DISTILLER_PROMPT))


def _is_its_line(entry: Json) -> bool:
    """Tell a transcript's line, which may be bookkeeping, from a table's row or Gemini's header."""
    if entry.get("type") in ("user", "assistant") and "message" in entry:
        return True
    is_row = any(name in entry for name in _ROW_TEXTS) and "operation" not in entry
    return "sessionId" in entry and "type" in entry and not is_row


def _allow_mcp(document: Document) -> None:
    """Let it start the project's MCP server, which it otherwise asks about."""
    allowed = document.setdefault("enabledMcpjsonServers", [])
    if "loredb" not in allowed:
        allowed.append("loredb")


def _disallow_mcp(document: Document) -> None:
    from loredb_agent.hosts.parts import drop

    drop(document, "enabledMcpjsonServers", "loredb")


HOST = Claude()
