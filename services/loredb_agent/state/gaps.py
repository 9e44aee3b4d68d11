"""When capture was paused or off. No fork or late line brings in what was said then."""

import time
from pathlib import Path

from loredb_agent import state
from loredb_agent.state.places import state_folder

KEPT = 500
OPEN = 1 << 62


class Gaps:
    """Of one project, or with None, of all."""

    def __init__(self, root: Path | None) -> None:
        self._path = state_folder() / "gaps" / state.digest(root)
        self._spans: list[list[int]] = state.read(self._path).get("spans", [])

    @property
    def is_open(self) -> bool:
        return bool(self._spans) and self._spans[-1][1] == OPEN

    def set_open(self, is_open: bool) -> None:
        if is_open != self.is_open:
            now = time.time_ns() // 1_000_000
            self._spans.append([now, OPEN] if is_open else [self._spans.pop()[0], now])
            state.write(self._path, {"spans": self._spans[-KEPT:]})

    def __contains__(self, time_ms: int) -> bool:
        return any(start <= time_ms <= end for start, end in self._spans)


def is_paused() -> bool:
    return Gaps(None).is_open
