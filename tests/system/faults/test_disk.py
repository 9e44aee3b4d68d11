"""Power cuts, failed syncs, a full disk and damaged files, under a real server."""

import errno
import fcntl
import random
import resource
import shutil
import sys
import time
from contextlib import closing

import pytest

from loredb.runtime import syncing
from loredb_storage.disk.codec import Codec
from loredb_storage.disk.database import Database
from loredb_storage.disk.directory import write_durably
from tests.support import Wire, eventually, flip_a_bit, loredb, missing

WITHOUT_THE_SYNC = (
    "from loredb_storage.disk.database import Database; Database.sync = lambda _: None;"
    "from loredb_cli.main import main; main()"
)


@pytest.mark.parametrize("torn_bytes", [0, 30])
def test_a_power_cut_loses_no_acknowledged_write(on_faulty_disk, write_until, torn_bytes):
    (server := on_faulty_disk()).start()
    acknowledged = write_until(server, 200, lambda: server.cut_power(torn_bytes))
    server.start()
    assert missing(server, acknowledged) == []
    assert Wire(server.port).put("next") > max(acknowledged)


def test_that_test_fails_when_the_sync_is_removed(on_faulty_disk, write_until, monkeypatch):
    monkeypatch.setattr("bench.harness.deployment.LOREDB", [sys.executable, "-c", WITHOUT_THE_SYNC])
    (server := on_faulty_disk()).start()
    acknowledged = write_until(server, 200, server.cut_power)
    server.start()
    assert len(missing(server, acknowledged)) >= 200
    assert "acknowledged writes are lost" in server.log.read_text()


def test_batch_mode_loses_fewer_writes_than_a_batch(on_faulty_disk):
    (server := on_faulty_disk(durability="batch", fsync_batch=10)).start()
    wire = Wire(server.port)
    acknowledged = {wire.put(str(n)): str(n) for n in range(25)}
    server.cut_power()
    server.start()
    assert missing(server, acknowledged) == [21, 22, 23, 24, 25]


def test_interval_mode_syncs_by_itself_and_survives_a_kill_before_that(on_faulty_disk):
    (server := on_faulty_disk(durability="interval", fsync_interval_ms=10**9)).start()
    acknowledged = {Wire(server.port).put("one"): "one"}
    server.kill()
    server.start(flags=["--fsync-interval-ms", "50"])
    acknowledged[(wire := Wire(server.port)).put("two")] = "two"
    eventually(lambda: not wire.ok("stats")["log_flush_pending"])
    server.cut_power()
    server.start()
    assert missing(server, acknowledged) == []


@pytest.mark.parametrize("fault", ["failed sync", "full disk"])
def test_when_the_disk_fails_writes_are_refused_and_reads_go_on(on_faulty_disk, tmp_path, fault):
    (server := on_faulty_disk()).start()
    wire = Wire(server.port)
    acknowledged = {wire.put(text): text for text in ("kept " * 4000, "too")}
    if fault == "failed sync":
        (tmp_path / "failing").touch()
    else:
        resource.prlimit(server.processes["flags"].pid, resource.RLIMIT_FSIZE, (25_000, 25_000))
    first = wire.send("insert", type="semantic", data="refused " * 2000)["error"]
    (tmp_path / "failing").unlink(missing_ok=True)
    assert (first["code"], "may be lost" in first["message"]) == ("INTERNAL", True)
    assert wire.code("insert", type="semantic", data="refused") == "READ_ONLY"
    assert (wire.ids(query="kept refused"), missing(server, acknowledged)) == ([1], [])
    assert wire.ok("export", agent_id="any")["count"] == 0
    server.cut_power()
    server.start()
    assert missing(server, acknowledged) == []


# Runs a command with the folder $1 on a disk that has $2 bytes free, and that only it can see.
ON_A_FULL_DISK = """
data=$1; free=$2; shift 2
mv "$data" "$data.was" && mkdir "$data" && mount -t tmpfs -o size=32m none "$data" || exit
cp -a "$data.was/." "$data"
cat /dev/zero >"$data/filler" 2>/dev/null
truncate --size="-$free" "$data/filler"
exec "$@"
"""


