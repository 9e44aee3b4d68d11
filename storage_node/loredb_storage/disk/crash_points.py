"""Named places at which the tests make the process die, by setting LOREDB_CRASH_AT."""

import os
import signal
from typing import Literal

Point = Literal[
    "commit:before-write",
    "commit:before-sync",
    "commit:before-reply",
    "checkpoint:written",
    "checkpoint:installed",
    "erasure:committed",
    "erasure:before-compaction",
    "erasure:compacted",
    "snapshot:copied",
    "snapshot:complete",
    "snapshot:old-aside",
    "migration:begun",
    "migration:copying",
    "migration:checked",
    "migration:old-aside",
    "migration:swapped",
    "migration:labelled",
    "restore:copied",
]

_ARMED = os.environ.get("LOREDB_CRASH_AT")


def crash_point(name: Point) -> None:
    """Kill the process at once, if LOREDB_CRASH_AT names this point."""
    if name == _ARMED:
        os.kill(os.getpid(), signal.SIGKILL)
