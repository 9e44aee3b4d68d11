"""A line in the session's working memory for each different thing that a tool did."""

from loredb_agent import state
from loredb_agent.hook.session import Session
from loredb_agent.transcripts.passages import clean

MAX_CHARS = 400  # of a tool's subject, and of its output
MAX_TOOL_NAME_CHARS = 100
KEPT_MARKS = 200
TTL_MS = 12 * 3_600_000
_OUTCOMES = {True: "failed", False: "ok", None: "outcome unknown"}  # by `ToolUse.failed`


def observe(session: Session) -> None:
    """Note what a tool did and how it ended, unless the session has noted the same before."""
    tool = session.event.tool
    subject = tool.command or " ".join(tool.paths) or tool.subject
    is_ours = "loredb" in tool.name or "memory_" in tool.name or "loredb " in subject
    if is_ours or tool.was_stopped or not tool.name:
        return
    echoes = session.echoes()
    subject = subject.replace(f"{session.settings.project.root}/", "")
    subject = clean(subject, MAX_CHARS, echoes)
    line = f"{tool.name[:MAX_TOOL_NAME_CHARS]} {subject}: {_OUTCOMES[tool.failed]}"
    output = clean(tool.output, MAX_CHARS, echoes)

    with state.locked(session.file("observed")) as observed:
        marks = observed.get("marks", [])
        mark = state.digest(line)
        if mark in marks:
            return
        session.wire.call(
            "insert",
            type="working",
            session_id=session.id,
            # The output may have shown that a word of the command is a secret.
            data=echoes.remove_from(f"{line}\n{output}").strip(),
            tags=["observation"],
            visibility="private",
            ttl_ms=TTL_MS,
        )
        observed["marks"] = [*marks, mark][-KEPT_MARKS:]
