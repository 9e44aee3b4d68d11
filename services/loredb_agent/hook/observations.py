"""A line in the session's working memory for each different thing that a tool did."""

from loredb_agent import state
from loredb_agent.hook.session import Session
from loredb_agent.transcripts.echoes import Echoes
from loredb_agent.transcripts.passages import clean

MAX_CHARS = 400
REMEMBERED = 200
TTL_MS = 12 * 3_600_000
_OUTCOMES = {True: "failed", False: "ok", None: "outcome unknown"}


def observe(session: Session) -> None:
    """Note what a tool did and how it ended, unless the session has noted the same before."""
    tool = session.event.tool
    subject = tool.command or " ".join(tool.paths) or tool.subject
    is_ours = "loredb" in tool.name or "memory_" in tool.name or "loredb " in subject
    if is_ours or tool.was_stopped or not tool.name:
        return
    echoes = Echoes(session.file("echoes"))
    subject = clean(subject.replace(f"{session.settings.project.root}/", ""), MAX_CHARS, echoes)
    line = f"{tool.name[:100]} {subject}: {_OUTCOMES[tool.failed]}"
    output = clean(tool.output, MAX_CHARS, echoes)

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
