"""What must be in no file: erased text, and any text at all under encryption.

Each test first finds its markers in the files, which rules out compression as the reason.
"""

import json
import struct
from hashlib import sha256

import pytest

from loredb.model.limits import DAY_MS
from loredb.v1.safety_pb2 import AuditRequest
from tests.storage.harness import Store
from tests.support import Wire, eventually, files_holding, loredb

VECTOR = [0.5, 0.5, -0.5, 0.5]  # of length 1, so an index holds the same bytes
MARKERS = [b"zqtext", b"zqold", b"zqtag", b"zqkey", b"zqmeta", struct.pack("<4f", *VECTOR)]


def plant(server, wire):
    fields = {"tags": ["zqtag"], "key": "zqkey", "metadata": {"zqmeta": 1}, "embedding": VECTOR}
    marked = wire.put("zqold", **fields)
    wire.ok("update", id=marked, data="zqtext")
    wire.put_many([{}] * 1000)
    assert wire.ids(query="zqtext") == [marked]
    eventually(lambda: list(server.data_dir.glob("loredb.checkpoints/*.index")))
    return marked


def found(folder, markers=MARKERS):
    return [marker for marker in markers if files_holding(folder, marker)]


@pytest.mark.parametrize("how", ["by id", "by filter, once deleted", "purge"])
def test_what_is_erased_is_in_no_file(launch, how):
    wire = Wire((server := launch()).port, agent_id="zqspace")
    other = wire.put("v1", agent_id="other")
    wire.ok("update", id=other, data="v2", agent_id="other")
    marked = plant(server, wire)
    held = wire.ok("backup_start")["backup"]
    operation, which = {"by id": ("erase", {"id": marked}), "purge": ("purge", {})}.get(
        how, ("delete", {"erase": True, "tags": ["zqtag"]})
    )
    if operation == "delete":
        wire.ok("delete", id=marked)
    wire.ok(operation, dry_run=True, **which)
    assert found(server.data_dir) == MARKERS

    (named,) = wire.ok(operation, **which)["snapshots"]
    assert named.endswith("(downloaded)")
    assert found(server.data_dir, [*MARKERS, *[b"zqspace"] * (how == "purge")]) == []
    assert wire.code("backup_read", backup=held, file="loredb.format") == "NOT_FOUND"
    assert (wire.code("history", id=marked), wire.ids(query="zqold", as_of=2**42)) == (
        "NOT_FOUND",
        [],
    )
    assert wire.ok("count")["count"] == (0 if how == "purge" else 1000)
    assert wire.ok("history", id=other, agent_id="other")["count"] == 2
    server.stop()
    assert (found(server.data_dir), loredb("verify", server.data_dir).returncode) == ([], 0)


def test_erasing_takes_what_derives_from_it_alone_and_names_snapshots(launch):
    wire = Wire(port := launch().port)
    wire.ok("snapshot", name="before")
    said = {"session_id": "s", "turns": [{"id": "1", "kind": "user", "text": "We always use zq."}]}
    turn, fact = wire.ok("capture", **said)["ids"]
    page, mixed, other = wire.put_many([{}] * 3)
    for derived, source in ((page, fact), (mixed, fact), (mixed, other)):
        wire.ok("relate", from_id=derived, to_id=source, kind="derived_from")
    wire.ok("snapshot", name="after")
    assert (
        "Would erase 1 memories and 2 that hold the same words"
        in loredb("erase", turn, "--dry-run", "--port", port).stdout
    )
    reply = json.loads(loredb("erase", turn, "--yes", "--json", "--port", port).stdout)
    assert (reply["ids"], reply["snapshots"]) == ([turn, fact, page], ["after"])
    wire.ok("capture", **said)
    assert wire.ids() == [mixed, other]
    wire.put("note", type="working", session_id="s")
    wire.ok("erase", session_id="s")
    assert wire.ids("list_working", session_id="s") == []
    assert wire.code("erase") == wire.code("erase", id=mixed, tags=["x"]) == "INVALID_REQUEST"


