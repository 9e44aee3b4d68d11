"""The server behind `local`. It runs for as long as any client, in any process, has a hold on it.

A hold is a shared lock, which the kernel ends if its process is killed. Whoever can lock that file
alone knows that no client is left, and keeps new ones waiting until the server has stopped.
"""

import json
import os
import socket
import stat
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from loredb.model.errors import Code, LoreError, invalid
from loredb.runtime.distributions import is_full, needs_full
from loredb.runtime.on_demand import (
    FLAGS_VARIABLE,
    POLL_S,
    READY,
    START_TIMEOUT_S,
    STOP_TIMEOUT_S,
    FileLock,
    OnDemandServer,
)
from loredb.runtime.paths import local_path
from loredb.runtime.unix_sockets import short_address
from loredb.settings.sources import flag_of

_OPEN_TO_OTHERS = stat.S_IRWXG | stat.S_IRWXO


class PrivateServer(OnDemandServer):
    """One client's way to the server of a folder. `settings` are named like the server's flags."""

    def __init__(self, folder: Path, settings: Mapping[str, object]) -> None:
        super().__init__(folder, "socket")
        self._settings = settings
        self._hold: FileLock | None = None

    def connect(self, timeout_s: float) -> socket.socket:
        """Take a hold on the server, start it if need be, and open a connection."""
        _make_private(self.folder)
        self._hold = self._wait_for_hold()  # anew, as the folder may have been replaced
        return self.reach(lambda: self._open(timeout_s))

    def wait_for_model(self) -> None:
        """Wait a while for the model, which the first start on a machine has to download."""
        deadline = time.monotonic() + START_TIMEOUT_S
        while READY not in self.words() and self.is_running() and time.monotonic() < deadline:
            time.sleep(POLL_S)

    def release(self) -> None:
        """Give up the hold. If it was the last, return once the folder is at rest."""
        hold = self._hold
        self._hold = None
        if hold is None:
            return
        hold.close()
        with suppress(FileNotFoundError):  # a folder that is gone ends its server too
            alone = FileLock(self.clients)
            if not alone.take():
                self._wait_for_hold().close()  # which waits only if the server is stopping
            elif self.running_mode() == self.mode:
                self.stop().close()
            alone.close()

    def _wait_for_hold(self) -> FileLock:
        hold = FileLock(self.clients)
        deadline = time.monotonic() + STOP_TIMEOUT_S
        while not hold.take(shared=True):
            if time.monotonic() > deadline:
                raise TimeoutError(f"its last server does not stop: see {self.log}")
            time.sleep(POLL_S)
        return hold

    def _open(self, timeout_s: float) -> socket.socket:
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.settimeout(timeout_s)
            with short_address(self.socket) as address:
                connection.connect(address)
        except BaseException:
            connection.close()
            raise
        return connection

    def _variables(self) -> Mapping[str, str]:
        """Give the settings in a variable, which unlike a flag no other user can read."""
        flags = [
            flag_of(name) if value is True else f"{flag_of(name)}={value}"
            for name, value in self._settings.items()
            if value is not None and value is not False
        ]
        return {FLAGS_VARIABLE: json.dumps(flags), "LOREDB_CONFIG": os.devnull}


def private_server(path: str, settings: Mapping[str, object]) -> PrivateServer:
    """Check what `local` was given, and describe the server that it asks for."""
    if not is_full():
        raise LoreError(Code.UNAVAILABLE, needs_full("loredb_client.local"))
    try:
        folder = local_path(path).resolve()
    except ValueError as error:
        raise invalid("path", str(error)) from None
    return PrivateServer(folder, settings)


def _make_private(folder: Path) -> None:
    """Make the folder if need be, and see that only its user can enter it."""
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise invalid("path", f"cannot make the folder {folder}: {error.strerror}") from None
    status = folder.stat()
    if status.st_uid != os.geteuid():
        raise invalid("path", f"{folder} belongs to another user")
    if not status.st_mode & _OPEN_TO_OTHERS:
        return
    names = [entry.name for entry in folder.iterdir()]
    if not all(name.startswith((".", "loredb.")) or name == "snapshots" for name in names):
        raise invalid("path", f"{folder} holds other files: give LoreDB a folder of its own")
    folder.chmod(stat.S_IMODE(status.st_mode) & ~_OPEN_TO_OTHERS)
