"""A server of the last release is filled, and then upgraded where it stands."""

import subprocess

import pytest

from bench.harness.deployment import Deployment, clean_environment
from bench.speed.builds import CHECKOUT, PROGRAM
from loredb import __version__
from tests.frozen.recording import KEY, differences
from tests.support import Wire, eventually, loredb, wait_for_model

SETTINGS = {"embedding_dim": 4, "curate_sec": 0, "auth_token": "root"}
ANIMALS = ("otter", "heron", "badger", "newt")
FILLER = 2500  # enough that the release saves its index, which today's must not misread


def start(server, build, *names):
    server.program = PROGRAM
    server.environment |= build.environment
    server.start(*names)


def command_of(build, server, *arguments):
    """Run a build's own `loredb` as Ana."""
    variables = {"LOREDB_PORT": str(server.port), "LOREDB_TOKEN": "ana", "LOREDB_NAMESPACE": "shop"}
    environment = clean_environment(build.environment | variables)
    done = subprocess.run([*PROGRAM, *arguments], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def fill(server):
    root = Wire(server.port, token="root")
    for name, scope in (("ana", "rw"), ("ben", "rw"), ("reader", "ro"), ("gone", "rw")):
        added = root.ok("token_add", namespace="shop", name=name, new_token=name, scope=scope)
    root.ok("token_revoke", id=added["id"])

    ana = Wire(server.port, token="ana")
    orders = ana.put("Orders live in MySQL", tags=["db"], embedding=[1, 0, 0, 0])
    ana.ok("update", id=orders, data="Orders live in Postgres")
    ana.ok("relate", from_id=orders, to_id=ana.put("Refunds need transactions"), kind="because")
    ana.put("The lead works at A", key="employer")
    ana.put("The lead works at B", key="employer")
    ana.put("My review is on Friday", visibility="private")
    ana.ok("delete", id=ana.put("We deploy by hand"))
    ana.ok("erase", id=ana.put("The door code is 4711"))
    turn = {"id": "t1", "kind": "user", "text": "From now on, always lint before you commit."}
    ana.ok("capture", session_id="monday", turns=[turn])
    filler = [{"data": ANIMALS[n % 4], "embedding": [0, 1, n, 1]} for n in range(FILLER)]
    root.put_many(filler, agent_id="zoo")
    wait_for_model(server, "root")
    root.ok("snapshot", name="before")


def contents(server):
    """Everything that each user can read, with its history."""
    seen = {}
    for name, namespace in (("ana", "shop"), ("ben", "shop"), ("root", "zoo")):
        wire = Wire(server.port, token=name, agent_id=namespace)
        page = {"has_more": True, "cursor": 0}
        seen[name] = []
        while page["has_more"]:
            page = wire.ok("export", history=True, limit=1000, after_id=page["cursor"])
            seen[name] += page["records"]
    return seen


def assert_whole(server, before):
    eventually(lambda: Wire(server.port, token="ana").send("count")["ok"])
    assert list(differences(before, contents(server), same_clock=True)) == []
    wait_for_model(server, "root")

    ana = Wire(server.port, token="ana", track_usage=False)
    orders = before["ana"][0]["id"]
    assert ana.ids(embedding=[1, 0, 0, 0], top_k=1) == [orders]
    assert ana.ids(query="postgres") == [orders]
    by_meaning = ana.ids("recall", query="which database holds purchases?", deadline_ms=20_000)
    assert orders in by_meaning[:2]
    assert ana.ids(query="friday")
    assert not Wire(server.port, token="ben").ids(query="friday")
    assert not ana.ids(query="4711")
    assert Wire(server.port, token="reader").code("insert", type="semantic", data="x") != "OK"
    assert Wire(server.port, token="gone").code("count") == "UNAUTHORIZED"
    zoo = Wire(server.port, token="root", agent_id="zoo", track_usage=False)
    assert len(zoo.ids(query="newt", top_k=1000)) == FILLER // 4


@pytest.mark.parametrize("wiring", ["serve", "apart"])
def test_everything_opens_whole_after_each_restart(release, wiring, tmp_path):
    (secret := tmp_path / "secret").write_text(KEY)
    server = Deployment(tmp_path / "live", wiring, cluster_secret_file=secret, **SETTINGS)
    try:
        start(server, release)
        fill(server)
        before = contents(server)
        assert len(before["ana"]) > len(before["ben"]) > 3
        assert_whole(server, before)

        written = {}
        for name in server.commands:  # storage, then the query node, then the gateway
            assert server.stop(name) == [0]
            assert any((server.data_dir / "loredb.checkpoints").iterdir())
            start(server, CHECKOUT, name)
            assert_whole(server, before)
            log = Wire(server.port, token="root", agent_id="log")
            written[log.put(f"Upgraded {name}")] = f"Upgraded {name}"
            assert {each: log.get(each)["data"] for each in written} == written
        assert Wire(server.port).ok("ping")["version"] == __version__

        # Teammates upgrade their own machines later.
        command_of(release, server, "remember", "We ship on Tuesdays")
        assert "We ship on Tuesdays" in command_of(release, server, "recall", "when do we ship?")
        assert set(server.stop()) == {0}
    finally:
        server.kill()
    assert loredb("verify", server.data_dir).returncode == 0

    restored = Deployment(tmp_path / "restored", "serve", **SETTINGS)
    snapshot = server.data_dir / "snapshots/before"
    assert loredb("restore", snapshot, "--data-dir", restored.data_dir).returncode == 0
    with restored.running():
        assert_whole(restored, before)
