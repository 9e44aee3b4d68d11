"""Snapshots, backups, restores and format upgrades."""

import json
import shutil
import time
from pathlib import Path

import httpx
import pytest

from loredb.model.errors import StartupError
from loredb.model.limits import DAY_MS
from loredb_storage.backup.restore import restore
from loredb_storage.backup.verify import verify
from loredb_storage.config import StorageConfig
from loredb_storage.disk.codec import Codec
from loredb_storage.disk.database import Database
from tests.storage.harness import Store
from tests.support import Wire, flip_a_bit, loredb, missing


@pytest.fixture
def restored(launch):
    def start(*arguments):
        (server := launch()).stop()
        shutil.rmtree(server.data_dir)
        done = loredb(*arguments, "--data-dir", server.data_dir, LOREDB_EMBEDDING_DIM=4)
        assert done.returncode == 0, done.stderr
        assert verify(server.data_dir, Codec()).faults == []
        server.start()
        return server

    return start


def test_a_snapshot_is_as_aegisdbs(launch, restored, tmp_path):
    wire = Wire((server := launch()).port)
    stored = {wire.put("one"): "one"}
    wire.ok("delete", id=wire.put("gone"))
    reply = wire.ok("snapshot", name="daily")
    wire.put("later")
    manifest = json.loads(
        (snapshot := Path(reply["snapshot"])).joinpath("manifest.json").read_text()
    )
    assert snapshot == server.data_dir / "snapshots/daily"
    expected = {"format": 1, "embedding_dim": 4, "record_count": 1, "next_id": 3}
    assert (expected | {"log_size": reply["log_size"]}).items() <= manifest.items()
    assert {wire.code("snapshot", name=name) for name in ("", "..", "a/b", "a\\b")} == {
        "INVALID_REQUEST"
    }

    (on_it := launch()).stop()
    on_it.commands["flags"] = ["--data-dir", str(snapshot)]
    on_it.start()
    assert missing(on_it, stored) == []
    on_it.stop()
    assert Wire(restored("--restore", snapshot).port).put("next") == 3
    for flags, cause in (
        (["--restore", snapshot, "--data-dir", tmp_path / "new"], "--embedding-dim 4"),
        (["--restore", tmp_path, "--data-dir", tmp_path / "new"], "not a snapshot"),
        (["restore", snapshot, "--data-dir", on_it.data_dir], "already holds a database"),
    ):
        done = loredb(*flags)
        assert (done.returncode, cause in done.stderr) == (1, True)
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(("wiring", "name"), [("flags", "folder"), ("apart", "backup.tar")])
def test_a_backup_under_load_holds_all_acknowledged_before_it(
    launch, restored, tmp_path, write_until, wiring, name
):
    server = launch(wiring=wiring)
    before = dict.fromkeys(Wire(server.port).put_many([{"data": "x" * 2000}] * 1000), "x" * 2000)

    def back_up():
        assert loredb("backup", tmp_path / name, "--port", server.port).returncode == 0
        server.kill()

    write_until(server, 20, back_up)
    assert list((server.data_dir / "snapshots/.staging").iterdir()) == []
    assert "Sound" in loredb("verify", tmp_path / name).stdout
    assert missing(restored("restore", tmp_path / name), before) == []


def test_old_backups_are_pruned_and_a_damaged_one_is_refused(launch, tmp_path):
    Wire(port := launch().port).put("precious")
    loredb("backup", old := tmp_path / "all/backup-20200101T000000Z", "--port", port)
    assert loredb("verify", old).returncode == 0
    loredb("backup", old.parent, "--keep", 1, "--port", port)
    (backup,) = old.parent.iterdir()
    assert "exists" in loredb("backup", backup, "--port", port).stderr
    tables = backup.glob("loredb.db/*.sst")
    flip_a_bit(next(each for each in tables if b"precious" in each.read_bytes()), b"precious")
    assert "checksum" in loredb("verify", backup).stdout
    assert "damaged" in loredb("restore", backup, "--data-dir", tmp_path / "new").stderr
    wire = Wire(port)
    held = wire.ok("backup_start")["backup"]
    assert wire.code("backup_read", backup=held, file="../../../loredb.lock") == "NOT_FOUND"


def test_a_backup_in_the_same_second_as_the_last_gets_its_own_name(launch, tmp_path):
    port = launch().port
    loredb("backup", tmp_path / "earlier", "--port", port)
    for second in range(3):
        name = time.strftime("backup-%Y%m%dT%H%M%SZ", time.gmtime(time.time() + second))
        shutil.copytree(tmp_path / "earlier", tmp_path / "all" / name, dirs_exist_ok=True)
    assert loredb("backup", tmp_path / "all", "--keep", 1, "--port", port).returncode == 0
    (backup,) = (tmp_path / "all").iterdir()
    assert loredb("verify", backup).returncode == 0


def last_stored_s(server):
    page = httpx.get(f"http://127.0.0.1:{server.http_port}/metrics").text
    series = 'loredb_backup_last_success_timestamp_seconds{shard="0"} '
    return float(page.partition(series)[2].split()[0])


