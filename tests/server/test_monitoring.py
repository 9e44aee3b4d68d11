"""The monitoring port."""

import socket

import httpx


def test_it_serves_its_three_pages_and_drops_a_client_that_stalls(launch):
    port = launch().metrics_ports["flags"]
    with (
        socket.create_connection(("127.0.0.1", port), timeout=60) as stalled,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as http,
    ):
        stalled.sendall(b"GET /healthz HTTP/1.1\r\n")
        assert http.get("/healthz?from=probe").text == "ok\n"
        assert "# TYPE loredb_" in http.get("/metrics").text
        missing = http.get("/other")
        assert (missing.status_code, missing.text) == (404, "try /metrics, /healthz, /readyz\n")
        assert stalled.recv(1) == b""
