"""Transactions, ordered lists, metadata filters and both time axes."""

import time

import pytest

MARCH, APRIL, MAY, JUNE = (1_740_787_200_000 + n * 31 * 86_400_000 for n in range(4))


def put(key, data="text", **fields):
    return {"insert": {"type": "semantic", "key": key, "data": data} | fields}


def test_a_transaction_makes_all_of_its_writes_or_none(wire):
    first = wire.ok(
        "transact", writes=[put("a"), put("b")], conditions=[{"key": "a", "version": 0}]
    )
    a, b = (record["id"] for record in first["records"])
    moves = [put("c"), {"update": {"id": a, "data": "new"}}, {"delete": {"key": "b"}}]
    refused = wire.send(
        "transact", writes=moves, conditions=[{"id": a, "version": 1}, {"key": "b"}]
    )
    assert refused["error"] == {
        "code": "CONFLICT",
        "message": "conditions[1].version: the memory is at version 1",
    }
    broken = wire.send("transact", writes=[*moves, {"delete": {"key": "none"}}])
    assert broken["error"]["message"].startswith("writes[3].key")
    assert wire.ids("list_memories") == [a, b]

    done = wire.ok(
        "transact", writes=moves, conditions=[{"id": a, "version": 1}], idempotency_key="k"
    )
    assert (done["deleted"], done["seq"] > first["seq"]) == (1, True)
    assert (
        wire.ok("transact", writes=moves, conditions=[{"id": a, "version": 1}], idempotency_key="k")
        == done
    )
    assert [r["data"] for r in wire.ok("list_memories", order="key")["records"]] == ["new", "text"]
    assert wire.ok("transact", writes=[{"delete": {"key": "b", "if_present": True}}])["seq"] == 0
    assert wire.code("transact", writes=[put("x", agent_id="elsewhere")]) == "INVALID_REQUEST"


@pytest.mark.parametrize("descending", [False, True])
def test_a_cursor_gives_each_key_once_whatever_is_written_meanwhile(wire, descending):
    keys = [f"doc/{n:03}" for n in range(0, 50, 2)] + ["doc/é", "doc/\U0010ffff!"]
    wire.put_many([{"key": key} for key in [*keys[::-1], "doc", "dod"]])
    listed, page = [], {"cursor": ""}
    while not listed or page["cursor"]:
        where = {"key_prefix": "doc/", "order": "key", "descending": descending}
        page = wire.ok("list_memories", limit=4, cursor=page["cursor"], **where)
        listed += [record["key"] for record in page["records"]]
        wire.put_many([{"key": listed[0]}, {"key": keys[10]}, {"key": f"doc/{len(listed):03}x"}])
    assert [key for key in listed if key in keys] == sorted(keys, reverse=descending)


def test_the_last_few_by_id(wire):
    ids = wire.put_many([{}] * 5)
    page = wire.ok("list_memories", descending=True, limit=2)
    assert [record["id"] for record in page["records"]] == ids[:2:-1]
    assert wire.ids("list_memories", descending=True, cursor=page["cursor"]) == ids[2::-1]
    assert wire.code("list_memories", cursor="?") == "INVALID_REQUEST"


def test_metadata_filters_apply_before_ranking(wire):
    values = [1, 2.5, "2", "b", True, None, [1], {"deep": 7}]
    ids = wire.put_many(
        [{"data": "otter", "metadata": {"v": v}} for v in values] + [{"data": "otter"}]
    )
    for wanted, places in (
        (1.0, [0]),
        (True, [4]),
        (None, [5]),
        ([1], [6]),
        ({"deep": 7}, [7]),
        ({"$gt": 1}, [1]),
        ({"$gte": "2", "$lt": "b"}, [2]),
        ({"$in": ["b", 1]}, [0, 3]),
        ({"$ne": 1}, [1, 2, 3, 4, 5, 6, 7, 8]),
        ({"$exists": False}, [8]),
    ):
        assert wire.ids(query="otter", metadata={"v": wanted}) == [ids[n] for n in places], wanted
    wire.ok("update", id=ids[0], metadata={"v": {"deep": 8}})
    assert wire.ids("recall", query="otter", top_k=1, metadata={"v.deep": {"$gt": 7}}) == ids[:1]
    assert wire.code("count", metadata={"v": {"$like": "x"}}) == "INVALID_REQUEST"
    assert wire.code("delete", metadata={}) == "INVALID_REQUEST"


def test_indexed_text_is_searched_in_place_of_the_data(wire):
    found = wire.put('{"animal": "otter"}', indexed_text="wombat")
    wire.put("wombat", indexed_text="", tags=["wombat"])
    assert (wire.ids(query="otter"), wire.ids(query="wombat")) == ([], [found])
    assert wire.ids("recall", query="wombat") == [found]


@pytest.mark.parametrize("by", ["key", "supersedes", "supersedes_key"])
def test_each_date_gets_its_own_answer(wire, by):
    old = wire.put("The lead works at Aardvark", key="employer", occurred_at=MARCH)
    known = wire.get(old)["updated"]
    naming = {"key": "employer", "supersedes": [old], "supersedes_key": "employer"}[by]
    time.sleep(0.002)
    new = wire.put("The lead works at Buffalo", occurred_at=MAY, **{by: naming})

    def employers(operation, **times):
        reply = wire.ok(operation, query="where the lead works", **times)
        return [record["data"].split()[-1] for record in reply["records"]]

    for operation in ("search", "recall"):
        assert employers(operation, valid_at=MARCH - 1) == []
        assert employers(operation, valid_at=APRIL) == ["Aardvark"]
        assert employers(operation, valid_at=JUNE) == ["Buffalo"]
        assert employers(operation, valid_at=JUNE, as_of=known) == ["Aardvark"]
    assert employers("recall") == ["Buffalo"]
    assert "Aardvark" in wire.ok("get", key="employer", valid_at=APRIL)["record"]["data"]
    assert wire.code("get", id=new, valid_at=APRIL) == "NOT_FOUND"
    wire.ok("erase", id=new)
    assert wire.ok("count")["count"] == (by != "key")  # a key's earlier values go with it
