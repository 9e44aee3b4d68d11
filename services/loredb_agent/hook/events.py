"""What each of the hosts' events does."""

from collections.abc import Callable
from contextlib import suppress

from loredb.model.errors import Code, LoreError, StartupError
from loredb.model.limits import MAX_EXCLUDED
from loredb_agent import Json, state
from loredb_agent.config.identity import further_namespaces
from loredb_agent.hook.distiller import notice_for, start_distiller
from loredb_agent.hook.erasures import clear_erased
from loredb_agent.hook.held_prompts import hold_prompt
from loredb_agent.hook.injection import (
    BRIEFING_TOKENS,
    REDACTED_CHARS,
    frame,
    frame_message,
    recall_for,
)
from loredb_agent.hook.last_runs import note_run
from loredb_agent.hook.memory_files import sync_memory_files
from loredb_agent.hook.session import Session, note_shown, settings_for
from loredb_agent.hosts import sender_of
from loredb_agent.hosts.events import Event, Moment
from loredb_agent.hosts.host import Host
from loredb_agent.memory_files.folders import loaded_by_host
from loredb_agent.redaction import redact

NETWORK_S = 0.55
DELIVERY_S = 0.15  # what late captures may take from a prompt or a briefing
ERASURES_S = 0.1  # what asking about erasures may take from any event
SESSION_START = "session start"
PROBE = "doctor"  # the source of the start that `loredb doctor` makes up


def respond(fields: Json, started: float) -> Json | None:
    """Act on an event, and give what the hook prints."""
    host = sender_of(fields)
    event = host.event(fields)
    if event is None:
        return None
    if event.subagent_id and event.moment in ("prompt", "stop", "compact", "end"):
        return None  # its prompt is another agent's words
    deadline = started + NETWORK_S
    is_real_start = event.moment == "start" and event.source != PROBE
    try:
        settings, whereabouts = settings_for(event.folder, deadline, is_real_start)
    except StartupError as error:
        return _output(host, event, "", _warning(str(error)))
    session = Session(host, event, settings, deadline)
    with suppress(OSError):
        if session.is_a_twin():
            return None
        if event.source != PROBE:
            note_run(host.name, settings.project, event.moment)
    if event.moment in _MOMENTS_THAT_DELIVER:
        # If it fails, the next run asks again.
        with suppress(LoreError, OSError), session.wire.within(ERASURES_S):
            clear_erased(session)
    try:
        context = _HANDLERS[event.moment](session)
    except LoreError as error:
        session.activity.note("problem", code=error.code, message=error.message)
        return _output(host, event, "", _warning(error.message))
    message = _message(session, whereabouts) if event.moment == "start" else ""
    return _output(host, event, context, message)


def _message(session: Session, whereabouts: str) -> str:
    """Give what the user should be told as a session starts, if anything."""
    if problem := session.activity.latest("problem").get("message"):
        return f"{_warning(problem)} {whereabouts}".strip()
    if session.event.source == PROBE:
        return ""
    return whereabouts or notice_for(session)


def _warning(problem: str) -> str:
    return f"LoreDB: {problem[:500]}. Run `loredb doctor`."


def _output(host: Host, event: Event, context: str, message: str) -> Json:
    if event.moment != "start":  # once a session is enough
        message = ""
    if message and not host.shows_messages:
        return host.output(event, frame_message(message) + context, "")
    return host.output(event, context, message)


def _start(session: Session) -> str:
    session.activity.clear("problem")  # whatever still holds is about to be met again
    if session.event.source == PROBE:
        _deliver_late(session)
        _briefing(session)
        return ""
    with suppress(OSError):  # the briefing matters more
        session.note_start(has_new_context=session.event.source in ("compact", "clear"))
    _deliver_late(session)
    try:
        block = _brief(session)
    except LoreError:
        with suppress(OSError):
            session.note_briefing_failed()
        raise
    state.forget_old_sessions()
    with suppress(OSError):
        start_distiller(session, has_ended=False)
    return block


def _brief(session: Session) -> str:
    block = _inject(session, _briefing(session), SESSION_START)
    with suppress(OSError):
        session.note_briefed()
    return block


def _briefing(session: Session) -> Json:
    reply = _ask(session, "briefing", exclude_ids=_known(session), budget_tokens=BRIEFING_TOKENS)
    for warning in reply["warnings"]:
        session.activity.note("problem", code=Code.NOT_READY, message=warning)
    return reply


