"""Sending one request while a bystander pings, and reading the server's peak memory. Linux only."""

import json
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import psutil

from bench.harness import wire
from bench.harness.stopwatch import seconds_taken
from loredb_client import Client
from loredb_client.results import Json

PING_PAUSE_S = 0.002
AFTERMATH_S = 1.5  # indexing and the like go on after the reply
READ_BYTES = 1 << 20


@dataclass(frozen=True)
class Cost:
    """What one request cost its sender, a bystander and the server."""

    reply: Json
    seconds: float
    longest_wait_s: float
    growth_bytes: int  # of the peak resident memory of the server and its workers


def cost_of(request: Json, port: int, pid: int) -> Cost:
    """Measure one request to the server that has this process id.

    Nothing large is encoded or decoded while the bystander pings, as that would hold it up.
    """
    line = wire.encode(request)
    pids = [pid, *(worker.pid for worker in psutil.Process(pid).children())]
    for each in pids:
        _reset_peak(each)
    peak_before = sum(map(_peak_bytes, pids))
    stop = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        bystander = pool.submit(_longest_ping_s, port, stop)
        try:
            chunks, seconds = _exchange(line, port)
            time.sleep(AFTERMATH_S)
        finally:
            stop.set()
    growth_bytes = sum(map(_peak_bytes, pids)) - peak_before
    return Cost(json.loads(b"".join(chunks)), seconds, bystander.result(), growth_bytes)


def _exchange(line: bytes, port: int) -> tuple[list[bytes], float]:
    """Send a line. Return the pieces of its reply, and the seconds until the last one came."""
    with wire.connect(port) as connection:
        started = time.perf_counter()
        connection.sendall(line)
        chunks = [connection.recv(READ_BYTES)]
        while chunks[-1] and not chunks[-1].endswith(b"\n"):
            chunks.append(connection.recv(READ_BYTES))
        return chunks, time.perf_counter() - started


def _longest_ping_s(port: int, stop: threading.Event) -> float:
    longest_s = 0.0
    with Client(port=port) as client:
        while not stop.wait(PING_PAUSE_S):
            longest_s = max(longest_s, seconds_taken(client.ping))
    return longest_s


def _reset_peak(pid: int) -> None:
    Path(f"/proc/{pid}/clear_refs").write_text("5")


def _peak_bytes(pid: int) -> int:
    (kib,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kib) * 1024
