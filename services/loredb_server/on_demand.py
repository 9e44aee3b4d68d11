"""`python -m loredb_server.on_demand`: the process of a server that was started on demand.

It is `loredb serve`, but ends by itself. `loredb.runtime.on_demand` starts it.
"""

import asyncio
import json
import logging
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import cast

import loredb
from loredb.model.limits import MIB
from loredb.runtime.on_demand import (
    FLAGS_VARIABLE,
    LISTENING,
    READY,
    STOP,
    FileLock,
    Mode,
    OnDemandServer,
)
from loredb.runtime.priority import foreground
from loredb.settings.by_hand import unsaved_overrides
from loredb.settings.sources import read_config
from loredb_server.process import ReadinessChecks, run_server
from loredb_server.settings import Values

CHECK_S = 0.2
IDLE_S = 8 * 3600  # so that a working day has one start at most
MAX_LOG_BYTES = 8 * MIB

log = logging.getLogger("loredb")


class OnDemandKeeper:
    """Says in the marker how far the server has got, and decides when it should end."""

    def __init__(self, server: OnDemandServer, marker: int) -> None:
        self._server = server
        self._marker = marker
        self._installed_ns = _installed_ns()
        self.settings: Values = {"data_dir": server.folder}
        if server.mode == "socket":
            self._clients = FileLock(server.clients)
            self.settings |= {"socket": server.socket, "grpc_port": 0, "http_port": 0}
            self.settings["idle_timeout_sec"] = 0  # a notebook may sit for days

    async def until_unneeded(self, checks: ReadinessChecks) -> None:
        """Return once the server, which is listening by now, should end."""
        self._server.add_word(LISTENING)
        with foreground:  # the start counts as a request, from which idleness is measured
            pass
        is_ready = False
        while not (reason := self._reason_to_end()):
            if not is_ready and not any([await check() for check in checks]):
                self._server.add_word(READY)
                is_ready = True
            if os.fstat(sys.stderr.fileno()).st_size > MAX_LOG_BYTES:
                os.ftruncate(sys.stderr.fileno(), 0)
            await asyncio.sleep(CHECK_S)
        log.info("%s", reason)

    def _reason_to_end(self) -> str:
        if not (os.fstat(self._marker).st_nlink and self._server.marker.exists()):
            return "its data directory was removed or moved"
        if STOP in self._server.words():
            return "it was asked to stop"
        if self._server.mode == "socket":
            # The lock is kept, so that a new client waits for the end and then starts another.
            return "its last client has gone" if self._clients.take() else ""
        if _installed_ns() != self._installed_ns:
            return "LoreDB was upgraded or removed"
        return "it is idle" if foreground.is_quiet_for(IDLE_S) else ""


def _installed_ns() -> int | None:
    """Give the time at which this program's files were written, or None if they are gone."""
    with suppress(OSError):
        return Path(loredb.__file__).stat().st_mtime_ns
    return None


def main(mode: str, folder: str, marker: str) -> None:
    """Serve a data directory. `marker` is the descriptor of its marker, which is locked already."""
    server = OnDemandServer(Path(folder), cast(Mode, mode))
    if mode == "ports" and (problem := unsaved_overrides(read_config())):
        sys.exit(f"loredb: {problem}")
    flags = json.loads(os.environ.pop(FLAGS_VARIABLE, "[]"))
    run_server("serve", flags, keeper=OnDemandKeeper(server, int(marker)))


if __name__ == "__main__":
    main(*sys.argv[1:])