@pytest.mark.skipif(sys.platform != "linux", reason="a disk of its own needs Linux")
@pytest.mark.parametrize(("free_bytes", "flags"), [(0, ["--read-only"]), (300_000, [])])
def test_it_starts_on_a_full_disk_and_serves_reads(launch, tmp_path, free_bytes, flags):
    wire = Wire((server := launch()).port, agent_id="shop")
    texts = [f"memory {n} " + "x" * 900 for n in range(1200)]
    stored = dict(zip(wire.put_many([{"data": text} for text in texts]), texts, strict=True))
    server.kill()
    own_disk = ["unshare", "--mount", "--map-root-user", "sh", "-c", ON_A_FULL_DISK, "-"]
    usual = server.program
    server.program = [*own_disk, str(server.data_dir), str(free_bytes), *usual]
    server.start(flags=flags)

    wire = Wire(server.port, agent_id="shop")
    assert wire.code("insert", type="semantic", data="refused") == "READ_ONLY"
    assert (missing(server, stored), wire.ids(query="77")) == ([], [78])
    assert (
        loredb("export", tmp_path / "all.jsonl", "--port", server.port, "-n", "shop").returncode
        == 0
    )
    assert "memory 1199 " in (tmp_path / "all.jsonl").read_text()
    assert "make room, and restart" in server.log.read_text()

    inside = f"/proc/{server.processes['flags'].pid}/root{server.data_dir}"
    shutil.copytree(inside, server.data_dir, dirs_exist_ok=True)
    assert server.stop() == [0]
    server.program = usual
    server.start()
    assert (missing(server, stored), Wire(server.port).put("with room again")) == ([], 1201)


def test_where_fsync_leaves_bytes_in_the_drives_cache_that_is_emptied_too(tmp_path, monkeypatch):
    """macOS is imitated: this shows the calls that are made, and not what a drive does."""
    commands, failures = [], []

    def control(_, command):
        commands.append(command)
        if failures:
            raise OSError(failures.pop(), "failed")

    monkeypatch.setattr(syncing, "FULL_SYNC", 51)
    monkeypatch.setattr(fcntl, "fcntl", control)
    write_durably(tmp_path / "label", b"1")
    assert commands == [51, 51]  # the file, and its folder
    with closing(Database(tmp_path / "db", Codec())) as database:
        database.write({b"key": b"value"})
        database.sync()
        assert len(commands) == 3
        failures += [errno.EIO, errno.ENOTSUP]
        database.sync()  # such a file system has nothing better than fsync
        with pytest.raises(OSError, match="failed"):
            database.sync()


def test_garbage_after_the_last_write_is_dropped(launch):
    acknowledged = {Wire((server := launch()).port).put("kept"): "kept"}
    server.kill()
    with max(server.data_dir.glob("loredb.db/*.log")).open("ab") as log:
        log.write(b"\1\2\3\4\x10\0\1" + bytes(range(40)))
    server.start()
    assert missing(server, acknowledged) == []


@pytest.mark.parametrize("suffix", ["log", "sst"])
def test_damage_is_reported_and_the_rest_can_be_saved(launch, tmp_path, suffix):
    server, saved = launch(), launch()
    wire = Wire(server.port)
    texts = {wire.put(text := f"memory {n} " + "x" * 900, key=str(n)): text for n in range(200)}
    server.kill()
    if suffix == "sst":
        server.start()
        server.stop()
    (path,) = (
        p for p in server.data_dir.glob(f"loredb.db/*.{suffix}") if b"memory 99 " in p.read_bytes()
    )
    flip_a_bit(path, b"memory 99 ")

    assert (checked := loredb("verify", server.data_dir)).returncode == 1
    assert "--salvage" in checked.stdout
    if suffix == "log":
        refusal = loredb(*server.commands["flags"], "--embedding-dim", 4, "--port", server.port)
        assert "101 acknowledged writes" in refusal.stderr
    else:
        server.start()
        wire = Wire(server.port)
        for reply in (wire.send("get", id=100), wire.send("count")):
            assert "damaged" in reply["error"]["message"]
        assert wire.get(1)["data"] == texts[1]
        server.stop()

    saved.stop()
    saved.data_dir.rename(tmp_path / "unused")
    salvage = loredb("restore", server.data_dir, "--data-dir", saved.data_dir, "--salvage")
    assert "Lost: " in salvage.stderr
    assert loredb("verify", saved.data_dir).returncode == 0
    saved.start()
    lost, wire = missing(saved, texts), Wire(saved.port)
    assert 100 in lost and len(lost) < 40
    assert wire.ok("count")["count"] == 200 - len(lost)
    assert (wire.ok("get", key="199")["record"]["id"], wire.put("new")) == (200, 201)


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_two_hundred_kills_under_load(on_faulty_disk, write_until):
    server, chance, everything = on_faulty_disk(checkpoint_sec=1), random.Random(1), {}
    for _ in range(200):
        server.start()

        def crash():
            time.sleep(chance.random() * chance.choice([0.05, 0.05, 0.05, 1.5]))
            server.cut_power(chance.randrange(200)) if chance.random() < 0.5 else server.kill()

        acknowledged = write_until(server, 10, crash)
        assert not acknowledged.keys() & everything.keys()
        everything |= acknowledged
    assert loredb("verify", server.data_dir).returncode == 0
    server.start()
    assert missing(server, everything) == []
    assert Wire(server.port).ok("count")["count"] >= len(everything)
