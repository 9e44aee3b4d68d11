"""Real LoreDB processes on loopback, for the benchmarks and the tests."""

import os
import random
import signal
import socket
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, Self

# One process in AegisDB's flag form, one that runs `loredb serve`, or one for each role.
Wiring = Literal["flags", "serve", "apart"]

LOREDB = [str(Path(sys.executable).with_name("loredb"))]
START_TIMEOUT_S = 60
STOP_TIMEOUT_S = 120

_SETTING_PREFIXES = ("LOREDB_", "AEGIS", "OTEL_")
# Below the ephemeral range, so that no outgoing connection takes a port before its server does.
_PORTS = range(12_000, 32_000)
_CLAIMS_KEPT = 128
_claims: deque[socket.socket] = deque()


def free_port() -> int:
    """Choose a TCP port on which nothing listens.

    Its UDP twin stays bound as a claim, or another test could pick it before a server listens.
    """
    if len(_claims) == _CLAIMS_KEPT:
        _claims.popleft().close()
    while True:
        port = random.SystemRandom().choice(_PORTS)
        claim = socket.socket(type=socket.SOCK_DGRAM)
        with socket.socket() as probe:
            try:
                claim.bind(("127.0.0.1", port))
                probe.bind(("127.0.0.1", port))
            except OSError:
                claim.close()
                continue
        _claims.append(claim)
        return port


def clean_environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    """Copy this process's environment, without the LoreDB settings of whoever runs it.

    Starting a server on demand is off, so that a `loredb init` leaves no process behind.
    """
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(_SETTING_PREFIXES)
    }
    return inherited | {"LOREDB_CONFIG": os.devnull, "LOREDB_AUTOSTART": "off"} | dict(extra or {})


def as_variables(settings: Mapping[str, object]) -> dict[str, str]:
    """Turn settings that are named like the flags into environment variables."""
    return {f"LOREDB_{name.upper()}": str(value) for name, value in settings.items()}


def wait_for_port(port: int, process: "subprocess.Popen[bytes]", log: Path) -> None:
    """Wait until a process listens. If it exits or takes too long, raise an error with its log."""
    deadline = time.monotonic() + START_TIMEOUT_S
    while process.poll() is None and time.monotonic() < deadline:
        try:
            socket.create_connection(("127.0.0.1", port)).close()
        except OSError:
            time.sleep(0.01)
        else:
            return
    raise RuntimeError(f"the server did not start:\n{log.read_text()}")


class Deployment:
    """A server's processes, with their data and their common log in one folder.

    Each process has a name: its role when they are apart, and otherwise the wiring. `settings` are
    named like the flags, and each role takes those that it knows.
    """

    def __init__(self, folder: Path, wiring: Wiring = "flags", **settings: object) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.data_dir = folder / "data"
        self.log = folder / "server.log"
        self.port = free_port()  # for NDJSON
        self.grpc_port = free_port()
        self.http_port = free_port()
        self.program = LOREDB
        self.process_group: int | None = None  # as for Popen: 0 gives each process its own
        self.environment = as_variables(settings)

        # These four are by the name of the process.
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.metrics_ports: dict[str, int] = {}
        self.ports: dict[str, int]
        self.commands: dict[str, list[str]]

        data = ["--data-dir", str(self.data_dir)]
        public = [f"--grpc-port={self.grpc_port}", f"--http-port={self.http_port}"]
        if wiring == "apart":
            self.ports = {"storage": free_port(), "query": free_port(), "gateway": self.port}
            self.commands = {
                "storage": ["storage", *data],
                "query": ["query", f"--storage=localhost:{self.ports['storage']}"],
                "gateway": ["gateway", f"--query=localhost:{self.ports['query']}", *public],
            }
        elif wiring == "serve":
            self.ports = {"serve": self.port}
            self.commands = {"serve": ["serve", *data, *public]}
        else:
            self.ports = {"flags": self.port}
            self.commands = {"flags": data}

    def add(self, name: str, *command: str) -> str:
        """Describe another node, to be started by its name, and return its address."""
        self.commands[name] = list(command)
        self.ports[name] = free_port()
        return f"127.0.0.1:{self.ports[name]}"

    def start(self, *names: str, flags: Sequence[str] = ()) -> None:
        """Start the named processes, or else all, and wait until they listen."""
        names = names or tuple(self.commands)
        for name in names:
            metrics_port = self.metrics_ports.setdefault(name, free_port())
            command = [*self.program, *self.commands[name], "--port", str(self.ports[name]), *flags]
            command.append(f"--metrics-port={metrics_port}")
            with self.log.open("ab") as log:
                self.processes[name] = subprocess.Popen(
                    command,
                    stdout=log,
                    stderr=log,
                    env=clean_environment(self.environment),
                    process_group=self.process_group,
                )
        for name in names:
            wait_for_port(self.ports[name], self.processes[name], self.log)

    def stop(self, *names: str, how: signal.Signals = signal.SIGTERM) -> list[int]:
        """Stop the named processes, or else all from last to first, and return the exit codes."""
        exit_codes = []
        for name in names or list(reversed(self.processes)):
            process = self.processes.pop(name)
            process.send_signal(how)
            exit_codes.append(process.wait(STOP_TIMEOUT_S))
        return exit_codes

    def kill(self, *names: str) -> None:
        """End the named processes, or else all, as `kill -9` does."""
        self.stop(*names, how=signal.SIGKILL)

    @contextmanager
    def running(self, *flags: str) -> Iterator[Self]:
        """Run all of the processes for the length of a block, and then kill them."""
        try:
            self.start(flags=flags)
            yield self
        finally:
            self.kill()


@contextmanager
def temporary_server(wiring: Wiring, **settings: object) -> Iterator[Deployment]:
    """Run a server in a folder that is deleted at the end of the block."""
    with (
        TemporaryDirectory() as folder,
        Deployment(Path(folder), wiring, **settings).running() as server,
    ):
        yield server
