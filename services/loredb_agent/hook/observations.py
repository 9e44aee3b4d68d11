"""A line in the session's working memory for each different thing that a tool did."""

from loredb_agent.hook import state
from loredb_agent.hook.cleaning import clean
from loredb_agent.hook.echoes import Echoes
from loredb_agent.hook.session import Session
from loredb_agent.hook.transcript import as_object

MAX_CHARS = 400
REMEMBERED = 200
TTL_MS = 12 * 3_600_000
_SUBJECTS = ("command", "file_path", "notebook_path", "path", "pattern", "url", "query")


def observe(session: Session) -> None:
    """Note what a tool did and how it ended, unless the session has noted the same before."""
    if session.event.get("is_interrupt"):
        return  # the person stopped it, which is no failure
    tool = session.text("tool_name")[:100]
    given = as_object(session.event.get("tool_input"))
    subject = next((str(given[name]) for name in _SUBJECTS if given.get(name)), "")
    if not tool or "loredb" in tool or "memory_" in tool or "loredb " in subject:
        return
    response = as_object(session.event.get("tool_response"))
    error = session.text("error") or str(response.get("error") or "")
    failed = bool(error) or session.text("hook_event_name").endswith("Failure")
    echoes = Echoes(session.file("echoes"))
    subject = clean(subject.replace(f"{session.settings.project.root}/", ""), MAX_CHARS, echoes)
    line = f"{tool} {subject}: {'failed' if failed else 'ok'}"
    output = clean(error or str(response.get("stdout") or ""), MAX_CHARS, echoes)

    with state.locked(session.file("observed")) as observed:
        seen = observed.get("marks", [])
        mark = state.digest(line)
        if mark not in seen:
            session.wire.call(
                "insert",
                type="working",
                session_id=session.id,
                data=echoes.remove_from(f"{line}\n{output}").strip(),
                tags=["observation"],
                visibility="private",
                ttl_ms=TTL_MS,
            )
            observed["marks"] = [*seen, mark][-REMEMBERED:]
