"""OpenCode 1.19: the rows that it was seen to write, and the events that our plugin sends."""

import json
import sqlite3
import time
from contextlib import closing
from itertools import count

from tests.agent.hosts.playing import ATTACHED, SUBAGENT_PROMPT, Played

_SCHEMA = """
CREATE TABLE IF NOT EXISTS session (id, directory, parent_id, permission, time_created);
CREATE TABLE IF NOT EXISTS message (id, session_id, time_created, data);
CREATE TABLE IF NOT EXISTS part (id, message_id, data);
"""
_NUMBERS = count(10_000)


class OpenCode(Played):
    name = "opencode"

    @property
    def transcript(self):
        return self.home / ".local/share/opencode/opencode.db"

    def common(self):
        return {"host": "opencode", "session_id": self.id, "cwd": str(self.folder)}

    def context_in(self, output):
        return output.get("context", "")

    def execute(self, sql, *values):
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.transcript)) as database, database:
            database.executescript(_SCHEMA)
            database.execute(sql, values)

    def session(self, session_id, parent=None):
        row = (session_id, str(self.folder), parent)
        self.execute("INSERT INTO session VALUES (?, ?, ?, NULL, 0)", *row)

    def message(self, role, *parts, session_id=None):
        message_id = f"msg_{next(_NUMBERS)}"
        now = time.time_ns() // 1_000_000
        info = json.dumps({"role": role, "time": {"created": now, "completed": now}})
        row = (message_id, session_id or self.id, now, info)
        self.execute("INSERT INTO message VALUES (?, ?, ?, ?)", *row)
        for part in parts:
            row = (f"prt_{next(_NUMBERS)}", message_id, json.dumps(part))
            self.execute("INSERT INTO part VALUES (?, ?, ?)", *row)
        return message_id

    def start(self):
        self.session(self.id)
        return super().start()

    def prompt(self, text):
        added = [self.injected, ATTACHED, self.fire("UserPromptSubmit", prompt=text)]
        synthetic = [{"type": "text", "synthetic": True, "text": each} for each in added]
        self.latest = self.message("user", {"type": "text", "text": text}, *synthetic)
        return self.injected

    def command(self, command, code):
        state = {"status": "completed", "input": {"command": command}, "metadata": {"exit": code}}
        call = {"type": "tool", "tool": "bash", "callID": command, "state": state}
        self.message("assistant", call)
        return self.fire("PostToolUse", tool_name="bash", tool_input=state["input"], exit_code=code)

    def subagent(self):
        self.session("child", parent=self.id)
        self.message("user", {"type": "text", "text": SUBAGENT_PROMPT}, session_id="child")
        self.fire("SubagentStart", session_id="child")

    def reply(self, text):
        self.message("assistant", {"type": "text", "text": text})
        return self.fire("Stop")

    def rewind(self):
        self.execute("DELETE FROM message WHERE id >= ?", self.latest)
