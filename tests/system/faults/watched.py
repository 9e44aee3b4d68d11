"""Uses LoreDB under scripts/isolated.sh, and prints where each packet went that was not for it.

Every address is made local to that network, so a packet for any of them shows on its loopback.
"""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

from bench.harness.deployment import Deployment, free_port
from bench.harness.waiting import wait_until_embedded
from loredb_client import Client
from tests.support import eventually, loredb

ALL_PROTOCOLS = socket.htons(3)
ETHERNET_BYTES = 14
SYN, ACK = 0x02, 0x10
QUIET_S = 12  # onnxruntime first calls home some seconds after a model has loaded


def destination_of(frame):
    """Give where a datagram or a new connection is going, and None for any other packet."""
    packet = frame[ETHERNET_BYTES:]
    if packet[0] >> 4 == 4:
        host = socket.inet_ntop(socket.AF_INET, packet[16:20])
        protocol = packet[9]
        segment = packet[4 * (packet[0] & 15) :]
    else:
        host = socket.inet_ntop(socket.AF_INET6, packet[24:40])
        protocol = packet[6]
        segment = packet[40:]
    opens = protocol == socket.IPPROTO_TCP and segment[13] & (SYN | ACK) == SYN
    if opens or protocol == socket.IPPROTO_UDP:
        return host, int.from_bytes(segment[2:4])
    return None


def watch(folder):
    """Give a set that goes on collecting the destinations."""
    for family in ("-4", "-6"):
        route = ["ip", family, "route", "add", "local", "default", "dev", "lo"]
        subprocess.run(route, check=family == "-4")  # a kernel may lack IPv6
    (resolver := folder / "resolv.conf").write_text("nameserver 127.0.0.1\n")
    subprocess.run(["mount", "--bind", resolver, "/etc/resolv.conf"], check=True)
    tap = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, ALL_PROTOCOLS)
    seen = set()

    def collect():
        while True:
            if destination := destination_of(tap.recv(128)):
                seen.add(destination)

    threading.Thread(target=collect, daemon=True).start()
    return seen


def use_as_a_library():
    """Load the model in a program that does not go through the `loredb` command."""
    program = f"""
import time
from loredb_query.config import DEFAULT_EMBEDDER, QueryConfig
from loredb_query.models.files import ModelFiles
from loredb_query.models.onnx import OnnxEmbedder
import loredb_client.langgraph, loredb_client.toolkit
model = OnnxEmbedder(ModelFiles(DEFAULT_EMBEDDER, lambda: None), QueryConfig())
model.embed_questions(["anything"])
time.sleep({QUIET_S})
"""
    return subprocess.Popen([sys.executable, "-c", program])


def use_the_commands(server, folder):
    with Client(port=server.port, namespace="n") as client:
        client.remember("My dog is a beagle")
        wait_until_embedded(client, 60)
        assert not client.recall("what pet do I have?").degraded
    settings = {"LOREDB_PORT": server.port, "LOREDB_NAMESPACE": "n", "HOME": folder / "user"}
    for command in (
        ["recall", "beagle"],
        ["curate"],
        ["backup", folder / "backup"],
        ["verify", folder / "backup"],
        ["export", folder / "all.jsonl"],
        ["import", folder / "all.jsonl"],
        ["mcp"],
    ):
        done = loredb(*command, **settings)
        assert done.returncode == 0, done.stderr
    event = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(folder)}
    assert loredb("hook", stdin=json.dumps(event), **settings).returncode == 0


def main(folder):
    assert "HOSTS" in os.environ, "run this under scripts/isolated.sh"
    seen = watch(folder)
    library = use_as_a_library()
    with (
        Deployment(folder / "serve", "serve").running() as together,
        Deployment(folder / "apart", "apart").running() as apart,
    ):
        quiet_until = time.monotonic() + QUIET_S
        use_the_commands(together, folder)
        time.sleep(max(quiet_until - time.monotonic(), 0))
        assert apart.stop() + together.stop() + [library.wait()] == [0] * 5
    ports = {*together.ports.values(), *apart.ports.values()}

    # One connection that nobody configured, to show that the watch sees such a thing.
    with socket.create_server(planted := ("127.0.0.2", free_port())):
        socket.create_connection(planted).close()
    eventually(lambda: planted in seen)
    strays = {(host, port) for host, port in seen if host != "127.0.0.1" or port not in ports}
    print(json.dumps({"planted": planted, "strays": sorted(strays)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