def test_nobody_erases_what_they_cannot_see(launch, tmp_path):
    (tmp_path / "tokens").write_text("ann a rw\nbob a rw\n")
    port = launch(auth_token_file=tmp_path / "tokens").port
    ann, bob = Wire(port, token="ann"), Wire(port, token="bob")
    private = ann.put("mine", visibility="private")
    assert (bob.code("erase", id=private), bob.ok("erase", type="semantic")["erased"]) == (
        "NOT_FOUND",
        0,
    )
    assert ann.ok("erase", type="semantic")["ids"] == [private]


def test_under_encryption_no_text_is_in_any_file(launch, tmp_path):
    (key := tmp_path / "key").write_text(loredb("gen-key").stdout)
    (wrong := tmp_path / "wrong").write_text("0" * 64)
    markers = [*MARKERS, b"zqspace"]
    plain, server = launch(), launch(encryption_key_file=key)
    for each, expected in ((plain, markers), (server, [])):
        marked = plant(each, wire := Wire(each.port, agent_id="zqspace"))
        snapshot = wire.ok("snapshot", name="s")["snapshot"]
        each.kill()
        assert found(each.data_dir, markers) == expected
    manifest = json.loads((server.data_dir / "snapshots/s/manifest.json").read_text())
    assert manifest["key_fingerprint"] == sha256(bytes.fromhex(key.read_text())).hexdigest()[:12]

    for arguments, cause in (
        (["--data-dir", server.data_dir], "pass it with --encryption-key-file"),
        (["--data-dir", server.data_dir, "--encryption-key-file", wrong], "the key given is"),
        (["--data-dir", plain.data_dir, "--encryption-key-file", key], "--encrypt-migrate"),
        (
            ["--data-dir", server.data_dir, "--encryption-key-file", key, "--encrypt-migrate"],
            "already",
        ),
        (["restore", snapshot, "--data-dir", tmp_path / "new"], "is encrypted"),
    ):
        done = loredb(*arguments)
        assert (done.returncode, cause in done.stderr) == (1, True), done.stderr
    assert (
        loredb(
            "restore", snapshot, "--data-dir", tmp_path / "new", "--encryption-key-file", key
        ).returncode
        == 0
    )
    server.start()
    assert (
        Wire(server.port).ids(query="zqtext") == Wire(server.port).ids(embedding=VECTOR) == [marked]
    )
    assert "rebuilding" not in server.log.read_text()


def test_the_audit_trail_says_who_did_what_and_no_more(launch):
    port = launch(wiring="serve").port
    Wire(port).ok("token_add", new_token="root", name="ops")
    root = Wire(port, token="root")
    token = root.ok("token_add", new_token="ann", name="ann", namespace="shop")["id"]
    ann = Wire(port, token="ann")
    ann.ok("update", id=(memory := ann.put("zqtext")), data="zqmore")
    ann.ok("export")
    ann.ok("erase", id=memory)
    root.ok("token_revoke", id=token)

    events = root.ok("audit")["events"]
    assert [
        (e["user"], e["action"], e.get("namespace"), e["subject"] or e["ids"]) for e in events[:6]
    ] == [
        ("ops", "token_revoke", None, token),
        ("ann", "erase", "shop", [memory]),
        ("ann", "export", "shop", []),
        ("ann", "update", "shop", [memory]),
        ("ann", "insert", "shop", [memory]),
        ("ops", "token_add", None, token),
    ]
    first = root.ok("audit", user="ann", limit=3)
    assert (
        first["events"] + root.ok("audit", user="ann", cursor=first["cursor"])["events"]
        == events[1:5]
    )
    assert root.ok("audit", start_time=events[0]["time"] + 1)["events"] == []
    root.ok("purge", agent_id="shop")
    shown = loredb("audit", "-n", "shop", "--since", "1h", "--port", port, "--token", "root").stdout
    assert shown.splitlines()[1].split()[2:] == ["ops", "purge", "shop"]


def test_the_audit_trail_ends_with_the_retention_period(tmp_path):
    store = Store(tmp_path, retention_days=10)
    (old,) = store.insert({})
    store.now += 11 * DAY_MS
    (new,) = store.insert({})
    store.until(lambda: [e.ids for e in store.call("audit", AuditRequest()).events] == [[new]])
    assert sorted(store.candidates(text="x", limit=9).ids) == [old, new]
    store.close()
    assert loredb("verify", tmp_path).returncode == 0
