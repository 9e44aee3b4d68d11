"""Starting the user's own server from a hook, which has too little time to see that through."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from loredb.runtime.on_demand import READY, OnDemandServer

T = TypeVar("T")

RETRY_S = 30  # after a start that failed


def start_and_reach(folder: Path, connect: Callable[[], T], left_s: float) -> T:
    """Start the server of a data directory, and connect if it listens in time.

    A hook has ended by the time that a start fails, so it is a later one that tells of it.
    """
    server = OnDemandServer(folder)
    if failure := server.failure():
        if abs(time.time() - server.marker.stat().st_mtime) > RETRY_S:
            server.start()
        raise OSError(failure)
    return server.reach(connect, left_s)


def is_starting(folder: Path) -> bool:
    """Say whether the server of a data directory has been started, and is not yet ready."""
    server = OnDemandServer(folder)
    return server.running_mode() == server.mode and READY not in server.words()
