"""Reading and making the memories that hold a namespace's vocabulary."""

from collections.abc import Sequence

from loredb.model.limits import MAX_VOCABULARY
from loredb.model.vocabulary import TAG, is_learned, phrases_of, text_of
from loredb.v1.record_pb2 import MEMORY_TYPE_SEMANTIC, Filter, Memory, Visibility
from loredb.v1.vocabulary_pb2 import VocabularyEntry
from loredb_query.language.phrases import folded
from loredb_query.records.clock import now_ms
from loredb_query.records.reader import Reader


def new_entry(namespace: str, key: str, phrases: Sequence[str], visibility: Visibility) -> Memory:
    """Make the memory for an entry. It changes what a search finds, but is never found itself."""
    return Memory(
        type=MEMORY_TYPE_SEMANTIC,
        namespace=namespace,
        key=key,
        data=text_of(phrases),
        indexed_text="",
        tags=[TAG],
        visibility=visibility,
    )


async def current_entries(reader: Reader) -> list[Memory]:
    """Read the entries that are neither deleted nor replaced, newest first."""
    where = Filter(tags=[TAG])
    # Teammates' private entries do not count against the limit, so sharing them can pass it.
    entries = await reader.matching(where, 2 * MAX_VOCABULARY, descending=True)
    now = now_ms()
    return [
        entry
        for entry in entries
        if phrases_of(entry) and not (entry.HasField("ended_at") and entry.ended_at <= now)
    ]


async def deleted_entries(reader: Reader) -> list[Memory]:
    """Read the latest entries that people have taken away."""
    where = Filter(tags=[TAG])
    ever = await reader.scan(where, 2 * MAX_VOCABULARY, with_deleted=True, descending=True)
    live = set((await reader.scan(where, 2 * MAX_VOCABULARY, descending=True)).ids)
    rows = zip(ever.ids, ever.locators, strict=True)
    return await reader.at([locator for entry_id, locator in rows if entry_id not in live])


def term_of(entry: Memory) -> str:
    """Give an entry's term, folded."""
    return folded(phrases_of(entry)[0])


def folded_phrases(entry: Memory) -> set[str]:
    """Give an entry's term and synonyms, folded."""
    return set(map(folded, phrases_of(entry)))


def set_by_people(entries: Sequence[Memory]) -> set[str]:
    """Give the folded phrases of the entries that people set. No learned entry may have one."""
    return {phrase for each in entries if not is_learned(each) for phrase in folded_phrases(each)}


def described(entry: Memory) -> VocabularyEntry:
    """Give an entry as the API shows it."""
    term, *synonyms = phrases_of(entry)
    return VocabularyEntry(
        id=entry.id,
        term=term,
        synonyms=synonyms,
        learned=is_learned(entry),
        visibility=entry.visibility,
        author=entry.author,
        updated=entry.updated,
    )
