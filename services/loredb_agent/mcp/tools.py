"""The tools. The first five take and give what AegisDB's do, so its prompts carry over."""

import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, Literal

from mcp.types import ToolAnnotations
from pydantic import Field

from loredb.model.citations import command_tag
from loredb.model.edge_kinds import SUPERSEDES
from loredb.model.errors import Code, invalid, refused
from loredb.model.notes import SAVED
from loredb_agent import Json
from loredb_agent.mcp.memories import Memories
from loredb_agent.mcp.search import notes_first
from loredb_agent.redaction import redact

MAX_RESULTS = 50
MAX_LISTED_CHARS, MAX_WHOLE_CHARS = 600, 30_000  # hosts cut a result at about 25,000 tokens
_OF_AN_EVENT = (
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
    """Save a note for later sessions and teammates, in a sentence or two. Use it when the user
    corrects you, settles something or asks you to remember, or when you learn something the hard
    way. Not for progress, or for what the code or AGENTS.md already says. Secrets are removed."""
    place = {"namespace": memories.personal} if personal and memories.personal else {}
    cited = memories.cited(text, list(filter(None, [command_tag(command), *(tags or ())])))
    if semantic:
        details = {"origin": SAVED, "general": general, "personal": personal}
        cited["metadata"] = cited.get("metadata", {}) | {"note": details}
        if kind:
            cited["metadata"]["kind"] = kind
    reply = await memories.call(
        "insert",
        data=redact(text),
        type="semantic" if semantic else "episodic",
        **cited,
        importance=importance,
        confidence=confidence,
        supersedes=supersedes,
        visibility="private" if personal or memories.private else "shared",
        **place,
    )
    saved = reply["record"]
    changed = {"stored_as": saved["data"]} if saved["data"] != text else {}
    return {"id": saved["id"], "kind": saved["type"]} | changed


async def memory_search(
    memories: Memories,
    query: Annotated[str, Field(description="A question in plain words, or names.")] = "",
    tags: list[str] | None = None,
    match: Annotated[Literal["any", "all"], Field(description="Of the tags.")] = "any",
    start_time: Time = None,
    end_time: Time = None,
    top_k: Count = 5,
) -> Json:
    """Find what the team already knows: notes, then past sessions, commits and docs. Use it
    before choosing a library, design or convention,
    when an error may have been met before, and when the user refers to earlier work."""
    where = {
        "tags": tags,
        "match": match,
        "start_time": start_time,
        "end_time": end_time,
        "top_k": top_k,
    }
    if query.strip():
        records, degraded = await notes_first(memories, query, where)
        return _listing(list(map(memories.checked, records)), MAX_WHOLE_CHARS) | {
            "degraded": degraded
        }
    if not tags and start_time is None and end_time is None:
        raise invalid("query", "is required, or else tags or a time")
    now = time.time_ns() // 1_000_000
    found = await memories.call("search", order="newest", valid_at=now, **where)
    return _listing(found["records"]) | {"degraded": False}


async def memory_get(memories: Memories, id: Id) -> Json:
    """Read one memory in full, with its links. Use it when a note or a listing was cut short."""
    record, _ = await memories.find(id)
    return {
        "memory": _shown(memories.checked(record), MAX_WHOLE_CHARS)
        | {"links": record.get("relationships", [])[:MAX_RESULTS]}
    }


async def memory_update(
    memories: Memories,
    id: Id,
    text: Annotated[str | None, Field(description="The whole new text.")] = None,
    confidence: Share | None = None,
    tags: list[str] | None = None,
) -> Json:
    """Correct a memory that is wrong or out of date, instead of saving one that contradicts it.
    Its history is kept."""
    old, address = await memories.find(id)
    edits: Json = {"data": text and redact(text), "confidence": confidence, "tags": _redacted(tags)}
    if not (edits := {name: value for name, value in edits.items() if value is not None}):
        raise invalid("text", "is required, or else confidence or tags")
    if text and memories.checkout:  # the new text is about the code as it is now
        edits |= memories.cited(text, old["tags"] if tags is None else tags)
        edits["metadata"] = {
            k: v for k, v in old.get("metadata", {}).items() if k != "code"
        } | edits["metadata"]
    if old["type"] != "episodic":
        return {"memory": _shown((await memories.call("update", **address, **edits))["record"])}
    # An event cannot be edited, so its correction is a new one, which would be the caller's.
    if (author := old.get("author")) and author != (await memories.call("whoami"))["user"]:
        rule = f"is an event of {author}'s: save your correction with supersedes=[{id}]"
        raise refused(Code.FORBIDDEN, "id", rule)
    kept = {name: old.get(name) for name in _OF_AN_EVENT}
    kept["importance"] = old["importance"] or None  # one that was never set shows as 0
    place = {name: address[name] for name in address.keys() - {"id"}}
    new = (await memories.call("insert", **kept | edits | place))["record"]
    await memories.call("relate", from_id=new["id"], to_id=id, kind=SUPERSEDES, **place)
    await memories.call("delete", **address)
    return {"memory": _shown(new), "replaces": id}


async def memory_relate(
    memories: Memories,
    from_id: Id,
    to_id: Id,
    kind: Annotated[str, Field(description="Such as supersedes, caused_by or part_of.")] = "",
) -> Json:
    """Link two memories, so that finding one brings the other. With the kind "supersedes", from_id
    replaces to_id, which is then no longer recalled."""
    reply = await memories.call("relate", from_id=from_id, to_id=to_id, kind=redact(kind))
    return {"relationship": reply["relationship"]}


async def memory_forget(memories: Memories, id: Id) -> Json:
    """Delete a memory that should never have been saved, or that the user wants gone. If it is
    only out of date, use memory_update."""
    await memories.call("delete", **(await memories.find(id))[1])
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
    """See how something came about, oldest first. Give one of a session, a file and a memory; with
    none, you get the project's latest memories."""
    search = partial(memories.call, "search", track_usage=False, order="newest", top_k=limit)
    records: list[Json] = []
    if id is not None:
        record, address = await memories.find(id)
        records = (await memories.call("history", **address))["versions"][-limit:]
        if session := record.get("session_id"):
            beside = (await search(session_id=session, top_k=1000))["records"]
            beside.sort(key=lambda other: abs(_time(other) - _time(record)))
            records += [other for other in beside if other["id"] != id][: limit - len(records)]
    elif file:
        name = file.rpartition("/")[2]
        found = (await search(query=name, top_k=200))["records"]
        records = [
            r
            for r in found
            if any(name in text for text in (r["data"], r.get("source", ""), *r["tags"]))
        ]
    else:
        records = (await search(session_id=session_id))["records"]
        if session_id:
            records += (await memories.call("list_working", session_id=session_id))["records"]
    # A turn ends when its claim has been corrected, and must not bring that claim back.
    records = [r for r in records if r["type"] != "episodic" or "ended_at" not in r]
    return _listing(
        sorted(records, key=lambda each: (_time(each), each["id"], each["version"]))[-limit:]
    )


async def memory_feedback(memories: Memories, id: Id, helpful: bool) -> Json:
    """Say that a recalled memory helped with the task, or that it misled or was beside the point,
    so that it ranks higher or lower from now on."""
    reply = await memories.call("feedback", helpful=helpful, **(await memories.find(id))[1])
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


def _redacted(tags: list[str] | None) -> list[str] | None:
    return tags and list(map(redact, tags))


def _time(record: Json) -> int:
    """A version in a history goes by when it was written."""
    when: int = record.get("valid_from") or record.get("occurred_at") or record["updated"]
    return when


def _listing(records: list[Json], max_chars: int = MAX_LISTED_CHARS) -> Json:
    return {"total": len(records), "memories": [_shown(record, max_chars) for record in records]}


def _shown(record: Json, max_chars: int = MAX_LISTED_CHARS) -> Json:
    text = record["data"]
    shown = {
        "text": text if len(text) <= max_chars else f"{text[:max_chars]}… (cut short)",
        "kind": record["type"],
    }
    shown["date"] = time.strftime("%Y-%m-%d", time.gmtime(_time(record) // 1000))
    names = (
        "tags",
        "importance",
        "confidence",
        "created",
        "updated",
        "author",
        "rewritten_by",
        "source",
        "session_id",
        "score",
        "warnings",
        "conflicts_with",
    )
    shown |= {name: record[name] for name in names if name in record}
    # A working memory's id is its session's own, and the other tools would take it for another's.
    return ({} if record["type"] == "working" else {"id": record["id"]}) | shown
