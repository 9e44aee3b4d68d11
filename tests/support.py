"""Small clients that speak each protocol as it is on the wire."""

import http.client
import json
import os
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import grpc
import psutil
import pytest

from bench.harness.deployment import LOREDB, clean_environment
from bench.harness.waiting import wait_until_embedded
from loredb.rpc.methods import PUBLIC
from loredb_client import Client

ROOT = Path(__file__).parents[1]  # of the repository


class Wire:
    """One NDJSON connection. `defaults` go into every request."""

    def __init__(self, port, **defaults):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=60)
        self.replies = self.socket.makefile("rb")
        self.defaults = defaults

    def raw(self, line):
        self.socket.sendall(line)
        return self.read()

    def read(self):
        return json.loads(self.replies.readline())

    def send(self, operation, /, **fields):
        request = {"operation": operation} | self.defaults | fields
        return self.raw(json.dumps(request).encode() + b"\n")

    def ok(self, operation, /, **fields):
        reply = self.send(operation, **fields)
        assert reply["ok"], reply
        return reply

    def code(self, operation, /, **fields):
        return code_of(self.send(operation, **fields))

    def put(self, data, /, **fields):
        return self.ok("insert", **{"type": "semantic", "data": data} | fields)["record"]["id"]

    def put_many(self, records, **fields):
        batch = [{"type": "semantic", "data": "text"} | record for record in records]
        pages = (batch[start : start + 1000] for start in range(0, len(batch), 1000))
        replies = [self.ok("insert", records=p, include_embeddings=False, **fields) for p in pages]
        return [record["id"] for reply in replies for record in reply["records"]]

    def ids(self, operation="search", /, **fields):
        return [record["id"] for record in self.ok(operation, **fields)["records"]]

    def get(self, memory_id, **fields):
        return self.ok("get", id=memory_id, **fields)["record"]

    def is_closed(self):
        try:
            return self.replies.read(1) == b""
        except ConnectionError:
            return True

    def close(self):
        self.replies.close()
        self.socket.close()


def code_of(reply):
    return "OK" if reply["ok"] else reply["error"]["code"]


def post(port, operation, body, token=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    if token:
        headers["Authorization"] = f"Bearer {token}"
    connection.request("POST", f"/v1/{operation}", json.dumps(body), headers)
    response = connection.getresponse()
    return response.status, json.load(response)


def rpc(channel, operation, request, token=None):
    """The response, or the grpc.RpcError."""
    method = PUBLIC[operation]
    call = channel.unary_unary(
        f"/{method.service}/{method.rpc}",
        method.request.SerializeToString,
        method.response.FromString,
    )
    try:
        return call(request, metadata=[("authorization", f"Bearer {token}")] if token else None)
    except grpc.RpcError as error:
        return error


def loredb(*arguments, stdin="", **environment):
    return subprocess.run(
        [*LOREDB, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        text=True,
        timeout=60,
        env=clean_environment({name: str(value) for name, value in environment.items()}),
    )


def eventually(condition, timeout_s=30):
    give_up = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < give_up, "the condition never held"
        time.sleep(0.02)
    return result


def wait_for_model(deployment, token=None):
    try:
        with Client(port=deployment.port, token=token) as client:
            wait_until_embedded(client, 100)
    except RuntimeError as error:
        if os.environ.get("CI") or "could not" not in str(error):
            raise
        pytest.skip("the embedding model cannot be downloaded")


def files_holding(folder, text):
    def holds(path):
        with suppress(FileNotFoundError, IsADirectoryError):  # a server may be tidying up
            return text in path.read_bytes()

    return list(filter(holds, folder.rglob("*")))


def user(text):
    return {"role": "user", "text": text}


def assistant(text):
    return {"role": "assistant", "text": text}


def ran(command, failed=False, output=""):
    return {"role": "tool", "name": "Bash", "command": command, "failed": failed, "output": output}


def git(folder, *arguments):
    folder.mkdir(parents=True, exist_ok=True)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    command = ["git", "-C", str(folder), *identity, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def missing(server, acknowledged):
    """The ids of those texts, given by id, that the server does not have."""
    wire = Wire(server.port)
    replies = {each: wire.send("get", id=each) for each in acknowledged}
    return [i for i, r in replies.items() if r.get("record", {}).get("data") != acknowledged[i]]


def flip_a_bit(path, near):
    raw = bytearray(path.read_bytes())
    raw[raw.index(near)] ^= 1
    path.unlink()  # a snapshot may share the file
    path.write_bytes(raw)


def on_demand_servers(data_dir):
    """The processes that were started on demand for a data directory, and still run."""
    wanted = {"loredb_server.on_demand", str(data_dir)}
    found = psutil.process_iter(["cmdline"])
    return [each for each in found if wanted <= set(each.info["cmdline"] or ())]


def kill_and_wait(process):
    """Kill a process that is not our child, and wait until its sockets are closed.

    Its command line goes with its first thread, but its files only with its last.
    """

    def has_ended():
        try:
            return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() == 1
        except psutil.NoSuchProcess:
            return True

    process.kill()
    eventually(has_ended)
