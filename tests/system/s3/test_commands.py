"""backup, restore and verify against a real object store, run as a user would run them."""

import io
import json
import os
import signal
import socket
import subprocess
from base64 import b64encode

import pytest

from bench.harness.deployment import LOREDB, Deployment, clean_environment, free_port
from loredb.model.limits import MIB
from loredb_cli.backups.dated import latest_whole
from tests.support import Wire, loredb, missing
from tests.system.s3.store import BUCKET


def succeeds(*arguments, **environment):
    done = loredb(*arguments, **environment)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal(*arguments, **environment):
    done = loredb(*arguments, **environment)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    return done.stderr


def test_an_encrypted_backup_of_several_parts_is_restored(launch, bucket, tmp_path):
    (key := tmp_path / "key").write_text(succeeds("gen-key"))
    with_key = f"--encryption-key-file={key}"
    wire = Wire((server := launch(with_key)).port)
    texts = ["precious", *(b64encode(os.urandom(MIB // 2)).decode() for _ in range(15))]
    stored = {wire.put(text): text for text in texts}

    made = json.loads(succeeds("backup", bucket, "--port", server.port, "--json"))
    assert made["backup"] == str(bucket)
    sizes = bucket.sizes()
    assert sizes.keys() == {*made["files"], "manifest.json"}
    assert max(sizes.values()) > 8 * MIB  # which boto3 sends in parts
    assert not any(b"precious" in bucket.read(name, size + 1) for name, size in sizes.items())

    restored = Deployment(tmp_path / "restored", embedder="none", embedding_dim=4)
    assert "key" in refusal("restore", bucket, "--data-dir", restored.data_dir)
    (restored.data_dir / "loredb.unpacking-killed").mkdir()
    succeeds("restore", bucket, "--data-dir", restored.data_dir, with_key)
    assert not list(restored.data_dir.glob("loredb.unpacking-*"))
    with restored.running(with_key):
        assert missing(restored, stored) == []


def test_keep_leaves_the_latest_and_a_restore_is_told_which_that_is(source, bucket):
    back_up = "backup", bucket, "--keep=2", "--json", "--port", source.port
    _, *kept = (json.loads(succeeds(*back_up))["backup"] for _ in range(3))
    assert {f"{bucket}/{name.partition('/')[0]}" for name in bucket.sizes()} == set(kept)
    assert refusal("verify", bucket).endswith(f"The latest is {kept[-1]}\n")
    assert "Sound: 1 memories" in succeeds("verify", f"{kept[0]}/")
    assert "exists" in refusal("backup", kept[0], "--port", source.port)


def test_damage_in_the_store_is_found(source, bucket, tmp_path):
    succeeds("backup", bucket, "--port", source.port)
    table = next(name for name in bucket.sizes() if name.endswith(".sst"))
    bucket.write(table, io.BytesIO(bucket.read(table, MIB)[::-1]))
    assert "checksum" in refusal("restore", bucket, "--data-dir", tmp_path / "new")
    bucket.remove([table])
    assert f"{table} is missing" in loredb("verify", bucket).stdout


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=lambda how: how.name)
def test_a_command_that_is_ended_midway_leaves_no_backup(source, bucket, how):
    succeeds("backup", bucket, "--keep=1", "--port", source.port)
    good = latest_whole(bucket)
    before = bucket.sizes()
    with socket.create_server(("127.0.0.1", 0)) as relay:
        relay.settimeout(60)
        command = [*LOREDB, "backup", str(bucket), "--keep=1", f"--port={relay.getsockname()[1]}"]
        with (
            subprocess.Popen(command, env=clean_environment()) as process,
            relay.accept()[0] as connection,
        ):
            relay_until_the_third_read(connection, Wire(source.port))
            during = bucket.sizes()
            process.send_signal(how)
            relay.close()
    assert len(during) > len(before) + 1
    assert process.returncode != 0
    assert latest_whole(bucket) == good
    if how == signal.SIGTERM:
        assert bucket.sizes() == before
    else:
        assert "unfinished" in refusal("verify", bucket / max(bucket.folders()))


def relay_until_the_third_read(connection, wire):
    reads = 0
    with connection.makefile("rb") as lines:
        for line in lines:
            reads += b"backup_read" in line
            if reads == 3:
                wire.ok("backup_end", backup=json.loads(line)["backup"])
                return
            connection.sendall(json.dumps(wire.raw(line)).encode() + b"\n")


@pytest.mark.parametrize(
    ("environment", "advice"),
    [
        ({"AWS_ACCESS_KEY_ID": "nobody"}, "does not know the access key"),
        ({"AWS_SECRET_ACCESS_KEY": "hunter2"}, "the secret key is wrong"),
        ({"AWS_ACCESS_KEY_ID": "reader", "AWS_SECRET_ACCESS_KEY": "reader"}, "access is denied"),
        ({"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "no credentials were found"),
        ({"AWS_SECRET_ACCESS_KEY": ""}, "missing: AWS_SECRET_ACCESS_KEY"),
        ({"AWS_ENDPOINT_URL": "http://127.0.0.1:{unused}"}, "does not answer"),
        ({"AWS_ENDPOINT_URL": "127.0.0.1:{unused}"}, "Invalid endpoint"),
    ],
)
def test_a_wrong_setting_is_named(source, bucket, environment, advice):
    environment = {name: value.format(unused=free_port()) for name, value in environment.items()}
    said = refusal("backup", bucket, "--port", source.port, AWS_MAX_ATTEMPTS=1, **environment)
    assert advice in said
    assert "hunter2" not in said
    assert bucket.sizes() == {}


@pytest.mark.parametrize(
    ("url", "advice"),
    [(f"s3://{BUCKET}", "AWS_ENDPOINT_URL is a store's"), ("s3://metrics", "is not S3's")],
)
def test_an_endpoint_that_is_no_store_is_named(source, url, advice):
    endpoint = f"http://127.0.0.1:{source.http_port}"  # which has a page /metrics, and no /backups
    assert advice in refusal("verify", url, AWS_ENDPOINT_URL=endpoint, AWS_MAX_ATTEMPTS=1)


@pytest.mark.parametrize(
    ("command", "url", "advice"),
    [
        ("backup", "s3://absent/x", "no such bucket"),
        ("verify", "s3://absent", "no such bucket"),
        ("verify", f"s3://{BUCKET}/nothing", "there is no backup"),
        ("backup", "s3://", "s3://BUCKET/PREFIX"),
        ("backup", f"s3://owner:hunter2/x@{BUCKET}/x", "s3://BUCKET/PREFIX"),
        ("backup", f"s3://{BUCKET}/a/../b", "holds . or .."),
        ("backup", f"s3://{BUCKET}/x.tar", "leave out .tar"),
    ],
)
def test_a_wrong_url_is_named(source, command, url, advice):
    said = refusal(command, url, LOREDB_PORT=source.port)
    assert advice in said
    assert "hunter2" not in said
