"""Read replicas, query nodes that come and go, and what the roles report."""

import asyncio
import json
import re
import shutil
import signal
import threading
import time
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from bench.harness.deployment import free_port
from loredb.model.access import ANYONE
from loredb.v1.memory_pb2 import InsertRequest, RecallRequest
from loredb.v1.record_pb2 import MEMORY_TYPE_SEMANTIC, Memory
from loredb_query.config import DEFAULT_EMBEDDER, QueryConfig
from loredb_query.node import open_query
from loredb_storage.config import StorageConfig
from loredb_storage.node import open_storage
from tests.support import Wire, eventually, files_holding, loredb, missing, wait_for_model


@pytest.fixture
def pair(launch):
    def start(prepare=lambda wire: None, **settings):
        primary = launch(replication_port=(port := free_port()), replication_token="t", **settings)
        prepare(Wire(primary.port))
        replica = launch(replicate_from=f"localhost:{port}", replication_token="t", **settings)
        eventually(lambda: status(replica)["connected"])
        return primary, replica

    return start


def status(server, **token):
    return Wire(server.port, **token).ok("stats")["replication"]


def everything(server):
    wire = Wire(server.port)
    names = [each["namespace"] for each in wire.ok("namespace_list")["namespaces"]]
    return names, [wire.ok("history", id=each) for each in wire.ids(top_k=1000, track_usage=False)]


def test_a_replica_has_each_write_at_once_and_takes_none(pair, tmp_path):
    (key := tmp_path / "key").write_text("ab" * 32)
    primary, replica = pair(lambda wire: wire.put("from before"), encryption_key_file=key)
    writer, reader = Wire(primary.port), Wire(replica.port)
    for number in range(50):
        added = writer.put(f"word{number}", agent_id=f"n{number % 3}", embedding=[1, number, 0, 0])
        assert reader.ids(query=f"word{number}") == [added]
    writer.ok("update", id=2, data="edited")
    writer.ok("relate", from_id=2, to_id=5)
    writer.ok("delete", id=3)
    writer.ok("namespace_rename", old_name="n2", new_name="renamed")
    assert reader.ids("traverse", id=2) == [2, 5]
    assert everything(replica) == everything(primary)
    assert (
        reader.code("insert", type="semantic", data="x")
        == reader.code("purge", agent_id="n0")
        == "READ_ONLY"
    )
    assert status(primary) == {"role": "primary", "replicas": 1, "log_generation": 0}
    assert status(replica)["applied_offset"] == status(replica)["primary_offset"] == 55

    writer.ok("token_add", new_token="root")
    eventually(lambda: reader.code("count") == "UNAUTHORIZED")
    primary.kill()
    assert reader.ids(query="edited", token="root") == [2]
    eventually(lambda: not status(replica, token="root")["connected"])


def test_erasures_reach_a_replica_that_is_following_or_away(pair):
    primary, replica = pair()
    wire = Wire(primary.port)
    ids = [wire.put(f"doomed{n}", agent_id=f"n{n}") for n in range(3)]
    wire.put("kept", agent_id="n0")
    assert Wire(replica.port).ids(query="doomed0") == ids[:1]
    wire.ok("erase", id=ids[0])
    wire.ok("purge", agent_id="n1")
    eventually(
        lambda: (
            files_holding(replica.data_dir, b"doomed0")
            + files_holding(replica.data_dir, b"doomed1")
            == []
        )
    )
    assert Wire(replica.port).ids(query="doomed0") == []

    replica.kill()
    wire.ok("erase", id=ids[2])
    primary.stop()  # which forgets the writes that it kept for replicas
    primary.start()
    replica.start()
    eventually(
        lambda: status(replica)["connected"] and not files_holding(replica.data_dir, b"doomed")
    )
    assert replica.log.read_text().count("fetching a snapshot") == 2
    assert everything(replica) == everything(primary)


def test_a_replica_resumes_after_a_crash_and_can_be_promoted(pair, write_until):
    primary, replica = pair()

    def crash_both():
        replica.kill()
        replica.start()
        eventually(lambda: status(replica)["connected"])
        primary.processes["flags"].send_signal(signal.SIGTERM)

    acknowledged = write_until(primary, 200, crash_both)
    assert replica.log.read_text().count("fetching a snapshot") == 1
    primary.kill()
    primary.start()
    eventually(lambda: not missing(replica, acknowledged))

    primary.kill()
    shutil.rmtree(primary.data_dir)
    primary.start()
    eventually(lambda: "another database" in replica.log.read_text())
    replica.stop()
    assert loredb("verify", replica.data_dir).returncode == 0
    del replica.environment["LOREDB_REPLICATE_FROM"]
    replica.start()
    assert missing(replica, acknowledged) == []
    assert Wire(replica.port).put("next") > max(acknowledged)


