"""A card for each current note, with what decides its area and its section there."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from itertools import product

from loredb.internal.storage_pb2 import ReadRequest, ScanRequest
from loredb.model.memories import owner_of, true_from
from loredb.model.note_kinds import STATED
from loredb.runtime.tasks import Pacer
from loredb.runtime.worker import Worker
from loredb.v1.record_pb2 import (
    MEMORY_TYPE_PROCEDURAL,
    MEMORY_TYPE_SEMANTIC,
    VISIBILITY_PRIVATE,
    VISIBILITY_SHARED,
    Filter,
    Memory,
)
from loredb_query.curation.batches import read_each
from loredb_query.language.entities import MAX_CHARS
from loredb_query.language.topics import Entry, Topic, topic_of
from loredb_query.notes.details import Details, area_of
from loredb_query.records.clock import now_ms
from loredb_query.records.kinds import is_prose, kind_of
from loredb_query.records.reader import Reader

MAX_OF_TYPE = 2500  # shared notes, and as many private ones
MAX_REMEMBERED = 20_000  # notes, of all namespaces together
# The title for each kind of note, in the order of a page.
SECTIONS = {
    "decision": "Decisions",
    "rule": "Conventions",
    "gotcha": "Gotchas",
    "dead_end": "Dead ends",
    "how_to": "Procedures",
    "map": "What is where",
}

# A locator, and its rank in a scan. That has the note's time of creation, which tells it from
# whatever had the locator before a backup was restored.
_Version = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Card:
    """What filing needs to know of one version of a note."""

    id: int
    locator: int
    digest: str  # of its text
    is_shared: bool
    kind: str
    topic: Topic
    pinned: bool
    sessions: int
    repeats: int
    time: int

    @property
    def standing(self) -> tuple[bool, int, int, int]:
        """A key that sorts the pinned first, then the best supported, then the newest."""
        return not self.pinned, -self.sessions, -self.time, -self.id


@dataclass(frozen=True)
class Filing:
    """The notes that one caller can see."""

    cards: list[Card]
    capped: bool  # there are more

    @property
    def shared(self) -> list[Card]:
        return [card for card in self.cards if card.is_shared]

    @cached_property
    def digests(self) -> dict[str, str]:
        """The digest of each shared note's text, by its id in decimal."""
        return {str(card.id): card.digest for card in self.shared}


class CardIndex:
    """Reads a note once for each version of it, as that is most of what the wiki costs.

    Storage says on every request which versions the caller can see, so nothing here goes stale.
    """

    def __init__(self) -> None:
        self._cards: OrderedDict[_Version, Card | None] = OrderedDict()  # last used last

    async def filing(
        self, reader: Reader, worker: Worker, as_of: int | None = None, *, with_private: bool = True
    ) -> Filing:
        """Describe the weightiest of the notes that hold now, or held at `as_of`.

        Shared notes have a cap of their own and are read first, so every caller gets the same ones.
        """
        visibilities = [VISIBILITY_SHARED]
        if with_private:
            visibilities.append(VISIBILITY_PRIVATE)
        types = MEMORY_TYPE_SEMANTIC, MEMORY_TYPE_PROCEDURAL
        now = now_ms() if as_of is None else as_of
        versions: dict[int, _Version] = {}  # by id
        capped = False
        for visibility, memory_type in product(visibilities, types):
            where = Filter(type=memory_type, notes=True, valid_at=now, as_of=as_of)
            found = await reader.scan(
                where, MAX_OF_TYPE + 1, order=ScanRequest.ORDER_WEIGHTIEST, visibility=visibility
            )
            listed = zip(found.locators[:], found.ranks[:], strict=True)
            versions.update(zip(found.ids[:MAX_OF_TYPE], listed, strict=False))
            capped |= len(found.ids) > MAX_OF_TYPE

        cards = {each: self._cards[each] for each in versions.values() if each in self._cards}
        if unread := [version[0] for version in versions.values() if version not in cards]:
            read = ReadRequest(locators=unread, without_edges=True)
            page = await reader.storage.read(read, reader.caller)
            cards |= await _cards_of(page.records[:], versions, worker)
            capped |= page.truncated
        self._remember(cards)
        return Filing(list(filter(None, map(cards.get, versions.values()))), capped)

    def _remember(self, cards: Mapping[_Version, Card | None]) -> None:
        for version, card in cards.items():
            self._cards[version] = card
            self._cards.move_to_end(version)
        while len(self._cards) > MAX_REMEMBERED:
            self._cards.popitem(last=False)


def digest_of(text: str) -> str:
    """Give a short hash, by which a text is known to be unchanged."""
    return blake2b(text.encode(), digest_size=8).hexdigest()


async def _cards_of(
    notes: Sequence[Memory], versions: Mapping[int, _Version], worker: Worker
) -> dict[_Version, Card | None]:
    """Make each note's card. A program's payload gets none."""
    pacer = Pacer()
    entries = []
    for note in notes:
        entries.append(_entry(note))
        await pacer.yield_if_due()
    topics = await read_each(worker, topic_of, entries)
    cards = {}
    for note, topic in zip(notes, topics, strict=True):
        version = versions[note.id]
        cards[version] = _card(note, version[0], topic or Topic()) if is_prose(note) else None
        await pacer.yield_if_due()
    return cards


def _entry(note: Memory) -> Entry:
    return Entry(note.data[:MAX_CHARS], note.tags[:], note.source, area_of(note))


def _card(note: Memory, locator: int, topic: Topic) -> Card:
    details = Details.of(note)
    return Card(
        id=note.id,
        locator=locator,
        digest=digest_of(note.data),
        is_shared=owner_of(note) is None,
        kind=_kind(note, details, topic),
        topic=topic,
        pinned=note.pinned,
        sessions=details.sessions,
        repeats=details.repeats,
        time=true_from(note),
    )


def _kind(note: Memory, details: Details, topic: Topic) -> str:
    """Give the note's own kind, or for want of one, the kind that it seems to be."""
    kind = kind_of(note)
    # Capture cannot tell the kinds apart, and calls whatever a person states a decision.
    is_placeholder = kind == "decision" and details.origin == STATED
    if kind in SECTIONS and not is_placeholder:
        return kind
    if note.type == MEMORY_TYPE_PROCEDURAL:
        return "how_to"
    return topic.apparent_kind
