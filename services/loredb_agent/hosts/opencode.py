"""OpenCode. A plugin of ours sends its events, and its sessions are rows in one database.

A line here is a message as `opencode export` gives it: its `info` and its `parts`. In the cursor,
`after` is the time and id of the last message that was read, and `prompts` has the ids of the
latest prompts.
"""

import json
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

from loredb.settings.places import xdg_folder
from loredb_agent import Json
from loredb_agent.hosts.events import Event, ToolUse, tool_called
from loredb_agent.hosts.host import Host, OneShot, PastSession, Reading
from loredb_agent.hosts.parts import McpEntry, Part, Plugin
from loredb_agent.transcripts.happenings import (
    Answered,
    Edited,
    Happening,
    Ran,
    Refused,
    Replied,
    Rewound,
    Said,
)
from loredb_agent.transcripts.lines import Line, as_object, as_objects, as_text, decoded

_EDIT_TOOLS = ("edit", "write", "apply_patch")
_KEPT_PROMPTS = 50
_REJECTED = "The user rejected permission"
# Only a session of `opencode run` has this among its permissions.
_ASKS_NO_QUESTIONS = '"permission":"question","pattern":"*","action":"deny"'
_BEFORE_THE_REASON = "with the following feedback: "
# `opencode run` puts quotes around an argument that has spaces, and any piped input below it.
_QUOTED_ARGUMENT = r'(?s)"((?:[^"\\]|\\.)*+)"(?:\n|\Z)'


def _data_folder() -> Path:
    return xdg_folder("DATA", ".local/share") / "opencode"


