"""The tools, as JSON-RPC over a real process's pipes and over the gateway's HTTP port."""

import json

import pytest

from bench.harness.deployment import free_port
from tests.agent.mcp.jsonrpc import Stdio, message, outcome, over_http
from tests.support import Wire, user


@pytest.fixture(params=["stdio", "http"])
def send(request, team, project, tmp_path):
    if request.param == "http":
        yield lambda body: over_http(team.http_port, body, "bob", f"?namespace={project}")[1]
    else:
        yield (stdio := Stdio(tmp_path, port=team.port, token="bob", namespace=project))
        stdio.close()


def test_no_field_of_a_tool_lets_a_secret_in(send, team, project):
    def tool(name, **arguments):
        return outcome(send(message("tools/call", name=f"memory_{name}", arguments=arguments)))

    said = "password=Tulip-4242"
    tags = [said, "password=Other-4242"]
    saved = tool("save", text='{"password": "Tulip-4242"}', tags=tags, command="mysql -pTulip-4242")
    assert json.loads(saved["stored_as"]) == {"password": "[redacted]"}
    event = tool("save", text=said, semantic=False)["id"]
    assert tool("update", id=saved["id"], text=f"Use {said}", tags=tags)["ok"]
    corrected = tool("update", id=event, text=f"Used {said}", tags=tags)["memory"]["id"]
    assert tool("relate", from_id=saved["id"], to_id=corrected, kind=said)["ok"]

    bob = Wire(team.port, token="bob", agent_id=project)
    histories = [bob.ok("history", id=each) for each in (saved["id"], event, corrected)]
    assert "-4242" not in json.dumps([histories, tool("get", id=saved["id"])])


def test_an_agent_saves_finds_corrects_and_forgets(send, team, start):
    def tool(name, **arguments):
        return outcome(send(message("tools/call", name=f"memory_{name}", arguments=arguments)))

    tools = send(message("tools/list"))["result"]["tools"]
    assert len(tools) == 8
    assert not any("memories" in each["inputSchema"]["properties"] for each in tools)
    saved = tool("save", text="api/app.js runs on 18; password: hunter2", tags=["node.js"])["id"]
    (hit,) = tool("search", query="which version does app.js run on?")["memories"]
    assert (hit["id"], hit["text"]) == (saved, "api/app.js runs on 18; password: [redacted]")
    assert tool("update", id=saved, text="api/app.js runs on 20")["memory"]["tags"] == ["node.js"]
    assert tool("feedback", id=saved, helpful=True)["importance"] == 0.6
    assert tool("timeline", id=saved)["total"] == 3
    assert (
        tool("timeline", file="api/app.js")["total"]
        == tool("search", tags=["node.js"])["total"]
        == 1
    )

    event = tool("save", text="Upgraded on Monday", semantic=False)["id"]
    corrected = tool("update", id=event, text="Upgraded on Tuesday")["memory"]["id"]
    assert tool("get", id=event)["error"] == "not_found"
    tool("relate", from_id=saved, to_id=corrected, kind="caused_by")
    assert tool("get", id=saved)["memory"]["links"][0]["to_id"] == corrected
    assert tool("forget", id=saved)["deleted"]
    assert tool("search")["error"] == "invalid_request"

    (session := start("bob")).converse(user("Port the exporter"), user("Then the importer"))
    told = tool("timeline", session_id=session.id)["memories"]
    assert [each["text"] for each in told] == ["user: Port the exporter", "user: Then the importer"]
    foreign = Wire(team.port, token="bob").put("another project's", agent_id="acme/foreign")
    assert tool("forget", id=foreign)["error"] == "not_found"


def test_http_goes_by_the_token(team, launch):
    save = message("tools/call", name="memory_save", arguments={"text": "x"})
    assert over_http(team.http_port, save, "wrong")[0] == 401
    for token, query, error in (
        ("reader", "?namespace=acme/a", "forbidden"),
        ("bob", "?namespace=rival", "forbidden"),
        ("bob", "", "invalid_request"),
    ):
        assert outcome(over_http(team.http_port, save, token, query)[1])["error"] == error
    open_port = launch(wiring="apart").http_port
    assert outcome(over_http(open_port, save, "")[1])["ok"]
    assert over_http(open_port, save, "", Origin="http://example.com")[0] == 403


def test_a_save_while_the_server_is_down_is_an_error(tmp_path):
    stdio = Stdio(tmp_path, port=free_port())
    reply = stdio(message("tools/call", name="memory_save", arguments={"text": "x"}))
    assert outcome(reply)["error"] == "unavailable"
    stdio.close()


def test_correcting_an_event_keeps_the_rest_of_it(send, team, project):
    wire = Wire(team.port, token="bob", agent_id=project)
    rest = {"source": "pager", "session_id": "s1", "metadata": {"ticket": 7}, "pinned": True}
    old = wire.put("The outage was on Monday", type="episodic", **rest)
    edit = {"id": old, "text": "The outage was on Tuesday"}
    new = outcome(send(message("tools/call", name="memory_update", arguments=edit)))["memory"]
    latest = wire.ok("history", id=new["id"])["versions"][-1]
    assert latest.get("importance_unset")  # an importance of 0 would have it archived
    assert latest["metadata"].items() >= rest.pop("metadata").items()
    assert latest.items() >= rest.items()


def test_anothers_event_is_not_taken_over_and_a_misspelt_argument_is_refused(send, team, project):
    def tool(name, **arguments):
        return outcome(send(message("tools/call", name=f"memory_{name}", arguments=arguments)))

    ann = Wire(team.port, token="ann", agent_id=project)
    event = ann.put("We shipped on Monday", type="episodic")
    assert tool("update", id=event, tags=["release"])["error"] == "forbidden"
    assert "but personal is" in tool("save", text="I like tabs", personl=True)["message"]
    assert ann.ids() == [event]
    assert tool("get", id=event, wait_for_previous=True)["ok"]
