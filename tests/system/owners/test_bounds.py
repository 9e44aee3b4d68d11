"""Histories, chains, writes and replies have bounds, and nothing is lost at them."""

import json
import re

import grpc
import httpx

from loredb.model import limits
from loredb.rpc.methods import PUBLIC
from loredb.v1 import memory_pb2 as api
from loredb.v1.changes_pb2 import ChangesRequest
from loredb_client import Client
from tests.support import Wire, eventually, loredb, rpc


def link_to_many(wire, source, targets, kinds=("",)):
    writes = [
        {"relate": {"from_id": source, "to_id": target, "kind": kind}}
        for target in targets
        for kind in kinds
    ]
    for start in range(0, len(writes), limits.MAX_BATCH):
        wire.ok("transact", writes=writes[start : start + limits.MAX_BATCH])


def test_a_small_write_cannot_store_or_return_very_much(ann):
    memory = ann.put("x" * 1_000_000, indexed_text="")
    reply = ann.send("transact", writes=[{"update": {"id": memory, "importance": 0.5}}] * 1000)
    assert reply["error"]["code"] == "PAYLOAD_TOO_LARGE"
    assert str(limits.MAX_WRITE_GROWTH_BYTES) in reply["error"]["message"]
    assert ann.get(memory)["version"] == 1


def test_a_history_with_many_edges_comes_in_pages(team, namespace, ann):
    source, *targets = ann.put_many([{}] * 251)
    link_to_many(ann, source, targets)
    page = ann.ok("history", id=source)
    assert page["versions"][-1]["version"] == 251 and "cursor" in page
    assert sum(len(each["relationships"]) for each in page["versions"]) <= limits.MAX_PAGE_EDGES
    assert ann.code("history", id=targets[0], cursor=page["cursor"]) == "INVALID_REQUEST"
    with Client(port=team.port, token="ann") as client:
        assert [len(each.relationships) for each in client.history(source)] == list(range(251))
    earlier = ann.ok("history", id=source, cursor=page["cursor"])["versions"]
    assert earlier[-1]["valid_to"] == page["versions"][0]["updated"]


def test_a_history_larger_than_a_reply_is_exported_and_imported(launch, tmp_path):
    port = launch("--auth-token", "root").port
    token = Wire(port, token="root").ok("token_add", namespace="*")["token"]
    wire = Wire(port, token=token, agent_id="old")
    for number in range(36):
        wire.put(f"{number:02}" * 500_000, key="k", indexed_text="")
    wire.put("after it")
    where = {"LOREDB_PORT": port, "LOREDB_TOKEN": token}
    assert loredb("export", tmp_path / "all.jsonl", "-n", "old", **where).returncode == 0
    for _ in range(2):
        done = loredb("import", tmp_path / "all.jsonl", "-n", "new", **where)
        assert done.returncode == 0, done.stderr
    long, short = wire.ok("export", agent_id="new")["records"]
    assert (long["version"], long["data"][:2], short["data"]) == (36, "35", "after it")


def test_history_counts_against_the_quota_and_can_be_trimmed(launch):
    server = launch("--auth-token", "root", "--tenant-max-bytes", 10_000)
    root = Wire(server.port, token="root")
    ann, bob = (Wire(server.port, token=root.ok("token_add", namespace="a")["token"]) for _ in "ab")
    memory, small = ann.put_many([{"data": "x" * 4000, "key": "k"}, {}])
    assert [ann.code("update", id=memory, data=each * 4000) for each in "yz"] == ["OK", "OK"]
    content = {"type": "semantic", "key": "k", "data": "w" * 4000}
    for operation, fields in {
        "update": {"id": memory, "importance": 0.5},
        "feedback": {"id": memory, "helpful": True},
        "insert": content,
        "ingest": {"items": [{"origin": "o", "steps": [{"content": content}]}]},
    }.items():
        assert ann.code(operation, **fields) == "QUOTA_EXCEEDED", operation
    assert bob.code("update", id=memory, trim_history=True) == "QUOTA_EXCEEDED"
    ann.ok("update", id=memory, visibility="private")
    ann.ok("delete", id=small)

    ann.ok("update", id=memory, trim_history=True)
    assert [each["version"] for each in ann.ok("history", id=memory)["versions"]] == [4, 5]
    ann.ok("update", id=memory, data="v" * 4000)
    ann.ok("erase", type="semantic")
    (usage,) = ann.ok("namespace_list")["namespaces"]
    assert (usage["bytes"], usage["history_bytes"]) == (0, 0)


