"""agentmemory's export: its memories, lessons, facts, procedures and summaries."""

import time
from collections.abc import Callable

from loredb.model.citations import MAX_FILES, file_tag
from loredb.model.edge_kinds import SUPERSEDES
from loredb_agent.state import digest
from loredb_agent.transcripts.lines import as_object, as_objects
from loredb_client.results import Json
from loredb_transfer.destination.items import Home, Item, as_tags
from loredb_transfer.files.json_file import JsonFile
from loredb_transfer.files.json_values import lines_of, text_of, texts_in, time_of
from loredb_transfer.readers.context import Context
from loredb_transfer.readers.projects import ByProject

MAX_STRENGTH = 10


def recognises(file: JsonFile) -> bool:
    """Tell whether a file is agentmemory's export."""
    is_export = "exportedAt" in file.members
    return is_export and any(name in file.members for name in _KINDS if name != "summaries")


def read(file: JsonFile, context: Context) -> None:
    """Import all but its observations, which are a record of tools' calls."""
    by_project = ByProject(context)
    successions = _Successions(file)
    sessions = (as_object(session) for _, session in file.elements_of("sessions"))
    projects = {text_of(each.get("id")): text_of(each.get("project")) for each in sessions}
    projects.pop("", None)
    with context.following(file.file) as home:
        for name, content_of in _KINDS.items():
            for place, entry in context.objects(file.elements_of(name)):
                item = _item(place, name, entry, content_of(entry), home)
                if name == "memories":
                    successions.apply(entry, item)
                if cause := _why_left_out(entry, item):
                    context.account.skip(place, cause)
                else:
                    of_its_session = projects.get(text_of(entry.get("sessionId")), "")
                    by_project.add(text_of(entry.get("project")) or of_its_session, item)
    for session, observations in file.pairs_of("observations"):
        place = f"{file.file.name}, observations of {session}"
        context.account.skip(place, "an observation of a tool's use", len(as_objects(observations)))
    if any(file.values_at("pagination.hasMore")):
        context.account.remark("note", file.file.name, "agentmemory has more pages than this one")
        context.retirement.spare(home)


class _Successions:
    """Which memories replace which, as a memory that has been replaced does not itself say when."""

    def __init__(self, file: JsonFile) -> None:
        self._replaced_at: dict[str, int | None] = {}
        for entry in (as_object(entry) for _, entry in file.elements_of("memories")):
            for replaced in texts_in(entry.get("supersedes")):
                self._replaced_at[replaced] = time_of(entry.get("createdAt"))

    def apply(self, entry: Json, item: Item) -> None:
        replaced_at = self._replaced_at.get(text_of(entry.get("id")))
        if entry.get("isLatest") is False:
            began = item.content["occurred_at"] or 1
            item.content["ended_at"] = max(
                replaced_at or time_of(entry.get("updatedAt")) or 0, began
            )
        item.links = [
            {"origin": _origin("memories", replaced), "kind": SUPERSEDES, "if_present": True}
            for replaced in texts_in(entry.get("supersedes"))
        ]


def _why_left_out(entry: Json, item: Item) -> str:
    if entry.get("deleted"):
        return "it was deleted there"
    expires_at = item.content["expires_at"]
    if expires_at and expires_at <= 1000 * time.time():
        return "it has expired"
    return "" if item.content["data"] else "it has no text"


def _origin(kind: str, name: str) -> str:
    return f"agentmemory {digest(kind, name)}"


def _item(place: str, kind: str, entry: Json, content: Json, home: Home) -> Item:
    name = text_of(entry.get("id")) or text_of(entry.get("sessionId")) or content["data"]
    common = {
        "source": "agentmemory",
        "occurred_at": time_of(entry.get("createdAt")),
        "expires_at": time_of(entry.get("forgetAfter")),
    }
    return Item(place, _origin(kind, name), content | common, home)


def _share(value: object, whole: int = 1) -> float | None:
    return min(max(value / whole, 0), 1) if isinstance(value, int | float) else None


def _memory(entry: Json) -> Json:
    kind = text_of(entry.get("type"))
    title = text_of(entry.get("title"))
    text = text_of(entry.get("content"))
    is_excerpt = text.startswith(title.rstrip(".…"))
    files = map(file_tag, texts_in(entry.get("files"))[:MAX_FILES])
    return {
        "type": "procedural" if kind == "workflow" else "semantic",
        "data": text if is_excerpt else lines_of(title, text),
        "tags": as_tags([kind, *texts_in(entry.get("concepts")), *files]),
        "importance": _share(entry.get("strength"), MAX_STRENGTH),
    }


def _lesson(entry: Json) -> Json:
    circumstances = text_of(entry.get("context"))
    text = text_of(entry.get("content"))
    return {
        "type": "semantic",
        "data": text and lines_of(text, circumstances and f"Context: {circumstances}"),
        "tags": as_tags(["lesson", *texts_in(entry.get("tags"))]),
        "confidence": _share(entry.get("confidence")),
    }


def _fact(entry: Json) -> Json:
    confidence = _share(entry.get("confidence"))
    return {"type": "semantic", "data": text_of(entry.get("fact")), "confidence": confidence}


def _procedure(entry: Json) -> Json:
    trigger = text_of(entry.get("triggerCondition"))
    steps = (f"{number}. {step}" for number, step in enumerate(texts_in(entry.get("steps")), 1))
    text = lines_of(text_of(entry.get("name")), trigger and f"When: {trigger}", *steps)
    return {"type": "procedural", "data": text}


def _summary(entry: Json) -> Json:
    decisions = (f"- {decision}" for decision in texts_in(entry.get("keyDecisions")))
    text = lines_of(text_of(entry.get("title")), text_of(entry.get("narrative")), *decisions)
    return {"type": "episodic", "data": text, "tags": ["summary"]}


_KINDS: dict[str, Callable[[Json], Json]] = {
    "memories": _memory,
    "lessons": _lesson,
    "semanticMemories": _fact,
    "proceduralMemories": _procedure,
    "summaries": _summary,
}
