"""What the hook does at each moment of a session. `_HANDLERS`, at the end, lists them.

A handler gives the context that should be injected. What a prompt does not need is imported by
the handler that needs it.
"""

from collections.abc import Callable
from contextlib import suppress

from loredb.model.errors import STARTING, Code, LoreError, StartupError
from loredb.model.limits import MAX_EXCLUDED
from loredb_agent import Json, state
from loredb_agent.config.identity import further_namespaces
from loredb_agent.hook.erasures import clear_erased
from loredb_agent.hook.held_prompts import hold_prompt
from loredb_agent.hook.injection import (
    BRIEFING_TOKENS,
    REDACTED_CHARS,
    frame,
    frame_message,
    recall_for,
    records_in,
)
from loredb_agent.hook.last_runs import note_run
from loredb_agent.hook.session import Session, settings_for
from loredb_agent.hosts import sender_of
from loredb_agent.hosts.events import Event, Moment
from loredb_agent.hosts.host import Host
from loredb_agent.memory_files.folders import loaded_by_host
from loredb_agent.redaction import redact

NETWORK_S = 0.55
DELIVERY_S = 0.15  # what late captures may take from a prompt or a briefing
ERASURES_S = 0.1  # what asking about erasures may take from any event
RECALL_SHARE = 0.8  # of the time that is left; the rest is for the reply to arrive
MAX_PROBLEM_CHARS = 500
SESSION_START = "session start"  # the occasion of a briefing
PROBE = "doctor"  # the source of the start that `loredb doctor` makes up
_MOMENTS_THAT_DELIVER = ("start", "prompt", "stop", "compact", "end")


def respond(fields: Json, started: float) -> Json | None:
    """Act on an event, and give what the hook prints. `started` is on the monotonic clock."""
    host = sender_of(fields)
    event = host.event(fields)
    if event is None:
        return None
    if event.subagent_id and event.moment in ("prompt", "stop", "compact", "end"):
        return None  # its prompt is another agent's words
    deadline = started + NETWORK_S
    is_real_start = event.moment == "start" and event.source != PROBE
    try:
        settings, namespace_notice = settings_for(event.folder, deadline, is_real_start)
    except StartupError as error:
        return _output(host, event, "", _warning(str(error)))

    session = Session(host, event, settings, deadline)
    with suppress(OSError):
        if session.is_duplicate_run():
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
        if error.field == STARTING:  # no fault: a briefing stays owed, and a capture spooled
            return _output(host, event, "", "")
        session.note_problem(error.code, error.message)
        return _output(host, event, "", _warning(error.message))
    message = _start_message(session, namespace_notice) if event.moment == "start" else ""
    return _output(host, event, context, message)


def _start_message(session: Session, namespace_notice: str) -> str:
    """Give what the user should be told as a session starts, if anything."""
    from loredb_agent.hook.distiller import distiller_notice

    if problem := session.activity.latest("problem").get("message"):
        return f"{_warning(problem)} {namespace_notice}".strip()
    if session.event.source == PROBE:
        return ""
    return namespace_notice or distiller_notice(session)


def _warning(problem: str) -> str:
    return f"LoreDB: {problem[:MAX_PROBLEM_CHARS]}. Run `loredb doctor`."


def _output(host: Host, event: Event, context: str, message: str) -> Json:
    if event.moment != "start":  # once a session is enough
        message = ""
    if message and not host.shows_messages:
        return host.output(event, frame_message(message) + context, "")
    return host.output(event, context, message)


def _on_start(session: Session) -> str:
    """Brief the session, and do the housekeeping that a prompt has no time for."""
    from loredb_agent.hook.distiller import start_distiller

    session.activity.clear("problem")  # whatever still holds is about to be met again
    if session.event.source == PROBE:
        _deliver_late_captures(session)
        _fetch_briefing(session)
        return ""
    with suppress(OSError):  # the briefing matters more
        session.note_start(has_new_context=session.event.source in ("compact", "clear"))
    _deliver_late_captures(session)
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


def _on_subagent_start(session: Session) -> str:
    """Brief a subagent. Its context is its own, so what its parent was shown does not count."""
    loaded = loaded_by_host(session.settings, session.event)[-MAX_EXCLUDED:]
    reply = _query(session, "briefing", exclude_ids=loaded, budget_tokens=BRIEFING_TOKENS)
    return _framed(session, reply, is_briefing=False)


def _on_prompt(session: Session) -> str:
    """Recall the notes that bear on the prompt, or give the briefing if that is still owed."""
    if session.is_capturing:
        hold_prompt(session)
    secrets: set[str] = set()
    query = redact(session.event.prompt[:REDACTED_CHARS], secrets).strip()
    if secrets:  # the commands of this very turn may repeat them
        session.echoes().learn(secrets)
    if not query:
        return ""
    _deliver_late_captures(session)
    if session.needs_briefing():
        return _brief(session)
    reply = _query(
        session,
        "recall",
        **recall_for(query),
        exclude_ids=_known_ids(session),
        deadline_ms=max(round(1000 * RECALL_SHARE * session.wire.left_s()), 1),
    )
    return _inject(session, reply, "prompt")