@pytest.mark.parametrize("old_primary_wrote", [0, 3])
def test_a_promoted_replicas_writes_are_set_aside_if_it_follows_again(
    pair, launch, old_primary_wrote
):
    primary, replica = pair(lambda wire: wire.put("shared"))
    replica.stop()
    following = replica.environment.pop("LOREDB_REPLICATE_FROM")
    replica.start()
    diverged = {Wire(replica.port).put("only here"): "only here"}
    replica.kill()
    for _ in range(old_primary_wrote):
        Wire(primary.port).put("only there")
    replica.environment["LOREDB_REPLICATE_FROM"] = following
    replica.start()
    eventually(lambda: status(replica)["connected"])
    assert everything(replica) == everything(primary)

    (aside,) = re.findall(r"set aside in (\S+)", replica.log.read_text())
    (saved := launch()).stop()
    shutil.rmtree(saved.data_dir)
    assert loredb("restore", aside, "--data-dir", saved.data_dir).returncode == 0
    saved.start()
    assert missing(saved, diverged) == []


def test_a_replica_drops_what_a_restore_undid(pair):
    primary, replica = pair()
    (wire := Wire(primary.port)).put("kept")
    at = wire.ok("audit")["events"][0]["time"]
    time.sleep(0.01)
    wire.put("undone")
    snapshot = wire.ok("snapshot")["snapshot"]
    assert Wire(replica.port).ids() == [1, 2]
    primary.stop()
    loredb("restore", snapshot, "--at", at, "--data-dir", restored := primary.data_dir / "restored")
    primary.start(flags=["--data-dir", str(restored)])
    eventually(lambda: Wire(replica.port).ids() == [1])


def test_a_guarded_primarys_replica_is_never_open(launch):
    primary = launch(
        replication_port=(port := free_port()), replication_token="t", auth_token="root"
    )
    Wire(primary.port, token="root").put("secret")
    stranger, codes = (
        Wire(launch(replicate_from=f"127.0.0.1:{port}", replication_token="t").port),
        [],
    )
    eventually(lambda: codes.append(stranger.code("get", id=1)) or codes.count("UNAUTHORIZED") > 60)
    assert "OK" not in codes


def test_a_wrong_token_or_key_gets_nothing(launch, tmp_path):
    Wire(launch(replication_port=(port := free_port()), replication_token="t").port).put("secret")
    (key := tmp_path / "key").write_text("ab" * 32)
    for settings, cause in (
        ({"replication_token": "x"}, "--replication-token"),
        ({"replication_token": "t", "encryption_key_file": key}, "--encryption-key-file"),
    ):
        replica = launch(replicate_from=f"127.0.0.1:{port}", **settings)
        eventually(lambda replica=replica, cause=cause: cause in replica.log.read_text())
        for operation, fields in (("count", {}), ("recall", {"query": "secret"})):
            error = Wire(replica.port).send(operation, **fields)["error"]
            assert (error["code"], cause in error["message"]) == ("UNAVAILABLE", True)
        assert not status(replica)["connected"]
    assert (
        "--replication-token"
        in loredb(
            "--data-dir", tmp_path / "d", "--port", free_port(), "--replication-port", free_port()
        ).stderr
    )


def test_a_replica_recalls_by_its_primarys_vectors(pair):
    primary, replica = pair(wiring="serve", embedder=DEFAULT_EMBEDDER)
    dog, _ = Wire(primary.port).put_many(
        [{"data": "My dog is a beagle"}, {"data": "Deploy on Monday"}]
    )
    for server in (primary, replica):
        wait_for_model(server)
    assert Wire(replica.port).ids("recall", query="what pet do I have?")[0] == dog