def test_the_metric_has_the_time_of_the_last_backup_that_was_stored(launch, tmp_path):
    wire = Wire((server := launch(wiring="serve")).port)
    wire.ok("snapshot")
    abandoned = wire.ok("backup_start")["backup"]
    wire.ok("backup_end", backup=abandoned)
    assert wire.code("backup_end", backup=abandoned, stored_backup_ms=1) == "NOT_FOUND"
    assert last_stored_s(server) == 0
    for name in ("folder", "backup.tar"):
        made = json.loads(loredb("backup", tmp_path / name, "--json", "--port", server.port).stdout)
        assert last_stored_s(server) == made["created_ms"] / 1000
    server.kill()
    server.start()
    assert last_stored_s(server) == made["created_ms"] / 1000


def test_a_restore_to_a_point_in_time(launch, restored):
    wire = Wire(launch().port)
    wire.ok("token_add", new_token="root")
    wire.defaults["token"] = "root"
    leaked = wire.ok("token_add", new_token="leaked")["id"]
    first, second = wire.put("v1", key="k", embedding=[1, 0, 0, 0]), wire.put("linked")
    wire.ok("relate", from_id=first, to_id=second, kind="then")
    then, at = wire.ok("history", id=first)["versions"], wire.ok("audit")["events"][0]["time"]
    time.sleep(0.01)
    wire.ok("update", id=first, data="v2")
    wire.ok("delete", type="semantic")
    wire.ok("token_revoke", id=leaked)
    last = wire.put("later", agent_id="later")

    back = Wire(restored("restore", wire.ok("snapshot")["snapshot"], "--at", at).port, token="root")
    assert back.ok("history", id=first)["versions"] == then
    assert back.ok("get", key="k")["record"]["data"] == "v1"
    assert back.ids("traverse", id=second, direction="in") == [second, first]
    assert (back.ids(), back.ids(embedding=[1, 0, 0, 0])) == ([first, second], [first])
    assert (back.put("next"), back.code("count", token="leaked")) == (last + 1, "UNAUTHORIZED")


@pytest.mark.parametrize("past_retention", [False, True])
def test_a_restore_to_too_early_a_time_names_the_earliest(tmp_path, past_retention):
    store = Store(source := tmp_path / "source", retention_days=1)
    _, gone = store.insert({"data": "kept"}, {"data": "gone"})
    earliest = store.now
    if past_retention:
        earliest = store.now = store.now + 1000
        store.write({"delete": {"id": gone}})
        store.now += DAY_MS
        store.until(lambda: not store.stats().tombstones)
    store.close()
    config = StorageConfig(tmp_path / "new", embedding_dim=4)
    with pytest.raises(StartupError, match=f"earliest usable time is 1970-.*--at {earliest}"):
        restore(source, config, at=earliest - 1)
    restore(source, config, at=earliest)
    assert verify(config.data_dir, Codec()).memories == 2 - past_retention


def test_an_upgrade_backs_up_first_and_checks_counts(tmp_path, monkeypatch):
    (store := Store(tmp_path)).insert({"data": "old spelling"})
    store.close()
    for module in ("directory", "migration"):
        monkeypatch.setattr(f"loredb_storage.disk.{module}.FORMAT_VERSION", 2)
    upgrades = {1: lambda _, value: value.replace(b"old spelling", b"new spelling")}
    monkeypatch.setattr("loredb_storage.disk.migration.UPGRADES", upgrades)
    with monkeypatch.context() as faulty, pytest.raises(StartupError, match="nothing was changed"):
        write = Database.write
        faulty.setattr(Database, "write", lambda db, items: write(db, dict([*items.items()][1:])))
        Store(tmp_path)
    store = Store(tmp_path)
    assert len(store.candidates(text="new", limit=1).ids) == 1
    store.close()

    monkeypatch.undo()
    assert verify(tmp_path / "snapshots/before-format-2", Codec()).memories == 1
    with pytest.raises(StartupError, match="is in format '2'"):
        Store(tmp_path)


@pytest.mark.parametrize("url", ["gs://bucket/loredb", "https://me:pw@host/x.tar", "me@host:/x"])
def test_a_url_is_refused_and_never_taken_for_a_folder(launch, tmp_path, monkeypatch, url):
    server = launch()
    snapshot = Wire(server.port).ok("snapshot")["snapshot"]
    (here := tmp_path / "here").mkdir()
    monkeypatch.chdir(here)
    for command in (
        ["backup", url, "--port", server.port],
        ["restore", url, "--data-dir", "new"],
        ["restore", snapshot, "--data-dir", url],
        ["verify", url],
        ["export", url, "--port", server.port],
        ["wiki", url, "--port", server.port],
        ["--restore", url],
        ["serve", "--data-dir", url],
    ):
        done = loredb(*command, COLUMNS=400)
        assert done.returncode and "must be a path on this machine" in done.stderr
        assert "pw@" not in done.stderr
    assert list(here.iterdir()) == []
