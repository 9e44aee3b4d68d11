"""The tools of the `activity` set: recent sessions, and what the team has lately learned.

Neither repeats a claim that has been corrected or deleted.
"""

from typing import Annotated

from pydantic import Field

from loredb_agent import Json
from loredb_agent.mcp.memories import Memories
from loredb_agent.mcp.results import as_data, cut, fitting, in_brief, minute_of
from loredb_agent.mcp.tools import READS, Count, Tools

MAX_OPENING_CHARS = 300
MAX_SESSION_NOTE_CHARS = 300
FEED_VERSIONS = 1000  # how far back the feed looks, as one note may have many


async def recent_sessions(
    memories: Memories,
    own: Annotated[bool, Field(description="Only the user's, and not their teammates'.")] = False,
    limit: Count = 10,
) -> Json:
    """List the latest sessions in this project, with how each began and what was noted in it.

    Use it when the user refers to earlier work. memory_timeline reads one of them. Of a teammate's
    session, only the shared notes show.
    """
    reply = await memories.call("sessions", own=own, limit=limit)
    sessions = fitting(list(map(_shown_session, reply["sessions"])))
    return as_data(sessions=sessions, total=reply["total"])


def _shown_session(session: Json) -> Json:
    shown = {
        "session_id": session["session_id"],
        "began": minute_of(session["first_time"]),
        "last_active": minute_of(session["last_time"]),
        "turns": session["episodes"],
    }
    opening = session.get("opening", {})
    if opening.get("author"):
        shown["author"] = opening["author"]
    if opening.get("type") == "episodic" and "ended_at" not in opening:
        shown["opening"] = cut(opening["data"], MAX_OPENING_CHARS)
    shown["first_notes"] = [
        _shown_note(note) for note in session["first_notes"] if "ended_at" not in note
    ]
    return shown


def _shown_note(note: Json) -> Json:
    shown = {"id": note["id"], "text": cut(note["data"], MAX_SESSION_NOTE_CHARS)}
    if "rewritten_by" in note:
        shown["rewritten_by"] = note["rewritten_by"]
    return shown


async def team_feed(memories: Memories, limit: Count = 20) -> Json:
    """List the shared notes that were last added, changed, retired or deleted, newest first.

    Use it to catch up with what teammates and their agents have learned.
    """
    reply = await memories.call("list_versions", notes=True, limit=FEED_VERSIONS)
    latest: dict[int, Json] = {}
    for version in reply["versions"]:
        latest.setdefault(version["id"], version)
    shared = [version for version in latest.values() if version["visibility"] == "shared"]
    changes = fitting(list(map(_shown_change, shared[:limit])))
    return as_data(changes=changes, more=len(changes) < len(shared) or bool(reply["cursor"]))


def _shown_change(version: Json) -> Json:
    change = {"event": _event_of(version), "time": minute_of(version["updated"])}
    if version.get("editor"):
        change["by"] = version["editor"]
    if change["event"] in ("deleted", "retired"):
        return change | {"id": version["id"]}
    return change | in_brief(version)


def _event_of(version: Json) -> str:
    if version.get("deleted"):
        return "deleted"
    if "ended_at" in version and version["ended_at"] <= version["updated"]:
        return "retired"
    return "added" if version["version"] == 1 else "changed"


TOOLS: Tools = [(recent_sessions, READS), (team_feed, READS)]
