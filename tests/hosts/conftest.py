"""The real Claude Code, against a mock of its model."""

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class MockModel(ThreadingHTTPServer):
    """Answers with the queued tool calls, one a request, and then with a word."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Messages)
        self.requests, self.tool_calls = [], []


class _Messages(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(self.rfile.read(int(self.headers["content-length"])).decode())
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Understood."}
        if self.server.tool_calls:
            name, arguments = self.server.tool_calls.pop(0)
            block = {
                "type": "tool_use",
                "id": f"t{len(self.server.requests)}",
                "name": name,
                "input": {},
            }
            delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        usage = {"input_tokens": 1, "output_tokens": 1}
        start = {"id": f"m{len(self.server.requests)}", "type": "message", "role": "assistant"}
        events = {
            "message_start": {"message": start | {"model": "mock", "content": [], "usage": usage}},
            "content_block_start": {"index": 0, "content_block": block},
            "content_block_delta": {"index": 0, "delta": delta},
            "content_block_stop": {"index": 0},
            "message_delta": {
                "delta": {"stop_reason": "tool_use" if "id" in block else "end_turn"},
                "usage": usage,
            },
            "message_stop": {},
        }
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for kind, event in events.items():
            self.wfile.write(
                f"event: {kind}\ndata: {json.dumps({'type': kind} | event)}\n\n".encode()
            )

    def log_message(self, *_):
        pass


@pytest.fixture
def claude():
    """Runs one prompt, and returns all that the model was sent."""
    model = MockModel()
    threading.Thread(target=model.serve_forever, daemon=True).start()

    def run(home, folder, *arguments, tool_calls=(), path=""):
        model.requests, model.tool_calls = [], list(tool_calls)
        quiet = (
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
            "DISABLE_TELEMETRY",
            "DISABLE_ERROR_REPORTING",
            "DISABLE_AUTOUPDATER",
        )
        environment = dict.fromkeys(quiet, "1") | {
            "HOME": str(home),
            "TMPDIR": str(home),
            "PATH": f"{path}:/usr/bin:/bin".lstrip(":"),
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{model.server_port}",
        }
        allowed = "Bash(ls *),mcp__loredb,mcp__plugin_loredb_loredb"
        options = ["--permission-mode", "default", "--allowedTools", allowed] * ("-p" in arguments)
        done = subprocess.run(
            [os.environ["CLAUDE"], *arguments, *options],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return "\n".join(model.requests)

    yield run
    model.shutdown()
