"""Which notes matter most to a session of which nothing is known yet."""

from collections import Counter
from math import log2, prod, sqrt

from loredb.internal.storage_pb2 import ScanRequest
from loredb.model.limits import DAY_MS
from loredb.model.memories import true_from
from loredb.model.notes import metadata_of
from loredb.model.weights import importance_of
from loredb.runtime.tasks import Pacer
from loredb.v1.record_pb2 import Filter, Memory
from loredb_query.notes.details import Details
from loredb_query.records.clock import now_ms
from loredb_query.records.reader import Reader

MAX_WEIGHTIEST = 300
MAX_NEWEST = 100
# What holds everywhere stays useful. What holds in one area is mostly needed while work goes on
# there, and can be searched for afterwards.
GENERAL_HALF_LIFE_MS = 120 * DAY_MS
AREA_HALF_LIFE_MS = 7 * DAY_MS
AREA_SHARE = 0.5
RULE_GAIN = 1.5
REPEAT_GAIN = 0.5
LEAST_FRESHNESS = 0.2
# What one author stores by hand in one hour is a batch. Beyond this size, each note is worth less.
BATCH_MS = 3_600_000
SMALL_BATCH = 15

Factors = dict[str, float]  # a note's worth is their product


async def current_notes(reader: Reader, as_of: int | None = None) -> list[Memory]:
    """Read the notes that could lead a briefing: the pinned and weightiest, and the newest."""
    now = now_ms() if as_of is None else as_of
    where = Filter(notes=True, valid_at=now, as_of=as_of)
    weightiest = await reader.scan(where, MAX_WEIGHTIEST, order=ScanRequest.ORDER_WEIGHTIEST)
    newest = await reader.scan(where, MAX_NEWEST, order=ScanRequest.ORDER_NEWEST)
    return await reader.at(dict.fromkeys((*weightiest.locators, *newest.locators)), as_of)


async def in_order_of_worth(notes: list[Memory]) -> tuple[list[Memory], dict[int, Factors]]:
    """Put the pinned first, and then the most general, best supported and most recently said.

    With the notes come the factors of each one's worth, by its id.
    """
    pacer = Pacer()
    details = {}
    for note in notes:
        details[note.id] = Details.of(note)
        await pacer.yield_if_due()
    said = {note.id: details[note.id].last_said or true_from(note) for note in notes}
    # Age counts from the latest session's notes, so a project that has lain idle is as it was left.
    of_sessions = [said[note.id] for note in notes if details[note.id].support]
    latest = min(max(of_sessions or said.values(), default=0), now_ms())
    factors = {}
    batches = {}
    for note in notes:
        age_ms = max(latest - said[note.id], 0)
        factors[note.id] = _factors(note, details[note.id], age_ms)
        if not details[note.id].support:
            batches[note.id] = (note.author, note.created // BATCH_MS)
    # What is stored by the hundred is a reference to search, and not a hundred things to know.
    sizes = Counter(batches.values())
    for note_id, batch in batches.items():
        factors[note_id]["batch"] = 1 / sqrt(max(sizes[batch] / SMALL_BATCH, 1))
    worth = {note_id: prod(each.values()) for note_id, each in factors.items()}
    return sorted(notes, key=lambda note: (not note.pinned, -worth[note.id], -note.id)), factors


def _factors(note: Memory, details: Details, age_ms: int) -> Factors:
    """Weigh a note by its importance, its support, how widely it holds, and its age."""
    # Of a note that someone stored by hand, it is not known how widely it holds.
    is_local = details.origin and not details.general
    half_life_ms = AREA_HALF_LIFE_MS if is_local else GENERAL_HALF_LIFE_MS
    freshness = 0.5 ** (age_ms / half_life_ms)
    return {
        "importance": importance_of(note) * note.confidence,
        "support": 1 + log2(details.sessions) / 2 + REPEAT_GAIN * log2(1 + details.repeats),
        "kind": RULE_GAIN if metadata_of(note).get("kind") == "rule" else 1,
        "scope": AREA_SHARE if is_local else 1,
        "age": LEAST_FRESHNESS + (1 - LEAST_FRESHNESS) * freshness,
        "batch": 1,
    }
