"""Tracing a line that a fork copied back to the line that was first written.

A fork may give its copies new `uuid`s, and name in `forkedFrom` only the line that it copied.
That line may be a copy too, which its own transcript, in the same folder, shows.
"""

import re
from contextlib import suppress
from pathlib import Path

from loredb_agent import state
from loredb_agent.transcripts.lines import Line, Transcript, as_object, as_text

MAX_DEPTH = 50

_Source = tuple[str, str]  # a session's id, and the uuid of one of its lines


class Forks:
    """Traces lines through the transcripts of one folder, reading each at most once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._sources: dict[str, dict[str, _Source] | None] = {}  # by session, then by uuid

    def original_uuid(self, line: Line) -> str | None:
        """Give the uuid that a line first had.

        None means that it cannot be traced, but that the hook has captured the line already.
        """
        source = _source_of(line)
        if source is None:
            return line.text("uuid")
        for _ in range(MAX_DEPTH):
            session_id, uuid = source
            if session_id not in self._sources:
                self._sources[session_id] = self._read_sources(session_id)
            sources = self._sources[session_id]
            if sources is None:
                cursor = state.read(state.session_file(session_id, "cursor"))
                return None if cursor.get("forked") else uuid
            if uuid not in sources:
                break
            source = sources[uuid]
        return uuid

    def _read_sources(self, session_id: str) -> dict[str, _Source] | None:
        """Give where a session's copied lines came from, or None if its transcript is gone."""
        if not re.fullmatch(r"[\w-]{1,100}", session_id):
            return None
        sources = {}
        with suppress(OSError), (self._folder / f"{session_id}.jsonl").open("rb") as file:
            for line in Transcript(file).lines({}):
                if source := _source_of(line):
                    sources[line.text("uuid")] = source
                elif line.text("type") == "assistant":
                    break  # the copies come first
            return sources
        return None


def _source_of(line: Line) -> _Source | None:
    origin = as_object(line.entry.get("forkedFrom"))
    uuid = as_text(origin.get("messageUuid"))
    return (as_text(origin.get("sessionId")), uuid) if uuid else None
