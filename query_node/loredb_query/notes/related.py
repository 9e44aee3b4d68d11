"""The notes that bear on a session, or on a note that is about to be added."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from loredb.model.access import Caller
from loredb.model.note_kinds import HOST, KINDS
from loredb.model.notes import details_of, metadata_of
from loredb.runtime.priority import foreground
from loredb.v1.memory_pb2 import RecallRequest
from loredb.v1.record_pb2 import Filter, Memory
from loredb_query.language.task import Note
from loredb_query.notes.details import Details, area_of
from loredb_query.notes.worth import current_notes, in_order_of_worth
from loredb_query.recall.recaller import Recaller
from loredb_query.records.clock import now_ms
from loredb_query.records.reader import Reader

MAX_QUERIES = 24
PER_QUERY = 4
MAX_CONSIDERED = 120
MAX_WITHDRAWN = 300
SCANNED = 20_000
BUDGET_TOKENS = 100_000  # it is the count that limits these searches


@dataclass(frozen=True)
class Withdrawn:
    """The notes that were taken away, and so should not come back by themselves."""

    deleted: list[Memory]
    ended: list[Memory]


async def nearest(
    recaller: Recaller, namespace: str, caller: Caller, text: str, count: int
) -> list[Memory]:
    """Search the current notes for the few that are most like a text."""
    request = RecallRequest(
        namespace=namespace,
        filter=Filter(notes=True),
        query=text,
        top_k=count,
        budget_tokens=BUDGET_TOKENS,
        track_usage=False,
        without=[RecallRequest.STAGE_DATES],
    )
    await foreground.give_way()
    found = (await recaller.recall(request, caller)).records
    return [note for note in found if _concerns_distilling(note)]


async def bearing_on(recaller: Recaller, reader: Reader, queries: Sequence[str]) -> list[Memory]:
    """List notes for a task: in turn, one that its session touches and one that bears on all."""
    current = [note for note in await current_notes(reader) if _concerns_distilling(note)]
    if not current:
        return []
    leading, _ = await in_order_of_worth(current)
    found = []
    for query in filter(str.strip, queries[:MAX_QUERIES]):
        found += await nearest(recaller, reader.namespace or "", reader.caller, query, PER_QUERY)
    found.sort(key=lambda note: -note.relevance)
    touched = {note.id: note for note in found}.values()
    in_turn = filter(None, chain.from_iterable(zip_longest(touched, leading)))
    notes = {note.id: note for note in in_turn}
    return list(notes.values())[:MAX_CONSIDERED]


def _concerns_distilling(note: Memory) -> bool:
    """Leave out the host's own files. They are private, and the team needs its own note."""
    return details_of(note).get("origin") != HOST


async def withdrawn(reader: Reader) -> Withdrawn:
    """Read the latest notes that have been deleted, or have ended."""
    ever = await reader.scan(Filter(notes=True), SCANNED, with_deleted=True, descending=True)
    live = set((await reader.scan(Filter(notes=True), SCANNED, descending=True)).ids)
    valid_now = Filter(notes=True, valid_at=now_ms())
    current = set((await reader.scan(valid_now, SCANNED, descending=True)).ids)
    rows = zip(ever.ids, ever.locators, strict=True)
    gone = [locator for note_id, locator in rows if note_id not in current]
    notes = await reader.at(gone[:MAX_WITHDRAWN])
    return Withdrawn(
        deleted=[note for note in notes if note.id not in live],
        ended=[note for note in notes if note.id in live],
    )


def as_shown(memory: Memory) -> Note:
    """Describe a note to the model. One that a person stored by hand counts as their decision."""
    details = Details.of(memory)
    kind = metadata_of(memory).get("kind")
    remarks = []
    if area := area_of(memory):
        remarks.append(f"area {area}")
    if details.sessions > 1:
        remarks.append(f"{details.sessions} sessions")
    if details.personal:
        remarks.append("personal")
    if memory.pinned or "reviewed" in details_of(memory):
        remarks.append("confirmed by a person")
    return Note(memory.id, str(kind) if kind in KINDS else "decision", memory.data, tuple(remarks))
