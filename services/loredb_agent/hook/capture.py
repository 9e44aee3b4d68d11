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
from loredb_agent.state.gaps import Gaps
from loredb_agent.state.spool import MAX_SPOOL_BYTES
from loredb_agent.transcripts.batches import batches, cited_by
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
        if not session.is_capturing:
            _skip_for_good(session, path, cursor)
            return
        project = session.settings.project
        # Capture may have been turned on by editing a file, which ends no gap.
        Gaps(project.git or project.root).set_open(is_open=False)
        if unread_bytes + session.spool.size_bytes() > FOREGROUND_BYTES:
            _move_to_background(session)
        captures = batches(_new_steps(session, cursor, path), cursor)
        try:
            _spool_and_deliver(session, captures, cursor)
        except LoreError:
            if session.wire.left_s() > 0 or not session.wire.has_answered:
                raise
            _move_to_background(session)  # the server is there, and only needs more time
            session.deliver()


def capture_late_lines(session: Session) -> None:
    """End the hook, and capture again once a host that writes late has had time to."""
    if session.host.transcript_lag_s and session.event.transcript and session.is_capturing:
        _move_to_background(session)
        time.sleep(session.host.transcript_lag_s)
        capture(session)


def _unread_bytes(session: Session, path: Path, cursor: Json) -> int:
    """Measure the backlog, having reset the cursor if the transcript is another or has shrunk."""
    if cursor.get("path") != str(path) or session.host.unread_bytes(path, cursor) < 0:
        told = cursor.get("told", {})
        cursor.clear()
        cursor |= {"path": str(path), "told": told}
    return session.host.unread_bytes(path, cursor)


def _skip_for_good(session: Session, path: Path | None, cursor: Json) -> None:
    """Pass over what was said while capture was off, so that no later run captures it."""
    if path:
        session.host.pass_over(path, cursor)
    cursor["skipping"] = True
    forget_held(session)


def _move_to_background(session: Session) -> None:
    go_on_in_background()
    session.wire.deadline += BACKGROUND_S


def _spool_and_deliver(session: Session, captures: Iterator[Json], cursor: Json) -> None:
    """Spool each capture and then deliver it. Once a delivery has failed, only spool the rest.

    Taking a capture moves the cursor, so none is taken while the spool has no room for it.
    """
    failure = None
    while True:
        if session.spool.size_bytes() < MAX_SPOOL_BYTES:
            batch = next(captures, None)
            if not batch:
                break
            _spool(session, batch, cursor)
        elif failure:  # the cursor stays, so the transcript keeps what the spool cannot
            raise LoreError(Code.UNAVAILABLE, f"the spool is full, as {failure}")
        if not failure:
            try:
                session.deliver()
            except LoreError as error:
                failure = error
    if failure:
        raise failure
    session.deliver()


def _spool(session: Session, batch: Json, cursor: Json) -> None:
    """Spool a capture before saving the cursor, so that a crash repeats it and cannot lose it."""
    cited = cited_by(batch, Checkout(session.settings.project))
    owner = {"session_id": session.id, "visibility": session.settings.capture}
    session.spool.add(batch | cited | owner | {"injections": session.take_injections()})
    state.write(session.file("cursor"), cursor)


def _new_steps(session: Session, cursor: Json, path: Path | None) -> Iterator[Step]:
    """Give the steps of the transcript's new lines, and then those that only events told of."""
    turns = Turns(cursor, session.settings.project, session.echoes())
    if path:
        try:
            yield from _transcript_steps(session, cursor, path, turns)
        except (OSError, ValueError) as error:
            cursor.pop("is_readable", None)  # so that the prompts to come are held
            session.note_problem(Code.INVALID_REQUEST, f"{path}: {error}")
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
