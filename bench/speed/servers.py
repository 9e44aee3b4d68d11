"""The servers that the benchmark starts itself, each in a temporary folder."""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

from bench.harness.deployment import Deployment, Wiring, free_port, wait_for_port
from bench.harness.postgres import temporary_postgres
from bench.speed import processes
from bench.speed.builds import CHECKOUT, PROGRAM, Build
from bench.speed.drivers.bare import BareDriver
from loredb_cli.loadtest.drivers.base import RequestError
from loredb_client.results import Json

PEER_PROGRAMS = ("redis-server", "initdb", "pg_ctl")
RESTART_TIMEOUT_S = 600
SHOWN_LOG_CHARS = 2000


class LocalServer(Deployment):
    """A build of LoreDB whose memory and recovery can be measured too.

    Its settings are the defaults and those given, except that it leaves idle connections open.
    """

    def __init__(self, folder: Path, wiring: Wiring, build: Build, **settings: object) -> None:
        super().__init__(folder, wiring, idle_timeout_sec=0, **settings)
        self.build = build
        self.program = PROGRAM
        # In ours, the shell's job control would wake a paused server, or hang up on it.
        self.process_group = 0
        self.environment |= build.environment
        if wiring == "flags":
            self.commands["flags"].append(f"--grpc-port={self.grpc_port}")

    def connect(self, *, compact: bool = False) -> BareDriver:
        """Open a new connection."""
        return BareDriver("ndjson", f"127.0.0.1:{self.port}", compact=compact)

    @property
    def pids(self) -> list[int]:
        """The ids of the roles' processes."""
        return [process.pid for process in self.processes.values()]

    def resident_mb(self) -> float:
        """Add up the resident memory of the roles and their workers."""
        return processes.resident_mb(self.pids)

    def settle(self) -> float:
        """Wait until the background work is done, and return how many seconds it went on."""
        return processes.wait_until_idle(self.pids)

    def restart_s(self, request: Json) -> float:
        """Kill the server, and time it from its next start until it answers a request."""
        self.kill()
        started = perf_counter()
        self.start()
        while perf_counter() < started + RESTART_TIMEOUT_S:
            try:
                driver = self.connect()
                driver.send(driver.encode(request))
            except RequestError:
                sleep(0.02)
            else:
                return perf_counter() - started
        raise RuntimeError("the server gave no answer after its restart")


@contextmanager
def local_server(
    wiring: Wiring, build: Build = CHECKOUT, data: Path | None = None, **settings: object
) -> Iterator[LocalServer]:
    """Run a LoreDB that is empty, or that has a copy of a data directory."""
    with TemporaryDirectory() as folder:
        server = LocalServer(Path(folder), wiring, build, **settings)
        if data:
            shutil.copytree(data, server.data_dir)
        with server.running():
            try:
                yield server
            except Exception as error:
                if any(process.poll() is not None for process in server.processes.values()):
                    log = server.log.read_text()[-SHOWN_LOG_CHARS:]
                    error.add_note(f"A server of {build.name} has exited. Its log ends:\n{log}")
                raise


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
    with temporary_postgres(shared_buffers="1GB") as postgres:
        yield postgres.url


@contextmanager
def _running(command: list[str], port: int, folder: Path) -> Iterator[None]:
    log_path = folder / "log"
    with log_path.open("wb") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, cwd=folder)
    try:
        wait_for_port(port, process, log_path)
        yield
    finally:
        process.terminate()
        process.wait()
