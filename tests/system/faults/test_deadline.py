"""A recall's deadline covers the whole request."""

import signal
import time

import grpc
import pytest

from loredb.v1.memory_pb2 import RecallRequest
from tests.support import Wire, post, rpc


@pytest.mark.parametrize("paused", ["storage", "query"])
def test_a_recall_is_answered_while_a_role_is_paused(launch, tmp_path, paused):
    (secret := tmp_path / "secret").write_text("s" * 32)
    server = launch(wiring="apart", auth_token="root", cluster_secret_file=secret)
    wire = Wire(server.port, token="root")
    otter = wire.put("an otter")
    server.processes[paused].send_signal(signal.SIGSTOP)
    time.sleep(1)  # until the gateway must ask for the tokens again
    asked = {"query": "otter", "deadline_ms": 200}
    for reply in (wire.ok("recall", **asked), post(server.http_port, "recall", asked, "root")[1]):
        assert (reply["degraded"], reply["records"]) == (True, [])
    with grpc.insecure_channel(f"127.0.0.1:{server.grpc_port}") as channel:
        assert rpc(channel, "recall", RecallRequest(**asked), "root").degraded
        server.processes[paused].send_signal(signal.SIGCONT)
        assert wire.ids("recall", query="otter") == [otter]
        refusal = rpc(channel, "recall", RecallRequest(query="otter"), "wrong")
        assert refusal.code() == grpc.StatusCode.UNAUTHENTICATED