def _start_subagent(session: Session) -> str:
    """It has a context of its own, so what its parent was shown does not count."""
    loaded = loaded_by_host(session.settings, session.event)[-MAX_EXCLUDED:]
    reply = _ask(session, "briefing", exclude_ids=loaded, budget_tokens=BRIEFING_TOKENS)
    return _framed(session, reply, is_briefing=False)


def _prompt(session: Session) -> str:
    prompt = session.event.prompt
    if session.capturing:
        hold_prompt(session)
    secrets: set[str] = set()
    query = redact(prompt[:REDACTED_CHARS], secrets).strip()
    if secrets:  # the commands of this very turn may repeat them
        from loredb_agent.transcripts.echoes import Echoes

        Echoes(session.file("echoes")).learn(secrets)
    if not query:
        return ""
    _deliver_late(session)
    if session.needs_briefing():
        return _brief(session)
    reply = _ask(
        session,
        "recall",
        **recall_for(query),
        exclude_ids=_known(session),
        deadline_ms=max(round(800 * session.wire.left_s()), 1),
    )
    return _inject(session, reply, "prompt")


def _before_tool(session: Session) -> str:
    from loredb_agent.hook.tied_notes import tied_to_the_command

    tied = tied_to_the_command(session, _known(session))
    return _inject(session, tied, "command") if tied else ""


def _after_tool(session: Session) -> str:
    from loredb_agent.hook.observations import observe
    from loredb_agent.hook.tied_notes import tied_to_the_file

    if session.capturing:
        with suppress(LoreError):  # a token that can only read still gets its notes
            observe(session)
    if session.event.tool.command and "before_tool" not in session.host.moments.values():
        return _before_tool(session)  # this is the soonest that such a host takes them
    tied = tied_to_the_file(session, _known(session))
    return _inject(session, tied, "file") if tied else ""


def _stop(session: Session) -> str:
    from loredb_agent.hook.capture import capture_late_lines

    try:
        _take_in(session)
    finally:
        capture_late_lines(session)
    return ""


def _end(session: Session) -> str:
    from loredb_agent.hook.capture import capture, capture_late_lines

    try:
        capture(session)
    finally:
        capture_late_lines(session)
    start_distiller(session, has_ended=True)
    if session.capturing:  # last, as it may use all of the time that is left
        sync_memory_files(session)
    return ""


def _compact(session: Session) -> str:
    try:
        _take_in(session)
    finally:
        session.note_compaction()
    return ""


def _take_in(session: Session) -> None:
    from loredb_agent.hook.capture import capture

    capture(session)
    if session.capturing:
        sync_memory_files(session)


def _known(session: Session) -> list[int]:
    """Give the ids of what the agent has already, from us or from its host."""
    return [*loaded_by_host(session.settings, session.event), *session.known()][-MAX_EXCLUDED:]


def _ask(session: Session, operation: str, **fields: object) -> Json:
    namespaces = further_namespaces(session.settings, session.whoami)
    return session.wire.call(operation, namespaces=namespaces, **fields)


def _framed(session: Session, reply: Json, is_briefing: bool) -> str:
    context = reply["context"]
    if citing := [record for record in reply["records"] if "code" in record.get("metadata", ())]:
        from loredb_agent.git.checkout import Checkout
        from loredb_agent.git.staleness import marked

        context = marked(context, citing, Checkout(session.settings.project))
    return frame(context, is_briefing, session.host)


def _inject(session: Session, reply: Json, occasion: str) -> str:
    block = _framed(session, reply, is_briefing=occasion == SESSION_START)
    if ids := [r["id"] for r in reply["records"] if f"\n- [#{r['id']}," in block]:
        with suppress(OSError):  # better shown twice than never
            note_shown(session.id, ids)
        session.activity.note("injected", ids=ids, tokens=reply["tokens"], occasion=occasion)
    return block


def _deliver_late(session: Session) -> None:
    try:
        with session.wire.within(DELIVERY_S):
            session.deliver()
    except LoreError as error:
        if error.code is not Code.UNAVAILABLE:
            session.activity.note(
                "problem", code=error.code, message=f"capture is held up: {error}"
            )


_MOMENTS_THAT_DELIVER = ("start", "prompt", "stop", "compact", "end")
_HANDLERS: dict[Moment, Callable[[Session], str]] = {
    "start": _start,
    "subagent_start": _start_subagent,
    "prompt": _prompt,
    "before_tool": _before_tool,
    "after_tool": _after_tool,
    "stop": _stop,
    "compact": _compact,
    "end": _end,
}
