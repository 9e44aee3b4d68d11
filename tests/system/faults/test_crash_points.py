"""A death at each named point. A point that is never reached fails its test."""

import signal
from contextlib import suppress
from typing import get_args

import pytest

from loredb_storage.backup.verify import verify
from loredb_storage.disk.codec import Codec
from loredb_storage.disk.crash_points import Point
from tests.support import Wire, eventually, files_holding, loredb, missing


def points(*groups):
    return pytest.mark.parametrize("point", [p for p in get_args(Point) if p.startswith(groups)])


def crash(server, point, operation, /, **fields):
    server.stop()
    server.environment["LOREDB_CRASH_AT"] = point
    server.start()
    with suppress(OSError, ValueError):
        Wire(server.port).send(operation, **fields)
    assert server.processes["flags"].wait(60) == -signal.SIGKILL
    del server.environment["LOREDB_CRASH_AT"]
    assert verify(server.data_dir, Codec()).faults == []
    server.start()
    return Wire(server.port)


def test_every_point_is_covered():
    groups = {point.split(":")[0] for point in get_args(Point)}
    assert groups == {"commit", "checkpoint", "erasure", "snapshot", "migration", "restore"}


@points("commit", "checkpoint")
def test_a_batch_is_whole_or_absent_and_a_retry_stores_it_once(launch, point):
    before = {Wire((server := launch()).port).put("before"): "before"}
    batch = {"records": [{"type": "semantic", "data": "word"}] * 1000, "idempotency_key": "k"}
    wire = crash(server, point, "insert", **batch)
    assert wire.ok("count")["count"] == (1 if point.endswith("before-write") else 1001)
    wire.ok("insert", **batch)
    assert (len(wire.ids(query="word", top_k=1000)), wire.ok("count")["count"]) == (1000, 1001)
    assert missing(server, before) == []


@points("erasure")
@pytest.mark.parametrize("operation", ["purge", "erase"])
def test_an_erasure_is_finished_after_a_restart(launch, point, operation):
    wire = Wire((server := launch()).port)
    kept, _ = {wire.put("kept"): "kept"}, wire.put("doomed", agent_id="a", tags=["t"])
    which = {"tags": ["t"]} if operation == "erase" else {}
    wire = crash(server, point, operation, agent_id="a", **which)
    assert wire.ok("count", agent_id="a")["count"] == 0
    eventually(lambda: not files_holding(server.data_dir, b"doomed"))
    assert missing(server, kept) == []


@points("snapshot")
def test_a_snapshot_that_has_its_name_is_whole(launch, point):
    wire = Wire((server := launch()).port)
    wire.put("one")
    wire.ok("snapshot", name="daily")
    wire.put("two")
    crash(server, point, "snapshot", name="daily")
    (snapshot,) = (server.data_dir / "snapshots").iterdir()
    report = verify(snapshot, Codec())
    assert (snapshot.name, report.memories, report.faults) == ("daily", 1, [])


@points("migration")
def test_encrypting_resumes(launch, tmp_path, point):
    wire = Wire((server := launch()).port)
    stored = dict.fromkeys(wire.put_many([{"data": "plain text"}] * 1000), "plain text")
    server.stop()
    (key := tmp_path / "key").write_text("ab" * 32)
    command = *server.commands["flags"], "--encryption-key-file", key, "--encrypt-migrate"
    assert loredb(*command, LOREDB_CRASH_AT=point).returncode == -signal.SIGKILL
    if point in get_args(Point)[::2]:  # otherwise the server finishes it
        assert loredb(*command).returncode == 0
    server.start(flags=["--encryption-key-file", str(key)])
    assert missing(server, stored) == files_holding(server.data_dir, b"plain") == []


@points("restore")
def test_a_restore_installs_all_or_nothing(launch, tmp_path, point):
    (wire := Wire(launch().port)).put("one")
    command = "restore", wire.ok("snapshot")["snapshot"], "--data-dir", tmp_path / "new"
    assert loredb(*command, LOREDB_CRASH_AT=point).returncode == -signal.SIGKILL
    assert loredb(*command).returncode == 0
    assert verify(tmp_path / "new", Codec()).memories == 1
