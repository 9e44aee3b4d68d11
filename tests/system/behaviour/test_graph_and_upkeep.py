"""Edges, and the operations that work on a whole namespace, through both wirings."""

import pytest

from tests.support import Wire, files_holding


def link(wire, source, target, kind=None):
    return wire.ok("relate", from_id=source, to_id=target, kind=kind)["relationship"]


def test_relating_twice_changes_nothing(wire):
    a, b = wire.put("event", type="episodic"), wire.put("fact")
    assert link(wire, a, b) == {"from_id": a, "to_id": b}
    link(wire, a, b, "refines")
    before = wire.get(a)
    link(wire, a, b, "refines")
    assert wire.get(a) == before
    assert (len(before["relationships"]), before["version"]) == (2, 3)
    assert wire.code("relate", from_id=a, to_id=a) == "INVALID_REQUEST"
    assert wire.ok("search", query="event")["records"][0]["version"] == 3


def test_traverse_is_breadth_first_and_skips_what_is_gone(wire):
    a, b, c, d, gone, beyond = wire.put_many([{}] * 6)
    for source, target, kind in [
        (a, c, "x"),
        (a, b, "y"),
        (b, d, "x"),
        (d, a, "x"),
        (a, gone, "x"),
    ]:
        link(wire, source, target, kind)
    link(wire, gone, beyond)
    wire.ok("delete", id=gone)
    assert wire.ids("traverse", id=a, depth=0) == [a]
    assert wire.ids("traverse", id=a) == [a, c, b]
    assert wire.ids("traverse", id=a, depth=10**6) == [a, c, b, d]
    assert wire.ids("traverse", id=a, depth=5, kinds=["x"]) == [a, c]
    assert wire.ids("traverse", id=b, direction="both") == [b, d, a]
    assert wire.ids("traverse", id=gone) == []
    steps = [r["traversal"] for r in wire.ok("traverse", id=a, direction="in")["records"]]
    assert steps == [
        {"depth": 0},
        {"depth": 1, "via_id": a, "via_kind": "x", "via_direction": "in"},
    ]


def test_consolidate_keeps_the_latest_and_what_the_others_had(wire):
    cited = wire.put("cited")
    old = wire.put("old", embedding=[1, 0, 0, 0], tags=["a"], importance=0.9, confidence=0.2)
    link(wire, old, cited, "cites")
    apart = wire.put("apart", embedding=[0, 1, 0, 0])
    private = wire.put("private", embedding=[1, 0, 0, 0], visibility="private")
    new = wire.put("new", embedding=[1, 0.01, 0, 0], tags=["b"], importance=0.1, confidence=0.6)
    wire.ok("update", id=new, data="newest")
    special = [{"key": "k"}, {"ttl_ms": 10**9}, {"ended_at": 5}, {"pinned": True}]
    spared = wire.put_many([{"embedding": [1, 0, 0, 0]} | each for each in special])
    for dry_run in (True, False):
        reply = wire.ok("consolidate", dry_run=dry_run)
        assert reply == {"ok": True, "clusters": 1, "merged": 1, "dry_run": dry_run}
    assert wire.ids() == [cited, apart, private, new, *spared]
    record = wire.get(new)
    assert (record["tags"], record["importance"], record["confidence"]) == (["b", "a"], 0.9, 0.6)
    assert [(e["to_id"], e["kind"]) for e in record["relationships"]] == [
        (cited, "cites"),
        (old, "supersedes"),
    ]


def test_forget_follows_its_formula(wire):
    weights = [{"importance": 0.04}, {"importance": 0.04, "tags": ["used"]}, {}, {"importance": 0}]
    _, used, unset, _ = wire.put_many([{"type": "episodic"} | each for each in weights])
    fact = wire.put("fact", importance=0)
    wire.ok("search", tags=["used"])
    dry = wire.ok("forget", dry_run=True, usage_weight=0)
    assert dry == {"ok": True, "scanned": 4, "forgotten": 3, "dry_run": True, "usage_weight": 0}
    assert wire.ok("forget", max_forget=1)["scanned"] == 1
    assert wire.ok("forget")["forgotten"] == 1
    assert wire.ids() == [used, unset, fact]
    assert (
        wire.code("forget", usage_weight=-1) == wire.code("forget", type="x") == "INVALID_REQUEST"
    )


def test_forget_spares_what_is_pinned(wire):
    pinned, _ = (wire.put("x", type="episodic", importance=0, pinned=p) for p in (True, False))
    assert (wire.ok("forget")["forgotten"], wire.ids()) == (1, [pinned])


def test_export_pages_through_everything(wire, namespace):
    ids = wire.put_many([{}] * 250)
    wire.ok("update", id=ids[0], data="moved to a later row")
    wire.ok("delete", id=ids.pop(100))
    exported, page = [], {"cursor": 0, "has_more": True}
    while page["has_more"]:
        page = wire.ok("export", after_id=page["cursor"])
        exported += [record["id"] for record in page["records"]]
    assert (exported, page["namespace"], page["count"]) == (ids, namespace, 49)
    assert wire.code("export", agent_id=None) == "INVALID_REQUEST"


@pytest.mark.parametrize("live", [0, 1])
def test_purge_leaves_no_trace_in_any_file(wire, server, namespace, live):
    marker = f"marker{namespace[5:]}"
    neighbour = Wire(server.port, agent_id=f"b-{namespace[:10]}")
    theirs = neighbour.put("first")
    neighbour.ok("update", id=theirs, data="second")
    deleted = wire.put(f"deleted {marker}", tags=[marker], key=marker)
    wire.ok("delete", id=deleted)
    wire.put(marker, type="working", session_id="s")
    for _ in range(live):
        wire.put(marker, collection=marker)
    assert files_holding(server.data_dir, marker.encode())

    assert wire.ok("purge", dry_run=True)["purged"] == live
    assert wire.ok("history", id=deleted)["count"] == 2
    reply = wire.ok("purge")
    assert (reply["purged"], reply["compacted"]) == (live, bool(live))
    assert not files_holding(server.data_dir, marker.encode())
    assert wire.code("history", id=deleted) == "NOT_FOUND"
    assert wire.ids("list_working", session_id="s") == []
    assert neighbour.ok("history", id=theirs)["count"] == 2
    assert wire.put("the name is free again") > deleted


def test_a_renamed_namespace_keeps_everything(wire, namespace):
    memory, renamed = wire.put("kept", key="k"), f"{namespace}-new"
    wire.put("taken", agent_id=f"{namespace}-taken")
    assert (
        wire.code("namespace_rename", old_name=namespace, new_name=f"{namespace}-taken")
        == "CONFLICT"
    )
    wire.ok("namespace_rename", old_name=namespace, new_name=renamed)
    assert (wire.ids(query="kept"), wire.ids(query="kept", agent_id=renamed)) == ([], [memory])
    assert wire.ok("get", key="k", agent_id=renamed)["record"]["agent_id"] == renamed
    sizes = {n["namespace"]: n["records"] for n in wire.ok("namespace_list")["namespaces"]}
    assert (sizes[renamed], namespace in sizes) == (1, False)
