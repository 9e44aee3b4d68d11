"""When a memory is made private, so are the copies that the server has made of its words."""

from copy import copy
from functools import partial

from loredb.model.collections import ENTITIES
from loredb.model.edge_kinds import DERIVED_FROM, MENTIONS, PRECEDES
from loredb.model.ids import ARCHIVED
from loredb.model.memories import owner_of
from loredb.v1.record_pb2 import VISIBILITY_PRIVATE
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.twins import twins_of
from loredb_storage.ledger.view import Version

NOBODY = ""  # the author of what only admins see


def hide_copies(transaction: Transaction, private: Version) -> None:
    """Hide what holds the words of a memory that has just been made private."""
    owner = private.content.author
    hidden = [private]
    sources = partial(transaction.ever_linked_to, by_teammates_too=False)
    for version in hidden:  # the list grows meanwhile
        _hide_entities(transaction, version)
        archived = transaction.latest(ARCHIVED + version.content.id)
        if archived and owner_of(archived.content) != version.content.author:
            _hide(
                transaction,
                archived,
                version.content.author,
                delete=bool(version.content.derived_by),
            )
        for twin_id in twins_of(transaction, version):
            twin = transaction.latest(twin_id) or transaction.latest(ARCHIVED + twin_id)
            if twin and twin.content.author == owner and owner_of(twin.content) is None:
                hidden.append(_hide(transaction, twin, owner))
        for past in sources(version, PRECEDES) if version.content.key else ():
            value = past.content
            is_earlier_value = value.HasField("ended_at") and not value.key
            if is_earlier_value and value.author == owner and owner_of(value) is None:
                hidden.append(_hide(transaction, past, owner))
        # It may quote several people, so no one can have it. The owner's own stay as they are.
        for derived in sources(version, DERIVED_FROM):
            content = derived.content
            if content.derived_by and owner_of(content) not in (owner, NOBODY):
                hidden.append(_hide(transaction, derived, NOBODY, delete=True))


def _hide_entities(transaction: Transaction, private: Version) -> None:
    """Hide, with its past, each shared entity that only private memories have ever named."""
    entities = private.collection.beside(ENTITIES)
    if entities is None:
        return
    for entity in transaction.ever_linked_to(private, MENTIONS, entities):
        if entity.collection is not entities or owner_of(entity.content) is not None:
            continue
        if not entity.row.memory.deleted:
            transaction.unlink(entity, private.content.id, MENTIONS)
            entity = transaction.current(entity)
        naming = (transaction.latest(edge.to_id) for _, edge in transaction.edge_changes(entity))
        if not any(memory and owner_of(memory.content) is None for memory in naming):
            _hide(transaction, entity, NOBODY, delete=True)
        elif not (entity.row.memory.deleted or transaction.edges(entity)):
            transaction.delete(entity)


def _hide(transaction: Transaction, version: Version, owner: str, delete: bool = False) -> Version:
    """Also one that is deleted, as its last version decides who may undo it or read its history."""
    content, was = copy(version.content), version.row.memory
    content.author, content.visibility = owner, VISIBILITY_PRIVATE
    if version.collection.name == ENTITIES:
        content.ClearField("key")  # which may be that of a private entity with no author
    hidden = transaction.put(version.collection, content, transaction.vectors(version), version)
    if delete or was.deleted:
        transaction.delete(hidden, archived=was.archived)
    return hidden
