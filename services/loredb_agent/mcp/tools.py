"""The memory tools. The first five take and give what AegisDB's do, so its prompts carry over."""

import time
from collections.abc import Awaitable, Callable
from typing import Annotated, Literal

from mcp.types import ToolAnnotations
from pydantic import Field

from loredb.model.citations import command_tag
from loredb.model.edge_kinds import SUPERSEDES
from loredb.model.errors import Code, invalid, refused
from loredb.model.note_kinds import SAVED
from loredb_agent import Json
from loredb_agent.mcp.memories import Memories
from loredb_agent.mcp.results import MAX_WHOLE_CHARS, listing, shown, time_of
from loredb_agent.mcp.search import notes_first
from loredb_agent.redaction import redact

MAX_RESULTS = 50
# How many memories a timeline looks through: of a session, and of those that match a file's name.
SESSION_CANDIDATES = 1000
FILE_CANDIDATES = 200
_KEPT_IN_A_CORRECTION = (
    "type",
    "data",
    "tags",
    "metadata",
    "confidence",
    "visibility",
    "pinned",
    "source",
    "session_id",
    "occurred_at",
)

Id = Annotated[int, Field(ge=0, description="A memory's id: 12 for #12.")]
Share = Annotated[float, Field(ge=0, le=1)]
Time = Annotated[int | None, Field(description="Unix milliseconds.")]
Count = Annotated[int, Field(ge=1, le=MAX_RESULTS)]


async def memory_save(
    memories: Memories,
    text: Annotated[str, Field(description="One self-contained statement, with its reason.")],
    tags: Annotated[list[str] | None, Field(description="Files, services or topics.")] = None,
    importance: Share = 0.5,
    semantic: Annotated[bool, Field(description="False for a one-time event.")] = True,
    confidence: Share = 1.0,
    personal: Annotated[bool, Field(description="About the user, for all their projects.")] = False,
    supersedes: Annotated[
        list[int] | None, Field(description="Ids of those that it replaces.")
    ] = None,
    kind: Literal["rule", "decision", "dead_end", "gotcha", "how_to", "map"] | None = None,
    general: Annotated[bool, Field(description="False if it matters in only one area.")] = True,
    command: Annotated[
        str, Field(description='Show it just before this command runs, such as "git push".')
    ] = "",
) -> Json:
    """Save a note for later sessions and teammates, in a sentence or two.

    Use it when the user corrects you, settles something or asks you to remember, or when you learn
    something the hard way. Not for progress, or for what the code or AGENTS.md already says.
    Secrets are removed.
    """
    place = {"namespace": memories.personal} if personal and memories.personal else {}
    data = redact(text)
    all_tags = [command_tag(redact(command)), *(tags or ())]
    cited = memories.cited(data, [tag for tag in all_tags if tag])
    if semantic:
        details = {"origin": SAVED, "general": general, "personal": personal}
        cited["metadata"] = cited.get("metadata", {}) | {"note": details}
        if kind:
            cited["metadata"]["kind"] = kind
    reply = await memories.call(
        "insert",
        data=data,
        type="semantic" if semantic else "episodic",
        **cited,
        importance=importance,
        confidence=confidence,
        supersedes=supersedes,
        visibility="private" if personal or memories.private else "shared",
        **place,
    )
    saved = reply["record"]
    result = {"id": saved["id"], "kind": saved["type"]}
    if saved["data"] != text:
        result["stored_as"] = saved["data"]
    return result


async def memory_search(
    memories: Memories,
    query: Annotated[str, Field(description="A question in plain words, or names.")] = "",
    tags: list[str] | None = None,
    match: Annotated[Literal["any", "all"], Field(description="Of the tags.")] = "any",
    start_time: Time = None,
    end_time: Time = None,
    top_k: Count = 5,
) -> Json:
    """Find what the team already knows: notes, then past sessions, commits and docs.

    Use it before choosing a library, design or convention, when an error may have been met before,
    and when the user refers to earlier work.
    """
    filters = {
        "tags": tags,
        "match": match,
        "start_time": start_time,
        "end_time": end_time,
        "top_k": top_k,
    }
    if query.strip():
        records, degraded = await notes_first(memories, query, filters)
        records = [memories.with_warnings(record) for record in records]
        return listing(records, MAX_WHOLE_CHARS) | {"degraded": degraded}
    if not tags and start_time is None and end_time is None:
        raise invalid("query", "is required, or else tags or a time")
    now = time.time_ns() // 1_000_000
    found = await memories.look_up("search", order="newest", valid_at=now, **filters)
    return listing(found["records"]) | {"degraded": False}


async def memory_get(memories: Memories, id: Id) -> Json:
    """Read one memory in full, with its links. Use it when a note or a listing was cut short."""
    record, _ = await memories.find(id)
    memory = shown(memories.with_warnings(record), MAX_WHOLE_CHARS)
    memory["links"] = record.get("relationships", [])[:MAX_RESULTS]
    return {"memory": memory}


