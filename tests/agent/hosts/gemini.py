"""Gemini CLI 0.72, in the shapes that it was seen to write."""

import html
from uuid import uuid4

from tests.agent.hosts.playing import ATTACHED, Played, now


class Gemini(Played):
    name = "gemini"

    @property
    def transcript(self):
        return self.home / f".gemini/tmp/shop/chats/session-2026-12-29T10-00-{self.id[:8]}.jsonl"

    def message(self, kind, content, **fields):
        message = {"id": str(uuid4()), "timestamp": now(), "type": kind, "content": content}
        self.write(message | fields, {"$set": {"lastUpdated": now()}}, message | fields)
        return message["id"]

    def start(self):
        self.write({"sessionId": self.id, "startTime": now(), "kind": "main"})
        (self.transcript.parent.parent / ".project_root").write_text(str(self.folder))
        self.message("user", [{"text": f"<session_context>\n{ATTACHED}\n</session_context>"}])
        context = super().start()
        self.opening = f"<hook_context>{html.escape(context, quote=False)}</hook_context>\n\n"
        return context

    def prompt(self, text):
        files = ["\n--- Content from referenced files ---", ATTACHED, "\n--- End of content ---"]
        parts = [self.opening + text, *files]
        self.whole = "".join(parts)
        context = self.fire("BeforeAgent", prompt=self.whole)
        self.fire("PreCompress", trigger="auto")
        self.latest = self.message("user", [{"text": part} for part in parts])
        return context

    def command(self, command, code):
        output = "Output: done\n" + (f"Exit Code: {code}\n" if code else "") + "Process Group: 7"
        call = {"id": uuid4().hex, "name": "run_shell_command", "args": {"command": command}}
        result = [{"functionResponse": {"response": {"output": output}}}]
        self.message("gemini", "", toolCalls=[call | {"status": "scheduled"}])
        self.message("gemini", "", toolCalls=[call | {"status": "success", "result": result}])
        self.message("user", [*result, {"text": ATTACHED}])
        use = {"tool_name": call["name"], "tool_input": call["args"]}
        return self.fire("AfterTool", tool_response={"llmContent": output}, **use)

    def subagent(self):
        """It fires no event of a prompt, and writes a file of its own."""

    def reply(self, text):
        self.message("gemini", text)
        return self.fire("AfterAgent", prompt=self.whole, prompt_response=text)

    def rewind(self):
        self.write({"$rewindTo": self.latest})
