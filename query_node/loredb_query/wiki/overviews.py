"""Each area's overview as it is stored, and whether it may still be shown.

An overview is written from shared notes alone. Its record is private to nobody, so only the server
and admins read it, and a page has it only while every one of those notes stands as it was. Storage
takes the record off the disk with any of them.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Self

import orjson

from loredb.internal.storage_pb2 import Mutation, ReadRequest
from loredb.model.access import SYSTEM
from loredb.model.collections import OVERVIEWS
from loredb.v1 import record_pb2 as rec
from loredb.v1.curation_pb2 import Overview
from loredb.v1.memory_pb2 import Condition
from loredb_query.language.overviews import Sentence
from loredb_query.language.topics import area_key
from loredb_query.notes.episodes import key_of
from loredb_query.records.reader import Reader
from loredb_query.wiki.cards import Card, Filing

MIN_NOTES = 4  # fewer are as quickly read as their overview
MAX_NOTES = 40
NOBODY = ""

Digests = dict[str, str]  # of notes' texts, by their ids, which JSON needs as text


@dataclass
class Stored:
    """One area's record. Its fields are stored as JSON, under these names."""

    key: str
    # The overview, if one has been written.
    sentences: list[Sentence] = field(default_factory=list)
    sources: Digests = field(default_factory=dict)
    runner: str = ""
    time: int = 0
    # The task that is out, or was last.
    task: str = ""
    user: str = ""
    shown: Digests = field(default_factory=dict)
    leased_until: int = 0
    attempts: int = 0
    failures: int = 0
    problem: str = ""
    version: int = 0  # of its record

    @classmethod
    def of(cls, record: rec.Memory) -> Self:
        """Read a stored record."""
        stored = cls(**orjson.loads(record.data))
        stored.version = record.version
        return stored

    def mutations(self, namespace: str) -> list[Mutation]:
        """Give the mutations that store it, unless someone else has since it was read."""
        record = rec.Memory(
            type=rec.MEMORY_TYPE_SEMANTIC,
            namespace=namespace,
            collection=OVERVIEWS,
            key=self.key,
            data=orjson.dumps(asdict(self)).decode(),
            metadata=orjson.dumps({"notes": list(map(int, self.sources | self.shown))}).decode(),
            indexed_text="",
            author=NOBODY,
            visibility=rec.VISIBILITY_PRIVATE,
            trim_history=True,
        )
        unchanged = Condition(collection=OVERVIEWS, key=self.key, version=self.version)
        return [Mutation(check=unchanged, by_server=True), Mutation(insert=record, by_server=True)]


def sources_among(cards: Sequence[Card]) -> list[Card]:
    """Choose the notes that an area's overview is written from, or none if it needs none."""
    shared = sorted((card for card in cards if card.is_shared), key=lambda card: card.standing)
    return shared[:MAX_NOTES] if len(shared) >= MIN_NOTES else []


def digests_of(cards: Sequence[Card]) -> Digests:
    """Give the digests of these notes' texts."""
    return {str(card.id): card.digest for card in cards}


def key_of_area(area: str) -> str:
    """Give the key of an area's record. It is a digest, as the name may be from one note alone."""
    return key_of("overview", area_key(area))


async def read_stored(reader: Reader, key: str) -> Stored:
    """Read an area's record, or begin one."""
    read = ReadRequest(namespace=reader.namespace or "", collection=OVERVIEWS, key=key)
    records = (await reader.storage.read(read, SYSTEM)).records
    return Stored.of(records[0]) if records else Stored(key)


async def standing_overview(
    reader: Reader, area: str, filing: Filing, on_page: Sequence[Card]
) -> Overview | None:
    """Give an area's overview, if the caller has all of its notes, shared and unchanged."""
    wanted = digests_of(sources_among(on_page))
    if not wanted:
        return None
    stored = await read_stored(reader, key_of_area(area))
    if not stored.sentences or not stored.sources.items() <= filing.digests.items():
        return None
    overview = Overview(runner=stored.runner, time=stored.time, is_behind=stored.sources != wanted)
    for text, notes in stored.sentences:
        overview.sentences.add(text=text, notes=notes)
    return overview
