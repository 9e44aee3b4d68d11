"""How the NDJSON port treats its connections, well-behaved or not."""

import json
import socket
import threading
from contextlib import suppress

import psutil
import pytest

from tests.support import Wire, code_of, eventually

PING = b'{"operation":"ping"}\n'


def test_requests_are_answered_in_order_and_errors_leave_the_connection_usable(launch):
    wire = Wire(launch().port)
    wire.socket.sendall(
        b'\r\n\n{"operation":"get","id":7,"request_id":"r1"}\r\n'
        b'{"request_id":"lost"\n{"operation":"nope","request_id":"r2"}\n'
        b'{"operation":"ping","request_id":3}\n{"operation":"ping"'
    )
    wire.socket.shutdown(socket.SHUT_WR)
    replies = [json.loads(line) for line in wire.replies]
    assert [(code_of(reply), reply.get("request_id")) for reply in replies] == [
        ("NOT_FOUND", "r1"),
        ("INVALID_REQUEST", None),
        ("INVALID_REQUEST", "r2"),
        ("OK", None),
    ]
    assert replies[-1]["embedding_dimensions"] == 4


def test_large_replies_arrive_whole_after_a_half_close_and_are_bounded(launch):
    wire = Wire(launch().port, agent_id="a")
    for _ in range(2):
        wire.put_many([{"data": "é" * 500_000}] * 9)
        wire.put_many([{"data": "x" * 1_000_000}] * 9)
    assert wire.code("search", top_k=36) == "PAYLOAD_TOO_LARGE"
    page = wire.ok("export")
    assert (
        page["has_more"],
        wire.ok("export", after_id=page["cursor"])["count"] + page["count"],
    ) == (True, 36)
    wire.socket.sendall(b'{"operation":"search","top_k":18}\n' * 2)
    wire.socket.shutdown(socket.SHUT_WR)
    assert [json.loads(line)["total"] for line in wire.replies] == [18, 18]


def test_a_line_over_the_limit_is_refused_before_it_ends(launch):
    wire = Wire(launch(max_payload=100).port)
    assert code_of(wire.raw(PING.strip().ljust(3200) + b"\n")) == "OK"
    assert code_of(wire.raw(b"x" * 500_000)) == "PAYLOAD_TOO_LARGE"
    assert wire.is_closed()


def test_a_browser_cannot_smuggle_a_request_in_an_http_body(launch):
    server = launch()
    wire = Wire(server.port)
    insert = b'{"operation":"insert","type":"semantic","data":"x"}\n'
    wire.socket.sendall(b"POST / HTTP/1.1\r\nHost: localhost\r\n\r\n" + insert)
    assert wire.is_closed()
    assert Wire(server.port).ok("count")["count"] == 0


def test_connections_are_limited_and_idle_ones_closed(launch):
    server = launch(max_connections=2, idle_timeout_sec=2)

    def connect():
        wire = Wire(server.port)
        with suppress(OSError, ValueError):
            return wire.raw(PING) and wire

    first, second = eventually(connect), eventually(connect)
    assert Wire(server.port).is_closed()
    first.close()
    assert eventually(connect)
    assert second.is_closed()


def resident_mb(server):

    return psutil.Process(server.processes["flags"].pid).memory_info().rss >> 20


def test_a_client_that_never_reads_cannot_use_up_memory(launch):
    server = launch()
    wire = Wire(server.port)
    get = json.dumps({"operation": "get", "id": wire.put("x" * 1_000_000)}).encode() + b"\n"
    before, greedy = resident_mb(server), Wire(server.port)
    greedy.socket.settimeout(1)
    with pytest.raises(TimeoutError):  # the server stops reading from it
        for _ in range(1000):
            greedy.socket.sendall(get * 10_000)
    assert wire.ok("stats")["metrics"]["by_op"]["get"] < 50
    assert resident_mb(server) < before + 50
    assert greedy.read()["ok"]


def test_one_budget_covers_all_connections_before_any_token(launch):
    server = launch(max_payload=32_768, max_buffered_bytes=4 << 20, auth_token="secret")
    honest, hoarders = Wire(server.port, token="secret"), [Wire(server.port) for _ in range(40)]
    for hoarder in hoarders:
        with suppress(OSError):
            hoarder.socket.sendall(b"x" * 1_000_000)

    def is_dropped(wire):
        wire.socket.setblocking(False)
        try:
            return wire.socket.recv(1) == b""
        except OSError as error:
            return not isinstance(error, BlockingIOError)

    eventually(lambda: sum(map(is_dropped, hoarders)) >= 36)
    assert honest.put("still served")


def test_a_flooding_tenant_gets_no_more_turns_than_a_quiet_one(launch, tmp_path):
    (tokens := tmp_path / "tokens").write_text("root\nloud loud\nquiet quiet\n")
    server = launch(auth_token_file=tokens)
    flood = [Wire(server.port) for _ in range(100)]
    quiet, admin = Wire(server.port), Wire(server.port, token="root")

    def served():
        return admin.ok("stats")["metrics"]["by_op"]

    for wire in flood:
        wire.socket.sendall(b'{"operation":"count","token":"loud"}\n' * 2000)
        threading.Thread(target=wire.replies.read, daemon=True).start()
    eventually(lambda: served()["count"] > 200)
    stats = b'{"operation":"stats","token":"root"}\n'
    quiet.socket.sendall(stats + b'{"operation":"search","token":"quiet"}\n' * 100 + stats)
    before, *_, after = (quiet.read() for _ in range(102))
    overtaken_by = after["metrics"]["by_op"]["count"] - before["metrics"]["by_op"]["count"]
    assert 0 < overtaken_by < 1000  # with a turn for each connection it would be 10,000


def test_a_stalled_http_request_is_closed(launch):
    stalled = Wire(launch(wiring="serve", idle_timeout_sec=1).http_port)
    stalled.socket.sendall(b"POST /v1/count HTTP/1.1\r\nHo")
    assert stalled.is_closed()


def test_a_tenants_batches_do_not_queue_ahead_of_anothers_write(launch):
    server = launch()
    batch = {
        "operation": "insert",
        "agent_id": "bulk",
        "records": [{"type": "semantic", "data": "x"}] * 1000,
    }
    loaders, quiet = [Wire(server.port) for _ in range(20)], Wire(server.port, agent_id="quiet")
    for loader in loaders:
        loader.socket.sendall(json.dumps(batch).encode() + b"\n")
    loaders[0].read()
    assert quiet.put("small") < 15_000  # ids show the order of the writes
