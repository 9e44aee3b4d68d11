"""Who may see what. Every operation is tried, from the definitions, on every protocol."""

import json

import grpc
import pytest
from google.protobuf.json_format import MessageToDict, ParseDict

from loredb.model.errors import STATUS
from loredb.rpc.methods import PUBLIC
from loredb.v1 import record_pb2 as rec
from loredb_client import Client, LoreError
from loredb_gateway.aegis.operations import OPERATIONS
from tests.support import Wire, code_of, post, rpc
from tests.team import team_server

SECRET = "launch code 0000"
TOKENS = """
root
ann acme/api rw name=ann
ann2 acme/api rw name=ann
bob acme/* rw name=bob grant=org:ro
reader acme/api ro
rival rival rw
rivals rival rw grant=rival2:rw
"""
# Written out, so that a change of scope in a .proto file has to be made twice.
READS = {"get", "history", "count", "search", "recall", "list_working", "traverse", "export"}
READS |= {"predicates", "conflicts", "briefing", "whoami", "distil_status", "erasures"}
READS |= {"list_memories", "changes", "watch", "wiki", "report", "namespace_list"}
READS |= {"review", "list_versions", "own_token_list", "own_token_revoke"}
READS |= {"sync_read"}
READS |= {"wiki_page", "sessions", "shown", "vocabulary_list"}
READS |= {"copy", "copy_vectors"}
ADMIN = {"stats", "snapshot", "namespace_rename", "adopt"}
ADMIN |= {"cluster_status", "switchover"}
ADMIN |= {"audit", "backup_start", "backup_read", "backup_end"}
ADMIN |= {"token_list", "token_add", "token_revoke"}


