"""AegisDB's published packages, unchanged, against LoreDB in AegisDB's flag form."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import aegisdb
import pytest
from aegisdb_langgraph import AegisStore
from mcp import ClientSession, StdioServerParameters, stdio_client

from bench.harness.deployment import clean_environment
from tests.support import Wire

PROGRAMS = Path(sys.executable).parent


@pytest.fixture
def port(launch, tmp_path):
    (tmp_path / "tokens").write_text("root\ntenant shop\n")
    return launch("--auth-token-file", tmp_path / "tokens").port


@pytest.fixture(params=["none", "fake"])
def environment(request, port, tmp_path):
    settings = {"PORT": port, "AUTH_TOKEN": "tenant", "NAMESPACE": "shop", "CAPTURE_DETACH": 0}
    settings |= {"EMBEDDING_MODE": request.param, "EMBEDDING_DIMENSIONS": 4}
    # Generous, so that a busy test machine is not mistaken for a fault.
    settings |= {"READ_TIMEOUT_MS": 20_000, "RECALL_TIME_BUDGET_MS": 20_000}
    named = {f"AEGIS_{name}": str(value) for name, value in settings.items()}
    return clean_environment(named | {"HOME": str(tmp_path)})


def test_the_client(port):
    client = aegisdb.AegisClient(port=port, token="root", agent_id="shop")
    assert client.available()
    one = client.insert("Orders in Postgres", type="semantic", tags=["db"], embedding=[1, 0, 0, 0])
    batch = [{"type": "semantic", "data": "Orders in PG", "embedding": [1, 0.01, 0, 0]}]
    first, second = one["record"]["id"], client.insert_many(batch)["records"][0]["id"]
    assert client.get(second)["record"]["agent_id"] == "shop"
    assert client.update(first, importance=0.9)["record"]["importance"] == pytest.approx(0.9)
    client.relate(first, second, "restates")
    assert client.traverse(second, direction="in", kinds=["restates"])["total"] == 2
    assert client.search(query="postgres", explain=True)["records"][0]["id"] == first
    assert (client.history(first)["count"], client.count(tags=["db"])["count"]) == (3, 1)
    note = client.insert("scratch", type="working", session_id="s")["record"]["id"]
    event = client.promote(note, session_id="s")["record"]["id"]
    assert client.consolidate()["merged"] == client.forget(dry_run=True)["scanned"] == 1
    assert client.export()["count"] == client.stats()["records"] == 2
    assert client.predicates()["total"] == client.conflicts(limit=0)["total"] == 0
    with pytest.raises(aegisdb.Immutable):
        client.update(event, data="edited")
    with pytest.raises(aegisdb.NotReady):
        client.search(pattern={"p": "uses"})
    client.delete(event)
    with pytest.raises(aegisdb.NotFound):
        client.get(event)

    token = client.token_add("fresh", namespace="shop", scope="ro")["id"]
    assert token in [each["id"] for each in client.token_list()["tokens"]]
    with pytest.raises(aegisdb.Forbidden):
        aegisdb.AegisClient(port=port, token="fresh").insert("refused")
    client.token_revoke(token)
    with pytest.raises(aegisdb.Unauthorized):
        aegisdb.AegisClient(port=port, token="fresh").count()
    assert client.purge()["purged"] == 1


def test_the_langgraph_store(port):
    store = AegisStore(port=port, token="tenant", namespace="shop")
    store.put(("users", "1"), "theme", {"value": "light", "size": 1})
    store.put(("users", "1"), "theme", {"value": "dark", "size": 2})
    store.put(("users", "2"), "editor", {"value": "helix", "size": 3})
    assert store.get(("users", "1"), "theme").value == {"value": "dark", "size": 2}
    assert [item.key for item in store.search(("users",), filter={"size": {"$gt": 2}})] == [
        "editor"
    ]
    assert [item.key for item in store.search(("users",), query="dark")] == ["theme"]
    assert store.list_namespaces() == [("users", "1"), ("users", "2")]
    store.delete(("users", "1"), "theme")
    assert asyncio.run(store.aget(("users", "1"), "theme")) is None


def test_the_mcp_tools(environment, tmp_path):
    async def scenario():
        program = StdioServerParameters(
            command=str(PROGRAMS / "aegisdb-mcp"), env=environment, cwd=tmp_path
        )
        async with stdio_client(program) as streams, ClientSession(*streams) as session:
            await session.initialize()

            async def tool(name, **arguments):
                return json.loads(
                    (await session.call_tool(f"memory_{name}", arguments)).content[0].text
                )

            fact = (await tool("save", text="We use pnpm", tags=["node.js"], semantic=True))["id"]
            event = (await tool("save", text="Moved off yarn in May"))["id"]
            assert (await tool("update", id=fact, text="We use pnpm 9"))["ok"]
            assert (await tool("get", id=fact))["memory"]["text"] == "We use pnpm 9"
            assert (await tool("relate", from_id=fact, to_id=event, kind="since"))["ok"]
            assert (await tool("search", query="pnpm"))["memories"][0]["id"] == fact
            assert (await tool("search", tags=["node.js"]))["total"] == 1
            assert (await tool("update", id=event, text="x"))["error"] == "immutable"

    asyncio.run(scenario())


def test_both_hooks(environment, port, tmp_path):
    def hook(name, **event):
        event = json.dumps(event | {"cwd": str(tmp_path), "session_id": "s"})
        command = [PROGRAMS / f"aegisdb-{name}-hook"]
        return subprocess.check_output(
            command, input=event, env=environment, text=True, cwd=tmp_path
        )

    decision = "We decided to use Postgres for orders because refunds need transactions."
    turns = [
        {"type": role, "message": {"role": role, "content": decision}}
        for role in ("user", "assistant")
    ]
    (transcript := tmp_path / "transcript.jsonl").write_text("\n".join(map(json.dumps, turns)))
    hook("capture", hook_event_name="SessionEnd", transcript_path=str(transcript))
    assert Wire(port, token="tenant").ids(query="postgres")
    injected = hook("recall", hook_event_name="UserPromptSubmit", prompt="why Postgres for orders?")
    assert "refunds need" in json.loads(injected)["hookSpecificOutput"]["additionalContext"]