def _on_before_tool(session: Session) -> str:
    """Give the notes that are tied to the command."""
    from loredb_agent.hook.tied_notes import tied_to_the_command

    tied = tied_to_the_command(session, _known_ids(session))
    return _inject(session, tied, "command") if tied else ""


def _on_after_tool(session: Session) -> str:
    """Note what the tool did, and give the notes that are tied to its file."""
    from loredb_agent.hook.observations import observe
    from loredb_agent.hook.tied_notes import tied_to_the_file

    if session.is_capturing:
        with suppress(LoreError):  # a token that can only read still gets its notes
            observe(session)
    if session.event.tool.command and "before_tool" not in session.host.moments.values():
        return _on_before_tool(session)  # this is the soonest that such a host takes them
    tied = tied_to_the_file(session, _known_ids(session))
    return _inject(session, tied, "file") if tied else ""


def _on_stop(session: Session) -> str:
    """Capture the turn that has ended."""
    from loredb_agent.hook.capture import capture_late_lines

    try:
        _capture_and_sync(session)
    finally:
        capture_late_lines(session)
    return ""


def _on_compact(session: Session) -> str:
    """Capture what is about to be summarised, and owe the session a new briefing."""
    try:
        _capture_and_sync(session)
    finally:
        session.note_compaction()
    return ""


def _on_end(session: Session) -> str:
    """Capture the rest of the session, and have it distilled."""
    from loredb_agent.hook.capture import capture, capture_late_lines
    from loredb_agent.hook.distiller import start_distiller
    from loredb_agent.hook.memory_files import sync_memory_files

    try:
        capture(session)
    finally:
        capture_late_lines(session)
    start_distiller(session, has_ended=True)
    if session.is_capturing:  # last, as it may use all of the time that is left
        sync_memory_files(session)
    return ""


def _capture_and_sync(session: Session) -> None:
    from loredb_agent.hook.capture import capture
    from loredb_agent.hook.memory_files import sync_memory_files

    capture(session)
    if session.is_capturing:
        sync_memory_files(session)


def _brief(session: Session) -> str:
    block = _inject(session, _fetch_briefing(session), SESSION_START)
    with suppress(OSError):
        session.note_briefed()
    return block


def _fetch_briefing(session: Session) -> Json:
    known = _known_ids(session)
    reply = _query(session, "briefing", exclude_ids=known, budget_tokens=BRIEFING_TOKENS)
    for warning in reply["warnings"]:
        session.note_problem(Code.NOT_READY, warning)
    return reply


def _known_ids(session: Session) -> list[int]:
    """Give the ids of what the agent has already, from us or from its host."""
    loaded = loaded_by_host(session.settings, session.event)
    return [*loaded, *session.shown_ids()][-MAX_EXCLUDED:]


def _query(session: Session, operation: str, **fields: object) -> Json:
    """Send a request that reads the user's further namespaces beside the project's."""
    namespaces = further_namespaces(session.settings, session.whoami)
    return session.wire.call(operation, namespaces=namespaces, **fields)


def _framed(session: Session, reply: Json, is_briefing: bool) -> str:
    """Frame a reply's context, having marked the notes whose code has changed."""
    context = reply["context"]
    citing = [record for record in reply["records"] if "code" in record.get("metadata", ())]
    if citing:
        from loredb_agent.git.checkout import Checkout
        from loredb_agent.git.staleness import marked

        context = marked(context, citing, Checkout(session.settings.project))
    return frame(context, is_briefing, session.host)


def _inject(session: Session, reply: Json, occasion: str) -> str:
    """Frame a reply, and record which of its notes the session is shown."""
    block = _framed(session, reply, is_briefing=occasion == SESSION_START)
    records = records_in(block, reply["records"])
    if ids := [record["id"] for record in records]:
        with suppress(OSError):  # better shown twice than never
            session.note_injection(records, reply["tokens"], occasion)
        session.activity.note("injected", ids=ids, tokens=reply["tokens"], occasion=occasion)
    return block


def _deliver_late_captures(session: Session) -> None:
    """Give a little time to the captures that earlier runs left in the spool."""
    try:
        with session.wire.within(DELIVERY_S):
            session.deliver()
    except LoreError as error:
        if error.code is not Code.UNAVAILABLE:
            session.note_problem(error.code, f"capture is held up: {error}")


_HANDLERS: dict[Moment, Callable[[Session], str]] = {
    "start": _on_start,
    "subagent_start": _on_subagent_start,
    "prompt": _on_prompt,
    "before_tool": _on_before_tool,
    "after_tool": _on_after_tool,
    "stop": _on_stop,
    "compact": _on_compact,
    "end": _on_end,
}
