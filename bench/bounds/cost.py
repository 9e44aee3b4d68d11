"""Sending one request while a bystander pings, and reading the server's peak memory. Linux only."""

import json
import re
import socket
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from loredb_client.results import Json

PING = b'{"operation":"ping"}\n'
PAUSE_S = 0.002
AFTERMATH_S = 1.5  # indexing and the like go on after the reply


@dataclass(frozen=True)
class Cost:
    reply: Json
    seconds: float
    longest_wait_s: float
    growth_bytes: int  # of the peak resident memory of the server and its workers


class Bystander(threading.Thread):
    def __init__(self, port: int) -> None:
        super().__init__()
        self.longest_wait_s = 0.0
        self.done = threading.Event()
        self._port = port

    def run(self) -> None:
        with socket.create_connection(("127.0.0.1", self._port)) as connection:
            while not self.done.wait(PAUSE_S):
                asked = time.perf_counter()
                connection.sendall(PING)
                connection.recv(4096)
                self.longest_wait_s = max(self.longest_wait_s, time.perf_counter() - asked)


def cost_of(line: bytes, port: int, pid: int) -> Cost:
    """Send a line. Nothing is encoded or decoded meanwhile, which would hold up the bystander."""
    pids = [pid, *(worker.pid for worker in psutil.Process(pid).children())]
    for each in pids:
        Path(f"/proc/{each}/clear_refs").write_text("5")  # the peak starts again from here
    before = sum(map(_peak_bytes, pids))
    bystander = Bystander(port)
    bystander.start()
    try:
        with socket.create_connection(("127.0.0.1", port)) as connection:
            started = time.perf_counter()
            connection.sendall(line)
            chunks = [connection.recv(1 << 20)]
            while chunks[-1] and not chunks[-1].endswith(b"\n"):
                chunks.append(connection.recv(1 << 20))
            seconds = time.perf_counter() - started
        time.sleep(AFTERMATH_S)
    finally:
        bystander.done.set()
        bystander.join()
    reply = json.loads(b"".join(chunks))
    return Cost(reply, seconds, bystander.longest_wait_s, sum(map(_peak_bytes, pids)) - before)


def _peak_bytes(pid: int) -> int:
    (kib,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kib) * 1024