async def memory_update(
    memories: Memories,
    id: Id,
    text: Annotated[str | None, Field(description="The whole new text.")] = None,
    confidence: Share | None = None,
    tags: list[str] | None = None,
) -> Json:
    """Correct a memory that is wrong or out of date, instead of saving one that contradicts it.

    Its history is kept.
    """
    old, address = await memories.find(id)
    edits: Json = {}
    if text is not None:
        edits["data"] = redact(text)
    if confidence is not None:
        edits["confidence"] = confidence
    if tags is not None:
        edits["tags"] = [redact(tag) for tag in tags]
    if not edits:
        raise invalid("text", "is required, or else confidence or tags")
    if text and memories.checkout:  # the new text is about the code as it is now
        edits |= memories.cited(edits["data"], old["tags"] if tags is None else tags)
        kept = {name: value for name, value in old.get("metadata", {}).items() if name != "code"}
        edits["metadata"] = kept | edits["metadata"]
    if old["type"] == "episodic":
        return await _replace_event(memories, old, address, edits)
    reply = await memories.call("update", **address, **edits)
    return {"memory": shown(reply["record"])}


async def _replace_event(memories: Memories, old: Json, address: Json, edits: Json) -> Json:
    """Correct an event, which cannot be edited, by storing a new one in its place."""
    old_id = address["id"]
    author = old.get("author")
    if author and author != (await memories.call("whoami"))["user"]:
        # The new event would be the caller's.
        rule = f"is an event of {author}'s: save your correction with supersedes=[{old_id}]"
        raise refused(Code.FORBIDDEN, "id", rule)
    kept = {name: old.get(name) for name in _KEPT_IN_A_CORRECTION}
    kept["importance"] = old["importance"] or None  # one that was never set shows as 0
    place = {name: value for name, value in address.items() if name != "id"}
    new = (await memories.call("insert", **kept | edits | place))["record"]
    await memories.call("relate", from_id=new["id"], to_id=old_id, kind=SUPERSEDES, **place)
    await memories.call("delete", **address)
    return {"memory": shown(new), "replaces": old_id}


async def memory_relate(
    memories: Memories,
    from_id: Id,
    to_id: Id,
    kind: Annotated[str, Field(description="Such as supersedes, caused_by or part_of.")] = "",
) -> Json:
    """Link two memories, so that finding one brings the other.

    With the kind "supersedes", from_id replaces to_id, which is then no longer recalled.
    """
    reply = await memories.call("relate", from_id=from_id, to_id=to_id, kind=redact(kind))
    return {"relationship": reply["relationship"]}


async def memory_forget(memories: Memories, id: Id) -> Json:
    """Delete a memory that should never have been saved, or that the user wants gone.

    If it is only out of date, use memory_update.
    """
    _, address = await memories.find(id)
    await memories.call("delete", **address)
    return {"id": id, "deleted": True}


async def memory_timeline(
    memories: Memories,
    session_id: Annotated[str, Field(description="What was said and done in a session.")] = "",
    file: Annotated[str, Field(description="What mentions a path.")] = "",
    id: Annotated[
        int | None, Field(ge=0, description="A memory's versions, and its session around it.")
    ] = None,
    limit: Count = 20,
) -> Json:
    """See how something came about, oldest first.

    Give one of a session, a file and a memory; with none, you get the project's latest memories.
    """
    if id is not None:
        records = await _around_memory(memories, id, limit)
    elif file:
        records = await _mentioning_file(memories, file)
    else:
        records = await memories.newest(session_id=session_id, top_k=limit)
        if session_id:
            working = await memories.call("list_working", session_id=session_id)
            records += await memories.not_anothers(working["records"])
    # A turn ends when its claim has been corrected, and must not bring that claim back.
    records = [each for each in records if each["type"] != "episodic" or "ended_at" not in each]
    records.sort(key=lambda record: (time_of(record), record["id"], record["version"]))
    return listing(records[-limit:])


async def _around_memory(memories: Memories, id: int, limit: int) -> list[Json]:
    """Give a memory's latest versions, and up to `limit` what its session has nearest in time."""
    record, address = await memories.find(id)
    history = await memories.call("history", **address)
    versions = await memories.not_anothers(history["versions"][-limit:])
    if not record.get("session_id"):
        return versions
    session = await memories.newest(session_id=record["session_id"], top_k=SESSION_CANDIDATES)
    others = [other for other in session if other["id"] != id]
    others.sort(key=lambda other: abs(time_of(other) - time_of(record)))
    return versions + others[: limit - len(versions)]


async def _mentioning_file(memories: Memories, path: str) -> list[Json]:
    """Give the memories that have a file's name in their text, their source or a tag."""
    name = path.rpartition("/")[2]

    def mentions_it(record: Json) -> bool:
        texts = (record["data"], record.get("source", ""), *record["tags"])
        return any(name in text for text in texts)

    candidates = await memories.newest(query=name, top_k=FILE_CANDIDATES)
    return [record for record in candidates if mentions_it(record)]


async def memory_feedback(memories: Memories, id: Id, helpful: bool) -> Json:
    """Say that a recalled memory helped with the task, or that it misled or was beside the point,
    so that it ranks higher or lower from now on.
    """
    _, address = await memories.find(id)
    reply = await memories.call("feedback", helpful=helpful, **address)
    return {"id": id, "importance": round(reply["record"]["importance"], 3)}


READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
ADDS = ToolAnnotations(destructive_hint=False, open_world_hint=False)
CHANGES = ToolAnnotations(destructive_hint=True, open_world_hint=False)
Tools = list[tuple[Callable[..., Awaitable[Json]], ToolAnnotations]]
TOOLS: Tools = [
    (memory_save, ADDS),
    (memory_search, READS),
    (memory_get, READS),
    (memory_update, CHANGES),
    (memory_relate, ADDS),
    (memory_forget, CHANGES),
    (memory_timeline, READS),
    (memory_feedback, ADDS),
]
