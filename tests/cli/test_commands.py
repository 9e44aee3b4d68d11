"""The everyday commands, and where their settings come from."""

import json
import socket
from threading import Thread

import pytest

from bench.harness.deployment import free_port
from loredb import __version__
from tests.support import Wire, loredb


def test_remember_redacts_every_field_but_the_key_and_says_so(launch):
    where = {"LOREDB_PORT": launch().port, "LOREDB_NAMESPACE": "shop"}
    key = "q7Xw2LpZ9aKd4RtY" + "8mNb3VcE6sHj1UgF"
    said = "password=Tulip-4242"
    for fields in ([said], ["Staging", "--source", said], ["Staging", "-t", said, "--key", key]):
        assert "was left out" in loredb("remember", *fields, **where).stderr
    shown = [loredb("get", each, "--json", **where).stdout for each in (1, 2, 3)]
    assert all("password=[redacted]" in each and "Tulip" not in each for each in shown)
    assert json.loads(shown[2])["record"]["key"] == key


def test_remember_recall_get_delete(launch):
    where = {"LOREDB_PORT": launch().port, "LOREDB_NAMESPACE": "shop"}
    text = "[bold]Orders[/] live in \x1b[31mPostgres"
    assert (
        loredb("remember", "-", "-t", "db,sql", stdin=text + "\n", **where).stdout
        == "Remembered as #1 in shop\n"
    )
    found = loredb("recall", "postgres", "orders", "--explain", **where)
    assert "[bold]Orders[/] live in \\x1b[31mPostgres" in found.stdout
    assert "words alone" in found.stderr
    record = json.loads(loredb("get", 1, "--json", **where).stdout)["record"]
    assert (record["data"], record["tags"], record["type"]) == (text, ["db", "sql"], "semantic")
    assert "db, sql" in loredb("get", 1, **where).stdout
    assert "loredb undo 1" in loredb("delete", 1, **where).stdout
    assert "1 deleted" in loredb("stats", **where).stdout
    missing = loredb("get", 1, "--json", **where)
    assert (missing.returncode, json.loads(missing.stdout)["error"]["code"]) == (1, "NOT_FOUND")


def test_also_never_narrows_a_recall(launch):
    port = launch().port
    for namespace in ("shop", "handbook"):
        Wire(port, agent_id=namespace).put(f"apples in the {namespace}")
    for named in ([], ["-n", "shop"]):
        found = loredb("recall", "apples", "--also", "handbook", "--json", *named, "--port", port)
        assert len(json.loads(found.stdout)["records"]) == 2


def test_setting_up_a_team(launch):
    port = launch().port
    assert "--admin" in loredb("token", "add", "ann", "--rw", "shop", LOREDB_PORT=port).stderr
    root = loredb("token", "add", "root", "--admin", LOREDB_PORT=port).stdout.strip()
    assert "LOREDB_TOKEN" in loredb("stats", LOREDB_PORT=port).stderr

    admin = {"LOREDB_PORT": port, "LOREDB_TOKEN": root}
    grants = ["--rw", "acme/*", "--ro", "org", "--expires", "90d"]
    ann = Wire(port, token=loredb("token", "add", "ann", *grants, **admin).stdout.strip())
    assert ann.get(ann.put("x", agent_id="acme/api"))["author"] == "ann"
    row = loredb("token", "list", **admin).stdout.splitlines()[-1]
    assert "acme/* (rw), org (ro)" in row
    loredb("namespace", "rename", "acme/api", "acme/core", **admin)
    assert "acme/core" in loredb("namespace", "list", **admin).stdout
    loredb("token", "revoke", row.split()[0], **admin)
    assert ann.code("count") == "UNAUTHORIZED"


