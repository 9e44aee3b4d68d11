"""Cursor. Its transcript has no ids, no times and no tool's result.

In the cursor, `prompts` counts the prompts so far.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from loredb_agent import Json
from loredb_agent.hosts.events import Event, ToolUse, tool_called
from loredb_agent.hosts.host import Host, OneShot, PastSession, Reading
from loredb_agent.hosts.parts import Hooks, McpEntry, Part
from loredb_agent.hosts.slugs import folders_with_slug
from loredb_agent.transcripts.happenings import Approved, Edited, Happening, Replied, Said
from loredb_agent.transcripts.lines import Line, as_object, as_objects, as_text, decoded, text_of

_EDIT_TOOLS = ("ApplyPatch", "Write", "StrReplace", "Edit")
# Its button for building a plan sends this below the plan's name.
_APPROVAL = "Implement the plan as specified, it is attached for your reference."
_AFTER_THE_APPROVAL = r"\A[^\n]*(?:\s+To-do's from the plan[^\n]*)?"


class Cursor(Host):
    """The adapter for Cursor, whose events have names and fields of their own."""

    name = "cursor"
    title = "Cursor"
    program = "cursor"
    moments = {
        "sessionStart": "start",
        "beforeSubmitPrompt": "prompt",
        "postToolUse": "after_tool",
        "afterAgentResponse": "stop",
        "stop": "stop",
        "preCompact": "compact",
        "sessionEnd": "end",
    }
    max_context = 9_000  # of 10,000, with room for a message
    shows_messages = False
    transcript_lag_s = 2.0
    first_step = (
        "Open this project in Cursor, trust the workspace, and send a prompt in a new chat."
    )

    def sent(self, fields: Json) -> bool:
        return "cursor_version" in fields or "conversation_id" in fields

    def event(self, fields: Json) -> Event | None:
        event = super().event(fields | {"session_id": fields.get("conversation_id")})
        roots = fields.get("workspace_roots")
        if event is None or not (isinstance(roots, list) and roots):
            return None  # in a window with no folder, no project's memory is the right one
        return event._replace(folder=Path(as_text(roots[0])), reply=as_text(fields.get("text")))

    def typed_part(self, prompt: str) -> str:
        if _APPROVAL in prompt:
            prompt = re.sub(_AFTER_THE_APPROVAL, "", prompt.partition(_APPROVAL)[2])
        return super().typed_part(prompt).strip()

    def tool_use(self, fields: Json) -> ToolUse:
        tool = super().tool_use(fields)
        result = decoded(fields.get("tool_output"))
        if not tool.command:
            return tool._replace(failed=False)
        failed = result["exitCode"] != 0 if "exitCode" in result else None
        return tool._replace(failed=failed, output=as_text(result.get("stdout")))

    def output(self, event: Event, context: str, message: str) -> Json:
        output: Json = {"additional_context": context} if context else {}
        if event.moment == "prompt":
            output["continue"] = True
        return output

    def history(self) -> tuple[Path, str]:
        return Path.home() / ".cursor/projects", "*/agent-transcripts/**/*.jsonl"

    def sessions_in(self, path: Path, head: list[Json]) -> list[PastSession] | None:
        if not head or head[0].keys() != {"role", "message"}:
            return None
        if not isinstance(head[0]["message"], dict):
            return None
        slugs = [each.parent.name for each in path.parents if each.name == "agent-transcripts"]
        folders = folders_with_slug(slugs[0]) if slugs else []
        folder = folders[0] if len(folders) == 1 else None
        return [PastSession(path.stem, folder, is_subagent=path.parent.name == "subagents")]

    def happenings(self, line: Line, reading: Reading) -> Iterator[Happening]:
        if reading.path.parent.name == "subagents":
            return
        blocks = as_objects(as_object(line.entry.get("message")).get("content"))
        if line.text("role") == "user":
            yield from self._read_prompt(text_of(blocks), reading)
        elif line.text("role") == "assistant":
            yield Replied(text_of(blocks))
            for block in blocks:
                tool = tool_called(as_text(block.get("name")), block.get("input"))
                if tool.name == "CreatePlan":
                    reading.await_result("plan", line)
                elif tool.name in _EDIT_TOOLS:
                    yield from (Edited("edit", path) for path in tool.paths)

    def _read_prompt(self, text: str, reading: Reading) -> Iterator[Happening]:
        """Give the query in a message of the user's, and any plan that it approves."""
        # Attached files and skills come first, and one of them may hold such a tag.
        openings = list(re.finditer(r"(?m)^<user_query>", text))
        if not openings:
            return
        query = text[openings[-1].end() :].rpartition("</user_query>")[0]
        number = reading.cursor.get("prompts", 0) + 1
        reading.cursor["prompts"] = number
        yield Said(f"{reading.session_id} {number} {query}", self.typed_part(query))
        if _APPROVAL in query:
            proposal = as_object(reading.take_call("plan").entry.get("message"))
            for block in as_objects(proposal.get("content")):
                if block.get("name") == "CreatePlan":
                    yield Approved("plan", as_text(as_object(block.get("input")).get("plan")))

    def parts(self, root: Path, for_user: bool) -> list[Part]:
        return [
            Hooks(root / ".cursor/hooks.json", tuple(self.moments), is_flat=True),
            McpEntry(root / ".cursor/mcp.json", project="${workspaceFolder}"),
        ]

    def one_shot(self) -> OneShot:
        """Give its command, which has no way to turn off the tools that only read."""
        return OneShot(("cursor-agent", "-p", "--trust", "--mode", "ask"), has_tools=True)


HOST = Cursor()
