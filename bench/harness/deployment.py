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
from typing import Literal

Wiring = Literal["flags", "serve", "apart"]

LOREDB = [str(Path(sys.executable).with_name("loredb"))]
_SETTING_PREFIXES = ("LOREDB_", "AEGIS")
_ports = random.SystemRandom()
_claims: deque[socket.socket] = deque()
_CLAIMS_KEPT = 128


def free_port() -> int:
    """Below the ephemeral range, so that no outgoing connection takes it meanwhile.

    Its UDP twin stays bound as a claim, or another test could pick it before a server listens.
    """
    if len(_claims) == _CLAIMS_KEPT:
        _claims.popleft().close()
    while True:
        port, claim = _ports.randrange(12_000, 32_000), socket.socket(type=socket.SOCK_DGRAM)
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
    """This process's environment, without the settings of whoever runs it."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(_SETTING_PREFIXES)}
    return inherited | {"LOREDB_CONFIG": os.devnull} | dict(extra or {})


def wait_for_port(port: int, process: "subprocess.Popen[bytes]", log: Path) -> None:
    give_up = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < give_up:
        try:
            socket.create_connection(("127.0.0.1", port)).close()
        except OSError:
            time.sleep(0.01)
        else:
            return
    raise RuntimeError(f"the server did not start:\n{log.read_text()}")


class Deployment:
    """`settings` are named like the flags. Each role takes those that it knows."""

    def __init__(self, folder: Path, wiring: Wiring = "flags", **settings: object) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.data_dir, self.log = folder / "data", folder / "server.log"
        self.port, self.grpc_port, self.http_port = free_port(), free_port(), free_port()
        self.program = LOREDB
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.environment = {f"LOREDB_{name.upper()}": str(v) for name, v in settings.items()}
        data = ["--data-dir", str(self.data_dir)]
        public = [f"--grpc-port={self.grpc_port}", f"--http-port={self.http_port}"]
        self.ports: dict[str, int] = {wiring: self.port}
        self.metrics_ports: dict[str, int] = {}
        self.commands: dict[str, list[str]]
        if wiring == "apart":
            self.ports = {"storage": free_port(), "query": free_port(), "gateway": self.port}
            self.commands = {
                "storage": ["storage", *data],
                "query": ["query", f"--storage=localhost:{self.ports['storage']}"],
                "gateway": ["gateway", f"--query=localhost:{self.ports['query']}", *public],
            }
        else:
            self.commands = {wiring: data if wiring == "flags" else ["serve", *data, *public]}

    def start(self, *roles: str, flags: Sequence[str] = ()) -> None:
        for role in roles or self.commands:
            command = [*self.program, *self.commands[role], "--port", str(self.ports[role]), *flags]
            command.append(f"--metrics-port={self.metrics_ports.setdefault(role, free_port())}")
            with self.log.open("ab") as log:
                self.processes[role] = subprocess.Popen(
                    command, stdout=log, stderr=log, env=clean_environment(self.environment)
                )
        for role in roles or self.commands:
            wait_for_port(self.ports[role], self.processes[role], self.log)

    def add(self, name: str, *command: str) -> str:
        """Another node, to be started by its name. Returns its address."""
        self.commands[name], self.ports[name] = list(command), free_port()
        return f"127.0.0.1:{self.ports[name]}"

    def stop(self, *roles: str, how: signal.Signals = signal.SIGTERM) -> list[int]:
        """Returns the exit codes."""
        codes = []
        for role in roles or list(reversed(self.processes)):
            process = self.processes.pop(role)
            process.send_signal(how)
            codes.append(process.wait(120))
        return codes

    def kill(self, *roles: str) -> None:
        self.stop(*roles, how=signal.SIGKILL)

    @contextmanager
    def running(self, *flags: str) -> Iterator["Deployment"]:
        try:
            self.start(flags=flags)
            yield self
        finally:
            self.kill()
