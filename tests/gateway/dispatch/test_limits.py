"""Quotas, rates, and the flags that switch things off."""

import pytest

from tests.support import Wire, eventually


@pytest.fixture
def tenants(launch, tmp_path):
    """Starts a server with tokens, and connects as an admin and as tenants a and b."""
    (tmp_path / "tokens").write_text("root\na a\nb b\nreader a ro\n")

    def start(*flags):
        server = launch("--auth-token-file", tmp_path / "tokens", *flags)
        return [Wire(server.port, token=token) for token in ("root", "a", "b")]

    return start


def test_a_record_quota_binds_one_namespace_and_loses_nothing(tenants):
    root, a, b = tenants("--tenant-max-records", 3)
    first, _ = a.put_many([{}] * 2)
    error = a.send("insert", records=[{"type": "semantic", "data": "x"}] * 4)["error"]
    assert (error["code"], error["message"].split(":")[0]) == ("QUOTA_EXCEEDED", "records[1]")
    a.put("third", collection="other")
    note = a.put("scratch", type="working", session_id="s")
    assert a.code("promote", working_id=note, session_id="s") == "QUOTA_EXCEEDED"
    assert root.code("insert", type="semantic", data="x", agent_id="a") == "QUOTA_EXCEEDED"
    assert a.code("update", id=first, data="edited") == "OK"
    assert b.put("unaffected")
    a.ok("delete", id=first)
    assert a.ok("promote", working_id=note, session_id="s")["record"]["data"] == "scratch"
    stats = root.ok("stats")
    assert stats["tenant_limits"] == {"max_records": 3, "max_bytes": 0, "rate_qps": 0}
    assert [(t["namespace"], t["records"]) for t in stats["tenants"]] == [("a", 3), ("b", 1)]


def test_a_byte_quota_counts_growth(tenants):
    _, a, _ = tenants("--tenant-max-bytes", 1000)
    memory = a.put("x" * 600)
    assert a.code("insert", type="semantic", data="x" * 600) == "QUOTA_EXCEEDED"
    assert a.code("update", id=memory, data="x" * 1200) == "QUOTA_EXCEEDED"
    a.ok("update", id=memory, data="small")
    assert a.put("x" * 600)


def test_rates_are_for_each_namespace_and_refusals_come_in_order(tenants):
    root, a, b = tenants("--tenant-rate-qps", 0.001, "--read-only")
    assert a.code("nope", token=None) == "INVALID_REQUEST"
    assert a.code("insert", token=None) == "UNAUTHORIZED"
    assert a.code("insert", token="reader") == "FORBIDDEN"
    assert a.code("insert") == a.code("purge", dry_run=True) == "READ_ONLY"
    assert [b.code("count", agent_id="a"), b.code("count")] == ["OK", "RATE_LIMITED"]
    assert [a.code("stats"), a.code("stats"), a.code("ping")] == ["FORBIDDEN", "RATE_LIMITED", "OK"]
    assert {root.code(operation) for operation in ("count", "stats", "token_add")} == {"OK"}


def test_bulk_deletes_can_be_kept_for_admins(tenants):
    root, a, _ = tenants("--admin-only-bulk-delete")
    first, _ = a.put_many([{}] * 2)
    assert a.code("purge") == a.code("delete", type="semantic") == "FORBIDDEN"
    assert a.code("delete", id=first) == "OK"
    assert root.ok("purge", agent_id="a")["purged"] == 1


@pytest.mark.parametrize("phase", [1, 2, 3])
def test_a_phase_turns_later_features_off(launch, phase):
    wire = Wire(launch("--phase", phase).port)
    assert wire.ok("ping")["phase"] == phase
    for needed, operation, fields in [
        (1, "insert", {"type": "episodic", "data": "x"}),
        (2, "insert", {"type": "semantic", "data": "x"}),
        (2, "search", {}),
        (3, "search", {"embedding": [1, 0, 0, 0]}),
        (3, "consolidate", {}),
        (4, "insert", {"type": "working", "data": "x", "session_id": "s"}),
        (4, "traverse", {"id": 1}),
    ]:
        assert wire.code(operation, **fields) == ("OK" if needed <= phase else "NOT_READY")


