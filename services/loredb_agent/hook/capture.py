"""Sending the server whatever a session has gained since its cursor."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from loredb.model.errors import Code, LoreError
from loredb.model.limits import MIB
from loredb_agent import Json, state
from loredb_agent.git.checkout import Checkout
from loredb_agent.hook.held_prompts import forget_held, held_steps
from loredb_agent.hook.process import BACKGROUND_S, go_on_in_background
from loredb_agent.hook.session import Session
from loredb_agent.hosts.host import Reading
from loredb_agent.state import spool
from loredb_agent.state.gaps import Gaps
from loredb_agent.transcripts.batches import batches, cited_by
from loredb_agent.transcripts.echoes import Echoes
from loredb_agent.transcripts.lines import Transcript
from loredb_agent.transcripts.turns import Step, Turns

FOREGROUND_BYTES = MIB // 2  # more than this might not be done within the hook's budget


def capture(session: Session) -> None:
    """Send what is new in the session, or spool it if the server cannot take it now."""
    # If another hook is at work on this session, it reads to the end.
    with suppress(BlockingIOError), state.locked(session.file("cursor"), wait=False) as cursor:
        path = session.event.transcript
        if path and not path.is_file():
            path = None
        unread_bytes = _unread_bytes(session, path, cursor) if path else 0
        if not session.capturing:  # and what was said meanwhile is never captured
            if path:
                session.host.pass_over(path, cursor)
            cursor["skipping"] = True
            forget_held(session)
            return
        project = session.settings.project
        Gaps(project.git or project.root).set_open(False)  # it may have been turned on by hand
        if unread_bytes + session.spool.size_bytes() > FOREGROUND_BYTES:
            _go_on(session)
        try:
            _spool_and_deliver(session, batches(_new_steps(session, cursor, path), cursor), cursor)
        except LoreError:
            if session.wire.left_s() > 0 or not session.wire.has_answered:
                raise
            _go_on(session)  # the server is there, and only needs longer than a hook has
            session.deliver()


def capture_late_lines(session: Session) -> None:
    """End the hook, and capture again once a host that writes late has had time to."""
    if session.host.transcript_lag_s and session.event.transcript and session.capturing:
        _go_on(session)
        time.sleep(session.host.transcript_lag_s)
        capture(session)


def _unread_bytes(session: Session, path: Path, cursor: Json) -> int:
    """Measure the backlog, having reset the cursor if the transcript is another or has shrunk."""
    if cursor.get("path") != str(path) or session.host.unread_bytes(path, cursor) < 0:
        told = cursor.get("told", {})
        cursor.clear()
        cursor |= {"path": str(path), "told": told}
    return session.host.unread_bytes(path, cursor)


def _go_on(session: Session) -> None:
    go_on_in_background()
    session.wire.deadline += BACKGROUND_S


def _spool_and_deliver(session: Session, captures: Iterator[Json], cursor: Json) -> None:
    failure = None
    while True:
        if session.spool.size_bytes() < spool.MAX_SPOOL_BYTES:
            if not (batch := next(captures, None)):
                break
            batch |= cited_by(batch, Checkout(session.settings.project))
            session.spool.add(
                batch | {"session_id": session.id, "visibility": session.settings.capture}
            )
            state.write(session.file("cursor"), cursor)
        elif failure:  # the cursor stays, so the transcript keeps what the spool cannot
            raise LoreError(Code.UNAVAILABLE, f"the spool is full, as {failure}")
        try:
            if not failure:
                session.deliver()
        except LoreError as error:
            failure = error
    if failure:
        raise failure
    session.deliver()


def _new_steps(session: Session, cursor: Json, path: Path | None) -> Iterator[Step]:
    turns = Turns(cursor, session.settings.project, Echoes(session.file("echoes")))
    if path:
        try:
            yield from _transcript_steps(session, cursor, path, turns)
        except (OSError, ValueError) as error:
            cursor.pop("is_readable", None)  # so that the prompts to come are held
            session.activity.note("problem", code=Code.INVALID_REQUEST, message=f"{path}: {error}")
    if cursor.pop("compacted", False):
        session.note_compaction()
    yield from held_steps(session, cursor, turns)


def _transcript_steps(session: Session, cursor: Json, path: Path, turns: Turns) -> Iterator[Step]:
    event = session.event
    has_ended = event.moment == "end"
    with path.open("rb") as file:
        transcript = Transcript(file)
        reading = Reading(event.session_id, path, transcript, cursor, turns, has_ended, event.reply)
        yield from session.host.steps(reading)
