"""Writing and reading single memories, through both wirings."""

import base64
import json
import struct
import time

import pytest

from tests.support import Wire, eventually


def test_a_record_comes_back_as_it_was_given(wire, namespace):
    given = {
        "type": "procedural",
        "data": "Run `make ship`\0 then 🚀",
        "tags": ["node.js", "c++", "é", "node.js"],
        "importance": 0.7,
        "confidence": 0.25,
        "embedding": [1.5, 0, -2, 0.25],
        "session_id": "s1",
        "source": "docs/ship.md",
        "metadata": {"big": 2**63, "nested": {"list": [1, None]}},
        "occurred_at": -86_400_000,
        "key": "how/to/ship",
    }
    record = wire.ok("insert", **given)["record"]
    assert record.items() >= (given | {"agent_id": namespace, "version": 1}).items()
    assert record["created"] == record["updated"] == pytest.approx(time.time() * 1000, abs=60_000)
    assert wire.get(record["id"]) == record | {"recall_count": 0}
    assert "embedding" not in wire.get(record["id"], include_embeddings=False)


def test_defaults_and_fields_that_only_the_server_sets(wire):
    record = wire.get(wire.put("plain", id=7, author="someone", created=1, version=9))
    assert (record["importance"], record["confidence"], record["tags"]) == (0, 1, [])
    assert (record["version"], record["created"] > 1) == (1, True)
    assert not {"author", "embedding", "relationships", "last_recalled"} & record.keys()


