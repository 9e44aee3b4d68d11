"""Each fault gives a clear error or is waited out, and nothing is lost."""

import shutil
import socketserver
import threading
import urllib.request
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from bench.harness.deployment import free_port
from bench.harness.postgres import temporary_postgres
from tests.support import Wire, eventually, loredb
from tests.system.sql.mirroring import exported, mirrored, query


@pytest.fixture
def server(new_team):
    return new_team()


@pytest.fixture
def ann(server):
    return Wire(server.port, token="ann", agent_id="acme/api")


def error_of(mirror):
    """Gives what a mirror says as it fails at its start."""
    assert mirror.start().process.wait(60) == 1
    said = mirror.log.read_text()
    assert "Traceback" not in said
    return said


@contextmanager
def server_without_copy():
    """Answers as release 0.1.0 does, which does not have the operation."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            refusal = b'{"code":"INVALID_REQUEST","message":"operation: must be one of get"}'
            for line in self.rfile:
                if b'"ping"' in line:
                    self.wfile.write(b'{"ok":true,"version":"0.1.0"}\n')
                else:
                    self.wfile.write(b'{"ok":false,"error":%s}\n' % refusal)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever).start()
        try:
            yield SimpleNamespace(port=listener.server_address[1])
        finally:
            listener.shutdown()


def test_a_fault_at_the_start_is_named_and_changes_nothing(server, ann, new_mirror, database):
    ann.put("first")
    mirror = new_mirror(server)
    mirror.catch_up()
    before = mirror.everything()
    ann.put("second")

    read_only = f"{database}?options=-c%20default_transaction_read_only%3Don"
    assert "is read-only" in error_of(new_mirror(server, url=read_only))
    assert "token" in error_of(new_mirror(server, token="wrong"))
    assert "no grant to read 'other'" in error_of(new_mirror(server, "-n", "other"))
    assert "no answer from LoreDB" in error_of(new_mirror(SimpleNamespace(port=free_port())))
    with server_without_copy() as old:
        assert "runs LoreDB 0.1.0" in error_of(new_mirror(old))
    mirror.query("UPDATE mirror SET schema_version = 2")
    assert "has version 2 of the tables" in error_of(mirror)
    mirror.query("UPDATE mirror SET schema_version = 1")

    assert mirror.everything() == before
    assert "snapshot" not in mirror.catch_up()
    assert mirror.texts() == ["first", "second"]


def test_no_error_shows_a_password(postgres, new_mirror):
    closed = free_port()
    nowhere = SimpleNamespace(port=closed)
    for url, expected in {
        f"postgresql://ann:hunter2@127.0.0.1:{closed}/x": f"PostgreSQL at 127.0.0.1:{closed}/x",
        f"postgresql://ann:hunter2@127.0.0.1:{postgres.port}/x": "password authentication failed",
        f"postgresql://127.0.0.1:{closed}/x?password=hunter2": "Connection refused",
        f"postgresql://ann:a@hunter2@127.0.0.1:{closed}/x": "must be like",
        f"postgresql://127.0.0.1:hunter2/a@127.0.0.1:{closed}/x": "must be like",
        f"postgresql://ann:hunter2%zz@127.0.0.1:{closed}/x": "must be like",
        f"mysql://ann:hunter2@127.0.0.1:{closed}/x": "must be like",
    }.items():
        said = error_of(new_mirror(nowhere, url=url))
        assert expected in said
        assert "hunter2" not in said


def test_outages_of_either_end_are_waited_out(server, ann, new_mirror):
    metrics_port = free_port()
    with temporary_postgres(fsync="off") as postgres:
        mirror = new_mirror(server, f"--metrics-port={metrics_port}", url=postgres.url)
        mirror.start().says("following")
        query(postgres.url, "ALTER SYSTEM SET default_transaction_read_only = on")
        postgres.stop()
        ann.put("while PostgreSQL was down")
        mirror.says("trying again")
        postgres.start()
        mirror.says("is read-only")
        query(postgres.url, "ALTER SYSTEM RESET default_transaction_read_only")
        query(postgres.url, "SELECT pg_reload_conf()")
        eventually(mirror.texts)

        server.kill()
        mirror.says("no answer from LoreDB")
        server.start()
        Wire(server.port, token="ann", agent_id="acme/api").put("after the server was killed")
        eventually(lambda: len(mirror.texts()) == 2)
        assert mirrored(mirror) == exported(server, "reader")
        assert mirror.log.read_text().count("taking a snapshot") == 1
        with urllib.request.urlopen(f"http://127.0.0.1:{metrics_port}/metrics") as page:
            assert b"loredb_mirror_changes_total 2.0" in page.read()
        mirror.process.terminate()
        assert mirror.process.wait(60) == 0


def test_a_second_mirror_stands_by_and_a_revoked_token_ends_it(server, ann, new_mirror):
    root = Wire(server.port, token="root")
    made = root.ok("token_add", namespace="acme/*", scope="ro", name="reader2")
    first = new_mirror(server).start()
    first.says("following")
    second = new_mirror(server, token=made["token"]).start()
    assert "another mirror running" in new_mirror(server).once().stderr
    second.says("standing by")
    first.kill()
    ann.put("for the second")
    eventually(second.texts)
    assert "snapshot" not in second.log.read_text()

    root.ok("token_revoke", id=made["id"])
    ann.put("which ends its wait")
    assert second.process.wait(60) == 1
    assert "token" in second.log.read_text().splitlines()[-1]


def test_a_restored_server_is_copied_again(server, ann, new_mirror, tmp_path):
    mirror = new_mirror(server)
    ann.put("backed up")
    backup = tmp_path / "backup.tar"
    assert loredb("backup", backup, LOREDB_PORT=server.port, LOREDB_TOKEN="root").returncode == 0
    server.stop()
    shutil.copytree(server.data_dir, tmp_path / "files")

    def from_the_backup():
        done = loredb("restore", backup, "--data-dir", server.data_dir, LOREDB_EMBEDDING_DIM=4)
        assert done.returncode == 0, done.stderr

    def from_the_files():  # of which the server itself cannot tell
        shutil.copytree(tmp_path / "files", server.data_dir)

    def write(texts):
        wire = Wire(server.port, token="ann", agent_id="acme/api")
        for text in texts:
            wire.put(text)

    server.start()
    write(["lost"])
    mirror.catch_up()
    for put_back in (from_the_files, from_the_backup):
        server.stop()
        shutil.rmtree(server.data_dir)
        put_back()
        server.start()
        write([put_back.__name__] * 4)  # which takes the log past where the mirror was
        assert "taking a snapshot" in mirror.catch_up()
        assert mirror.texts() == ["backed up", *[put_back.__name__] * 4]


def test_a_narrower_scope_takes_out_what_it_no_longer_covers(server, ann, new_mirror):
    ann.put("shared")
    ann.put("private", visibility="private")
    ann.put("elsewhere", agent_id="other")
    for token, flags, texts in (
        ("ann", ["--private"], ["shared", "private", "elsewhere"]),
        ("ann", [], ["shared", "elsewhere"]),
        ("reader", [], ["shared"]),
        ("ann", ["-n", "other"], ["elsewhere"]),
    ):
        mirror = new_mirror(server, *flags, token=token)
        mirror.catch_up()
        assert mirror.texts() == texts


def test_a_plain_role_gets_vectors_once_pgvector_is_on(server, ann, new_mirror, database):
    role = database.rpartition("/")[2]
    query(database, f"CREATE ROLE {role} LOGIN PASSWORD 'a@b'")
    query(database, f'CREATE SCHEMA "My $1 %s ""x""" AUTHORIZATION {role}')
    ann.put("text", embedding=[1, 0, 0, 0])
    url = database.replace("postgres@", f"{role}:a%40b@")
    assert "permission denied" in new_mirror(server, url=url).once().stderr
    mirror = new_mirror(server, "--schema", 'My $1 %s "x"', url=url)
    assert "does not have pgvector" in mirror.catch_up()
    query(database, "CREATE EXTENSION vector")
    mirror.catch_up()
    found = query(database, 'SELECT embedding::text FROM "My $1 %s ""x""".vectors')
    assert found == [{"embedding": "[1,0,0,0]"}]
    query(database, "DROP EXTENSION vector CASCADE")
    assert "does not have pgvector" in mirror.catch_up()
    query(database, "CREATE EXTENSION vector")
    mirror.catch_up()
    assert query(database, 'SELECT embedding::text FROM "My $1 %s ""x""".vectors') == found


@pytest.mark.parametrize("name", ["vectors", "awaiting_vectors"])
def test_a_users_table_of_the_same_name_is_left_alone(server, new_mirror, database, name):
    query(database, f"CREATE TABLE public.{name} AS SELECT 7 AS memory_id")
    assert f'"{name}" already exists' in error_of(new_mirror(server, "--schema=public"))
    assert query(database, f"TABLE {name}") == [{"memory_id": 7}]