def test_a_refusal_names_what_was_typed_and_json_keeps_the_apis_words(
    launch, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)  # which is in no project
    port = launch().port
    root = loredb("token", "add", "root", "--admin", "--port", port).stdout.strip()
    admin = ["--port", port, "--token", root]
    [token] = Wire(port, token=root).ok("token_list")["tokens"]
    secret = loredb("token", "add", "ann", "--rw", "acme/*", *admin).stdout.strip()
    ann = ["--port", port, "--token", secret]

    for command, field, start in [
        (["remember", "", *admin], "data", "TEXT: is required"),
        (["get", 999, *admin], "id", "#999: no such memory"),
        (["remember", "x", "--supersedes", 999, *admin], "supersedes", "--supersedes: no such"),
        (["resolve", 998, 999, *admin], "id", "KEEP: no such memory"),
        (["remember", "x", *ann], "agent_id", "--namespace or -n: is required; this token has"),
        (["remember", "x", "-n", "hr", *ann], "agent_id", "--namespace: no grant"),
        (["token", "revoke", token["id"], *admin], "id", f"{token['id']}: is the last admin"),
    ]:
        assert loredb(*command).stderr.startswith(f"loredb: {start}")
        assert json.loads(loredb(*command, "--json").stdout)["error"]["message"].startswith(field)
    assert "or pass --force" in loredb("token", "revoke", token["id"], *admin).stderr
    not_by_a_flag = loredb("remember", "x", *ann, LOREDB_NAMESPACE="hr")
    assert not_by_a_flag.stderr.startswith("loredb: namespace: no grant")


def test_flags_beat_variables_which_beat_the_file(launch, tmp_path):
    port, wrong = launch().port, free_port()
    config = tmp_path / "config.toml"
    config.write_bytes(f'[client]\r\nport = {port}\r\nnamespace = "file"'.encode("utf-8-sig"))

    def namespace(*flags, **variables):
        return loredb("remember", "x", *flags, LOREDB_CONFIG=config, **variables).stdout.split()[-1]

    assert namespace() == "file"
    assert namespace(AEGIS_NAMESPACE="aegis") == "aegis"
    assert namespace(AEGIS_NAMESPACE="aegis", LOREDB_NAMESPACE="lore") == "lore"
    assert namespace("-n", "flag", "--host", f"localhost:{port}", LOREDB_PORT=wrong) == "flag"
    advice = loredb("stats", "--port", wrong).stderr
    assert "loredb serve" in advice
    assert "loredb login" not in advice  # the server has been named already
    assert "no.pem" in loredb("stats", "--port", port, "--tls-ca", tmp_path / "no.pem").stderr
    assert "LOREDB_PORT must be a port" in loredb("stats", LOREDB_PORT="tcp://x").stderr
    config.write_text("[server]\nprot = 1\n")
    assert "no setting 'prot'" in loredb("serve", LOREDB_CONFIG=config).stderr


@pytest.mark.parametrize("idle_timeout_sec", [0, 60])
def test_the_wrong_port_is_named_at_once(launch, idle_timeout_sec):
    server = launch(wiring="serve", idle_timeout_sec=idle_timeout_sec)
    assert "this is the HTTP port" in loredb("stats", "--port", server.http_port).stderr


@pytest.mark.parametrize(
    ("command", "flag"),
    [(["remember", "a fact"], "--importance"), (["loadtest"], "--timeout-sec")],
)
def test_nan_is_refused_although_no_range_excludes_it(command, flag):
    refusal = loredb(*command, flag, "nan", "--port", free_port())
    assert refusal.stderr == f"loredb: {flag}: must be a number\n"


def test_backup_refuses_options_that_would_do_nothing(launch, tmp_path, monkeypatch):
    port = launch().port
    monkeypatch.chdir(tmp_path)
    for *to, flag in (["--keep"], ["--shard"], ["-", "--keep"], ["all.tar", "--keep"]):
        assert f"{flag}: " in loredb("backup", *to, flag, 1, "--port", port).stderr


def test_cluster_status_fails_with_json_too():
    reply = {"ok": True, "shards": [{"shard": 0, "obstacle": "it has no leader"}]}

    def answer():
        with listener.accept()[0] as connection:
            connection.recv(1000)
            connection.sendall(json.dumps(reply).encode() + b"\n")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        Thread(target=answer, daemon=True).start()
        done = loredb("cluster", "status", "--json", "--port", listener.getsockname()[1])
    assert (done.returncode, json.loads(done.stdout)) == (1, reply)


def test_version_and_help():
    assert loredb("--version").stdout == f"loredb {__version__}\n"
    result = loredb("--help")
    assert (result.returncode, "remember" in result.stderr, "--phase" in result.stderr) == (
        0,
        True,
        True,
    )
    assert "--grpc-port" in loredb("help", "serve").stdout
