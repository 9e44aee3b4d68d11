"""A mistyped request that destroys data or grants access is refused, and does nothing."""

import grpc

from loredb.rpc.methods import PUBLIC
from loredb.v1.memory_pb2 import PurgeRequest
from tests.support import Wire, loredb, post, rpc

SEMANTIC = {"type": "semantic"}
SLIPS = [
    ("purge", {"dry_run": "true"}, "dry_run"),
    ("purge", {"dry_run": None}, "dry_run"),
    ("purge", {"dryrun": True}, "dryrun"),
    ("purge", {"namespace": "another"}, "agent_id"),
    ("consolidate", {"min_similarity": "0.99"}, "min_similarity"),
    ("forget", SEMANTIC | {"min_retention": 9, "max_forget": "1"}, "max_forget"),
    ("delete", SEMANTIC | {"erase": True, "tag": "tmp"}, "tag"),
    ("delete", SEMANTIC | {"erase": "true"}, "erase"),
    ("delete", SEMANTIC | {"dry_run": True}, "dry_run"),
    ("delete", SEMANTIC | {"tags": []}, "tags"),
    ("delete", {"id": 1.9}, "id"),
    ("erase", SEMANTIC | {"session_id": ""}, "session_id"),
    ("erase", SEMANTIC | {"id": None}, "id"),
    ("transact", {"writes": [{"delete": {"key": "k", "version": 9}}]}, "writes.delete.version"),
    ("transact", {"writes": [{"delete": {"key": "k"}}], "condition": []}, "condition"),
    ("curate", {"dry-run": True}, "dry-run"),
    ("insert", SEMANTIC | {"data": "secret", "visiblity": "private"}, "visiblity"),
    ("update", {"id": 1, "data": "x", "expected_verison": 9}, "expected_verison"),
    ("token_add", {"agent_id": None, "namespace": ["acme"]}, "agent_id"),
    ("token_add", {"agent_id": None, "namespaces": ["acme"], "scope": "ro"}, "namespaces"),
    ("token_add", {"agent_id": None}, "agent_id"),
    ("erase", SEMANTIC | {"agent_id": None}, "agent_id"),
    ("curate", {"dry_run": None}, "dry_run"),
    ("insert", {"records": [SEMANTIC | {"data": "secret"}], "visiblity": "private"}, "visiblity"),
    ("update", {"id": 1, "data": "x", "dry_run": True}, "dry_run"),
    ("update", {"id": 1.9, "visibility": "shared"}, "id"),
    ("update", {"id": 1.9, "data": "x", "trim_history": True}, "id"),
    ("token_add", {"scope": None}, "scope"),
    ("token_add", {"scope": "admin"}, "scope"),
    ("token_add", {"expires": 1}, "expires"),
]


def test_each_slip_is_refused_by_name_and_changes_nothing(team, namespace, root):
    root.put_many([{"embedding": [1, 0, 0, 0]}] * 2 + [{"key": "k"}])
    before = root.ok("export", history=True), root.ok("token_list")
    for operation, fields, named in SLIPS:
        over_http = post(team.http_port, operation, {"agent_id": namespace} | fields, "root")[1]
        for reply in (root.send(operation, **fields), over_http):
            assert reply["error"]["code"] == "INVALID_REQUEST", (operation, fields)
            assert reply["error"]["message"].startswith(f"{named}: "), reply
    assert root.ok("consolidate", dry_run=True)["merged"] == 1
    assert (root.ok("export", history=True), root.ok("token_list")) == before


def test_over_grpc_an_unknown_field_is_refused(team, namespace, root):
    root.put("stays")
    request = PurgeRequest(namespace=namespace)
    request.MergeFromString(b"\x12\x04true")  # dry_run, as text
    with grpc.insecure_channel(f"127.0.0.1:{team.grpc_port}") as channel:
        assert rpc(channel, "purge", request, "root").code() is grpc.StatusCode.INVALID_ARGUMENT
    assert root.ok("count")["count"] == 1


def test_whatever_deletes_or_grants_is_declared_strict():
    words = ("delete", "erase", "purge", "forget", "consolidate", "adopt", "_add", "revoke")
    named = [each for name, each in PUBLIC.items() if any(word in name for word in words)]
    assert named and all(method.strict for method in named)


def test_a_token_for_one_namespace_does_not_purge_it_in_place_of_another(team, namespace, root):
    tenant = Wire(team.port, token=root.ok("token_add")["token"])
    tenant.put("stays")
    assert tenant.code("purge", agent_id="another") == "FORBIDDEN"
    assert tenant.ok("purge", agent_id=namespace)["purged"] == 1


def test_the_last_admin_token_is_revoked_only_by_force(team, root):
    other = root.ok("token_add", agent_id=None, scope="admin", expires_at=1)["id"]
    (own,) = (each["id"] for each in root.ok("token_list")["tokens"] if each.get("name") == "root")
    assert root.code("token_revoke", id=own) == "CONFLICT"
    assert root.code("token_revoke", id=other) == "OK"


def test_without_a_terminal_erasing_needs_yes(team, namespace, ann):
    memory = ann.put("stays")
    where = {"LOREDB_PORT": team.port, "LOREDB_TOKEN": "ann", "LOREDB_NAMESPACE": namespace}
    for command in (["purge", namespace], ["erase", memory]):
        done = loredb(*command, stdin="y\n", **where)
        assert (done.returncode, "--yes" in done.stderr) == (1, True)
    assert loredb("erase", "--type", "semantic", "--tag", "", "--yes", **where).returncode == 1
    unset = loredb("erase", "--type", "semantic", "-n", "", "--yes", **where)
    assert "--namespace: is empty" in unset.stderr
    assert ann.ids() == [memory]
    assert loredb("purge", namespace, "--yes", **where).stdout == "Erased 1 memories\n"
