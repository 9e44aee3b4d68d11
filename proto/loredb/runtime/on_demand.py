"""A server that is started in the background when it is needed, and that ends by itself.

All who deal with one agree through a file in its data directory, the marker. Whoever starts the
server locks the marker first and hands the lock on to it, so at most one is ever started, and the
lock ends with the process however that ends. No process id is kept, so none can be stale.

The marker holds words. The first is the server's `Mode`, and the others are added as they come
true. The hook imports this module, so it uses only the standard library.
"""

import fcntl
import os
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal, TypeVar

T = TypeVar("T")

# `ports` is a user's own `loredb serve`. `socket` is private to the programs that opened its
# folder with `local`, and listens on a Unix socket alone.
Mode = Literal["ports", "socket"]

LISTENING = "listening"
READY = "ready"  # its model has loaded, or has failed to
STOP = "stop"  # someone has asked it to

FLAGS_VARIABLE = "LOREDB_ON_DEMAND_FLAGS"  # a JSON list of flags for `loredb serve`

POLL_S = 0.02
START_TIMEOUT_S = 60
STOP_TIMEOUT_S = 120
MAX_REASON_CHARS = 400


class FileLock:
    """A file that is open in order to be locked. The lock ends when it is closed or dropped."""

    descriptor = -1

    def __init__(self, path: Path) -> None:
        self.descriptor = os.open(path, os.O_CREAT | os.O_RDWR | os.O_APPEND, 0o600)

    def take(self, shared: bool = False) -> bool:
        """Lock the file if that needs no waiting, and say whether it is now locked."""
        kind = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        try:
            fcntl.flock(self.descriptor, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def close(self) -> None:
        """Close the file. A child that has inherited it keeps the lock."""
        descriptor = self.descriptor
        self.descriptor = -1
        if descriptor >= 0:
            os.close(descriptor)

    __del__ = close


class OnDemandServer:
    """The on-demand server of one data directory, whether or not it is running."""

    def __init__(self, folder: Path, mode: Mode = "ports") -> None:
        self.folder = folder
        self.mode = mode
        self.marker = folder / "loredb.ondemand"
        self.log = folder / "loredb.log"
        self.socket = folder / "loredb.socket"
        self.clients = folder / "loredb.clients"  # with `socket`, each has a shared lock on it

    def words(self) -> list[str]:
        """Give what the marker says of the server that is running, or of the last that ran."""
        try:
            return self.marker.read_text().split()
        except FileNotFoundError:
            return []

    def add_word(self, word: str) -> None:
        """Add to what the marker says."""
        with self.marker.open("a") as marker:
            marker.write(f"{word}\n")

    def is_running(self) -> bool:
        """Say whether a server is starting, serving or stopping."""
        return os.access(self.marker, os.W_OK) and not FileLock(self.marker).take(shared=True)

    def running_mode(self) -> str:
        """Give the mode of the directory's on-demand server. It is empty if none is running."""
        words = self.words() if self.is_running() else []
        return words[0] if words else ""

    def failure(self) -> str:
        """Say why the last server ended before it listened. It is empty if that did not happen."""
        if self.is_running():
            return ""
        words = self.words()
        if not words or LISTENING in words or STOP in words:
            return ""
        lines = self.log.read_text(errors="replace").splitlines() if self.log.exists() else []
        reason = lines[-1].removeprefix("loredb: ") if lines else "it was ended"
        return f"it could not be started: {reason[:MAX_REASON_CHARS]} (see {self.log})"

    def reach(self, connect: Callable[[], T], timeout_s: float = START_TIMEOUT_S) -> T:
        """Connect, having started the server if nothing listens. Any failure is an OSError."""
        deadline = time.monotonic() + timeout_s
        has_started = False
        while True:
            try:
                return connect()
            except (ConnectionRefusedError, FileNotFoundError):
                pass
            if self.is_running():
                if self.running_mode() not in ("", self.mode):
                    raise OSError(f"{self.folder} is in use by another server")
            elif has_started and (failure := self.failure()):
                raise OSError(failure)
            elif self.start():
                has_started = True
            if time.monotonic() + POLL_S > deadline:
                raise TimeoutError(f"it is still starting (see {self.log})")
            time.sleep(POLL_S)

    def start(self) -> bool:
        """Start the server unless it is running, without waiting. Say whether this call did."""
        from loredb.runtime.distributions import is_full, mixed_versions

        if not is_full():
            raise OSError("it is not running, and only the full LoreDB can start it")
        if problem := mixed_versions():
            raise OSError(problem)
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        marker = FileLock(self.marker)
        try:
            if not marker.take():
                return False
            os.ftruncate(marker.descriptor, 0)
            self.add_word(self.mode)
            self._spawn(marker.descriptor)
        finally:
            marker.close()
        return True

    def stop(self) -> FileLock:
        """Have any server stop, and wait for it. None can start until the result is closed."""
        marker = FileLock(self.marker)
        deadline = time.monotonic() + STOP_TIMEOUT_S
        while not marker.take():
            if time.monotonic() > deadline:
                raise TimeoutError(f"the server of {self.folder} does not stop: see {self.log}")
            if STOP not in self.words():
                self.add_word(STOP)
            time.sleep(POLL_S)
        os.ftruncate(marker.descriptor, 0)
        return marker

    def _variables(self) -> Mapping[str, str]:
        """Give the server's LOREDB_* variables.

        It has none of its starter's, which could be any hook or command, but for the one that
        names the settings file.
        """
        if named := os.environ.get("LOREDB_CONFIG"):
            return {"LOREDB_CONFIG": str(Path(named).absolute())}
        return {}

    def _spawn(self, marker: int) -> None:
        import subprocess  # a hook that finds its server running is spared this

        # OTEL_* variables here are meant for the agent that happens to start the server.
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("LOREDB_", "AEGIS", "OTEL_"))
        }
        # -P keeps a project's own modules from being imported in place of ours.
        server = [sys.executable, "-P", "-m", "loredb_server.on_demand"]
        log = os.open(self.log, os.O_CREAT | os.O_WRONLY | os.O_TRUNC | os.O_APPEND, 0o600)
        try:
            # The shell ends at once, so the server is no child of ours and never our zombie.
            subprocess.run(
                ["/bin/sh", "-c", '"$@" &', "sh", *server, self.mode, self.folder, str(marker)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[marker],
                cwd=Path.home() if self.mode == "ports" else None,  # as a service's is
                env=inherited | dict(self._variables()),
                start_new_session=True,
                umask=0o077,
            )
        finally:
            os.close(log)
