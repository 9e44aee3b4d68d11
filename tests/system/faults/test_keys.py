"""Rotating the encryption key."""

import shutil
import signal
from typing import get_args

import pytest

from bench.harness.deployment import free_port
from loredb_storage.backup.verify import verify
from loredb_storage.disk.codec import EncryptingCodec
from loredb_storage.disk.crash_points import Point
from tests.support import Wire, eventually, loredb, missing

OLD, NEW = "ab" * 32, "cd" * 32


@pytest.fixture
def key(tmp_path):
    (path := tmp_path / "key").write_text(OLD)
    return path


def refusal(server, **environment):
    command = *server.commands["flags"], "--port", server.port
    return loredb(*command, **server.environment | environment)


def test_data_and_backups_move_to_the_first_key_of_the_file(launch, key):
    wire = Wire((server := launch(encryption_key_file=key)).port)
    stored = {wire.put("under the old key", key="first"): "under the old key"}
    snapshot = wire.ok("snapshot", name="earlier")["snapshot"]
    server.kill()

    key.write_text(NEW)
    assert "list the old one after the new" in refusal(server).stderr
    key.write_text(f"{NEW}\r\n# until June:\r\n{OLD}\r\n")
    server.start()
    assert "still have an earlier key: earlier" in server.log.read_text()
    stored[Wire(server.port).put("under the new key")] = "under the new key"
    server.stop()

    (restored := launch(encryption_key_file=key)).stop()
    shutil.rmtree(restored.data_dir)
    done = loredb("restore", snapshot, "--data-dir", restored.data_dir, **server.environment)
    assert done.returncode == 0, done.stderr
    assert verify(restored.data_dir, EncryptingCodec(bytes.fromhex(OLD))).faults == []
    restored.start()
    assert Wire(restored.port).ids() == [1]

    key.write_text(OLD)
    assert "is encrypted with the key" in refusal(server).stderr
    key.write_text(NEW)
    assert loredb("verify", server.data_dir, "--encryption-key-file", key).returncode == 0
    server.start()
    assert missing(server, stored) == []
    wire = Wire(server.port)
    assert (wire.ok("get", key="first")["record"]["id"], wire.ids(query="old")) == (1, [1])


@pytest.mark.parametrize("point", [p for p in get_args(Point) if p.startswith("migration")])
def test_a_rotation_resumes(launch, key, point):
    wire = Wire((server := launch(encryption_key_file=key)).port)
    wire.put_many([{"data": "text"}] * 600)
    server.stop()
    key.write_text(f"{NEW}\n{OLD}")
    assert refusal(server, LOREDB_CRASH_AT=point).returncode == -signal.SIGKILL
    if point == "migration:copying":  # the old key is taken away too soon
        key.write_text(NEW)
        assert "list the old one" in refusal(server).stderr
        key.write_text(f"{NEW}\n{OLD}")
    server.start()
    server.stop()
    report = verify(server.data_dir, EncryptingCodec(bytes.fromhex(NEW)))
    assert (report.memories, report.faults) == (600, [])


@pytest.mark.parametrize("order", [(0, 1), (1, 0)], ids=["primary first", "replica first"])
def test_replication_goes_on_while_nodes_rotate_in_turn(launch, key, order):
    shared = {"replication_token": "t", "encryption_key_file": key}
    primary = launch(replication_port=(port := free_port()), **shared)
    replica = launch(replicate_from=f"localhost:{port}", **shared)
    stored = {Wire(primary.port).put("before"): "before"}
    eventually(lambda: not missing(replica, stored))
    key.write_text(f"{NEW}\n{OLD}")
    for server in ((primary, replica)[each] for each in order):
        server.stop()
        server.start()
        stored[Wire(primary.port).put("meanwhile")] = "meanwhile"
        eventually(lambda: not missing(replica, stored))
    assert replica.log.read_text().count("fetching a snapshot") == 1
    replica.stop()
    assert verify(replica.data_dir, EncryptingCodec(bytes.fromhex(NEW))).faults == []
