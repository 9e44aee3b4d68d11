"""The MCP tools that are served on request, over pipes and over HTTP."""

import json
import subprocess
from functools import partial

import pytest

from bench.harness.deployment import LOREDB
from bench.harness.host import user_environment
from tests.agent.mcp.jsonrpc import HELLO, message, outcome, over_http
from tests.support import loredb

ALL = "documents,logs,leases,signals"


@pytest.fixture(params=["stdio", "http"])
def send(request, server, namespace, tmp_path):
    if request.param == "http":
        query = f"?namespace={namespace}&tools={ALL}"
        yield lambda body: over_http(server.http_port, body, "", query)[1]
        return
    command = [*LOREDB, "mcp", "--tools", ALL, f"--port={server.port}", f"--namespace={namespace}"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=user_environment(tmp_path, {}), **pipes) as process:

        def exchange(body):
            print(json.dumps(body), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        exchange(message("initialize", **HELLO))
        process.stdin.write('{"jsonrpc":"2.0","method":"notifications/initialized"}\n')
        yield exchange


def test_an_agent_uses_every_tool(send, client):
    def tool(name, /, **arguments):
        return outcome(send(message("tools/call", name=name, arguments=arguments)))

    value = {"port": 5432, "login": [{"password": "hunter2"}], "note": "db; password: hunter2"}
    put = partial(tool, "document_put", kind="services")
    stored = put(key="postgres", value=value)["stored_as"]
    assert (stored["port"], stored["note"]) == (5432, "db; password: [redacted]")
    assert stored["login"] == [{"password": "[redacted]"}]
    assert client.get_document("services", "postgres").value == stored
    assert put(key="postgres", value={}, if_version=0)["error"] == "conflict"
    assert put(key="password: hunter2", value={})["error"] == "invalid_request"
    document = tool("document_get", kind="services", key="postgres")["document"]
    for by in ({"query": "db"}, {"where": {"port": {"$gt": 5000}}}):
        assert tool("document_find", kind="services", **by)["documents"] == [document]
    assert tool("document_delete", kind="services", key="postgres")["deleted"]
    assert tool("document_get", kind="services", key="postgres")["error"] == "not_found"

    client.append_message("deploys", "x" * 100_000)
    tool("log_append", log="deploys", text="password: hunter2")
    long, short = (each["body"] for each in tool("log_read", log="deploys")["messages"])
    assert (long[-11:], short) == ("(cut short)", "password: [redacted]")
    assert tool("log_trim", log="deploys", keep=1)["deleted"] == 1

    lease = tool("lease_acquire", name="migrate")
    assert tool("lease_acquire", name="migrate")["error"] == "conflict"
    assert tool("lease_release", name="migrate", ticket="another")["error"] == "conflict"
    mine = {"name": "migrate", "ticket": lease["ticket"]}
    assert tool("lease_renew", **mine, ttl_s=900)["expires_at"] > lease["expires_at"]
    assert tool("lease_release", **mine)["released"]
    assert tool("lease_acquire", name="migrate", wait_s=5)["fence"] > lease["fence"]

    sent = tool("signal_send", agent="tester", text="password: hunter2")["id"]
    (signal,) = tool("signal_receive", agent="tester", wait_s=5)["signals"]
    assert (signal["id"], signal["body"]) == (sent, "password: [redacted]")
    assert tool("signal_acknowledge", id=sent)["acknowledged"]
    assert tool("signal_receive", agent="tester")["signals"] == []


def test_only_the_chosen_tools_are_served(server):
    def families(query):
        tools = over_http(server.http_port, message("tools/list"), "", query)[1]["result"]["tools"]
        return [tool["name"].partition("_")[0] for tool in tools]

    assert families("?tools=signals,logs") == ["memory"] * 8 + ["log"] * 3 + ["signal"] * 3
    assert families("") == ["memory"] * 8
    acquire = message("tools/call", name="lease_acquire", arguments={"name": "x"})
    assert "Unknown tool" in str(over_http(server.http_port, acquire, "", "?tools=logs")[1])

    cause = "'locks' is not one of project, activity, documents, logs, leases, signals"
    status, reply = over_http(server.http_port, acquire, "", "?tools=locks")
    assert (status, reply["error"]["message"]) == (400, f"tools: {cause}")
    refused = loredb("mcp", "--tools", "locks", "--port", server.port)
    assert refused.returncode and cause in refused.stderr
