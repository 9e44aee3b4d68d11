"""Making one note of two that say the same, with the tags, edges and support of both."""

from typing import Any

import orjson

from loredb.internal.storage_pb2 import Mutation
from loredb.model import limits
from loredb.model.edge_kinds import DERIVED_FROM, MERGED, SUPPORTED_BY
from loredb.model.memories import owner_of, true_from
from loredb.model.note_kinds import STATED
from loredb.model.notes import details_of, metadata_of
from loredb.model.weights import importance_of
from loredb.v1.curation_pb2 import CurationAction
from loredb.v1.memory_pb2 import RelateRequest, UpdateRequest
from loredb.v1.record_pb2 import Memory, TagList
from loredb_query.curation.cycle import Cycle
from loredb_query.notes.details import MAX_PEOPLE, Details, first_and_latest, more_important
from loredb_query.records.deletion import deletion_of
from loredb_query.records.kinds import is_held

REPETITION_CEILING = 0.75  # of importance
REPETITION_STEP = 0.1  # of the way to that ceiling, for each copy
MAX_PROVENANCE = 16
MAX_COUNT = 1 << 31  # any writer can set a count, and the sum of two must still fit JSON
_OF_THE_SERVER = {"kind", "code", "note", MERGED}  # in metadata


async def merge(
    cycle: Cycle, older: Memory, newer: Memory, keep_newer: bool, by: str
) -> int | None:
    """Merge two notes if they may be merged, and give the id of the one that was archived."""
    if not _may_merge(older, newer):
        return None
    kept = newer if _newer_stays(older, newer, keep_newer) else older
    gone = older if kept is newer else newer
    is_repeat = _is_repeat(older, newer)
    update = _update(kept, gone, is_repeat)
    if len(update.metadata.encode()) > limits.MAX_METADATA_BYTES:
        return None
    mutations = [
        Mutation(update=update),
        *(Mutation(relate=edge, best_effort=True) for edge in _edges(kept, gone)),
        Mutation(archive=deletion_of(gone)),
    ]
    if await cycle.write(mutations, [older, newer], by) is None:
        return None
    cycle.record_action(CurationAction.KIND_MERGED, gone, kept, by)
    if is_repeat:
        cycle.tally.repeated += 1
    return gone.id


def _may_merge(one: Memory, other: Memory) -> bool:
    if one.expires_at or other.expires_at:
        return False
    if is_held(one) and is_held(other):
        return False
    return _facets(one) == _facets(other)


def _facets(memory: Memory) -> object:
    """Give what two memories must have in common, besides their text, to be merged."""
    own = {name: value for name, value in metadata_of(memory).items() if name not in _OF_THE_SERVER}
    return owner_of(memory), memory.type, own


def _newer_stays(older: Memory, newer: Memory, keep_newer: bool) -> bool:
    """Say whether to depart from the rule that the older stays, with its id and its uses."""
    if is_held(older) or is_held(newer):
        return is_held(newer)
    if older.derived_by or newer.derived_by:
        return not newer.derived_by  # what is derived is erased along with its evidence
    return keep_newer


def _is_repeat(older: Memory, newer: Memory) -> bool:
    """Say whether a person had to state, in another session, what a note already said."""
    if Details.of(newer).origin != STATED or newer.session_id == older.session_id:
        return False
    return not Details.of(older).has_support_of(newer.session_id)


def _update(kept: Memory, gone: Memory, is_repeat: bool) -> UpdateRequest:
    """Make the update by which the note that stays takes in what is known of the other."""
    metadata = metadata_of(gone) | metadata_of(kept)
    metadata[MERGED] = _provenance(kept, gone)
    highest = max(importance_of(kept), importance_of(gone))
    importance = highest + REPETITION_STEP * max(REPETITION_CEILING - highest, 0)

    supported = [Details.of(each) for each in (kept, gone) if details_of(each)]
    if supported:
        details = _joined(*supported) if len(supported) == 2 else supported[0]
        if details.sessions > max(each.sessions for each in supported):
            importance = more_important(highest)
        if is_repeat:
            details.repeats = min(details.repeats + 1, MAX_COUNT)
        metadata["note"] = details_of(gone) | details_of(kept) | details.as_json()

    tags = list(dict.fromkeys([*kept.tags, *gone.tags]))
    return UpdateRequest(
        id=kept.id,
        tags=TagList(values=tags[: limits.MAX_TAGS]),
        metadata=orjson.dumps(metadata).decode(),
        importance=importance,
        confidence=max(kept.confidence, gone.confidence),
    )


def _joined(kept: Details, gone: Details) -> Details:
    """Add up the support of two notes. A session that stated both counts once."""
    sessions_of_kept = {str(each.get("session")) for each in kept.support}
    sessions_of_gone = {str(each.get("session")) for each in gone.support}
    sessions = kept.sessions + gone.sessions - len(sessions_of_kept & sessions_of_gone)
    support = kept.support + [each for each in gone.support if each not in kept.support]
    support.sort(key=lambda each: each["time"])
    return Details(
        origin=kept.origin,
        general=kept.general or gone.general,
        personal=kept.personal,
        sessions=min(sessions, MAX_COUNT),
        repeats=min(kept.repeats + gone.repeats, MAX_COUNT),
        people=list(dict.fromkeys(kept.people + gone.people))[:MAX_PEOPLE],
        support=first_and_latest(support),
    )


def _provenance(kept: Memory, gone: Memory) -> list[Any]:
    """List the latest of the memories that have been merged into either, ending with `gone`."""
    sources = []
    for memory in (kept, gone):
        earlier = metadata_of(memory).get(MERGED)
        if isinstance(earlier, list):
            sources += earlier
    sources.append({"id": gone.id, "author": gone.author, "time": true_from(gone)})
    return sources[-MAX_PROVENANCE:]


def _edges(kept: Memory, gone: Memory) -> list[RelateRequest]:
    """Give the edges that the note that stays takes over."""
    edges = [RelateRequest(from_id=kept.id, to_id=gone.id, kind=MERGED)]
    for edge in gone.relationships:
        # It was not made from the other's turns, and so must not be erased along with them.
        kind = SUPPORTED_BY if edge.kind == DERIVED_FROM else edge.kind
        if edge.to_id != kept.id:
            edges.append(RelateRequest(from_id=kept.id, to_id=edge.to_id, kind=kind))
    return edges
