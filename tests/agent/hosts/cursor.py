"""Cursor, as it is documented and as its published transcripts show."""

import re

from tests.agent.hosts.playing import ATTACHED, SUBAGENT_PROMPT, Played


class Cursor(Played):
    name = "cursor"
    records_exit_codes = False

    @property
    def transcript(self):
        slug = re.sub("[^A-Za-z0-9]+", "-", str(self.folder)).strip("-")
        return self.home / f".cursor/projects/{slug}/agent-transcripts/{self.id}/{self.id}.jsonl"

    def common(self):
        path = str(self.transcript) if self.transcript.exists() else None
        own = {"conversation_id": self.id, "cursor_version": "3.20.0", "transcript_path": path}
        return own | {"workspace_roots": [str(self.folder)]}

    def context_in(self, output):
        return output.get("additional_context", "")

    def line(self, role, block):
        self.write({"role": role, "message": {"content": [block]}})

    def start(self):
        return self.fire("sessionStart")

    def prompt(self, text):
        context = self.fire("beforeSubmitPrompt", prompt=text, attachments=[])
        assert self.output.get("continue", True) is True
        skill = f"<manually_attached_skills>\n{ATTACHED}\n</manually_attached_skills>"
        self.line("user", {"type": "text", "text": f"{skill}\n<user_query>\n{text}\n</user_query>"})
        return context

    def command(self, command, code):
        given = {"command": command}
        self.line("assistant", {"type": "tool_use", "name": "Shell", "input": given})
        output = f'{{"exitCode": {code}, "stdout": "done"}}'
        return self.fire("postToolUse", tool_name="Shell", tool_input=given, tool_output=output)

    def subagent(self):
        given = {"prompt": SUBAGENT_PROMPT}
        self.line("assistant", {"type": "tool_use", "name": "Subagent", "input": given})
        self.fire("subagentStart", task=SUBAGENT_PROMPT)

    def reply(self, text):
        self.line("assistant", {"type": "text", "text": text})
        self.fire("afterAgentResponse", text=text)
        return self.fire("stop", status="completed")