def test_a_lease_does_not_grow_as_it_is_renewed(launch):
    server = launch()
    with Client(port=server.port, namespace="a") as client:
        lease = client.acquire_lease("deploy")
        for number in range(60):
            lease = client.renew_lease(lease)
            if number % 20 == 0:  # the index misses the versions in between
                assert client.count(collection="leases") == 1
        (held,) = client.list_memories(collection="leases").records
        assert [each.version for each in client.history(held.id, collection="leases")] == [60, 61]
    server.stop()
    assert loredb("verify", server.data_dir).returncode == 0


def test_a_long_chain_leads_to_its_newest(ann):
    records = [{"data": "The queue is Redis", "key": "0"}]
    records += [{"key": str(n), "supersedes_key": str(n - 1)} for n in range(1, 200)]
    chain = ann.put_many(records)
    assert ann.ids("recall", query="Redis") == [chain[-1]]
    ann.ok("delete", id=chain[-1])
    assert ann.ids("recall", query="Redis") == [chain[-2]]
    ann.ok("undo", id=chain[100])
    assert ann.ids("recall", query="Redis") == [chain[100]]


def test_a_grpc_client_with_default_limits_writes_pages_and_watches(team, namespace):
    record = {"namespace": namespace, "type": "MEMORY_TYPE_SEMANTIC", "data": "x" * 48_000}
    with grpc.insecure_channel(f"127.0.0.1:{team.grpc_port}") as channel:
        stored = rpc(channel, "insert", api.InsertRequest(records=[record] * 100), "ann").records
        ids = [each.id for each in stored if each.abridged]
        assert len(ids) == 100

        listed = []
        ask = api.ListMemoriesRequest(namespace=namespace)
        while ask.cursor or not listed:
            page = rpc(channel, "list_memories", ask, "ann")
            listed += [each.id for each in page.records]
            ask.cursor = page.cursor
        assert listed == ids
        for history in (False, True):
            ask = api.ExportRequest(namespace=namespace, history=history)
            page = rpc(channel, "export", ask, "ann")
            assert page.has_more and page.cursor == page.records[-1].id

        watch = channel.unary_stream(
            "/loredb.v1.MemoryService/Watch",
            ChangesRequest.SerializeToString,
            PUBLIC["watch"].response.FromString,
        )
        watched = []
        ask = ChangesRequest(namespace=namespace, since=0)
        while len(watched) < len(ids):  # it resumes after every response
            stream = watch(ask, metadata=[("authorization", "Bearer ann")])
            response = next(stream)
            stream.cancel()
            watched += [(change.id, change.record.data) for change in response.changes]
            ask.after = response.position
        assert watched == [(each, record["data"]) for each in ids]


def test_what_curation_could_not_do_is_reported(team, ann):
    old = ann.put("The upload limit is 25 MB.")
    new = ann.put("The upload limit is now 100 MB, not 25 MB.")
    link_to_many(ann, new, [ann.put("Lunch is at noon")], map(str, range(limits.MAX_EDGES)))
    actions = ann.ok("curate")["actions"]
    assert [(each["kind"], each["id"], each["other_id"]) for each in actions] == [
        ("skipped", old, new)
    ]
    assert str(limits.MAX_EDGES) in json.dumps(actions)
    assert f"left [{old}, {new}] as they are" in team.log.read_text()


def test_a_background_cycle_that_fails_is_logged_and_counted(launch):
    server = launch(wiring="apart", curate_sec=1)
    server.kill("storage")
    eventually(lambda: "curation could not begin: no answer" in server.log.read_text())
    metrics = httpx.get(f"http://127.0.0.1:{server.metrics_ports['query']}/metrics").text
    assert re.search(r"(?m)^loredb_curation_failures_total [1-9]", metrics)
