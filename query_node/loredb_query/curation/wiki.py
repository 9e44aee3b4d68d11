"""The wiki: the current notes as pages. It is made afresh for each caller."""

import re
from collections import Counter, defaultdict

from loredb.model.access import Caller, namespace_of
from loredb.model.limits import MAX_TIME
from loredb.model.memories import owner_of, true_from
from loredb.model.notes import STATED, details_of
from loredb.rpc.interfaces import StorageService
from loredb.runtime.tasks import Pacer
from loredb.runtime.worker import Worker
from loredb.v1 import storage_pb2 as st
from loredb.v1.curation_pb2 import WikiRequest, WikiResponse
from loredb.v1.record_pb2 import MEMORY_TYPE_PROCEDURAL, MEMORY_TYPE_SEMANTIC, Filter, Memory
from loredb_query.curation.batches import read_each
from loredb_query.language.topics import Entry, Topic, profile, topic_of
from loredb_query.records.clock import now_ms
from loredb_query.records.kinds import is_prose, kind_of

MAX_OF_TYPE = 2500
MAX_LINE_CHARS = 1000
MAX_NAME_CHARS = 60
MIN_PAGE_NOTES = 2
MAX_PAGES = 100
GENERAL = "General"
# The title for each kind of note, in the order of a page.
SECTIONS = {
    "decision": "Decisions",
    "rule": "Conventions",
    "gotcha": "Gotchas",
    "dead_end": "Dead ends",
    "how_to": "Procedures",
    "map": "What is where",
}


async def wiki(
    storage: StorageService, worker: Worker, request: WikiRequest, caller: Caller
) -> WikiResponse:
    """Sort the notes that the caller asks for into pages and sections."""
    notes, capped = await _current_notes(storage, request, caller)
    texts = [Entry(note.data, note.tags[:], note.source) for note in notes]
    topics = [topic or Topic() for topic in await read_each(worker, topic_of, texts)]

    pacer = Pacer()
    sizes = Counter(area for topic in topics for area in topic.areas)
    large = {area for area, size in sizes.most_common(MAX_PAGES) if size >= MIN_PAGE_NOTES}
    pages: dict[str, list[tuple[str, Memory]]] = defaultdict(list)
    for note, topic in zip(notes, topics, strict=True):
        area = next((area for area in topic.areas if area in large), GENERAL)
        pages[area].append((_kind(note, topic), note))
        await pacer.yield_if_due()

    response = WikiResponse(capped=capped)
    names = Counter(["readme"])  # the index's name
    for area, lines in sorted(pages.items(), key=lambda page: (-len(page[1]), page[0])):
        page = response.pages.add(area=area, file=_file_name(area, names))
        for wanted, title in SECTIONS.items():
            if records := [note for kind, note in lines if kind == wanted]:
                page.sections.add(title=title, records=records)
        await pacer.yield_if_due()
    if named := [topic.entities for topic in topics if topic.entities]:
        response.profile = await worker.run(profile, named)
    return response


def _file_name(area: str, taken: Counter[str]) -> str:
    """Name an area's file, with a number if its name is taken, and count that name as taken."""
    name = re.sub(r"\W+", "-", area.casefold()).strip("-")[:MAX_NAME_CHARS] or "area"
    taken[name] += 1
    return f"{name}.md" if taken[name] == 1 else f"{name}.{taken[name]}.md"


async def _current_notes(
    storage: StorageService, request: WikiRequest, caller: Caller
) -> tuple[list[Memory], bool]:
    """Give the notes that fit a line, newest first, and say whether there were too many."""
    as_of = min(request.as_of, MAX_TIME) if request.HasField("as_of") else None
    now = now_ms() if as_of is None else as_of
    found: list[Memory] = []
    capped = False
    for memory_type in (MEMORY_TYPE_SEMANTIC, MEMORY_TYPE_PROCEDURAL):
        scan = st.ScanRequest(
            namespace=namespace_of(request),
            filter=Filter(type=memory_type, notes=True, valid_at=now, as_of=as_of),
            order=st.ScanRequest.ORDER_WEIGHTIEST,
            limit=MAX_OF_TYPE + 1,
        )
        locators = (await storage.scan(scan, caller)).locators
        read = st.ReadRequest(locators=locators[:MAX_OF_TYPE], as_of=as_of)
        page = await storage.read(read, caller)
        if page.truncated or len(locators) > MAX_OF_TYPE:
            capped = True
        found += page.records
    owners = (None, caller.user) if request.include_private else (None,)
    notes = [
        note
        for note in found
        if owner_of(note) in owners and len(note.data) <= MAX_LINE_CHARS and is_prose(note)
    ]
    notes.sort(key=lambda note: (-true_from(note), -note.id))
    return notes, capped


def _kind(note: Memory, topic: Topic) -> str:
    """Give the note's own kind, or for want of one, the kind that it seems to be."""
    kind = kind_of(note)
    # Capture cannot tell the kinds apart, and calls whatever a person states a decision.
    is_placeholder = kind == "decision" and details_of(note).get("origin") == STATED
    if kind in SECTIONS and not is_placeholder:
        return kind
    if note.type == MEMORY_TYPE_PROCEDURAL:
        return "how_to"
    return topic.apparent_kind
