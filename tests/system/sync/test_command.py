"""`loredb sync`, and what it does when a server or a token is not as it should be."""

import json
import shutil
import signal
from base64 import b64encode

import pytest

from loredb.internal.sync_state_pb2 import SyncState
from loredb.v1.record_pb2 import Memory
from loredb_transfer.sync import progress
from tests.support import eventually, git, loredb
from tests.system.sync.places import Place, running


def test_it_says_what_it_has_done(laptop, bob, ann, link):
    bob.put("old")
    command = link(laptop, ann)
    assert command.run() == (
        0,
        f"From team: 1 added.\n{laptop.namespace} is the same on this server and team.\n",
    )
    bob.edit("old", data="theirs")
    laptop.edit("old", data="ours")
    assert "1 edit has crossed with another, and both are kept" in command.run()[1]
    laptop.put("new")
    reply = json.loads(command.run("--json")[1])
    assert (reply["sent"]["added"], reply["refused"]) == (1, [])


def test_it_follows_through_an_outage_and_ends_with_its_token(laptop, link, tmp_path):
    with running(tmp_path / "team", tokens=True) as team:
        root = Place(team, laptop.namespace, "root")
        made = root.call("token_add", namespace=laptop.namespace, scope="rw", name="cy")
        cy = Place(team, laptop.namespace, made["token"])
        command = link(laptop, cy)
        with command.start("--follow") as process:
            try:
                root.put("before")
                eventually(lambda: laptop.texts() == ["before"])
                assert "another `loredb sync` is running" in command.run()[1]
                team.kill()
                assert "trying again" in process.stderr.readline()
                laptop.put("meanwhile")
                team.start()
                eventually(lambda: len(Place(team, root.namespace, "root").texts()) == 2)
                Place(team, root.namespace, "root").call("token_revoke", id=made["id"])
                assert process.wait(30) == 1
                assert "loredb: team: " in process.stderr.read()
            finally:
                process.send_signal(signal.SIGKILL)


@pytest.mark.parametrize(("token", "words"), [("wrong", "token"), ("outsider", "no grant to read")])
def test_a_refused_token_loses_nothing(laptop, ann, link, token, words):
    command = link(laptop, ann)
    laptop.put("first")
    command.run()
    laptop.put("second")
    command.there = Place(ann.server, ann.namespace, token)
    code, output = command.run()
    assert code == 1
    assert output.startswith("loredb: team: ")
    assert words in output
    command.there = ann
    assert command.run()[0] == 0
    assert ann.texts() == ["first", "second"]


def test_a_token_that_only_reads_only_brings_memories_down(laptop, ann, link):
    ann.put("theirs")
    laptop.put("ours")
    command = link(laptop, Place(ann.server, ann.namespace, "reader"))
    assert "the token may not write to this namespace on team" in command.run()[1]
    assert (laptop.texts(), ann.texts()) == (["ours", "theirs"], ["theirs"])
    command.there = ann
    command.run()
    assert ann.texts() == ["ours", "theirs"]


def test_a_server_with_another_protocol_is_named(laptop, link, tmp_path):
    laptop.put("ours")
    with running(tmp_path / "newer", fault="Newer") as server:
        newer = Place(server, laptop.namespace)
        code, output = link(laptop, newer).run()
        assert (code, newer.texts()) == (1, [])
        assert "team runs LoreDB" in output
        assert "upgrade the older" in output
        items = laptop.call("sync_read", after="")["items"]
        assert newer.refusal("sync_write", protocol=1, items=items) == "NOT_READY"


def test_a_purge_is_not_undone_unasked(laptop, ann, root, link):
    command = link(laptop, ann)
    laptop.put("purged")
    command.run()
    root.call("purge")
    code, output = command.run()
    assert (code, ann.texts(), laptop.texts()) == (1, [], ["purged"])
    assert "team: the namespace was purged here" in output
    assert command.run("--refill")[0] == 0
    assert ann.texts() == ["purged"]


def test_a_restored_server_gets_back_what_it_lost(laptop, link, tmp_path):
    with running(tmp_path / "team") as server:
        team = Place(server, laptop.namespace)
        command = link(laptop, team)
        for text in ("edited", "erased"):
            team.put(text)
        command.sync()
        snapshot = team.call("snapshot")["snapshot"]
        team.edit("edited", data="edited since")
        team.put("made since")
        team.call("erase", id=team.id("erased"))
        command.sync()
        server.stop()
        server.data_dir.rename(tmp_path / "before")
        snapshot = snapshot.replace(str(server.data_dir), str(tmp_path / "before"))
        assert loredb("restore", snapshot, "--data-dir", server.data_dir).returncode == 0
        server.start()
        team.client.close()
        assert command.sync().started_again
        assert team.texts() == laptop.texts() == ["edited since", "made since"]


