"""A briefing: the notes that matter most, and where the caller left off."""

from time import perf_counter

from loredb.internal.storage_pb2 import ScanRequest
from loredb.model.access import Caller, namespace_of
from loredb.model.edge_kinds import CONFLICTS, SUPERSEDES
from loredb.rpc.interfaces import StorageService
from loredb.rpc.messages import optional
from loredb.runtime.tasks import Pacer
from loredb.v1.agent_pb2 import BriefingRequest, BriefingResponse, MissedNote
from loredb.v1.memory_pb2 import LeftOut
from loredb.v1.record_pb2 import MEMORY_TYPE_EPISODIC, Filter, Memory
from loredb_query.language.tokens import estimate_tokens
from loredb_query.language.words import on_one_line
from loredb_query.notes.episodes import OPENING, turn_kind
from loredb_query.notes.worth import current_notes, in_order_of_worth
from loredb_query.recall.packer import Packer, budget_of
from loredb_query.records.reader import Reader
from loredb_query.records.usage import note_answer

LEFT_OFF = "This user's last session began:\n"
LEFT_OFF_SHARE = 0.1
OPENINGS_TRIED = 5
OPENING_CHARS = 140
LONGEST_SHARE = 0.25  # of the budget, so that one long note cannot crowd out all of the others
PINNED_SHARE = 0.7  # of the budget, for all of the pinned notes together
MIN_CUT_CHARS = 200
CUT_SHORT = "… (cut short)"
MAX_PASSED_OVER = 20  # once so many notes have not fitted, the budget is as good as spent
MAX_MISSED = 20


async def briefing(
    storage: StorageService, request: BriefingRequest, caller: Caller
) -> BriefingResponse:
    """Fill the budget with the notes of most worth, and then how the last session began."""
    started = perf_counter()
    budget = budget_of(request)
    as_of = optional(request, "as_of")

    found = {}
    for namespace in {namespace_of(request), *request.namespaces}:
        for note in await current_notes(Reader(storage, namespace, caller), as_of):
            found[note.id] = note
    replaced = _follow_edges(found)
    notes, factors = await in_order_of_worth(list(found.values()))
    _shorten_the_long(notes, budget)
    opening = await _last_opening(Reader(storage, namespace_of(request), caller), as_of)

    excluded = set(request.exclude_ids)
    openings = []
    if opening and opening.id not in excluded and opening.id not in found:
        openings.append(opening)
    left_off, _ = await _section(LEFT_OFF, openings, round(LEFT_OFF_SHARE * budget), caller)
    unseen = [note for note in notes if note.id not in excluded]
    response, repeats = await _section("", unseen, budget - left_off.tokens, caller)
    if request.explain:
        response.missed.extend(_missed(unseen, response, repeats, replaced))
        for missed in response.missed:
            missed.record.explain.parts.update(factors.get(missed.record.id, {}))
    response.records.extend(left_off.records)
    response.context += left_off.context
    response.tokens += left_off.tokens
    note_answer(storage, caller, request, response, started)
    return response


def _follow_edges(notes: dict[int, Memory]) -> list[Memory]:
    """Take out and give the notes that another replaces, and mark the pairs that conflict."""
    edges = [edge for note in notes.values() for edge in note.relationships]
    replaced = []
    for edge in edges:
        if edge.kind == SUPERSEDES and edge.to_id in notes:
            replaced.append(notes.pop(edge.to_id))
    for edge in edges:
        if edge.kind == CONFLICTS and edge.from_id in notes and edge.to_id in notes:
            notes[edge.from_id].conflicts_with.append(edge.to_id)
            notes[edge.to_id].conflicts_with.append(edge.from_id)
    return replaced


def _missed(
    notes: list[Memory], packed: BriefingResponse, repeats: set[int], replaced: list[Memory]
) -> list[MissedNote]:
    """Say why the first of the notes that were not packed are missing."""
    packed_ids = {record.id for record in packed.records}
    missed = [MissedNote(record=note, reason=MissedNote.REASON_SUPERSEDED) for note in replaced]
    for rank, note in enumerate(notes, 1):
        if note.id not in packed_ids and len(missed) < MAX_MISSED:
            is_repeat = note.id in repeats
            reason = MissedNote.REASON_DUPLICATE if is_repeat else MissedNote.REASON_BUDGET
            missed.append(MissedNote(record=note, reason=reason, rank=rank))
    return missed[:MAX_MISSED]


def _shorten_the_long(notes: list[Memory], budget: int) -> None:
    """Cut long notes to their share. The pinned divide the budget, so that each is there."""
    pinned = sum(note.pinned for note in notes)
    for note in notes:
        share = min(LONGEST_SHARE, PINNED_SHARE / pinned) if note.pinned else LONGEST_SHARE
        tokens = share * budget
        max_chars = max(round(4 * tokens), MIN_CUT_CHARS)
        while max_chars > MIN_CUT_CHARS and estimate_tokens(note.data[:max_chars]) > tokens:
            max_chars = max(max_chars * 3 // 4, MIN_CUT_CHARS)
        if len(note.data) > max_chars:
            note.data = note.data[:max_chars] + CUT_SHORT


async def _last_opening(reader: Reader, as_of: int | None) -> Memory | None:
    """Give the first prompt of the caller's latest session, if it still stands."""
    where = Filter(type=MEMORY_TYPE_EPISODIC, tags=[OPENING], as_of=as_of)
    openings = await reader.matching(
        where, OPENINGS_TRIED, order=ScanRequest.ORDER_NEWEST, last_of_sessions=True
    )
    for opening in openings:
        # A turn without a kind is from release 0.1.0, and none of those is injected.
        if turn_kind(opening) and not opening.HasField("ended_at"):
            line = on_one_line(opening.data[: 4 * OPENING_CHARS])
            opening.data = line if len(line) <= OPENING_CHARS else f"{line[:OPENING_CHARS]}…"
            return opening
    return None


async def _section(
    heading: str, records: list[Memory], budget: int, caller: Caller
) -> tuple[BriefingResponse, set[int]]:
    """Pack the records that fit under a heading. If none does, the heading is left out too.

    With them come the ids of those that were left out as repeats.
    """
    cost = estimate_tokens(heading)
    packer = Packer(budget - cost, reader=caller.user)
    section = BriefingResponse()
    repeats = set()
    pacer = Pacer()
    for position, record in enumerate(records):
        passed_over = position - len(section.records)
        if passed_over > MAX_PASSED_OVER and 2 * packer.tokens > budget:
            break
        reason = packer.add(record)
        if reason is None:
            section.records.append(record)
        elif reason == LeftOut.REASON_DUPLICATE:
            repeats.add(record.id)
        await pacer.yield_if_due()
    if section.records:
        section.context = heading + "".join(packer.lines)
        section.tokens = cost + packer.tokens
    return section, repeats
