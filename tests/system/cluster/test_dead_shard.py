"""A shard that is down takes nothing with it but its own namespaces."""

import signal
import time

import httpx
import pytest

from bench.cluster.lab import METRICS_PORT, Lab
from bench.harness.waiting import wait_until
from loredb.model.ids import shard_of
from loredb_client import Client, LoreError
from loredb_query.routing.token_copies import ENTRIES_PER_WRITE
from tests.support import Wire

TOKENS = ("kept", "revoked")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Two shards of one node each. The second joins when there are tokens already."""
    lab = Lab(tmp_path_factory.mktemp("dead"), auth_token="root", metrics_port=METRICS_PORT)
    with lab.running():
        lab.client = Client(port=lab.port, token="root", timeout_s=20)
        lab.add_shard(1, "--min-replicas=0")
        lab.settle()
        lab.client.remember("The otter is on the first shard", namespace="on-0")
        lab.token_ids = {name: add_token(lab, name) for name in TOKENS}
        for number in range(ENTRIES_PER_WRITE + 1):  # more than one write of a copy holds
            add_token(lab, f"other-{number}")
        lab.add_shard(1, "--min-replicas=0")
        lab.settle()
        assert shard_of(lab.client.remember("The otter is here", namespace="on-1").id) == 1
        log = lab.folder / "query.log"
        wait_until(lambda: "shard 1 has a new copy" in log.read_text(), "the tokens are copied")
        yield lab


def add_token(lab, secret):
    return Wire(lab.port, token="root").ok("token_add", new_token=secret, scope="admin")["id"]


def stop_shard(lab, shard):
    lab.kill(*lab.shards[shard])
    wait_until(lambda: not lab.status(shard)["nodes"], "its lease has ended")


def start_shard(lab, shard):
    lab.start(*lab.shards[shard])
    lab.settle()


def use_fully(lab, namespace):
    wire = Wire(lab.port, token="kept", agent_id=namespace)
    assert wire.ids(query="nothing matches this") == wire.ids("list_memories", type="working") == []
    added = wire.put("A beaver came too", key="beaver")
    assert wire.ids(query="beaver") == wire.ids("recall", query="beaver") == [added]
    turns = [{"id": "1", "kind": "user", "text": "Please make the parser stream its rows."}]
    wire.ok("capture", session_id="s", turns=turns)
    for operation in ("briefing", "count", "export", "curate", "conflicts", "report", "changes"):
        wire.ok(operation)
    wire.ok("erase", id=added)
    review_a_personal_note(wire, f"{namespace}-personal")
    return shard_of(added)


def review_a_personal_note(wire, personal):
    """Its turn is in a project that it does not name, and so is looked for on every shard."""
    turns = [{"id": personal, "kind": "user", "text": "I prefer short answers without a summary."}]
    wire.ok("capture", session_id=personal, turns=turns, personal_namespace=personal)
    (note,) = wire.ok("review", agent_id=personal)["notes"]
    assert "short answers" in note["support"][0]["quotations"][0]["text"]


@pytest.mark.parametrize(("dead", "living"), [(1, 0), (0, 1)])
def test_the_other_serves_its_namespaces_and_takes_new_ones(lab, dead, living):
    stop_shard(lab, dead)
    assert use_fully(lab, f"on-{living}") == use_fully(lab, f"new-without-{dead}") == living
    with pytest.raises(LoreError, match=f"shard {dead} has no leader"):
        lab.client.count(namespace=f"on-{dead}")
    start_shard(lab, dead)


def test_no_request_fails_while_a_silent_shard_0_keeps_its_lease(lab):
    wire = Wire(lab.port, token="kept", agent_id="on-1")
    lab.send(signal.SIGSTOP, *lab.shards[0])
    time.sleep(1)  # until the gateway must ask again
    assert wire.ids(query="otter")
    assert shard_of(wire.put("new", agent_id="new-while-silent")) == 1
    assert lab.status(0)["nodes"]
    lab.send(signal.SIGCONT, *lab.shards[0])
    lab.settle()


def test_new_processes_sign_users_in_without_shard_0_and_know_what_was_revoked(lab):
    lab.client.call("token_revoke", id=lab.token_ids["revoked"])
    add_token(lab, "latest")
    stop_shard(lab, 0)
    lab.kill("query", "gateway")
    lab.start("query", "gateway")
    wait_until(lambda: lab.client.count(namespace="on-1"), "they serve")
    codes = [
        Wire(lab.port, token=token, agent_id="on-1").code("count")
        for token in (*TOKENS, "latest", f"other-{ENTRIES_PER_WRITE}", None)
    ]
    assert codes == ["OK", "UNAUTHORIZED", "OK", "OK", "UNAUTHORIZED"]
    ready = httpx.get(f"http://127.0.0.1:{METRICS_PORT}/readyz", trust_env=False)
    assert ready.status_code == 200
    start_shard(lab, 0)


def test_a_copy_that_missed_a_revocation_is_never_used(lab):
    stop_shard(lab, 1)
    lab.client.call("token_revoke", id=lab.token_ids["kept"])
    lab.kill(*lab.shards[0], "gateway")
    lab.start(*lab.shards[1], "gateway")

    def refusal():
        with Client(port=lab.port, token="kept") as client, pytest.raises(LoreError) as raised:
            client.count(namespace="on-1")
        return str(raised.value)

    wait_until(lambda: "tokens cannot be checked: shard 0 has no leader" in refusal(), "it says so")
    wait_until(lambda: "in epoch 3" in (lab.folder / "node-1a.log").read_text(), "shard 1 is led")
    assert "tokens cannot be checked" in refusal()
    start_shard(lab, 0)
    assert "revoked" in refusal()
