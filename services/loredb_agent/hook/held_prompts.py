"""Prompts that are kept from their events, for a session whose transcript cannot be read.

A host may keep no transcript, or change its form. Once the transcript has shown a prompt it is the
only source, as it tells better than events do who said what.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from loredb_agent import Json, state
from loredb_agent.hook.session import Session

if TYPE_CHECKING:
    from loredb_agent.transcripts.turns import Step, Turns

MAX_HELD = 20


def hold_prompt(session: Session) -> None:
    """Keep the event's prompt until the next capture, if the transcript may not give it."""
    if _needs_events(session, state.read(session.file("cursor"))):
        with state.locked(session.file("prompt")) as held:
            held["prompts"] = [*held.get("prompts", []), _held_form(session)][-MAX_HELD:]


def held_steps(session: Session, cursor: Json, turns: Turns) -> Iterator[Step]:
    """Give the prompts that were held and the event's reply, unless the transcript gave them."""
    if _needs_events(session, cursor):
        from loredb_agent.transcripts.happenings import Replied
        from loredb_agent.transcripts.recorder import Recorder

        recorder = Recorder(cursor, turns)
        prompts = state.read(session.file("prompt")).get("prompts", [])
        if not prompts and session.event.prompt:  # some hosts repeat it as the turn ends
            repeated = _held_form(session)
            if repeated["mark"] not in cursor.get("told", {}):
                prompts = [repeated]
        for prompt in prompts:
            if prompt["text"]:
                yield recorder.told_by_event(prompt)
        if "prompt" in cursor:  # a reply's id is made from its prompt's
            yield recorder.step(Replied(session.event.reply), time=None)
    forget_held(session)


def forget_held(session: Session) -> None:
    """Drop the session's held prompts."""
    session.file("prompt").unlink(missing_ok=True)


def _needs_events(session: Session, cursor: Json) -> bool:
    """Tell whether the session's prompts must be taken from its events."""
    if session.host.trusts_transcript:
        return session.event.transcript is None
    return not cursor.get("is_readable")


def _held_form(session: Session) -> Json:
    """Give the event's prompt as it is held: redacted, and with an id and a time of its own."""
    from loredb_agent.transcripts.turns import clean_message, mark_of

    prompt = session.event.prompt
    now_ns = time.time_ns()
    return {
        "id": state.digest(session.id, now_ns),
        "mark": mark_of(prompt),
        "time": now_ns // 1_000_000,
        "text": clean_message(session.host.passages(prompt), session.echoes()),
    }