class OpenCode(Host):
    """The adapter for OpenCode. Its events and output are those of `opencode.js`."""

    name = "opencode"
    title = "OpenCode"
    program = "opencode"
    moments = {
        "SessionStart": "start",
        "SubagentStart": "subagent_start",
        "UserPromptSubmit": "prompt",
        "PostToolUse": "after_tool",
        "Stop": "stop",
        "PostCompact": "compact",
        "SessionEnd": "end",
    }

    def sent(self, fields: Json) -> bool:
        return fields.get("host") == self.name

    def event(self, fields: Json) -> Event | None:
        event = super().event(fields)
        database = _data_folder() / os.environ.get("OPENCODE_DB", "opencode.db")
        folder = Path(as_text(fields.get("cwd")))
        return event and event._replace(folder=folder, transcript=database)

    def tool_use(self, fields: Json) -> ToolUse:
        tool = super().tool_use(fields)
        if not tool.command:
            return tool._replace(failed=False)
        code = fields.get("exit_code")
        failed = None if code is None else code != 0
        return tool._replace(failed=failed, output=as_text(fields.get("tool_output")))

    def output(self, event: Event, context: str, message: str) -> Json:
        return {"context": context, "message": message}

    def history(self) -> tuple[Path, str]:
        return _data_folder(), "opencode*.db"

    def sessions_in(self, path: Path, head: list[Json]) -> list[PastSession] | None:
        if path.suffix == ".db":
            rows = _query(
                path, "SELECT id, directory, parent_id FROM session ORDER BY time_created"
            )
        elif head and head[0].keys() >= {"info", "messages"}:
            info = as_object(head[0]["info"])
            rows = [tuple(as_text(info.get(name)) for name in ("id", "directory", "parentID"))]
        else:
            return None
        return [PastSession(name, Path(folder), bool(parent)) for name, folder, parent in rows]

    def unread_bytes(self, path: Path, cursor: Json) -> int:
        """Take the backlog to be little, as the database's size says nothing of one session."""
        return 0

    def pass_over(self, path: Path, cursor: Json) -> None:
        cursor["after"] = [time.time_ns() // 1_000_000, ""]

    def lines(self, reading: Reading) -> Iterator[Line]:
        """Give each message as a line, from the database or from an exported file."""
        if reading.path.suffix == ".db":
            messages = _stored_messages(reading)
        else:
            exports = super().lines(reading)
            messages = (each for line in exports for each in as_objects(line.entry.get("messages")))
        for message in messages:
            created = as_object(as_object(message.get("info")).get("time")).get("created")
            yield Line(0, message | {"timestamp": created})

    def happenings(self, line: Line, reading: Reading) -> Iterator[Happening]:
        if undone := line.text("undone"):
            yield Rewound(undone)
        info = as_object(line.entry.get("info"))
        parts = as_objects(line.entry.get("parts"))
        if info.get("role") == "user":
            if text := "\n".join(filter(None, map(_own_text, parts))):
                typed = _run_argument(text) if line.entry.get("is_run") else text
                # A fork gives its copies new ids, but keeps their times.
                key = f"{line.time} {text}"
                yield Said(key, self.typed_part(typed), as_text(info.get("id")))
        elif info.get("summary") is not True:  # else it is what compaction wrote
            for part in parts:
                if part.get("type") == "tool":
                    yield from _read_call(part)
                else:
                    yield Replied(_own_text(part))

    def parts(self, root: Path, for_user: bool) -> list[Part]:
        folder = xdg_folder("CONFIG", ".config") / "opencode" if for_user else root
        commented = folder / "opencode.jsonc"
        config = commented if commented.exists() else folder / "opencode.json"
        plugins = (folder if for_user else root / ".opencode") / "plugins"
        return [
            Plugin(plugins / "loredb.js", _plugin),
            McpEntry(config, "mcp", settings={"type": "local"}, has_one_command_list=True),
        ]

    def one_shot(self) -> OneShot:
        command = ("opencode", "run", "--pure", "--title", "LoreDB distilling")
        return OneShot(command, {"OPENCODE_PERMISSION": '{"*": "deny"}'})


def _run_argument(prompt: str) -> str:
    """Give what was typed after `opencode run`, without its quotes or any piped input."""
    argument = re.match(_QUOTED_ARGUMENT, prompt)
    return argument[1].replace('\\"', '"') if argument else prompt


def _plugin(command: list[str]) -> str:
    """Give the plugin's script, with the words that start LoreDB on this machine."""
    script = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    return script.replace('["loredb", "hook"]', json.dumps([*command, "hook"]))


def _query(database: Path, sql: str, *values: object) -> list[tuple[str, ...]]:
    import sqlite3
    from contextlib import closing

    try:
        with closing(sqlite3.connect(f"{database.absolute().as_uri()}?mode=ro", uri=True)) as db:
            return db.execute(sql, values).fetchall()
    except sqlite3.Error as error:
        raise ValueError(f"it cannot be read as OpenCode's database: {error}") from None


def _stored_messages(reading: Reading) -> Iterator[Json]:
    """Give a session's messages from the cursor on, up to one that is still being written."""
    database = reading.path
    cursor = reading.cursor
    sql = "SELECT permission FROM session WHERE id = ? AND parent_id IS NULL"
    sessions = _query(database, sql, reading.session_id)
    if not sessions:  # it is a subagent's, or is gone
        return
    (permissions,) = sessions[0]
    is_run = _ASKS_NO_QUESTIONS in (permissions or "")
    sql = "SELECT time_created, id, data FROM message WHERE session_id = ? ORDER BY 1, 2"
    rows = _query(database, sql, reading.session_id)

    # Undoing a prompt deletes it, with all that followed.
    prompts = cursor.setdefault("prompts", [])
    stored = {message_id for _, message_id, _ in rows}
    if gone := [message_id for message_id in prompts if message_id not in stored]:
        del prompts[prompts.index(gone[0]) :]
        yield {"undone": gone[0]}

    for created, message_id, data in rows:
        if [created, message_id] <= cursor.get("after", [0, ""]):
            continue
        info = decoded(data) | {"id": message_id}
        is_prompt = info.get("role") == "user"
        is_whole = is_prompt or "completed" in as_object(info.get("time"))
        if not (is_whole or reading.has_ended) and message_id == rows[-1][1]:
            return
        sql = "SELECT data FROM part WHERE message_id = ? ORDER BY id"
        parts = [decoded(part) for (part,) in _query(database, sql, message_id)]
        cursor["after"] = [created, message_id]
        if is_prompt and any(map(_own_text, parts)):
            prompts[:] = [*prompts, message_id][-_KEPT_PROMPTS:]
        yield {"info": info, "parts": parts, "is_run": is_run}


def _own_text(part: Json) -> str:
    """Give a part's text, unless it was added. Of a command, our plugin notes what was typed."""
    if part.get("type") != "text" or part.get("synthetic") or part.get("ignored"):
        return ""
    return as_text(as_object(part.get("metadata")).get("typed") or part.get("text"))


def _read_call(part: Json) -> Iterator[Happening]:
    """Say what came of a tool call, if it has ended."""
    call_id = as_text(part.get("callID"))
    state = as_object(part.get("state"))
    tool = tool_called(as_text(part.get("tool")), state.get("input"))
    details = as_object(state.get("metadata"))
    error = as_text(state.get("error"))
    if _REJECTED in error[:50]:
        yield Refused(call_id, tool.summary, error.partition(_BEFORE_THE_REASON)[2])
    elif state.get("status") != "completed":
        return
    elif tool.command and isinstance(details.get("exit"), int):
        yield Ran(call_id, tool.command, failed=details["exit"] != 0)
    elif tool.name in _EDIT_TOOLS:
        yield from (Edited(call_id, path) for path in tool.paths)
    elif tool.name == "question" and isinstance(details.get("answers"), list):
        questions = as_objects(as_object(state.get("input")).get("questions"))
        for question, chosen in zip(questions, details["answers"], strict=False):
            if isinstance(chosen, list):
                answer = ", ".join(map(as_text, chosen))
                yield Answered(call_id, as_text(question.get("question")), answer)


HOST = OpenCode()
