"""Sending the server whatever a session has gained since its cursor."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from loredb.errors import Code, LoreError
from loredb.limits import MIB
from loredb_agent.code.checkout import Checkout
from loredb_agent.hook import spool, state
from loredb_agent.hook.batches import batches, cited_by
from loredb_agent.hook.claude.messages import read_message, without_host_blocks
from loredb_agent.hook.claude.reader import Reader
from loredb_agent.hook.echoes import Echoes
from loredb_agent.hook.gaps import Gaps
from loredb_agent.hook.main import BACKGROUND_S, go_on_in_background
from loredb_agent.hook.session import Session
from loredb_agent.hook.transcript import Transcript
from loredb_agent.hook.turns import Step, Turns, clean_message
from loredb_agent.hook.wire import Json

FOREGROUND_BYTES = MIB // 2  # more than this might not be done within the hook's budget


def hold_prompt(session: Session, prompt: str) -> None:
    """Keep a prompt until Stop, for a host that repeats it neither there nor in a transcript."""
    text = _clean_prompt(prompt, Echoes(session.file("echoes")))
    state.write(session.file("prompt"), {"id": f"{session.id} {time.time_ns()}", "text": text})


def capture(session: Session) -> None:
    """Send what is new in the session, or spool it if the server cannot take it now."""
    # If another hook is at work on this session, it reads to the end.
    with suppress(BlockingIOError), state.locked(session.file("cursor"), wait=False) as cursor:
        path = Path(session.text("transcript_path"))
        size = path.stat().st_size if path.is_file() else 0
        if size and (cursor.get("path") != str(path) or size < cursor.get("offset", 0)):
            cursor.clear()
            cursor["path"] = str(path)
        if not session.capturing:  # and what was said meanwhile is never captured
            cursor |= {"offset": size, "pending": {}, "queue": [], "skipping": True}
            session.file("prompt").unlink(missing_ok=True)
            return
        project = session.settings.project
        Gaps(project.git or project.root).set_open(False)  # it may have been turned on by hand
        if size - cursor.get("offset", 0) + session.spool.size_bytes() > FOREGROUND_BYTES:
            _go_on(session)
        try:
            _spool_and_deliver(session, batches(_new_steps(session, cursor, path), cursor), cursor)
        except LoreError:
            if session.wire.left_s() > 0 or not session.wire.has_answered:
                raise
            _go_on(session)  # the server is there, and only needs longer than a hook has
            session.deliver()


def _go_on(session: Session) -> None:
    go_on_in_background()
    session.wire.deadline += BACKGROUND_S


def _spool_and_deliver(session: Session, captures: Iterator[Json], cursor: Json) -> None:
    failure = None
    while True:
        if session.spool.size_bytes() < spool.MAX_BYTES:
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


def _new_steps(session: Session, cursor: Json, path: Path) -> Iterator[Step]:
    echoes = Echoes(session.file("echoes"))
    turns = Turns(cursor, session.settings.project, echoes)
    # The transcript lags behind Stop, and after Ctrl-C there is no later event.
    reply = session.text("last_assistant_message") or session.text("prompt_response")
    # Gemini and Codex tell of the prompt in their events, and keep transcripts of other forms.
    held = state.read(session.file("prompt"))
    if prompt := session.text("prompt"):
        name = f"{session.id} {session.text('timestamp')} {prompt}"
        yield Step(turns.prompt(name, _clean_prompt(prompt, echoes)), [])
    elif held:
        yield Step(turns.prompt(held["id"], held["text"]), [])
    elif path.is_file():
        with path.open("rb") as file:
            reader = Reader(Transcript(file), path.parent, cursor, turns)
            yield from reader.steps(has_ended=session.text("hook_event_name") == "SessionEnd")
            yield reader.last_reply(reply)
        return
    session.file("prompt").unlink(missing_ok=True)
    if "prompt" in cursor:
        yield Step(turns.reply(reply, without_host_blocks(reply)), [])


def _clean_prompt(prompt: str, echoes: Echoes) -> str:
    return clean_message(read_message(prompt).words, echoes)