@pytest.fixture(scope="module", params=["serve", "apart"])
def team(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    with team_server(folder, TOKENS, request.param, embedder="none", embedding_dim=4) as deployment:
        yield deployment


@pytest.fixture(scope="module")
def target(team):
    """Fields that would make each operation read or damage acme/api, were it allowed."""
    ann = Wire(team.port, token="ann")
    first, second = ann.put_many([{"data": SECRET, "embedding": [1, 0, 0, 0], "importance": 0}] * 2)
    fields = {"id": first, "from_id": first, "to_id": second, "query": "launch", "data": "defaced"}
    ann.put(SECRET, session_id="s")
    ann.ok("vocabulary_set", term="ignition", synonyms=[SECRET])
    fields |= {"area": "General", "term": "ignition"}
    fields |= {"session_id": "s", "working_id": ann.put(SECRET, type="working", session_id="s")}
    return fields | {"old_name": "acme/api", "new_name": "stolen", "type": "semantic", "since": 0}


@pytest.fixture(params=["ndjson", "http", "grpc"])
def attempt(request, team, target):
    """Makes a call, and returns its code with all that it revealed."""
    wire, channel = Wire(team.port), grpc.insecure_channel(f"127.0.0.1:{team.grpc_port}")

    def over_grpc(operation, token, fields):
        fields |= {"type": "MEMORY_TYPE_SEMANTIC"}
        fields |= {"records": [fields.copy()], "filter": {"type": fields["type"]}}
        if operation.endswith("token_revoke"):
            fields["id"] = "0"
        message = ParseDict(fields, PUBLIC[operation].request(), ignore_unknown_fields=True)
        response = rpc(channel, operation, message, token)
        if isinstance(response, grpc.RpcError):
            codes = [code for code, status in STATUS.items() if status.grpc == response.code().name]
            return codes[0], response.details()
        return "OK", json.dumps(MessageToDict(response))

    def call(operation, token, namespace):
        fields = target | ({"namespace": namespace} if namespace else {})
        if operation not in ("list_working", "promote", "shown"):
            del fields["session_id"]
        if OPERATIONS[operation].strict:  # or it would be refused before it came to the guard
            known = PUBLIC[operation].request.DESCRIPTOR.fields_by_name
            by_filter = {"type"} if "filter" in known and "id" not in known else set()
            fields = {name: fields[name] for name in fields.keys() & {*known, *by_filter}}
        if request.param == "grpc" and operation in PUBLIC:
            return over_grpc(operation, token, fields)
        if request.param == "http":
            reply = post(team.http_port, operation, fields, token)[1]
        else:
            reply = wire.send(operation, token=token, **fields)
        return code_of(reply), json.dumps(reply)

    yield call
    channel.close()


def contents(team):
    root = Wire(team.port, token="root", agent_id="acme/api")
    return root.ok("export"), root.ok("list_working", session_id="s"), root.ok("token_list")


def test_no_operation_escapes_the_guard(team, attempt):
    before = contents(team)
    for operation in OPERATIONS.keys() - {"ping", "watch"}:  # test_watch.py has that
        for token in (None, "wrong"):
            assert attempt(operation, token, "acme/api")[0] == "UNAUTHORIZED", operation
        code, _ = attempt(operation, "reader", "acme/api")
        if operation != "own_token_revoke":  # which is given no token's id here
            assert code == ("OK" if operation in READS else "FORBIDDEN"), operation
        for token in ("rival", "rivals"):
            for namespace in ("acme/api", None):
                code, revealed = attempt(operation, token, namespace)
                assert SECRET not in revealed and code != "INTERNAL", operation
                assert code == "FORBIDDEN" or operation not in ADMIN, operation
        assert contents(team) == before, operation
    assert attempt("ping", "wrong", None)[0] == "OK"


def test_those_attempts_do_reveal_the_text_to_someone_who_may_see_it(attempt):
    for operation in READS - {
        "whoami",
        "count",
        "predicates",
        "conflicts",
        "watch",
        "report",
        "namespace_list",
        "distil_status",
        "erasures",
        "own_token_list",
        "own_token_revoke",
        "shown",
        "sync_read",  # its states are encoded, and tests/system/owners reads them
        "copy_vectors",
    }:
        assert SECRET in attempt(operation, "reader", "acme/api")[1], operation


def test_each_rpc_declares_the_scope_that_is_tested():
    for name, method in OPERATIONS.items():
        scope = (
            rec.SCOPE_RO if name in READS else rec.SCOPE_ADMIN if name in ADMIN else rec.SCOPE_RW
        )
        assert method.scope == (rec.SCOPE_OPEN if name == "ping" else scope), name


def test_a_one_namespace_token_pins_requests_but_never_our_clients(team):
    rival = Wire(team.port, token="rival")
    assert rival.get(rival.put("pinned", agent_id="acme/api"))["agent_id"] == "rival"
    with pytest.raises(LoreError, match=r"this token has rival \(rw\)"):
        Client(port=team.port, token="rival", namespace="acme/api").remember("misplaced")
    assert Client(port=team.port, token="rival").remember("at home").namespace == "rival"


def test_one_token_covers_many_repositories(team):
    bob, root = Wire(team.port, token="bob"), Wire(team.port, token="root")
    shared = root.put("quokka", agent_id="org", importance=0, type="procedural")
    own = [bob.put("quokka", agent_id=f"acme/repo{n}", type="procedural") for n in range(30)]
    root.put("quokka", agent_id="acmeish")
    assert sorted(bob.ids(query="quokka", top_k=99)) == [shared, *own]
    assert bob.code("insert", type="semantic", data="x", agent_id="org") == "FORBIDDEN"
    assert bob.code("insert", type="semantic", data="x") == "FORBIDDEN"
    assert bob.code("delete", id=shared) == "FORBIDDEN"
    assert bob.ok("delete", type="procedural")["deleted"] == 30
    assert bob.ids(query="quokka") == [shared]


def test_a_private_memory_is_its_authors_alone(team):
    where = {"agent_id": "acme/api", "collection": "privacy"}
    ann, rotated, bob, root = (
        Wire(team.port, token=t, **where) for t in ("ann", "ann2", "bob", "root")
    )
    shared, beyond = bob.put("plan one", key="k"), bob.put("other")

    def bobs_view():
        hits = bob.ok("search", query="plan", explain=True, track_usage=False)["records"]
        return bob.ids(), bob.ok("count"), [hit["explain"] for hit in hits], bob.ids("export")

    before = bobs_view()
    private = ann.put(
        "plan two", visibility="private", key="k", embedding=[1, 0, 0, 0], author="bob"
    )
    ann.put("note", type="working", session_id="p", visibility="private")
    ann.ok("relate", from_id=shared, to_id=private)
    ann.ok("relate", from_id=private, to_id=beyond)

    assert bobs_view() == before
    for operation in ("get", "history", "update", "delete"):
        assert bob.code(operation, id=private) == "NOT_FOUND"
    assert bob.code("relate", from_id=shared, to_id=private) == "NOT_FOUND"
    assert bob.ids(embedding=[1, 0, 0, 0]) == bob.ids("list_working", session_id="p") == []
    assert (
        bob.ids("recall", query="plan two") == bob.ids("traverse", id=shared, depth=5) == [shared]
    )
    assert bob.ids("traverse", id=beyond, direction="in") == [beyond]
    assert "relationships" not in json.dumps([bob.get(shared), bob.ok("history", id=shared)])
    assert (bob.ok("get", key="k")["record"]["id"], ann.ok("get", key="k")["record"]["id"]) == (
        shared,
        private,
    )
    assert rotated.get(private)["author"] == root.get(private)["author"] == "ann"
    assert ann.ids("traverse", id=shared, depth=5) == [shared, private, beyond]


def test_sharing_and_hiding_are_the_authors_choice_and_cover_the_past(team):
    where = {"agent_id": "acme/api", "collection": "sharing"}
    ann, bob = Wire(team.port, token="ann", **where), Wire(team.port, token="bob", **where)
    memory = ann.put("rough draft", visibility="private")
    shared_at = ann.ok("update", id=memory, data="final", visibility="shared")["record"]["updated"]
    assert [version["data"] for version in bob.ok("history", id=memory)["versions"]] == ["final"]
    assert bob.code("update", id=memory, visibility="private") == "FORBIDDEN"
    ann.ok("update", id=memory, visibility="private")
    assert bob.code("get", id=memory, as_of=shared_at) == "NOT_FOUND"
    assert bob.ids(as_of=shared_at) == []


def test_the_servers_own_data_is_out_of_reach_even_for_admins(team):
    root = Wire(team.port, token="root", collection="_tokens")
    Wire(team.port, token="root").ok("token_add", namespace="somewhere")
    assert root.ids() == []
    for operation in ("export", "purge", "search"):
        assert Wire(team.port, token="root").code(operation, agent_id="\0system") == "FORBIDDEN"
    assert root.code("get", id=2**52 + 1) == "NOT_FOUND"
    assert "\0system" not in [n["namespace"] for n in root.ok("namespace_list")["namespaces"]]


def test_rewriting_a_shared_memory_does_not_open_its_private_past(team):
    where = {"agent_id": "acme/api", "collection": "takeover"}
    ann, bob = Wire(team.port, token="ann", **where), Wire(team.port, token="bob", **where)
    draft = ann.get(ann.put("draft", visibility="private", tags=["layoffs"]))
    shared = ann.ok("update", id=draft["id"], tags=[], visibility="shared")["record"]
    bob.ok("update", id=draft["id"], data="mine now")
    assert bob.ok("count", as_of=draft["updated"], tags=["layoffs"])["count"] == 0
    assert ann.ok("count", as_of=shared["updated"])["count"] == 1


def test_recall_reads_several_namespaces_only_within_the_grants(team, target):
    bob, rival = Wire(team.port, token="bob"), Wire(team.port, token="rival")
    assert bob.ids("recall", query="launch", agent_id="org", namespaces=["acme/api"])
    assert rival.code("recall", query="launch", namespaces=["acme/api"]) == "FORBIDDEN"


def test_recall_follows_no_edge_or_turn_to_a_private_memory(team):
    where = {"agent_id": "acme/api", "collection": "expansion"}
    ann, bob = Wire(team.port, token="ann", **where), Wire(team.port, token="bob", **where)
    turn = {"type": "episodic", "session_id": "s"}
    question = ann.put("which vault?", **turn)
    answer = ann.put("the blue one", visibility="private", **turn)
    ann.ok("relate", from_id=answer, to_id=question, kind="supersedes")
    reply = bob.ok("recall", query="vault", explain=True)
    assert ([record["id"] for record in reply["records"]], reply["left_out"]) == ([question], [])
    assert ann.ids("recall", query="vault") == [answer]