def test_switches_and_the_scan_cap(launch):
    wire = Wire(launch("--no-lexical-index", "--no-usage-feedback", "--query-scan-cap", 3).port)
    ids = wire.put_many([{"tags": ["t"]}] * 5)
    error = wire.send("search", query="text")["error"]
    assert (error["code"], "lexical" in error["message"]) == ("NOT_READY", True)
    assert "recall_count" not in wire.ok("search")["records"][0]
    assert (wire.ids(), wire.ids(order="oldest", start_time=0), wire.ids(tags=["t"])) == (
        ids[2:],
        ids[:3],
        ids,
    )
    assert wire.ok("count") == {"ok": True, "count": 3, "capped": True}
    assert wire.ok("count", tags=["t"]) == {"ok": True, "count": 5}
    stats = wire.ok("stats")
    assert stats["indexes"]["lexical_docs"] == stats["indexes"]["usage_tracked"] == 0
    assert stats["memory"]["lexical_bytes"] == stats["memory"]["usage_bytes"] == 0


def test_inserts_stop_at_the_index_limit(launch):
    wire = Wire(launch("--max-index-bytes", 5000).port)
    eventually(lambda: wire.code("insert", type="semantic", data="x") == "MEMORY_LIMIT")
    assert wire.put("exempt", type="working", session_id="s")


def test_edges_and_walks_are_bounded(launch):
    wire = Wire(launch("--durability", "interval").port)
    hub, *spokes = wire.put_many([{}] * 8200)
    wire.socket.sendall(
        b"".join(b'{"operation":"relate","from_id":%d,"to_id":%d}\n' % (s, hub) for s in spokes)
    )
    assert all(wire.read()["ok"] for _ in spokes)
    walk = wire.ok("traverse", id=hub, direction="in")
    assert (walk["total"], walk["capped"]) == (8192, True)
    assert wire.code("traverse", id=hub, kinds=["k"] * 17) == "INVALID_REQUEST"
    codes = [wire.code("relate", from_id=hub, to_id=spoke) for spoke in spokes[:4097]]
    assert codes == ["OK"] * 4096 + ["QUOTA_EXCEEDED"]


def test_stats_come_from_real_figures(launch):
    wire = Wire(launch("--durability", "batch", "--fsync-batch", 50).port, agent_id="a")
    empty = wire.ok("stats")
    assert not {"tenants", "tenant_limits", "fsync_interval_ms"} & empty.keys()
    assert "recall_latency" not in empty["metrics"]
    wire.put("red fox", tags=["a", "b"], embeddings=[[1, 0, 0, 0]] * 2)
    wire.put("scratch", type="working", session_id="s")
    wire.put("red", type="episodic", importance=0)
    wire.ok("forget", dry_run=True)
    wire.ok("forget")
    wire.ok("search")
    wire.code("nope")
    wire.raw(b"not counted\n")

    stats = wire.ok("stats")
    sizes = {"records": 1, "tombstones": 1, "next_id": 3, "fsync_batch": 50}
    assert stats.items() >= (sizes | {"log_flush_pending": True}).items()
    counts = {
        "time": 1,
        "tags": 2,
        "lexical_terms": 2,
        "lexical_docs": 1,
        "semantic": 2,
        "working": 1,
    }
    assert stats["indexes"].items() >= counts.items()
    memory, metrics = stats["memory"], stats["metrics"]
    assert (
        memory.pop("index_bytes_total")
        == sum(memory.values())
        > empty["memory"]["index_bytes_total"]
    )
    assert (metrics["requests"], metrics["errors"], metrics["memories_forgotten"]) == (8, 1, 1)
    assert metrics["by_op"].items() >= {"insert": 3, "forget": 2, "other": 1, "purge": 0}.items()
    latency = metrics["recall_latency"]
    assert list(latency["buckets"].items())[-1] == ("+Inf", 1)
    assert list(latency["buckets"].values()) == sorted(latency["buckets"].values())
    assert latency["mean_micros"] == latency["micros_total"]


def test_a_batch_spends_the_rate_of_the_namespaces_that_it_writes_to(launch, tmp_path):
    (tmp_path / "tokens").write_text("wide acme/*\n")
    server = launch("--auth-token-file", tmp_path / "tokens", "--tenant-rate-qps", 0.001)
    wire, records = (
        Wire(server.port, token="wide"),
        [{"type": "semantic", "data": "x", "agent_id": "acme/a"}],
    )
    codes = [wire.code("insert", records=records, agent_id=f"acme/decoy{n}") for n in range(2)]
    assert codes == ["OK", "RATE_LIMITED"]
