"""TLS on the public ports, and mutual TLS between roles."""

import asyncio
import http.client
import ipaddress
import ssl
import time
from datetime import UTC, datetime, timedelta

import grpc
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from loredb.settings.client import Server
from loredb.v1.memory_pb2 import CountRequest, CountResponse
from loredb_agent.hook.wire import Wire as HookWire
from loredb_client import AsyncClient, Client, LoreError
from tests.support import Wire, loredb, rpc


def issue_certificate(folder, name):
    """Self-signed, so it is also its own authority."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    hosts = [x509.DNSName("localhost"), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName(hosts), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (folder / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    )
    for copy in ("cert.pem", f"{name}.pem"):
        (folder / copy).write_bytes(certificate.public_bytes(pem))
    return folder / f"{name}.pem"


def check_all_ports(server, authority):
    assert Client(port=server.port, tls=authority).count() == 0
    assert asyncio.run(AsyncClient(port=server.port, tls=authority).count()) == 0
    hook = HookWire(Server(port=server.port, tls=str(authority)), "n", time.monotonic() + 30)
    assert hook.call("count")["count"] == 0
    context = ssl.create_default_context(cafile=authority)
    https = http.client.HTTPSConnection("127.0.0.1", server.http_port, context=context)
    https.request("GET", "/v1/ping")
    assert https.getresponse().status == 200
    credentials = grpc.ssl_channel_credentials(authority.read_bytes())
    with grpc.secure_channel(f"localhost:{server.grpc_port}", credentials) as channel:
        assert rpc(channel, "count", CountRequest()) == CountResponse()


def test_every_port_takes_a_renewed_certificate_without_a_restart(launch, tmp_path):
    old = issue_certificate(tmp_path, "old")
    server = launch(wiring="serve", tls_cert=tmp_path / "cert.pem", tls_key=tmp_path / "key.pem")
    check_all_ports(server, old)
    with pytest.raises(LoreError):
        Client(port=server.port).ping()

    (tmp_path / "key.pem").write_text("half way through a renewal")
    check_all_ports(server, old)
    new = issue_certificate(tmp_path, "new")
    check_all_ports(server, new)
    assert loredb("stats", "--port", server.port, "--tls-ca", new).returncode == 0
    assert loredb("client", "--port", server.port, "ping", LOREDB_TLS_CA=new).returncode == 0
    assert loredb("--health-check", "--port", server.port, "--tls-cert", new).returncode == 0
    assert "certificate" in loredb("stats", "--port", server.port, "--tls-ca", old).stderr


def test_one_port_can_stay_plain_and_files_work_as_windows_saves_them(launch, tmp_path):
    authority = issue_certificate(tmp_path, "only")
    for path in (tmp_path / "cert.pem", tmp_path / "key.pem"):
        path.write_bytes(path.read_text().replace("\n", "\r\n").strip().encode("utf-8-sig"))
    files = {"tls_cert": tmp_path / "cert.pem", "tls_key": tmp_path / "key.pem"}
    server = launch(wiring="serve", tls_ports="grpc", **files)
    assert Wire(server.port).ok("ping")
    credentials = grpc.ssl_channel_credentials(authority.read_bytes())
    with grpc.secure_channel(f"localhost:{server.grpc_port}", credentials) as channel:
        assert rpc(channel, "count", CountRequest()) == CountResponse()


def test_mutual_tls_guards_the_inner_ports(launch, tmp_path):
    authority = issue_certificate(tmp_path, "cluster")
    files = {"cluster_tls_cert": authority, "cluster_tls_key": tmp_path / "key.pem"}
    server = launch(wiring="apart", auth_token="root", cluster_tls_ca=authority, **files)
    assert Wire(server.port, token="root").put("through both hops")
    no_certificate = grpc.ssl_channel_credentials(authority.read_bytes())
    with grpc.secure_channel(f"localhost:{server.ports['query']}", no_certificate) as channel:
        assert rpc(channel, "count", CountRequest()).code() == grpc.StatusCode.UNAVAILABLE


def test_a_command_says_which_tls_flag_is_wrong(launch, tmp_path):
    issue_certificate(tmp_path, "own")
    server = launch(tls_cert=tmp_path / "cert.pem", tls_key=tmp_path / "key.pem")
    assert "add --tls" in loredb("stats", "--port", server.port).stderr
    assert "--tls-ca" in loredb("stats", "--port", server.port, "--tls").stderr
