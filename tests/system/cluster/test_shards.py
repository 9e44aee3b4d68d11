import json
import shutil
import signal
import subprocess
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest

from bench.cluster.lab import METRICS_PORT, Lab
from bench.harness.deployment import Deployment
from bench.harness.waiting import wait_until
from loredb.model.ids import shard_of
from loredb_client import Client, LoreError
from tests.support import Wire, assistant, files_holding, loredb


def certificates(folder):
    addresses = ",".join(f"IP:10.99.{n}.2" for n in range(1, 20))
    request = (
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout tls.key -out tls.crt -subj /CN=etcd"
    )
    subprocess.run(
        [*request.split(), "-addext", f"subjectAltName={addresses}"],
        cwd=folder,
        check=True,
        capture_output=True,
    )
    shutil.copy(folder / "tls.crt", folder / "ca.crt")
    return folder


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A single node's data, made the first shard; then a second shard. etcd needs TLS."""
    folder = tmp_path_factory.mktemp("shards")
    with Deployment(folder / "single").running() as single:
        Wire(single.port, agent_id="old").put("The otter was here before the cluster")
    single.data_dir.rename(folder / "node-0a")
    with Lab(folder).running(certificates(folder)) as lab:
        lab.add_shard(2)
        lab.settle()
        lab.client.remember("The otter came before the second shard", namespace="early")
        lab.add_shard(2)
        lab.settle()
        lab.client.remember("The otter came last", namespace="late", session_id="s")
        yield lab


def run(lab, *arguments):
    return loredb(*arguments, "--port", lab.port)


def metrics(host, port):
    return (
        urllib.request.build_opener(urllib.request.ProxyHandler({}))
        .open(f"http://{host}:{port}/metrics")
        .read()
        .decode()
    )


def test_namespaces_stay_where_they_were_first_written(lab):
    homes = {
        name: shard_of(lab.client.remember("more", namespace=name, collection="c").id)
        for name in ("old", "early", "late")
    }
    assert homes == {"old": 0, "early": 0, "late": 1}
    assert lab.client.get(1).namespace == "old"
    with pytest.raises(LoreError, match="several shards"):
        lab.client.remember_many([{"data": "x", "namespace": name} for name in ("old", "late")])
    lab.client.call("namespace_rename", old_name="late", new_name="renamed")
    assert lab.client.count(namespace="renamed") == 1
    lab.client.call("namespace_rename", old_name="renamed", new_name="late")


def test_calls_that_span_shards_give_one_answer(lab):
    wire, order = Wire(lab.port), ["old", "early", "late"]
    assert [r["agent_id"] for r in wire.ok("search", order="newest")["records"]] == order[::-1]
    assert (
        len(wire.ids(query="otter"))
        == wire.ok("count")["count"]
        == wire.ok("stats")["records"]
        == 3
    )
    first = wire.ok("list_memories", limit=2)
    assert wire.ids("list_memories", cursor=first["cursor"]) == wire.ids(agent_id="late")
    assert {
        r["agent_id"]
        for r in wire.ok("recall", query="otter", agent_id="old", namespaces=["late"])["records"]
    } == {"old", "late"}
    assert [each["namespace"] for each in wire.ok("namespace_list")["namespaces"]] == sorted(order)

    events, page = [], {"cursor": 0}
    while not events or page["cursor"]:
        events += (page := wire.ok("audit", limit=2, cursor=page["cursor"]))["events"]
    assert events == wire.ok("audit")["events"] and {"lead", "insert"} <= {
        e["action"] for e in events
    }

    turns = [{"id": "1", "kind": "user", "text": "I prefer short commit messages, always."}]
    turns.append({"id": "2", "kind": "assistant"} | assistant("The parser now streams its rows."))
    captured = wire.ok(
        "capture", agent_id="late", personal_namespace="old", session_id="t", turns=turns
    )
    assert set(map(shard_of, captured["ids"])) == {0, 1}
    assert wire.ok("curate", agent_id="late")["examined"]

    task = wire.ok("distil_next", agent_id="late")["task"]
    change = {"do": "add", "kind": "map", "text": "The parser streams."}
    change["quotes"] = ["parser now streams its rows"]
    answer = json.dumps({"task": task, "changes": [change]})
    (note,) = wire.ok("distil_submit", agent_id="late", answer=answer)["added"]
    assert shard_of(note["id"]) == shard_of(captured["ids"][0])

    late = Wire(lab.port, agent_id="late")
    assert note["id"] in [
        e["records"][0]["id"] for e in late.ok("wiki_page", area="General")["entries"]
    ]
    assert [each["session_id"] for each in late.ok("sessions")["sessions"]] == ["t", "s"]
    assert "The parser streams." in str(wire.ok("wiki"))
    versions = [{"id": each, "updated": 1} for each in (2**52 - 1, 2**53 - 1)]
    versions.append({"id": note["id"], "updated": note["updated"]})
    late.ok("capture", session_id="t", turns=turns[1:], injections=[{"memories": versions}])
    assert late.ids("shown", session_id="t") == [note["id"]]


def test_a_watch_begun_before_a_namespace_is_placed_follows_it(lab):
    for namespace in ("new-a", "new-b", "new-c", None):
        watch = Client(port=lab.port, namespace=namespace).watch()
        next(watch)
        with ThreadPoolExecutor() as pool:
            coming = pool.submit(next, watch)
            written = lab.client.remember("news", namespace=namespace or "late")
        assert [change.id for change in coming.result().changes] == [written.id]


