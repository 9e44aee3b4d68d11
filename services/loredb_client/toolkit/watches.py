"""Where a watch has got to, and what it does when the server is away."""

from time import monotonic

from loredb.model.errors import Code, LoreError
from loredb_client import calls
from loredb_client.calls import Call, ChangeFilters
from loredb_client.results import Changes

WAIT_MS = 15_000
PAUSE_S = 0.2


class Watch:
    """The state of one watch. It says what to ask next, and a client does the asking."""

    def __init__(self, filters: ChangeFilters, timeout_s: float) -> None:
        self._filters = filters.copy()
        self._timeout_s = timeout_s
        self._has_begun = False
        self._failing_since: float | None = None

    def next_call(self) -> Call[Changes]:
        """Give the next call. The first does not wait, so that the caller learns its position."""
        wait_ms = 0
        if self._has_begun:
            half_the_timeout_ms = round(500 * self._timeout_s)
            wait_ms = min(WAIT_MS, half_the_timeout_ms)
        return calls.changes(wait_ms=wait_ms, **self._filters)

    def advance(self, changes: Changes) -> Changes:
        """Move past a batch that has arrived, and give it back."""
        self._filters["after"] = changes.position
        self._has_begun = True
        self._failing_since = None
        return changes

    def pause_after(self, error: LoreError) -> float:
        """Give the seconds to wait before asking again, or raise the error if that cannot help."""
        if self._failing_since is None:
            self._failing_since = monotonic()
        may_pass = self._has_begun and error.code in (Code.UNAVAILABLE, Code.RATE_LIMITED)
        if not may_pass or monotonic() - self._failing_since > self._timeout_s:
            raise error
        return PAUSE_S
