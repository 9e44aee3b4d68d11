"""Running pure functions in a process of their own, so that no text can stall a request.

The process has a low priority, ends with its parent, and is ended when one call has used too much
of the processor. Only this pair of processes ever sees the pickles that pass between them.
"""

import asyncio
import pickle
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from typing import Any, TypeVar, TypeVarTuple, cast

from loredb.model.errors import Code, LoreError
from loredb.runtime.timeline import Stage
from loredb.runtime.worker_process import LENGTH_BYTES

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")
_Running = tuple[subprocess.Popen[bytes], socket.socket]

MAX_CPU_S = 10.0  # not by the clock, as a busy machine is no fault of the text's


class Worker:
    """One process that takes one call at a time. It is started when it is first needed."""

    def __init__(self, max_cpu_s: float = MAX_CPU_S) -> None:
        self._max_cpu_s = max_cpu_s
        self._lock = asyncio.Lock()
        self._running: _Running | None = None

    def start(self) -> _Running:
        """Start the process, unless it is running."""
        if self._running and self._running[0].poll() is not None:
            self.stop()
        if self._running is None:
            self._running = _spawn()
        return self._running

    def stop(self) -> None:
        """Kill the process, if it is running. The next call starts another."""
        if self._running:
            process, connection = self._running
            self._running = None
            process.kill()
            process.wait()
            connection.close()

    async def run(self, function: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """Call a function of some module, and give its result or raise its error."""
        call = pickle.dumps((function, arguments, self._max_cpu_s))
        # A caller who gives up must not leave half of an exchange on the socket.
        with Stage("worker"):
            succeeded, result = await asyncio.shield(self._exchange(call))
        if not succeeded:
            raise result
        return cast(T, result)

    async def _exchange(self, call: bytes) -> tuple[bool, Any]:
        """Send a pickled call. Give whether it succeeded, and its result or its error."""
        async with self._lock:
            process, connection = self.start()
            try:
                for part in (len(call).to_bytes(LENGTH_BYTES), call):
                    await asyncio.get_running_loop().sock_sendall(connection, part)
                length = int.from_bytes(await _receive(connection, LENGTH_BYTES))
                outcome: tuple[bool, Any] = pickle.loads(await _receive(connection, length))
            except OSError:
                self.stop()
                if process.returncode == -signal.SIGPROF:
                    return False, LoreError(Code.PAYLOAD_TOO_LARGE, "a text took too long to read")
                return False, LoreError(Code.UNAVAILABLE, "the process that reads text was ended")
            return outcome


def _spawn() -> _Running:
    ours, theirs = socket.socketpair()
    with theirs:
        # With -P, no module is imported from the working directory.
        command = [sys.executable, "-P", "-m", "loredb.runtime.worker_process"]
        process = subprocess.Popen(
            [*command, str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            start_new_session=True,  # Ctrl-C is for the parent to deal with
        )
    ours.settimeout(0)  # non-blocking, as the event loop needs
    return process, ours


async def _receive(connection: socket.socket, length: int) -> bytearray:
    received = bytearray()
    while len(received) < length:
        chunk = await asyncio.get_running_loop().sock_recv(connection, length - len(received))
        if not chunk:
            raise ConnectionResetError
        received += chunk
    return received
