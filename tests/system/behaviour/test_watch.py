import http.client
import json
import socket

import grpc
import pytest

from loredb.v1.changes_pb2 import Change, ChangesRequest
from loredb.v1.memory_pb2_grpc import MemoryServiceStub
from tests.support import Wire, eventually


def seen(*replies):
    return [(change["kind"], change["id"]) for reply in replies for change in reply["changes"]]


@pytest.fixture(params=["ndjson", "sse", "grpc"])
def watch(request, server, namespace):
    """Opens a watch, and gives its position and a function that reads the next batch."""
    closers = []

    def over_ndjson(fields):
        closers.append((wire := Wire(server.port)).close)
        wire.socket.sendall(json.dumps({"operation": "watch"} | fields).encode() + b"\n")
        return wire.read

    def over_sse(fields):
        connection = http.client.HTTPConnection("127.0.0.1", server.http_port, timeout=30)
        closers.append(connection.close)
        resumed = {"Last-Event-ID": fields.pop("after")} if "after" in fields else {}
        query = "&".join(f"{k}={v[0] if type(v) is list else v}" for k, v in fields.items())
        connection.request("GET", f"/v1/watch?{query}", headers=resumed)
        response = connection.getresponse()

        def read():
            head, data, _ = (response.readline().decode() for _ in range(3))
            reply = json.loads(data.removeprefix("data: "))
            assert head == f"id: {reply['position']}\n"
            return reply

        return read

    def over_grpc(fields):
        closers.append((channel := grpc.insecure_channel(f"127.0.0.1:{server.grpc_port}")).close)
        stream = MemoryServiceStub(channel).Watch(ChangesRequest(**fields))

        def read():
            reply = next(stream)
            kinds = (Change.Kind.Name(c.kind)[5:].lower() for c in reply.changes)
            changes = [{"kind": k, "id": c.id} for k, c in zip(kinds, reply.changes, strict=True)]
            return {"position": reply.position, "changes": changes}

        return read

    opener = {"ndjson": over_ndjson, "sse": over_sse, "grpc": over_grpc}[request.param]
    yield lambda **fields: opener({"namespace": namespace} | fields)
    for close in closers:
        close()


def test_a_watch_gives_what_matches_and_resumes_where_it_stopped(wire, watch):
    wire.put("before", tags=["a"])
    read = watch(tags=["a"])
    assert seen(read()) == []
    wire.put("other", tags=["b"])
    first = wire.put("one", tags=["a"])
    assert seen(reply := read()) == [("insert", first)]
    wire.ok("update", id=first, data="two")
    pair = wire.put_many([{"tags": ["a"]}] * 2)
    wire.ok("delete", id=first)
    assert seen(watch(tags=["a"], after=reply["position"])()) == [
        ("update", first),
        *(("insert", each) for each in pair),
        ("delete", first),
    ]


def test_changes_filter_by_key_type_and_collection(wire):
    start = wire.ok("changes")["position"]
    keyed = wire.put("x", key="job/1")
    event = wire.put("y", type="episodic")
    apart = wire.put("z", collection="queue")
    for where, expected in (
        ({"key": "job/1"}, [keyed]),
        ({"key": "job"}, []),
        ({"key_prefix": "job"}, [keyed]),
        ({"type": "episodic"}, [event]),
        ({"collection": "queue"}, [apart]),
    ):
        assert [i for _, i in seen(wire.ok("changes", after=start, **where))] == expected
    assert wire.code("changes", after="yesterday") == "INVALID_REQUEST"
    assert wire.code("changes", after="0.0.999999999999") == "OUT_OF_RANGE"


def test_erasure_leaves_no_text_in_the_stream(wire):
    start = wire.ok("changes")["position"]
    wire.ok("erase", id=(secret := wire.put("hush")))
    assert seen(reply := wire.ok("changes", after=start)) == [("erase", secret)]
    assert "hush" not in json.dumps(reply)
    wire.ok("purge")
    assert seen(wire.ok("changes", after=reply["position"])) == [("purge", 0)]


def test_a_watcher_that_does_not_read_holds_up_no_writer_and_misses_nothing(
    server, wire, namespace
):
    slow = Wire(server.port, agent_id=namespace)
    slow.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
    slow.ok("watch", collection="bulk")
    big = {"data": "x" * 500_000, "indexed_text": ""}
    written = [each for _ in range(10) for each in wire.put_many([big] * 4, collection="bulk")]
    received = []
    while len(received) < len(written):
        received += [i for _, i in seen(slow.read())]
    assert received == written
    slow.close()


def test_a_watch_shows_only_what_its_token_may_see_and_ends_with_it(launch):
    server = launch(auth_token="root")
    root = Wire(server.port, token="root")
    ann, bob = (root.ok("token_add", name=name, namespace="team") for name in ("ann", "bob"))
    assert Wire(server.port).code("watch") == "UNAUTHORIZED"
    bobs, writer = Wire(server.port, token=bob["token"]), Wire(server.port, token=ann["token"])
    assert bobs.code("watch", agent_id="other", strict_namespace=True) == "FORBIDDEN"
    start = bobs.ok("watch")["position"]
    root.put("elsewhere", agent_id="other")
    writer.ok("erase", id=writer.put("hers", visibility="private"))
    shared = writer.put("theirs")
    assert seen(bobs.read()) == [("insert", shared)]

    writer.ok("update", id=shared, visibility="private")
    assert seen(Wire(server.port, token=bob["token"]).ok("changes", after=start)) == []
    root.ok("token_revoke", id=bob["id"])
    writer.put("after the revocation")
    assert bobs.read()["error"]["code"] == "UNAUTHORIZED"


def test_an_open_watch_does_not_hold_up_a_shutdown(launch):
    server = launch(wiring="serve")
    Wire(server.port).ok("watch")
    assert server.stop() == [0]
    assert eventually(lambda: "stopping" in server.log.read_text())
    assert " error " not in server.log.read_text()
