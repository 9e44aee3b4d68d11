"""The servers that the benchmark starts itself, each in a temporary folder."""

import os
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

import psutil

from bench.harness.deployment import Deployment, Wiring, free_port, wait_for_port
from bench.speed.drivers.base import RefusedError
from bench.speed.drivers.ndjson import NdjsonDriver
from loredb_client.results import Json

PEER_PROGRAMS = ("redis-server", "initdb", "postgres")
RESTART_TIMEOUT_S = 600


class LocalServer(Deployment):
    """A LoreDB whose memory and recovery can be measured too."""

    def connect(self) -> NdjsonDriver:
        """Open a new connection."""
        return NdjsonDriver(f"127.0.0.1:{self.port}")

    def resident_mb(self) -> float:
        """Add up the resident memory of the roles' processes."""
        processes = (psutil.Process(process.pid) for process in self.processes.values())
        return sum(process.memory_info().rss for process in processes) / 2**20

    def restart_s(self, request: Json) -> float:
        """Kill the server, and time it from its next start until it answers a request."""
        self.kill()
        started = perf_counter()
        self.start()
        driver = self.connect()
        while perf_counter() < started + RESTART_TIMEOUT_S:
            try:
                driver.send(driver.encode(request))
                break
            except RefusedError:
                sleep(0.02)
        return perf_counter() - started


@contextmanager
def local_server(wiring: Wiring, **settings: object) -> Iterator[LocalServer]:
    """Run a LoreDB that leaves idle connections open."""
    with (
        TemporaryDirectory() as folder,
        LocalServer(Path(folder), wiring, idle_timeout_sec=0, **settings).running() as server,
    ):
        yield server


@contextmanager
def local_redis() -> Iterator[str]:
    """Run a Redis that saves nothing, and give its address."""
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with TemporaryDirectory() as folder, _running(command, port, Path(folder)):
        yield f"127.0.0.1:{port}"


@contextmanager
def local_postgres() -> Iterator[str]:
    """Run a PostgreSQL with a new database, and give its URL."""
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    port = free_port()
    initdb = ["initdb", "-D", "pg", "-U", "postgres", "-A", "trust"]
    command = ["postgres", "-D", "pg", "-p", str(port), "-h", "127.0.0.1", "-k", "", "-B", "1GB"]
    with TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        subprocess.run(initdb, cwd=folder, user=user, check=True, capture_output=True)
        with _running(command, port, Path(folder), user):
            yield f"postgresql://postgres@127.0.0.1:{port}"


@contextmanager
def _running(
    command: list[str], port: int, folder: Path, user: str | None = None
) -> Iterator[None]:
    log_path = folder / "log"
    with log_path.open("wb") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, cwd=folder, user=user)
    try:
        wait_for_port(port, process, log_path)
        sleep(1)  # PostgreSQL listens before it is ready
        yield
    finally:
        process.send_signal(signal.SIGINT)  # on SIGTERM, PostgreSQL would wait for its clients
        process.wait()
