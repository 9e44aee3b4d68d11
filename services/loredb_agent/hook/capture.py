"""Sending the server whatever a session has gained since its cursor."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from loredb.errors import Code, LoreError
from loredb.limits import MIB
from loredb_agent.hook import spool, state
from loredb_agent.hook.main import BACKGROUND_S, go_on_in_background
from loredb_agent.hook.session import Session
from loredb_agent.hook.transcript import MAX_TEXT_CHARS, Reader, batches, clean
from loredb_agent.hook.wire import Json

FOREGROUND_BYTES = MIB // 2  # more than this might not be done within the hook's budget


def hold_prompt(session: Session, prompt: str) -> None:
    """For a host whose transcript we cannot read, and whose Stop does not repeat the prompt."""
    held = {"id": f"{session.id} {time.time_ns()}", "text": clean(prompt, MAX_TEXT_CHARS)}
    state.write(session.file("prompt"), held)


def capture(session: Session) -> None:
    # If another hook is at work on this session, it reads to the end.
    with suppress(BlockingIOError), state.locked(session.file("cursor"), wait=False) as cursor:
        path = Path(session.text("transcript_path"))
        size = path.stat().st_size if path.is_file() else 0
        if size and (cursor.get("path") != str(path) or size < cursor.get("offset", 0)):
            cursor.clear()
            cursor["path"] = str(path)
        if not session.capturing:  # and what was said meanwhile is never captured
            cursor |= {"offset": size, "earlier": [], "pending": {}}
            session.file("prompt").unlink(missing_ok=True)
            return
        if size - cursor.get("offset", 0) + session.spool.size_bytes() > FOREGROUND_BYTES:
            go_on_in_background()
            session.wire.deadline += BACKGROUND_S
        _spool_and_deliver(session, batches(_new_turns(session, cursor, path), cursor), cursor)


def _spool_and_deliver(session: Session, captures: Iterator[Json], cursor: Json) -> None:
    failure = None
    while True:
        if session.spool.size_bytes() < spool.MAX_BYTES:
            if not (batch := next(captures, None)):
                break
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


def _new_turns(session: Session, cursor: Json, path: Path) -> Iterator[list[Json]]:
    reader = Reader(cursor, session.settings.project.root)
    # Gemini and Codex tell of the prompt in their events, and keep transcripts of other forms.
    held = state.read(session.file("prompt"))
    if prompt := session.text("prompt"):
        yield reader.prompt(f"{session.id} {session.text('timestamp')} {prompt}", prompt)
    elif held:
        yield reader.prompt(held["id"], held["text"])
    elif path.is_file():
        yield from reader.lines(path)
    session.file("prompt").unlink(missing_ok=True)
    # The transcript lags behind Stop, and after Ctrl-C there is no later event.
    if "prompt" in cursor:
        yield reader.reply(
            session.text("last_assistant_message") or session.text("prompt_response")
        )
