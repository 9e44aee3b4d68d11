"""Copilot in VS Code. It has the CLI's hooks and transcripts, and Claude Code's events."""

from pathlib import Path

from loredb_agent import Json
from loredb_agent.hosts.copilot import Copilot
from loredb_agent.hosts.events import Event, ToolUse
from loredb_agent.hosts.host import Host, PastSession
from loredb_agent.hosts.parts import McpEntry, Part, applications_folder
from loredb_agent.transcripts.lines import as_text, decoded


def user_folder() -> Path:
    """Give the folder of the user's settings and of the extensions' storage."""
    return applications_folder() / "Code/User"


class VsCode(Copilot):
    """The adapter for Copilot in VS Code. Where it calls `Host`, it undoes the CLI's ways."""

    name = "vscode"
    title = "Copilot in VS Code"
    program = ""
    shows_messages = True
    first_step = "Open this project in VS Code, trust the workspace, and send a prompt to an agent."

    def sent(self, fields: Json) -> bool:
        transcript = Path(as_text(fields.get("transcript_path")))
        return "timestamp" in fields or transcript.parent.name == "transcripts"

    def event(self, fields: Json) -> Event | None:
        # Earlier versions have these two in camel case.
        renamed = {
            "hook_event_name": fields.get("hookEventName"),
            "session_id": fields.get("sessionId"),
        }
        return Host.event(self, renamed | fields)

    def tool_use(self, fields: Json) -> ToolUse:
        """Read a tool call. It does not say how a command ended."""
        tool = Host.tool_use(self, fields)
        return tool._replace(output=as_text(fields.get("tool_response")) if tool.command else "")

    def output(self, event: Event, context: str, message: str) -> Json:
        return Host.output(self, event, context, message)

    def history(self) -> tuple[Path, str]:
        return user_folder() / "workspaceStorage", "*/*copilot-chat/transcripts/*.jsonl"

    def sessions_in(self, path: Path, head: list[Json]) -> list[PastSession] | None:
        from urllib.parse import unquote

        sessions = super().sessions_in(path, head)
        workspace = path.parent.parent.parent / "workspace.json"
        if sessions is None or path.parent.name != "transcripts" or not workspace.is_file():
            return None
        address = as_text(decoded(workspace.read_text(encoding="utf-8")).get("folder"))
        if not address.startswith("file://"):
            return sessions
        folder = Path(unquote(address.removeprefix("file://")))
        return [sessions[0]._replace(folder=folder)]

    def parts(self, root: Path, for_user: bool) -> list[Part]:
        path = (user_folder() if for_user else root / ".vscode") / "mcp.json"
        entry = McpEntry(path, "servers", project="${workspaceFolder}", settings={"type": "stdio"})
        return [self.hooks(root, for_user), entry]

    def is_in_use(self, root: Path) -> bool:
        return any((user_folder() / "globalStorage").glob("github.copilot-chat"))

    def one_shot(self) -> None:
        return None


HOST = VsCode()
