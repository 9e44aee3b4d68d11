"""What each of the hosts' events does."""

from collections.abc import Callable
from contextlib import suppress

from loredb.errors import Code, LoreError, StartupError
from loredb.limits import MAX_EXCLUDED
from loredb_agent.config.identity import further_namespaces
from loredb_agent.config.settings import project_folder
from loredb_agent.hook import state
from loredb_agent.hook.asking import BRIEFING, REDACTED_CHARS, recall_for
from loredb_agent.hook.distilling import notice_for, start_distiller
from loredb_agent.hook.frame import frame
from loredb_agent.hook.memory_files import loaded_by_host, sync_memory_files
from loredb_agent.hook.session import Session, note_shown
from loredb_agent.hook.whereabouts import settings_for
from loredb_agent.hook.wire import Json
from loredb_agent.redaction import redact

NETWORK_S = 0.55
DELIVERY_S = 0.15  # what late captures may take from a prompt or a briefing
SESSION_START = "session start"


def respond(event: Json, started: float) -> Json | None:
    name = str(event.get("hook_event_name") or event.get("hookEventName"))
    if name not in _HANDLERS:
        return None
    try:
        deadline = started + NETWORK_S
        folder = project_folder(event.get("cwd"))
        settings, whereabouts = settings_for(folder, deadline, name == "SessionStart")
        session = Session(event, settings, deadline)
    except StartupError as error:
        return _warning(name, str(error))
    try:
        context = _HANDLERS[name](session)
    except LoreError as error:
        session.activity.note("problem", code=error.code, message=error.message)
        return _warning(name, error.message)
    output: Json = {}
    if context:
        output["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": context}
    if name != "SessionStart":
        return output
    if problem := session.activity.latest("problem").get("message"):
        return output | _warning(name, problem)
    if session.text("source") != "doctor" and (notice := whereabouts or notice_for(session)):
        output["systemMessage"] = notice
    return output


def _warning(name: str, message: str) -> Json:
    """Once a session is enough."""
    text = f"LoreDB: {message[:500]}. Run `loredb doctor`."
    return {"systemMessage": text} if name == "SessionStart" else {}


def _start(session: Session) -> str:
    session.activity.clear("problem")  # whatever still holds is about to be met again
    _deliver_late(session)
    if session.text("source") in ("compact", "clear"):
        session.forget_shown()
    reply = _ask(session, "briefing", exclude_ids=_known(session), **BRIEFING)
    for warning in reply["warnings"]:
        session.activity.note("problem", code=Code.NOT_READY, message=warning)
    state.forget_old_sessions()
    if session.text("source") == "doctor":
        return ""
    with suppress(OSError):  # the briefing matters more
        start_distiller(session, has_ended=False)
    return _inject(session, reply, SESSION_START)


def _start_subagent(session: Session) -> str:
    """It has a context of its own, so what its parent was shown does not count."""
    loaded = loaded_by_host(session)[-MAX_EXCLUDED:]
    reply = _ask(session, "briefing", exclude_ids=loaded, **BRIEFING)
    return _framed(session, reply, is_briefing=False)


def _prompt(session: Session) -> str:
    prompt = session.text("prompt")
    if session.capturing and ("turn_id" in session.event or not session.text("transcript_path")):
        from loredb_agent.hook.capture import hold_prompt

        hold_prompt(session, prompt)
    secrets: set[str] = set()
    query = redact(prompt[:REDACTED_CHARS], secrets).strip()
    if secrets:  # the commands of this very turn may repeat them
        from loredb_agent.hook.echoes import Echoes

        Echoes(session.file("echoes")).learn(secrets)
    if not query:
        return ""
    _deliver_late(session)
    reply = _ask(
        session,
        "recall",
        **recall_for(query),
        exclude_ids=_known(session),
        deadline_ms=max(round(800 * session.wire.left_s()), 1),
    )
    return _inject(session, reply, "prompt")


def _before_command(session: Session) -> str:
    from loredb_agent.hook.tagged import tied_to_the_command

    tied = tied_to_the_command(session, _known(session))
    return _inject(session, tied, "command") if tied else ""


def _observe(session: Session) -> str:
    from loredb_agent.hook.observations import observe
    from loredb_agent.hook.tagged import tied_to_the_file

    if session.capturing:
        with suppress(LoreError):  # a token that can only read still gets its notes
            observe(session)
    tied = tied_to_the_file(session, _known(session))
    return _inject(session, tied, "file") if tied else ""


def _capture(session: Session) -> str:
    from loredb_agent.hook.capture import capture

    capture(session)
    if session.capturing:
        sync_memory_files(session)
    return ""


def _end(session: Session) -> str:
    from loredb_agent.hook.capture import capture

    capture(session)
    start_distiller(session, has_ended=True)
    if session.capturing:  # last, as it may use all of the time that is left
        sync_memory_files(session)
    return ""


def _compact(session: Session) -> str:
    try:
        return _capture(session)
    finally:
        session.forget_shown()


def _known(session: Session) -> list[int]:
    """Give the ids of what the agent has already, from us or from its host."""
    return [*loaded_by_host(session), *session.known()][-MAX_EXCLUDED:]


def _ask(session: Session, operation: str, **fields: object) -> Json:
    namespaces = further_namespaces(session.settings, session.whoami)
    return session.wire.call(operation, namespaces=namespaces, **fields)


def _framed(session: Session, reply: Json, is_briefing: bool) -> str:
    context = reply["context"]
    if citing := [record for record in reply["records"] if "code" in record.get("metadata", ())]:
        from loredb_agent.code.checkout import Checkout
        from loredb_agent.code.staleness import marked

        context = marked(context, citing, Checkout(session.settings.project))
    return frame(context, is_briefing)


def _inject(session: Session, reply: Json, occasion: str) -> str:
    block = _framed(session, reply, is_briefing=occasion == SESSION_START)
    if ids := [r["id"] for r in reply["records"] if f"\n- [#{r['id']}," in block]:
        with suppress(OSError):  # better shown twice than never
            note_shown(session.id, ids)
        session.activity.note("injected", ids=ids, tokens=reply["tokens"], occasion=occasion)
    return block


def _deliver_late(session: Session) -> None:
    wire, deadline = session.wire, session.wire.deadline
    wire.deadline += DELIVERY_S - wire.left_s()
    try:
        session.deliver()
    except LoreError as error:
        if error.code is not Code.UNAVAILABLE:
            session.activity.note(
                "problem", code=error.code, message=f"capture is held up: {error}"
            )
    wire.deadline = deadline


# Claude Code's names, which Codex shares, then Gemini's.
_HANDLERS: dict[str, Callable[[Session], str]] = {
    "SessionStart": _start,
    "SubagentStart": _start_subagent,
    **dict.fromkeys(("UserPromptSubmit", "BeforeAgent"), _prompt),
    "PreToolUse": _before_command,
    **dict.fromkeys(("PostToolUse", "PostToolUseFailure", "AfterTool"), _observe),
    **dict.fromkeys(("Stop", "AfterAgent"), _capture),
    "SessionEnd": _end,
    **dict.fromkeys(("PreCompact", "PreCompress"), _compact),
}
