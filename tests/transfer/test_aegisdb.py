"""Moving in from a live AegisDB."""

import csv
import json
import socketserver
import threading

import pytest

from tests.support import Wire, loredb
from tests.transfer.running import MARCH_4, counts, reasons


def test_a_live_server_is_moved_with_its_times_vectors_and_links(
    run, launch, client, tmp_path, project
):
    """LoreDB stands in for AegisDB here: only their common operations are used."""
    old = Wire(port := launch(embedding_dim=384).port, agent_id="old")
    old.ok("delete", id=old.put("gone"))
    first, second = old.put("first", embedding=[1] + [0] * 383), old.put("second", type="episodic")
    old.ok("relate", from_id=first, to_id=second, kind="then")
    command = "import", "--from-aegisdb", f"localhost:{port}", "--rename", f"old={project}"
    assert counts(run(*command)) == {"added": 2}
    assert counts(run(*command, "--only", "old")) == {"unchanged": 2}
    assert "is also the server" in loredb(*command, "--port", port).stderr
    ids = {
        int(row["old_id"]): int(row["id"])
        for row in csv.DictReader((tmp_path / "aegisdb-ids.csv").open())
    }
    moved = client.get(ids[first], include_embeddings=True)
    assert (moved.created, moved.embeddings[0][0]) == (old.get(first)["created"], 1)
    assert [each.data for each in client.traverse(moved.id, kinds=["then"])] == ["first", "second"]


@pytest.fixture
def aegisdb():
    """A stand-in for what LoreDB cannot play: records with any bytes, and links to anywhere."""
    records = {}

    def answer(request):
        if request["operation"] == "stats":
            return {"ok": True, "next_id": 10}
        if request["operation"] == "export":
            page = [each for each in records.values() if each["agent_id"] == request["agent_id"]]
            return {"ok": True, "records": page, "cursor": 10, "has_more": False}
        if request["id"] not in records:
            return {"ok": False, "error": {"code": "NOT_FOUND", "message": "no such record"}}
        return {"ok": True, "record": records[request["id"]]}

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            for line in self.rfile:
                reply = json.dumps(answer(json.loads(line)), ensure_ascii=False)
                self.wfile.write(reply.encode(errors="surrogateescape") + b"\n")

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever).start()
        yield server.server_address[1], records
        server.shutdown()


def test_everything_arrives_or_is_reported(run, aegisdb, client, project):
    port, records = aegisdb
    links = [{"from_id": 1, "to_id": target, "kind": "then"} for target in (2, 4, 5, 9)]
    fact = {"subject": "shop", "predicate": "uses", "object": "postgres"}
    for number, fields in {
        1: {"data": '{"password": "hunter2x", "db": "shop"}', "relationships": links},
        2: {"data": "caf\udce9 au lait", "recall_count": 41, "last_recalled": MARCH_4},
        3: {"data": '{"note": "off the record, use 5433", "n": 1}', "fact": fact},
        4: {"data": "elsewhere", "agent_id": f"{project}-other"},
        5: {"data": "of another width", "embedding": [1, 0]},
    }.items():
        usual = {"id": number, "type": "semantic", "agent_id": project, "importance": 0}
        records[number] = usual | {"created": MARCH_4, "updated": MARCH_4} | fields
    command = "import", "--from-aegisdb", f"127.0.0.1:{port}"
    reply = run(*command, rehearsed=True)
    assert counts(reply) == {"added": 4, "refused": 1, "redacted": 2}
    assert sorted(reasons(reply, "note").values()) == [1, 1, 2]
    first, second, third = client.search(track_usage=False)
    assert json.loads(first.data) == {"password": "[redacted]", "db": "shop"}
    assert (json.loads(third.data)["n"], third.metadata["fact"]) == (1, fact)
    assert (second.data, second.recall_count) == ("caf\ufffd au lait", 41)
    assert [edge.to_id for edge in first.relationships] == [second.id]

    del records[3], records[5]
    records[2] |= {"data": "café au lait", "updated": MARCH_4 + 1}
    assert counts(run(*command, "--only", project)) == {
        "changed": 1,
        "unchanged": 1,
        "retired": 1,
        "redacted": 1,
    }