def test_a_replica_that_was_behind_gets_back_what_it_lost(laptop, link, tmp_path):
    with running(tmp_path / "team") as server:
        team = Place(server, laptop.namespace)
        command = link(laptop, team)
        team.put("early")
        command.sync()
        server.stop()
        shutil.copytree(server.data_dir, tmp_path / "replica")
        server.start()
        laptop.put("sent, and lost")
        command.sync()
        watched = team.call("changes")["position"]

        server.stop()
        shutil.rmtree(server.data_dir)
        (tmp_path / "replica").rename(server.data_dir)
        server.start()
        since = [f"since {number}" for number in range(9)]  # which take the lost sequences
        for text in since:
            team.put(text)
        assert team.refusal("changes", after=watched) == "OUT_OF_RANGE"
        assert command.sync().started_again
        assert team.texts() == laptop.texts() == ["early", "sent, and lost", *since]


def test_going_back_in_time_deletes_nothing_elsewhere(laptop, link, tmp_path):
    with running(tmp_path / "team") as server:
        team = Place(server, laptop.namespace)
        command = link(laptop, team)
        team.put("early")
        command.sync()
        moment = team["early"]["updated"]
        team.put("late")
        command.sync()
        snapshot = team.call("snapshot")["snapshot"]
        earlier = tmp_path / "earlier"
        restored = loredb("restore", snapshot, "--data-dir", earlier / "data", "--at", moment)
        assert restored.returncode == 0, restored.stderr
    with running(earlier) as server:
        team = Place(server, laptop.namespace)
        link(laptop, team).sync()
        assert team.texts() == laptop.texts() == ["early", "late"]


def test_a_quota_holds_up_only_what_does_not_fit(laptop, link, tmp_path, monkeypatch):
    monkeypatch.setattr(progress, "MAX_PENDING", 2)
    limits = {"tenant_max_records": 2, "admin_only_bulk_delete": True}
    with running(tmp_path / "team", tokens=True, **limits) as server:
        ann = Place(server, laptop.namespace, "ann")
        sync = link(laptop, ann).sync
        for text in "abcde":
            laptop.put(text)
        assert "--tenant-max-records" in sync().refused[0][1]
        assert ann.texts() == ["a", "b"]
        laptop.call("erase", id=laptop.id("a"))
        for text in "bc":
            laptop.call("delete", id=laptop.id(text))
        sync()
        ((_, reason),) = sync().refused
        assert "lets only admins erase" in reason
        assert ann.texts() == ["d", "e"]


def test_a_repository_that_is_imported_on_both_sides_is_there_once(laptop, ann, link, tmp_path):
    repository = tmp_path / "repository"
    git(repository, "init")

    def commit(text):
        (repository / "guide.md").write_text(f"# Guide\n\n## Queues\n\n{text}\n")
        git(repository, "add", ".")
        git(repository, "commit", "-m", f"Say so, because it has changed: {text}")

    def import_to(place):
        where = ["--port", place.server.port, "-n", place.namespace]
        token = ["--token", place.token] if place.token else []
        done = loredb("import", repository, *where, *token, XDG_STATE_HOME=tmp_path)
        assert done.returncode == 0, done.stderr

    sync = link(laptop, ann).sync
    commit("Jobs wait in Redis until a worker is free to take them.")
    import_to(ann)
    import_to(laptop)
    sync()
    assert len(laptop.texts()) == len(ann.texts()) == 2
    commit("Jobs wait in SQS until a worker is free to take them.")
    for place in (laptop, ann):
        import_to(place)
        sync()
        assert len(laptop.texts()) == 3
        assert laptop.texts() == ann.current_texts()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"uid": "nothing"}, "uid: "),
        ({"collection": "_tokens"}, "collection: "),
        ({"state": b64encode(b"\xff").decode()}, "state: "),
        ({"state": ""}, "type: "),
    ],
)
def test_a_bad_item_is_refused_alone(ann, change, words):
    state = SyncState(memory=Memory(type="MEMORY_TYPE_SEMANTIC", data="good"))
    good = {"uid": "0" * 32, "state": b64encode(state.SerializeToString()).decode()}
    bad, stored = ann.call("sync_write", protocol=1, items=[good | change, good])["results"]
    assert (bad["outcome"], stored["outcome"]) == ("refused", "added")
    assert bad["reason"].startswith(words)
    assert ann.call("sync_erase", ids=[stored["id"]])["kept"] == []
    assert ann.texts() == ["good"]  # as no server has erased it
    assert ann.refusal("sync_read", after="0.0.0/x") == "INVALID_REQUEST"
