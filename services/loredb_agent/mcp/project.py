"""The tools of the `project` set: the profile, the wiki, and what is known of one file."""

import asyncio
import posixpath
from typing import Annotated

from pydantic import Field

from loredb.model.citations import file_tag
from loredb.model.errors import Code, LoreError, invalid
from loredb.model.limits import MAX_SOURCE_BYTES
from loredb_agent import Json
from loredb_agent.mcp.memories import Memories
from loredb_agent.mcp.results import (
    MAX_WHOLE_CHARS,
    as_data,
    cut_as_json,
    fitting,
    in_brief,
    time_of,
)
from loredb_agent.mcp.tools import FILE_CANDIDATES, READS, Count, Tools

PROFILE_NOTE_TOKENS = 1500
_ABOUT_AN_ENTRY = ("date", "author", "rewritten_by", "warnings")
MAX_ABOUT_CHARS = 1500
MAX_NAMES_CHARS = 3000  # for the profile's areas, and as many for its vocabulary
MAX_SECTION_CHARS = 20_000
MAX_OVERVIEW_CHARS = 4000


async def project_profile(memories: Memories) -> Json:
    """Get to know this project: what it is, its leading notes, its wiki's areas and its own terms.

    Use it when you start work here without a briefing.
    """
    contents = await memories.call("wiki_page")
    briefing = await memories.call(
        "briefing",
        namespaces=memories.further,
        budget_tokens=PROFILE_NOTE_TOKENS,
        track_usage=False,
    )
    notes = [
        in_brief(memories.with_warnings(record))
        for record in briefing["records"]
        if record["type"] != "episodic" or record.get("pinned")
    ]
    areas = [{"page": area["name"], "notes": area["memories"]} for area in contents["areas"]]
    entries = (await memories.call("vocabulary_list"))["entries"]
    terms = [[entry["term"], *entry["synonyms"]] for entry in entries]
    return as_data(
        about=await _readme_opening(memories, contents["documents"]),
        most_mentioned=cut_as_json(contents["profile"], MAX_ABOUT_CHARS),
        notes=fitting(notes, MAX_WHOLE_CHARS // 2),
        areas=fitting(areas, MAX_NAMES_CHARS),
        vocabulary=fitting(terms, MAX_NAMES_CHARS),
        totals={"areas": len(areas), "documents": len(contents["documents"]), "terms": len(terms)},
    )


async def _readme_opening(memories: Memories, documents: list[Json]) -> str:
    """Give the first text of the README at the project's root, if that has been imported."""
    for document in documents:
        if posixpath.splitext(document["title"])[0].casefold() == "readme":
            page = await memories.call("wiki_page", document=document["name"], as_markdown=True)
            texts = (entry["markdown"] for entry in page["entries"])
            return cut_as_json(next(filter(None, texts), ""), MAX_ABOUT_CHARS)
    return ""


async def wiki_read(
    memories: Memories,
    page: Annotated[
        str, Field(description="An area, or a document's path. Without it, the pages are listed.")
    ] = "",
    offset: Annotated[int, Field(ge=0, lt=2**31, description="The last reply's next_offset.")] = 0,
) -> Json:
    """Read the project's wiki: all of the notes on one area, or an imported document.

    Use it before you work in an area that is new to you.
    """
    contents = await memories.call("wiki_page")
    if not page:
        return _contents(contents, offset)
    reply = await memories.call(
        "wiki_page", offset=offset, as_markdown=True, **_address_of(page, contents)
    )
    sentences = reply.get("overview", {}).get("sentences", ())
    overview = cut_as_json(" ".join(each["text"] for each in sentences), MAX_OVERVIEW_CHARS)
    entries = [_shown_entry(memories, entry) for entry in reply["entries"]]
    shown = fitting(entries, MAX_WHOLE_CHARS - len(overview))
    next_offset = reply["next_offset"]
    if len(shown) < len(entries):
        next_offset = offset + sum(len(entry["ids"]) for entry in shown)
    return as_data(page=page, overview=overview, entries=shown, next_offset=next_offset)


def _contents(contents: Json, offset: int) -> Json:
    pages = [{"page": area["name"], "notes": area["memories"]} for area in contents["areas"]]
    pages += [
        {"page": each["title"], "sections": each["memories"]} for each in contents["documents"]
    ]
    shown = fitting(pages[offset:])
    end = offset + len(shown)
    return as_data(pages=shown, next_offset=end if end < len(pages) else 0)


def _address_of(page: str, contents: Json) -> Json:
    """Give the field by which the server knows a page. An exact title wins over another case."""
    pages = [(area["title"], {"area": area["name"]}) for area in contents["areas"]]
    pages += [(each["title"], {"document": each["name"]}) for each in contents["documents"]]
    alike = [(title, address) for title, address in pages if title.casefold() == page.casefold()]
    if not alike:
        raise LoreError(Code.NOT_FOUND, f"the wiki has no page {page[:200]!r}; list its pages")
    return min(alike, key=lambda each: each[0] != page)[1]


def _shown_entry(memories: Memories, entry: Json) -> Json:
    first = in_brief(memories.with_warnings(entry["records"][0] | {"data": ""}))
    about = {name: first[name] for name in _ABOUT_AN_ENTRY if name in first}
    return {
        "ids": [record["id"] for record in entry["records"]],
        "heading": cut_as_json(" > ".join(entry["headings"]), MAX_ABOUT_CHARS),
        "text": cut_as_json(entry["markdown"], MAX_SECTION_CHARS),
    } | about


async def file_history(
    memories: Memories,
    path: Annotated[str, Field(min_length=1, description="From the project's root.")],
    limit: Count = 20,
) -> Json:
    """List the notes about a file, and the imported commits that changed it, newest first.

    Use it before you change a file whose design you do not understand. A note that has `ended` is
    no longer true.
    """
    paths = await asyncio.to_thread(_names_of, memories, path)
    tagged = {"tags": list(map(file_tag, paths)), "match": "any"}
    notes = await _newest(memories, notes=True, **tagged)
    # A note that was saved where the file could not be seen has no tag for it.
    by_words = await _newest(memories, notes=True, query=paths[0])
    notes += [note for note in by_words if paths[0] in note["data"]]
    events = await _newest(memories, type="episodic", **tagged)
    commits = [event for event in events if event.get("source", "").startswith("commit ")]

    notes = _latest(notes)
    commits = _latest(commits)
    shown_notes = fitting(
        [in_brief(memories.with_warnings(note)) for note in notes[:limit]], MAX_WHOLE_CHARS // 2
    )
    shown_commits = fitting(list(map(in_brief, commits[:limit])), MAX_WHOLE_CHARS // 2)
    return as_data(
        path=paths[0],
        former_paths=paths[1:],
        notes=shown_notes,
        commits=shown_commits,
        more=len(shown_notes) < len(notes) or len(shown_commits) < len(commits),
    )


def _names_of(memories: Memories, path: str) -> list[str]:
    """Give a file's path from the root, and then those that it had before it was renamed."""
    if len(path) > MAX_SOURCE_BYTES or not path.isprintable():
        raise invalid("path", f"must be printable, and at most {MAX_SOURCE_BYTES} characters")
    if memories.checkout and (inside := memories.checkout.inside(path)):
        return [inside, *memories.checkout.former_names(inside)]
    return [posixpath.normpath(path)]


async def _newest(memories: Memories, **filters: object) -> list[Json]:
    return await memories.newest(top_k=FILE_CANDIDATES, **filters)


def _latest(records: list[Json]) -> list[Json]:
    """Sort memories by when they came about, the latest first, and give each once."""
    distinct = {record["id"]: record for record in records}.values()
    return sorted(distinct, key=lambda record: (time_of(record), record["id"]), reverse=True)


TOOLS: Tools = [(project_profile, READS), (wiki_read, READS), (file_history, READS)]
