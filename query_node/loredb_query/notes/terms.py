"""Turning the terms that an answer defines into entries of the vocabulary.

What people have set or removed outranks any session, and a later session outranks an earlier one.
"""

from collections.abc import Sequence

from loredb.internal.storage_pb2 import Mutation
from loredb.model.edge_kinds import DERIVED_FROM
from loredb.model.limits import MAX_LEARNED_VOCABULARY, MAX_VOCABULARY
from loredb.model.memories import owner_of, true_from
from loredb.model.vocabulary import LEARNED_KEY_PREFIX, is_learned
from loredb.v1.memory_pb2 import RelateRequest
from loredb.v1.record_pb2 import VISIBILITY_PRIVATE, VISIBILITY_SHARED, Memory
from loredb_query.language.answers import Change
from loredb_query.language.phrases import folded
from loredb_query.notes.changes import Session
from loredb_query.notes.episodes import key_of
from loredb_query.records import vocabulary
from loredb_query.records.clock import now_ms
from loredb_query.records.reader import Reader


async def learning(
    definitions: Sequence[Change], session: Session, reader: Reader
) -> list[Mutation]:
    """Give the mutations that store these definitions, less those that are known or outranked."""
    if not definitions:
        return []
    entries = await vocabulary.current_entries(reader)
    learned = list(filter(is_learned, entries))
    taken = vocabulary.set_by_people(entries)
    known = list(map(vocabulary.folded_phrases, entries + await vocabulary.deleted_entries(reader)))
    room = min(MAX_VOCABULARY - len(entries), MAX_LEARNED_VOCABULARY - len(learned))

    mutations = []
    # If an answer defines a term twice, its last word holds.
    for term, change in {folded(each.phrases[0]): each for each in definitions}.items():
        phrases = set(map(folded, change.phrases))
        if not taken.isdisjoint(phrases) or any(phrases <= each for each in known):
            continue
        earlier = [entry for entry in learned if vocabulary.term_of(entry) == term]
        if any(true_from(entry) > change.time for entry in earlier):
            continue
        entry = _entry_for(change, session, reader.namespace or "")
        # A private entry cannot take the team's away.
        entry.supersedes.extend(each.id for each in earlier if owner_of(each) is not None)
        if entry.visibility == VISIBILITY_SHARED:
            entry.supersedes.extend(each.id for each in earlier if owner_of(each) is None)
        if not entry.supersedes:
            if room <= 0:
                continue
            room -= 1
        known.append(phrases)
        mutations.append(Mutation(insert=entry))
        for turn_id in dict.fromkeys(quotation.episode.id for quotation in change.quotations):
            edge = RelateRequest(namespace=entry.namespace, to_id=turn_id, kind=DERIVED_FROM)
            mutations.append(Mutation(relate=edge))  # by which it is erased with the turn
    return mutations


def _entry_for(change: Change, session: Session, namespace: str) -> Memory:
    is_private = session.is_private or change.personal
    visibility = VISIBILITY_PRIVATE if is_private else VISIBILITY_SHARED
    key = LEARNED_KEY_PREFIX + key_of(session.id, str(change.time), *change.phrases)
    entry = vocabulary.new_entry(namespace, key, change.phrases, visibility)
    entry.session_id = session.id
    entry.occurred_at = min(change.time, now_ms())
    return entry
