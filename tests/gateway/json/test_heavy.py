"""A request that is read in the gateway's worker, and a reply that is encoded in slices."""

import pytest

from loredb.model.limits import MAX_JSON_VALUES
from loredb_gateway.aegis.calls import MAX_LIGHT_BYTES, MAX_LIGHT_OBJECTS
from tests.support import Wire, post

PADDINGS = {"bytes": " " * MAX_LIGHT_BYTES, "objects": "{" * MAX_LIGHT_OBJECTS}


@pytest.mark.parametrize("padding", PADDINGS)
def test_a_heavy_request_gets_the_answer_of_a_light_one(server, wire, namespace, padding):
    memory = wire.put("stays")
    requests = [
        ("get", {"id": memory}),
        ("count", {"metadata": "no object"}),
        ("insert", {"records": [{"type": "semantic", "data": "x"}, {"type": "other"}]}),
        ("insert", {"records": [{"type": "semantic", "data": "x", "agent_id": ""}]}),
        ("delete", {"type": "semantic", "tag": "tmp"}),
        ("predicates", {}),
        ("unknown", {}),
    ]
    heavy = {"request_id": PADDINGS[padding]}
    for operation, fields in requests:
        expected = wire.send(operation, **fields) | heavy
        assert wire.send(operation, **fields, **heavy) == expected
        over_http = post(server.http_port, operation, fields | heavy | {"agent_id": namespace})
        assert over_http[1] == expected


def test_the_token_is_checked_before_a_heavy_requests_faults_are_named(launch):
    wire = Wire(launch("--auth-token", "root").port)
    faulty = {"type": "other", "data": PADDINGS["bytes"]}
    assert wire.code("insert", **faulty) == "UNAUTHORIZED"
    assert wire.code("insert", token="root", **faulty) == "INVALID_REQUEST"
    assert "not valid JSON" in wire.raw(b"{" * MAX_LIGHT_BYTES + b"\n")["error"]["message"]
    assert (
        str(MAX_JSON_VALUES) in wire.raw(b"," * (MAX_JSON_VALUES + 1) + b"\n")["error"]["message"]
    )
    assert wire.code("ping") == "OK"


def test_a_long_reply_has_each_record_once_and_in_order(wire):
    records = [{"metadata": {"n": n}, "embedding": [n, 1, 0, 0]} for n in range(1000)]
    wire.put_many(records)
    listed = wire.ok("list_memories", limit=1000, include_embeddings=True)["records"]
    assert [{name: each[name] for name in records[0]} for each in listed] == records


def test_a_text_of_very_many_words_is_found_by_each(wire):
    words = [f"w{number}x" for number in range(20_000)]
    memory = wire.put(" ".join(words))
    assert [wire.ids(query=word) for word in words[::5000]] == [[memory]] * 4
