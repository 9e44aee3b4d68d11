"""The times when capture was paused or off. No fork or late line brings in what was said then."""

import time
from pathlib import Path

from loredb_agent import state
from loredb_agent.state.places import state_folder

KEPT_GAPS = 500
_NOT_ENDED = 1 << 62  # stands for the end of a gap that still lasts


class Gaps:
    """The gaps in one project's capture, or with None, the pauses of all capture."""

    def __init__(self, root: Path | None) -> None:
        self._path = state_folder() / "gaps" / state.digest(root)
        # Each has its start and its end, in milliseconds.
        self._spans: list[list[int]] = state.read(self._path).get("spans", [])

    @property
    def is_open(self) -> bool:
        return bool(self._spans) and self._spans[-1][1] == _NOT_ENDED

    def set_open(self, is_open: bool) -> None:
        """Begin a gap now or end one now, unless that is done already."""
        if is_open == self.is_open:
            return
        now_ms = time.time_ns() // 1_000_000
        if is_open:
            self._spans.append([now_ms, _NOT_ENDED])
        else:
            self._spans[-1][1] = now_ms
        state.write(self._path, {"spans": self._spans[-KEPT_GAPS:]})

    def __contains__(self, time_ms: int) -> bool:
        return any(start <= time_ms <= end for start, end in self._spans)


def is_paused() -> bool:
    """Tell whether `loredb capture pause` has stopped the capture of every project."""
    return Gaps(None).is_open
