"""Copilot CLI 1.0, in the shapes that it was seen to write, and VS Code as it is documented."""

import json
from uuid import uuid4

from tests.agent.hosts.playing import ATTACHED, SUBAGENT_PROMPT, Played, now


class Copilot(Played):
    name = "copilot"
    variables = {"COPILOT_CLI": "1"}  # noqa: RUF012

    @property
    def transcript(self):
        return self.home / f".copilot/session-state/{self.id}/events.jsonl"

    def common(self):
        return {"session_id": self.id, "cwd": str(self.folder), "timestamp": now()}

    def context_in(self, output):
        return output.get("additionalContext", "")

    def line(self, kind, data, **fields):
        line = {"type": kind, "data": data, "id": str(uuid4()), "timestamp": now()} | fields
        self.write(line)
        return line["id"]

    def start(self):
        self.line("session.start", {"sessionId": self.id, "context": {"cwd": str(self.folder)}})
        return super().start()

    def prompt(self, text):
        context = self.fire("UserPromptSubmit", prompt=text)
        whole = f"{text}\n{ATTACHED}"
        self.latest = self.line("user.message", {"content": text, "transformedContent": whole})
        self.line("user.message", {"content": ATTACHED, "source": "skill-deploy"})
        return context

    def command(self, command, code):
        use = {"tool_name": "Bash", "tool_input": {"command": command}}
        context = self.fire("PreToolUse", **use)
        output = f"done\n<shellId: 0 completed with exit code {code}>"
        self.fire("PostToolUse", tool_result={"text_result_for_llm": output}, **use)
        self.call("bash", use["tool_input"], {"content": output})
        return context

    def call(self, name, arguments, result):
        call = {"toolCallId": uuid4().hex}
        self.line("tool.execution_start", call | {"toolName": name, "arguments": arguments})
        self.line("tool.execution_complete", call | {"success": True, "result": result})

    def subagent(self):
        own = {"session_id": (agent := str(uuid4())), "agent_id": agent, "parent_agent_id": self.id}
        self.fire("UserPromptSubmit", prompt=SUBAGENT_PROMPT, **own)
        self.line("user.message", {"content": SUBAGENT_PROMPT}, agentId=agent)
        self.fire("Stop", transcript_path=str(self.transcript), **own)

    def reply(self, text):
        self.line("assistant.message", {"content": text})
        return self.fire("Stop", transcript_path=str(self.transcript))

    def rewind(self):
        self.line("session.snapshot_rewind", {"upToEventId": self.latest})


class VsCode(Copilot):
    name = "vscode"
    knows_exit_codes = False
    records_exit_codes = False
    variables = None
    context_in = Played.context_in

    @property
    def transcript(self):
        storage = self.home / ".config/Code/User/workspaceStorage/0a1b"
        return storage / f"GitHub.copilot-chat/transcripts/{self.id}.jsonl"

    def common(self):
        return Played.common(self) | {"timestamp": now()}

    def start(self):
        self.line("session.start", {"sessionId": self.id})
        workspace = self.transcript.parents[2] / "workspace.json"
        workspace.write_text(json.dumps({"folder": self.folder.as_uri()}))
        return Played.start(self)

    def command(self, command, code):
        use = {"tool_name": "run_in_terminal", "tool_input": {"command": command}}
        context = self.fire("PreToolUse", **use)
        self.fire("PostToolUse", tool_response="done", **use)
        self.call("run_in_terminal", use["tool_input"], {})
        return context
