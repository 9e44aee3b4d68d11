"""The wiki's pages. They are made afresh for each caller, from what that caller can see."""

import re
from collections import Counter
from pathlib import PurePosixPath

from loredb.internal.storage_pb2 import ReadRequest, ScanDocumentsRequest, ScanDocumentsResponse
from loredb.model.access import Caller, namespace_of
from loredb.model.limits import MAX_TIME
from loredb.rpc.interfaces import StorageService
from loredb.rpc.messages import optional
from loredb.runtime.worker import Worker
from loredb.v1.curation_pb2 import ReportRequest, WikiRequest, WikiResponse
from loredb.v1.record_pb2 import Memory
from loredb.v1.wiki_pb2 import WikiPageRequest, WikiPageResponse
from loredb_query.language.topics import profile
from loredb_query.records.reader import Reader
from loredb_query.wiki import entries
from loredb_query.wiki.areas import GENERAL, by_area
from loredb_query.wiki.cards import SECTIONS, Card, CardIndex, Filing
from loredb_query.wiki.overviews import standing_overview

MAX_NAME_CHARS = 60
MAX_DOCUMENTS = 5000
PAGE_MEMORIES = 50
MOST_REPEATED = 3


class Pages:
    """Answers for the whole wiki, and for one page of it."""

    def __init__(self, storage: StorageService, cards: CardIndex, worker: Worker) -> None:
        self._storage = storage
        self._cards = cards
        self._worker = worker

    async def whole(self, request: WikiRequest, caller: Caller) -> WikiResponse:
        """Sort the notes that the caller asks for into pages and sections, newest first."""
        reader = Reader(self._storage, namespace_of(request), caller)
        as_of = min(request.as_of, MAX_TIME) if request.HasField("as_of") else None
        filing = await self._cards.filing(
            reader, self._worker, as_of, with_private=request.include_private
        )
        cards = filing.cards
        read = ReadRequest(locators=[card.locator for card in cards], as_of=as_of)
        found = await self._storage.read(read, caller)
        records = {record.id: record for record in found.records}

        response = WikiResponse(capped=filing.capped or found.truncated)
        response.profile = profile([card.topic.entities for card in cards])
        names = Counter(["readme"])  # the index's name
        for area, on_page in by_area([card for card in cards if card.id in records]).items():
            page = response.pages.add(area=area, file=_file_name(area, names))
            on_page.sort(key=lambda card: (-card.time, -card.id))
            for kind, title in SECTIONS.items():
                if notes := [records[card.id] for card in on_page if card.kind == kind]:
                    page.sections.add(title=title, records=notes)
            if as_of is None and (
                overview := await standing_overview(reader, area, filing, on_page)
            ):
                page.overview.CopyFrom(overview)
        return response

    async def page(self, request: WikiPageRequest, caller: Caller) -> WikiPageResponse:
        """Give the contents, and a stretch of the page that is asked for."""
        reader = Reader(self._storage, request.namespace, caller)
        as_of = optional(request, "as_of")
        filing = await self._cards.filing(reader, self._worker, as_of)
        areas = by_area(filing.cards)
        scan = ScanDocumentsRequest(
            namespace=request.namespace, as_of=as_of, document=request.document, limit=MAX_DOCUMENTS
        )
        documents = await self._storage.scan_documents(scan, caller)

        response = WikiPageResponse(capped=filing.capped or documents.capped)
        for area in sorted(areas, key=lambda area: area != GENERAL):
            response.areas.add(name=area, title=area, memories=len(areas[area]))
        for each in sorted(documents.documents, key=lambda each: _reading_order(each.source)):
            response.documents.add(name=each.name, title=each.source, memories=each.sections)
        if request.area in areas:
            await self._add_area(reader, request, filing, areas[request.area], response)
        elif documents.locators:
            await self._add_document(reader, request, documents, response)
        if request.offset:
            response.ClearField("areas")
            response.ClearField("documents")
        else:
            response.profile = profile([card.topic.entities for card in filing.cards])
        return response

    async def most_repeated(self, request: ReportRequest, caller: Caller) -> list[Memory]:
        """Read the current notes that people have most often had to say again."""
        reader = Reader(self._storage, namespace_of(request), caller)
        as_of = optional(request, "as_of")
        filing = await self._cards.filing(reader, self._worker, as_of)
        repeated = [card for card in filing.cards if card.repeats]
        repeated.sort(key=lambda card: (-card.repeats, card.standing))
        return await reader.at([card.locator for card in repeated[:MOST_REPEATED]], as_of)

    async def _add_area(
        self,
        reader: Reader,
        request: WikiPageRequest,
        filing: Filing,
        cards: list[Card],
        into: WikiPageResponse,
    ) -> None:
        as_of = optional(request, "as_of")
        into.page.CopyFrom(next(link for link in into.areas if link.name == request.area))
        kinds = list(SECTIONS)
        cards.sort(key=lambda card: (kinds.index(card.kind), card.standing))
        end = request.offset + PAGE_MEMORIES
        titles = {card.id: SECTIONS[card.kind] for card in cards}
        notes = await reader.at([card.locator for card in cards[request.offset : end]], as_of)
        into.entries.extend(
            await entries.of_notes(self._worker, notes, titles, request.as_markdown)
        )
        if end < len(cards):
            into.next_offset = end
        is_top_now = not request.offset and as_of is None
        if is_top_now and (
            overview := await standing_overview(reader, request.area, filing, cards)
        ):
            into.overview.CopyFrom(overview)

    async def _add_document(
        self,
        reader: Reader,
        request: WikiPageRequest,
        documents: ScanDocumentsResponse,
        into: WikiPageResponse,
    ) -> None:
        into.page.CopyFrom(next(link for link in into.documents if link.name == request.document))
        end = request.offset + PAGE_MEMORIES
        parts = await reader.at(
            documents.locators[request.offset : end], optional(request, "as_of")
        )
        sections = entries.joined(parts)
        if end < len(documents.locators):
            if len(sections) > 1:  # the last may go on, so it is left whole for the next reply
                end -= len(sections.pop())
            into.next_offset = end
        names = {each.source: each.name for each in documents.documents}
        into.entries.extend(
            await entries.of_sections(self._worker, sections, names, request.as_markdown)
        )


def _reading_order(source: str) -> tuple[tuple[str, ...], bool, str]:
    """Give a key that sorts a folder's README first, then its other files, then its folders."""
    path = PurePosixPath(source.casefold())
    return path.parent.parts, path.stem not in ("readme", "index"), path.name


def _file_name(area: str, taken: Counter[str]) -> str:
    """Name an area's file, with a number if its name is taken, and count that name as taken."""
    name = re.sub(r"\W+", "-", area.casefold()).strip("-")[:MAX_NAME_CHARS] or "area"
    taken[name] += 1
    return f"{name}.md" if taken[name] == 1 else f"{name}.{taken[name]}.md"
