"""Where a watch has got to, and what it does when the server is away."""

from time import monotonic

from loredb.model.errors import Code, LoreError
from loredb_client import calls
from loredb_client.calls import Call, ChangeFilters
from loredb_client.results import Changes

WAIT_MS, PAUSE_S = 15_000, 0.2


class Watch:
    def __init__(self, changed: ChangeFilters, patience_s: float) -> None:
        self._changed, self._patience_s = changed.copy(), patience_s
        self._has_begun = False
        self._failing_since: float | None = None

    def next_call(self) -> Call[Changes]:
        wait_ms = min(WAIT_MS, round(500 * self._patience_s)) * self._has_begun
        return calls.changes(wait_ms=wait_ms, **self._changed)

    def answered(self, changes: Changes) -> Changes:
        self._changed["after"], self._has_begun, self._failing_since = changes.position, True, None
        return changes

    def pause_after(self, error: LoreError) -> float:
        """Raises the error, if waiting will not help."""
        self._failing_since = self._failing_since or monotonic()
        passing = self._has_begun and error.code in (Code.UNAVAILABLE, Code.RATE_LIMITED)
        if not passing or monotonic() - self._failing_since > self._patience_s:
            raise error
        return PAUSE_S