def test_a_copy_reads_every_shard_and_then_follows_them(lab):
    statement = "SELECT DISTINCT namespace FROM memories WHERE data LIKE 'The otter%'"
    rows = json.loads(run(lab, "sql", "--all", "--json", statement).stdout)["rows"]
    assert {"old", "early", "late"} <= {namespace for (namespace,) in rows}
    response = {"position": "", "has_more": True}
    while response["has_more"]:
        response = lab.client.call("copy", namespace=None, after=response["position"])
    for namespace in ("early", "late"):
        written = lab.client.remember("copied", namespace=namespace, collection="c")
        ids = []
        while written.id not in ids:
            after = response["position"]
            response = lab.client.call("copy", namespace=None, after=after, wait_ms=5000)
            ids += [change["id"] for change in response["changes"]]
        found = lab.client.call("copy_vectors", namespace=None, memory_ids=[written.id])
        assert [memory["id"] for memory in found["memories"]] == [written.id]


def test_a_copy_of_one_shard_is_not_continued_on_another(lab):
    for first, second in (("early", "late"), ("late", "early"), ("late", None)):
        position = lab.client.call("copy", namespace=first)["position"]
        with pytest.raises(LoreError, match="from another") as refusal:
            lab.client.call("copy", namespace=second, after=position)
        assert refusal.value.code == "OUT_OF_RANGE"


def test_a_switchover_or_a_stop_fails_no_write(lab):
    before = lab.leader(1)
    with ThreadPoolExecutor() as pool:
        switched = pool.submit(run, lab, "cluster", "switchover", 1)
        while not switched.done():
            lab.client.remember("meanwhile", namespace="late", collection="c")
    after = lab.leader(1)
    assert "takes writes" in switched.result().stdout and after != before
    assert (
        "must be an in-sync replica" in run(lab, "cluster", "switchover", 1, "--to", after).stderr
    )
    page = metrics(lab.hosts[after], METRICS_PORT)
    assert 'loredb_shard_writable{shard="1"} 1' in page
    assert 'loredb_shard_promotions_total{cause="switchover",shard="1"} 1' in page
    assert "fetching a snapshot" not in (lab.folder / f"{before}.log").read_text()


def test_a_backup_has_a_folder_for_each_shard(lab, tmp_path):
    assert run(lab, "backup", tmp_path / "all").returncode == 0
    assert "--shard" in run(lab, "backup", tmp_path / "all.tar").stderr
    assert (
        loredb("restore", tmp_path / "all/shard-1", "--data-dir", tmp_path / "data").returncode == 0
    )
    with Deployment(tmp_path).running() as restored:
        assert shard_of(Wire(restored.port).put("x")) == 1
        assert Wire(restored.port, agent_id="late").ids(query="otter")


def test_a_shard_that_cannot_be_safe_refuses_and_says_why(lab):
    leader = lab.leader(1)
    (replica,) = set(lab.shards[1]) - {leader}
    lab.kill(replica)
    wait_until(lambda: lab.status(1)["obstacle"], "the leader notices")
    with pytest.raises(LoreError, match="needs 1 in-sync replica to hold them, and has 0"):
        lab.client.remember("unsafe", namespace="late")
    assert lab.client.count(namespace="late") and run(lab, "cluster", "status").returncode == 1

    lab.kill(leader, how=signal.SIGTERM)
    shutil.rmtree(lab.folder / replica)
    lab.start(replica)
    wait_until(lambda: [n["name"] for n in lab.status(1)["nodes"]] == [replica], "it is back")
    with pytest.raises(LoreError, match="no node that has all of its writes is up"):
        lab.client.count(namespace="late")
    assert lab.client.stats()["missing_shards"] == [1]
    assert "shard 1 did not answer" in run(lab, "namespace", "list").stderr
    assert "shard 1" in lab.client.recall("otter").degraded_reasons[-1]
    assert "loredb_shards_without_leader 1" in metrics("127.0.0.1", lab.query_metrics_port)

    lab.start(leader)
    lab.settle()
    assert lab.client.search("otter", namespace="late")


def test_a_node_that_was_run_alone_sets_those_writes_aside(lab):
    (replica,) = set(lab.shards[1]) - {lab.leader(1)}
    lab.kill(replica)
    (alone := Deployment(lab.folder / "alone")).commands["flags"] = [
        f"--data-dir={lab.folder / replica}"
    ]
    with alone.running():
        Wire(alone.port, agent_id="late").put("while it was alone")
    lab.start(replica)
    wait_until(lambda: list((lab.folder / replica).glob("snapshots/set-aside-*")), "it is kept")
    lab.settle()
    assert files_holding(lab.folder / replica / "snapshots", b"while it was alone")
    assert not lab.client.search("alone", namespace="late")


def test_a_cluster_is_founded_again_on_its_data_once_etcd_is_lost(lab):
    lab.kill(*(names := list(lab.processes)))
    for name in ("etcd-0", "etcd-1", "etcd-2"):
        shutil.rmtree(lab.folder / name)
    lab.start(*names)
    wait_until(lambda: "has not been founded" in run(lab, "recall", "otter").stderr, "it says so")
    for shard, nodes in lab.shards.items():
        with pytest.raises(LoreError, match=f"shard {shard} has not been founded"):
            lab.client.remember("This must not make it a new namespace", namespace="late")
        # It waits for a person to say that its data is the latest.
        lab.kill(nodes[0])
        (lab.folder / nodes[0] / "loredb.node").unlink()
        lab.start(nodes[0])
        wait_until(lambda shard=shard: not lab.status(shard)["obstacle"], "it is founded")
    lab.settle()
    assert [shard_of(lab.client.search("otter", namespace=n)[0].id) for n in ("old", "late")] == [
        0,
        1,
    ]
