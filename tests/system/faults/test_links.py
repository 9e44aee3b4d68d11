"""The links between roles: renewed certificates, and etcd in each version's manner."""

import asyncio
import json
import socket
import ssl
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from bench.harness.deployment import free_port
from loredb.cluster.config import EtcdConfig
from loredb.cluster.etcd import open_etcd
from loredb.model.errors import LoreError
from tests.gateway.ports.test_tls import issue_certificate
from tests.support import Wire, eventually, loredb, missing

ANSWER = {"header": {"revision": "7"}, "succeeded": True, "ID": "5"}
NO_LEADER = "etcdserver: no leader"
FAILURES = {
    "3.4 and 3.5": (503, {"error": NO_LEADER, "code": 14, "message": NO_LEADER}),
    "3.6": (503, {"code": 14, "message": NO_LEADER}),
    "in a stream": (200, {"error": {"code": 14, "message": NO_LEADER}}),
}


@pytest.fixture
def mock_etcd():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(self.server.status)
            self.end_headers()
            self.wfile.write(json.dumps(self.server.body).encode())

        def log_message(self, *_):
            pass

    with ExitStack() as servers:

        def start(status=200, body=ANSWER, tls=None):
            server = servers.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            servers.callback(server.shutdown)
            server.status = status
            server.body = body
            if tls:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            return f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"

        yield start


def on_etcd(urls, work, **settings):
    async def run():
        async with open_etcd(EtcdConfig(",".join(urls), **settings)) as etcd:
            return await work(etcd)

    return asyncio.run(run())


CALLS = [
    (lambda etcd: etcd.change({"key": 0}, {"key": 1}), True),
    (lambda etcd: etcd.read("key"), ({}, 7)),
    (lambda etcd: etcd.grant(4), 5),
    (lambda etcd: etcd.renew(5), False),
]


@pytest.mark.parametrize("failure", FAILURES.values(), ids=FAILURES)
def test_a_member_of_etcd_that_fails_is_passed_over(mock_etcd, failure):
    failing, healthy = mock_etcd(*failure), mock_etcd()
    for call, answer in CALLS:
        assert on_etcd([failing, healthy], call) == answer
    for call, _ in [*CALLS, (lambda etcd: anext(etcd.watch("key", 0)), None)]:
        with pytest.raises(LoreError, match=NO_LEADER):
            on_etcd([failing], call)


@pytest.mark.parametrize("reply", [(200, {}), (200, []), (502, "Bad Gateway"), (503, ANSWER)])
def test_a_reply_that_is_not_etcds_is_no_answer(mock_etcd, reply):
    with pytest.raises(LoreError, match="is not etcd's"):
        on_etcd([mock_etcd(*reply)], CALLS[0][0])


def test_renewed_certificates_are_shown_to_etcd(mock_etcd, tmp_path):
    (coming := tmp_path / "coming").mkdir()
    issue_certificate(tmp_path, "old")
    issue_certificate(coming, "new")
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=coming / "cert.pem")
    tls.load_cert_chain(coming / "cert.pem", coming / "key.pem")
    tls.verify_mode = ssl.CERT_REQUIRED

    async def renew(etcd):
        for name in ("key.pem", "cert.pem"):
            with pytest.raises(LoreError):
                await etcd.grant(4)
            (coming / name).replace(tmp_path / name)
        return await etcd.grant(4)

    files = dict.fromkeys(("etcd_tls_ca", "etcd_tls_cert"), tmp_path / "cert.pem")
    assert on_etcd([mock_etcd(tls=tls)], renew, etcd_tls_key=tmp_path / "key.pem", **files) == 5


def test_roles_take_renewed_certificates_without_a_restart(launch, tmp_path):
    issue_certificate(tmp_path, "old")
    files = dict.fromkeys(("cluster_tls_ca", "cluster_tls_cert"), tmp_path / "cert.pem")
    server = launch(wiring="apart", cluster_tls_key=tmp_path / "key.pem", **files)
    wire = Wire(server.port)
    wire.put("before")

    (tmp_path / "key.pem").write_text("half way through a renewal")
    eventually(lambda: "keeping the old certificate" in server.log.read_text())
    assert "must be PEM files" in loredb("query", **server.environment).stderr
    issue_certificate(tmp_path, "new")
    assert wire.code("count") == "OK"
    # The new query node has only the new authority, so its client and its server must both renew.
    server.stop("query")
    server.start("query")
    eventually(lambda: wire.code("count") == "OK")


def test_the_replication_port_carries_nothing_in_the_clear(launch):
    primary = launch(replication_port=(port := free_port()), replication_token="t")
    carried = []

    def carry(source, target):
        with source, suppress(OSError):
            while chunk := source.recv(65536):
                carried.append(chunk)
                target.sendall(chunk)

    def relay():
        with suppress(OSError):
            while True:
                ends = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                for each in (ends, ends[::-1]):
                    threading.Thread(target=carry, args=each, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=relay, daemon=True).start()
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        replica = launch(replicate_from=address, replication_token="t")
        stored = {Wire(primary.port).put("a plain secret"): "a plain secret"}
        eventually(lambda: not missing(replica, stored))
    assert carried and b"plain secret" not in b"".join(carried)
