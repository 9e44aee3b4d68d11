"""Speaking MCP as a host does: over a process's pipes, and over the gateway's HTTP port."""

import http.client
import json
import subprocess

from bench.harness.deployment import LOREDB
from bench.harness.host import user_environment

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "t", "version": "1"},
}


def message(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def over_http(port, body, token, query="", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    headers |= {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    headers["Accept"] = "application/json, text/event-stream"
    connection.request("POST", f"/mcp{query}", json.dumps(body), headers)
    response = connection.getresponse()
    return response.status, json.load(response)


class Stdio:
    def __init__(self, home, *flags, **settings):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen(
            [*LOREDB, "mcp", *flags], env=user_environment(home, settings), **pipes
        )
        self(message("initialize", **HELLO))
        self.process.stdin.write('{"jsonrpc":"2.0","method":"notifications/initialized"}\n')

    def __call__(self, body):
        print(json.dumps(body), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def close(self):
        self.process.stdin.close()
        assert self.process.wait(30) == 0


def outcome(reply):
    text = reply["result"]["content"][0]["text"]
    result = json.loads(text[text.index("{") :])
    assert result["ok"] != reply["result"]["isError"]
    return result
