"""The real Claude Code, against a mock of its model."""

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from bench.agent.host import user_environment
from bench.deployment import LOREDB
from tests.support import git, wait_for_model


class MockModel(ThreadingHTTPServer):
    """Answers with the queued tool calls, one a request, and then with a word.

    A distilling task is kept apart, and answered by `distil`, which takes the request.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Messages)
        self.requests, self.tool_calls = [], []
        self.tasks = []
        self.distil = lambda request: '{"changes": []}'


class _Messages(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Understood."}
        is_task = "END OF THE DIGEST" in body
        (self.server.tasks if is_task else self.server.requests).append(body)
        if is_task:
            delta["text"] = self.server.distil(body)
        elif self.server.tool_calls:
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
def model():
    model = MockModel()
    threading.Thread(target=model.serve_forever, daemon=True).start()
    yield model
    model.shutdown()


@pytest.fixture
def claude(model):
    """Runs one prompt, and returns all that the model was sent."""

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
            "PATH": f"{path}:{Path(os.environ['CLAUDE']).parent}:/usr/bin:/bin".lstrip(":"),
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

    return run


@pytest.fixture
def server(launch, tmp_path):
    (tmp_path / "tokens").write_text("root\nann acme/* rw name=ann\nbob acme/* rw name=bob\n")
    server = launch(wiring="serve", embedder="", auth_token_file=tmp_path / "tokens")
    wait_for_model(server, "root")
    return server


@pytest.fixture
def clone(server, tmp_path):
    """A user's home and their clone of a project, set up as the README says."""

    def set_up(name, project, init=True):
        home, folder = tmp_path / name, tmp_path / name / project
        git(folder, "init")
        git(folder, "remote", "add", "origin", f"git@example.com:acme/{project}.git")
        steps = [
            ["login", f"localhost:{server.port}", "--token", name],
            *[["init", "--agent", "claude"]] * init,
        ]
        for step in steps:
            subprocess.run(
                [*LOREDB, *step],
                cwd=folder,
                env=user_environment(home, {}),
                stdin=subprocess.DEVNULL,
                check=True,
            )
        return home, folder

    return set_up
