"""Codex 0.177, in the shapes that it was seen to write."""

import json
from uuid import uuid4

from tests.agent.hosts.playing import ATTACHED, SUBAGENT_PROMPT, Played, now


class Codex(Played):
    name = "codex"
    knows_exit_codes = False

    @property
    def transcript(self):
        return self.home / f".codex/sessions/2026/12/29/rollout-2026-12-29T10-00-00-{self.id}.jsonl"

    def line(self, kind, **payload):
        self.write({"timestamp": now(), "type": kind, "payload": payload})

    def item(self, kind, text):
        item = {"type": kind, "id": uuid4().hex, "content": [{"type": "text", "text": text}]}
        self.line("event_msg", type="item_completed", turn_id=self.turn, item=item)

    def call(self, name, arguments, output):
        call = {"call_id": uuid4().hex}
        arguments = json.dumps(arguments)
        self.line("response_item", type="function_call", name=name, arguments=arguments, **call)
        self.line("response_item", type="function_call_output", output=output, **call)

    def start(self, source="cli"):
        self.line("session_meta", id=self.id, cwd=str(self.folder), source=source)
        instructions = [{"type": "input_text", "text": f"# AGENTS.md instructions\n{ATTACHED}"}]
        self.line("response_item", type="message", role="user", content=instructions)
        return super().start()

    def prompt(self, text):
        self.turn = str(uuid4())
        text = f"{text}\n\n<stdin>\n{ATTACHED}\n</stdin>"
        context = self.fire("UserPromptSubmit", turn_id=self.turn, prompt=text)
        self.item("UserMessage", text)
        return context

    def command(self, command, code):
        use = {"turn_id": self.turn, "tool_name": "Bash", "tool_input": {"command": command}}
        context = self.fire("PreToolUse", **use)
        self.fire("PostToolUse", tool_response="Exit code: 0", **use)
        output = f"Process exited with code {code}\nOutput:\nProcess exited with code 0"
        self.call("exec_command", {"cmd": command}, output)
        return context

    def subagent(self):
        own = {"turn_id": str(uuid4()), "agent_id": str(uuid4())}
        self.fire("UserPromptSubmit", prompt=SUBAGENT_PROMPT, **own)

    def reply(self, text):
        self.item("AgentMessage", text)
        return self.fire("Stop", turn_id=self.turn, last_assistant_message=text)

    def rewind(self):
        self.line("event_msg", type="thread_rolled_back", num_turns=1)