@pytest.mark.parametrize(
    ("fields", "field", "code"),
    [
        ({"type": None}, "type", "INVALID_REQUEST"),
        ({"type": "Semantic"}, "type", "INVALID_REQUEST"),
        ({"data": ""}, "data", "INVALID_REQUEST"),
        ({"data": 5}, "data", "INVALID_REQUEST"),
        ({"data": "é" * (1 << 19) + "x"}, "data", "PAYLOAD_TOO_LARGE"),
        ({"importance": 1.01}, "importance", "INVALID_REQUEST"),
        ({"confidence": -0.1}, "confidence", "INVALID_REQUEST"),
        ({"tags": ["t"] * 33}, "tags", "INVALID_REQUEST"),
        ({"tags": ["two\nlines"]}, "tags", "INVALID_REQUEST"),
        ({"tags": ["x" * 65]}, "tags", "INVALID_REQUEST"),
        ({"agent_id": "a\tb"}, "agent_id", "INVALID_REQUEST"),
        ({"agent_id": ""}, "agent_id", "INVALID_REQUEST"),
        ({"agent_id": "\0system"}, "agent_id", "INVALID_REQUEST"),
        ({"embedding": [1, 2, 3]}, "embedding", "INVALID_REQUEST"),
        ({"embedding": [1, 2, 3, "4"]}, "embedding", "INVALID_REQUEST"),
        ({"embedding": [1, 2, 3, True]}, "embedding", "INVALID_REQUEST"),
        ({"embedding": [1, 2, 3, 1e39]}, "embedding", "INVALID_REQUEST"),
        ({"embeddings": [[1, 2, 3, 4]] * 65}, "embeddings", "INVALID_REQUEST"),
        ({"type": "working"}, "session_id", "INVALID_REQUEST"),
        ({"visibility": "secret"}, "visibility", "INVALID_REQUEST"),
        ({"visibility": True}, "visibility", "INVALID_REQUEST"),
        ({"metadata": [1]}, "metadata", "INVALID_REQUEST"),
        ({"metadata": {"k": "v" * 70_000}}, "metadata", "PAYLOAD_TOO_LARGE"),
        ({"metadata": {"k": json.loads("[" * 40 + "]" * 40)}}, "metadata", "INVALID_REQUEST"),
        ({"occurred_at": 10**17}, "occurred_at", "INVALID_REQUEST"),
        ({"key": "k" * 1025}, "key", "INVALID_REQUEST"),
        ({"collection": "_tokens"}, "collection", "FORBIDDEN"),
        ({"fact": {"s": 1}}, "fact", "NOT_READY"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_field_and_stores_nothing(wire, fields, field, code):
    bad = {"type": "semantic", "data": "text"} | fields
    error = wire.send("insert", **bad)["error"]
    assert (error["code"], error["message"].split(":")[0]) == (code, field)
    good = {"type": "semantic", "data": "fine"}
    error = wire.send("insert", records=[good, good, bad, good])["error"]
    assert (error["code"], error["message"].split(":")[0]) == (code, f"records[2].{field}")
    assert wire.ok("count")["count"] == 0


def test_a_batch_keeps_its_order_and_takes_defaults(wire, namespace):
    records = [
        {"type": "episodic", "data": "first"},
        {"type": "working", "data": "second"},
        {"type": "semantic", "data": "third", "agent_id": f"{namespace}-b", "session_id": "own"},
    ]
    reply = wire.ok("insert", records=records, session_id="outer")
    assert reply["count"] == 3
    assert [(r["data"], r["agent_id"], r["session_id"]) for r in reply["records"]] == [
        ("first", namespace, "outer"),
        ("second", namespace, "outer"),
        ("third", f"{namespace}-b", "own"),
    ]
    assert wire.code("insert", records=[]) == "INVALID_REQUEST"
    assert wire.code("insert", records=records[:1] * 1001) == "INVALID_REQUEST"


def test_an_idempotency_key_stores_once(wire):
    first = wire.put_many([{"data": "a"}, {"data": "b"}], idempotency_key="once")
    assert wire.put_many([{"data": "a"}, {"data": "b"}], idempotency_key="once") == first
    assert wire.code("insert", type="semantic", data="c", idempotency_key="once") == "CONFLICT"
    assert wire.ids() == first


def test_update_replaces_only_what_it_is_given(wire):
    memory = wire.put("old words", tags=["a"], importance=0.3, embedding=[1, 0, 0, 0])
    before = wire.get(memory)
    after = wire.ok("update", id=memory, data="new text", tags=None)["record"]
    assert (after["tags"], after["importance"], after["embedding"]) == (["a"], 0.3, [1, 0, 0, 0])
    assert (after["created"], after["version"]) == (before["created"], 2)
    assert after["updated"] > before["updated"]
    assert (wire.ids(query="old"), wire.ids(query="new")) == ([], [memory])

    wire.ok("update", id=memory, embedding=[0, 1, 0, 0], tags=[])
    assert wire.ids(embedding=[1, 0, 0, 0], min_score=0.5) == wire.ids(tags=["a"]) == []
    assert wire.ids(embedding=[0, 1, 0, 0], min_score=0.5) == [memory]
    assert wire.code("update", id=memory, data="") == "INVALID_REQUEST"
    assert wire.code("update", id=memory, data="x", expected_version=2) == "CONFLICT"
    assert wire.code("update", id=wire.put("event", type="episodic"), data="x") == "IMMUTABLE"


def test_history_and_as_of_show_every_version(wire):
    memory, other = wire.put("one"), wire.put("other")
    wire.ok("update", id=memory, data="two")
    wire.ok("relate", from_id=memory, to_id=other)
    assert wire.ok("delete", id=memory) == {"ok": True, "id": memory, "deleted": True}
    assert wire.code("delete", id=memory) == wire.code("get", id=memory) == "NOT_FOUND"

    versions = wire.ok("history", id=memory)["versions"]
    assert [(v["data"], "relationships" in v, v["deleted"]) for v in versions] == [
        ("one", False, False),
        ("two", False, False),
        ("two", True, False),
        ("two", True, True),
    ]
    times = [version["valid_from"] for version in versions]
    assert [version["valid_to"] for version in versions] == [*times[1:], 0]
    assert [wire.get(memory, as_of=time)["version"] for time in times[:3]] == [1, 2, 3]
    assert wire.code("get", id=memory, as_of=times[0] - 1) == "NOT_FOUND"
    assert wire.code("get", id=memory, as_of=times[3]) == "NOT_FOUND"
    (past,) = wire.ok("search", query="two", as_of=times[1])["records"]
    assert past["version"] == 2


def test_a_key_names_one_memory_in_its_collection(wire):
    memory = wire.put("v1", key="db", collection="docs")
    assert wire.put("v2", key="db", collection="docs") == memory
    assert wire.put("elsewhere", key="db") != memory
    assert wire.ok("get", key="db", collection="docs")["record"]["data"] == "v2"
    assert wire.code("get", id=memory) == "NOT_FOUND"
    wire.ok("delete", id=memory, collection="docs")
    assert wire.code("get", key="db", collection="docs") == "NOT_FOUND"
    assert wire.put("v3", key="db", collection="docs") == memory
    assert wire.ok("count")["count"] == wire.ok("count", collection="docs")["count"] == 1


def test_an_expired_memory_is_gone_from_everything(wire):
    memory = wire.put("brief", ttl_ms=200, embedding=[1, 0, 0, 0])
    lasting = [wire.put("brief", ttl_ms=ttl_ms) for ttl_ms in (0, 2**63)]
    eventually(lambda: wire.code("get", id=memory) == "NOT_FOUND")
    assert wire.ids() == wire.ids(query="brief") == lasting
    assert wire.ids(embedding=[1, 0, 0, 0]) == []
    assert wire.code("update", id=memory, data="x") == wire.code("delete", id=memory) == "NOT_FOUND"
    eventually(lambda: wire.ok("history", id=memory)["versions"][-1]["deleted"])


def test_delete_by_filter_needs_a_sound_filter(wire):
    kept = wire.put("kept", tags=["keep"])
    wire.put_many([{"tags": ["drop"]}] * 1200)
    for unsound in (
        {},
        {"id": str(kept), "type": "semantic"},
        {"type": "semantic", "tags": "drop"},
        {"type": "semantic", "key": "k"},
        {"id": kept, "dry_run": True},
    ):
        assert wire.code("delete", **unsound) == "INVALID_REQUEST"
    assert wire.ok("delete", tags=["drop"])["deleted"] == 1200
    assert wire.ids() == [kept]


def test_working_memory_is_a_ring_that_only_promote_moves(wire, server, namespace):
    ids = wire.put_many([{"type": "working", "data": f"n{n}"} for n in range(258)], session_id="s")
    assert ids == list(range(1, 259))
    assert wire.ids("list_working", session_id="s") == ids[2:]
    assert wire.ids() == []
    assert wire.code("promote", working_id=1, session_id="s") == "NOT_FOUND"

    neighbour = Wire(server.port, agent_id=f"{namespace}-b")
    assert neighbour.put("theirs", type="working", session_id="s") == 1
    assert neighbour.code("promote", working_id=3, session_id="s") == "NOT_FOUND"
    assert wire.code("promote", working_id=3, session_id="s", agent_id=None) == "INVALID_REQUEST"

    record = wire.ok("promote", working_id=3, session_id="s", to_type="semantic")["record"]
    assert (record["data"], record["type"], "expires_at" in record) == ("n2", "semantic", False)
    assert wire.ids() == [record["id"]]
    assert wire.code("promote", working_id=3, session_id="s") == "NOT_FOUND"


def test_naming_a_namespace_leaves_the_others_untouched(wire, server, namespace):
    other = Wire(server.port, agent_id=f"{namespace}-b")
    twin = {"embedding": [1, 0, 0, 0], "importance": 0}
    theirs, ours = other.put_many([twin, twin]), wire.put_many([twin, twin])
    for operation in ("get", "history", "update", "delete"):
        assert wire.code(operation, id=theirs[0]) == "NOT_FOUND"
    assert wire.code("relate", from_id=ours[0], to_id=theirs[0]) == "NOT_FOUND"
    assert wire.code("relate", from_id=ours[0], to_id=theirs[0], agent_id=None) == "INVALID_REQUEST"
    assert wire.ok("consolidate")["merged"] == wire.ok("forget", type="semantic")["forgotten"] == 1
    assert (wire.ids(), other.ids()) == ([], theirs)


def packed(*values):
    return base64.b64encode(struct.pack(f"<{len(values)}f", *values)).decode()


def test_a_vector_may_be_sent_as_base64(wire):
    one = wire.put("one", embedding=packed(0.5, 0, 0, -2))
    two = wire.put("two", embeddings=[packed(0, 1, 0, 0), [0, 0, 1, 0]])
    assert wire.ok("get", id=one)["record"]["embedding"] == [0.5, 0, 0, -2]
    found = wire.ok("search", embedding=packed(0, 1, 0, 0), top_k=1)["records"]
    assert [record["id"] for record in found] == [two]


@pytest.mark.parametrize(
    ("vector", "cause"),
    [
        ("[1, 0, 0, 0]", "base64"),
        ("é", "base64"),
        ("AAAAAAA=", "5 bytes"),
        (packed(1, 0, 0), "3 numbers"),
        (packed(1, 0, 0, float("nan")), "finite"),
        (packed(1, 0, 0, float("-inf")), "finite"),
    ],
)
def test_a_bad_base64_vector_is_refused_with_its_cause(wire, vector, cause):
    for operation in ("insert", "search"):
        reply = wire.send(operation, type="semantic", data="x", embedding=vector)
        assert cause in reply["error"]["message"]
    assert wire.ok("count")["count"] == 0


def test_an_insert_may_ask_for_ids_alone(wire):
    records = [{"type": "semantic", "data": text} for text in ("a", "b")]
    batch = wire.ok("insert", records=records, ids_only=True)
    lone = wire.ok("insert", type="semantic", data="c", ids_only=True)
    assert (set(batch), batch["count"]) == ({"ok", "ids", "count"}, 2)
    texts = [wire.ok("get", id=each)["record"]["data"] for each in batch["ids"] + lone["ids"]]
    assert texts == ["a", "b", "c"]