def test_query_nodes_restart_in_turn_and_no_request_fails_or_applies_twice(launch):
    server = launch(wiring="apart")
    server.stop("gateway", "query")
    replica = server.add(
        "replica",
        "storage",
        f"--data-dir={server.data_dir}2",
        f"--replicate-from=localhost:{server.ports['storage']}",
    )
    server.commands["query"].append(f"--storage-replicas={replica}")
    second = server.add("second", *server.commands["query"])
    server.commands["gateway"].append(f"--query=localhost:{server.ports['query']},{second}")
    server.start("replica", "query", "second", "gateway")
    enough, failures, rounds = threading.Event(), [], []

    def work(name):
        wire = Wire(server.port, agent_id=name)
        try:
            while not enough.is_set():
                added = wire.put("one")
                assert wire.ok("update", id=added, data="two")["record"]["version"] == 2
                assert wire.ids(query="two") == wire.ids() == [added]
                wire.ok("delete", id=added)
                rounds.append(name)
        except AssertionError as error:
            failures.append(error)

    workers = [threading.Thread(target=work, args=(name,)) for name in "abcd"]
    for worker in workers:
        worker.start()
    for name, how in (
        ("query", signal.SIGTERM),
        ("second", signal.SIGKILL),
        ("query", signal.SIGKILL),
        ("replica", signal.SIGKILL),
    ):
        target = len(rounds) + 60
        eventually(lambda target=target: len(rounds) > target or failures)
        server.stop(name, how=how)
        server.start(name)
        eventually(lambda name=name: failures or "operation=" in page(server, name, "/metrics")[1])
    enough.set()
    for worker in workers:
        worker.join()
    assert failures == []
    assert Wire(server.port).ok("stats")["next_id"] == len(rounds) + 1


def test_a_repeated_write_gets_its_first_answer(launch):
    wire = Wire(launch().port)
    note = {"type": "working", "session_id": "s", "data": "x"}
    for number, (operation, fields) in enumerate(
        (
            ("insert", note),
            ("promote", {"session_id": "s", "working_id": 1, "to_type": "semantic"}),
            ("update", {"id": 1, "data": "y"}),
            ("feedback", {"id": 1, "helpful": True}),
            ("delete", {"id": 1}),
        )
    ):
        first, again = (wire.ok(operation, idempotency_key=str(number), **fields) for _ in range(2))
        assert first == again
    assert wire.ok("history", id=1)["count"] == 4


def page(server, role, path):
    try:
        with urlopen(f"http://127.0.0.1:{server.metrics_ports[role]}{path}") as response:
            return response.status, response.read().decode()
    except HTTPError as error:
        return error.code, error.read().decode()


def test_probes_metrics_and_one_id_through_the_logs(launch):
    server = launch(wiring="apart", log_format="json", log_level="debug", drain_sec=2)
    wire = Wire(server.port, agent_id="space", token="zqtoken")
    wire.put("zqtext", request_id="trace-1")
    wire.send("insert", type="semantic", data="x", tags=["zqtag\n"], request_id="zq text")
    wire.send("zqoperation")
    lines = [json.loads(line) for line in server.log.read_text().splitlines()]
    traced = [line["message"] for line in lines if line.get("request_id") == "trace-1"]
    assert traced[-3:] == ["storage answered", "query answered", "gateway answered"]
    metrics = {role: page(server, role, "/metrics")[1] for role in server.processes}
    assert (
        'loredb_requests_total{code="INVALID_REQUEST",operation="insert",role="query"} 1'
        in metrics["query"]
    )
    assert "loredb_memories 1" in metrics["storage"]
    assert "zq" not in server.log.read_text() + str(metrics)
    assert b"loredb_requests" in urlopen(f"http://127.0.0.1:{server.http_port}/metrics").read()

    assert page(server, "gateway", "/readyz")[0] == 200
    server.processes["storage"].terminate()
    eventually(lambda: page(server, "storage", "/readyz") == (503, "stopping\n"))
    assert wire.ok("count")["count"] == 1
    eventually(lambda: page(server, "gateway", "/readyz")[0] == 503)
    assert page(server, "gateway", "/healthz")[0] == page(server, "query", "/healthz")[0] == 200


def test_a_recall_keeps_its_deadline_when_storage_stalls_after_the_search(tmp_path):
    class Stalling:
        def __init__(self, node):
            self._node = node

        def __getattr__(self, name):
            return getattr(self._node, name)

        async def read(self, request, caller):
            await asyncio.Event().wait()

    async def recall():
        config = QueryConfig(embedder="none", curate_sec=0)
        async with (
            open_storage(StorageConfig(tmp_path)) as node,
            open_query(config, Stalling(node)) as query,
        ):
            note = Memory(type=MEMORY_TYPE_SEMANTIC, data="an otter")
            await query.insert(InsertRequest(records=[note]), ANYONE)
            return await query.recall(RecallRequest(query="otter", deadline_ms=1000), ANYONE)

    answer = asyncio.run(recall())
    assert answer.degraded and "before the memories had been read" in answer.degraded_reasons[-1]
