"""When a memory is made private, so are the copies that the server has made of its words."""

from collections.abc import Iterator
from copy import copy

from loredb.model.collections import ENTITIES
from loredb.model.edge_kinds import DERIVED_FROM, MENTIONS, PRECEDES
from loredb.model.ids import ARCHIVED
from loredb.model.memories import owner_of
from loredb.v1.record_pb2 import VISIBILITY_PRIVATE, Memory
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.twins import twins_of
from loredb_storage.ledger.view import Version

NOBODY = ""  # the author of what only admins see


def hide_copies(transaction: Transaction, private: Version) -> None:
    """Hide what holds the words of a memory that has just been made private."""
    owner = private.content.author
    hidden = [private]
    for version in hidden:  # the list grows meanwhile
        _hide_entities(transaction, version)
        _hide_archived_copy(transaction, version)
        hidden += _hide_twins(transaction, version, owner)
        hidden += _hide_earlier_values(transaction, version, owner)
        hidden += _hide_derived(transaction, version, owner)


def _hide_archived_copy(transaction: Transaction, private: Version) -> None:
    content = private.content
    archived = transaction.latest(ARCHIVED + content.id)
    if archived and owner_of(archived.content) != content.author:
        _hide(transaction, archived, content.author, delete=bool(content.derived_by))


def _hide_twins(transaction: Transaction, private: Version, owner: str) -> Iterator[Version]:
    for twin_id in twins_of(transaction, private):
        twin = transaction.latest_or_archived(twin_id)
        if twin and _is_shared_by(twin.content, owner):
            yield _hide(transaction, twin, owner)


def _hide_earlier_values(
    transaction: Transaction, private: Version, owner: str
) -> Iterator[Version]:
    """Hide the memories that were split off as a key's value changed over time."""
    if not private.content.key:
        return
    for past in transaction.ever_linked_to(private, PRECEDES, by_teammates_too=False):
        is_earlier_value = past.content.HasField("ended_at") and not past.content.key
        if is_earlier_value and _is_shared_by(past.content, owner):
            yield _hide(transaction, past, owner)


def _hide_derived(transaction: Transaction, private: Version, owner: str) -> Iterator[Version]:
    """Withdraw what the server derived from a memory, but for what is the owner's own.

    It may quote several people, so no one can have it.
    """
    for derived in transaction.ever_linked_to(private, DERIVED_FROM, by_teammates_too=False):
        if derived.content.derived_by and owner_of(derived.content) not in (owner, NOBODY):
            yield _hide(transaction, derived, NOBODY, delete=True)


def _is_shared_by(memory: Memory, author: str) -> bool:
    return memory.author == author and owner_of(memory) is None


def _hide_entities(transaction: Transaction, private: Version) -> None:
    """Hide, with its past, each shared entity that only private memories have ever named."""
    entities = private.collection.beside(ENTITIES)
    if entities is None:
        return
    for entity in transaction.ever_linked_to(private, MENTIONS, entities):
        if entity.collection is entities and owner_of(entity.content) is None:
            _withdraw_mention(transaction, entity, private)


def _withdraw_mention(transaction: Transaction, entity: Version, private: Version) -> None:
    if not entity.row.memory.deleted:
        transaction.unlink(entity, private.content.id, MENTIONS)
        entity = transaction.current(entity)
    naming = (transaction.latest(edge.to_id) for _, edge in transaction.edge_changes(entity))
    if not any(memory and owner_of(memory.content) is None for memory in naming):
        _hide(transaction, entity, NOBODY, delete=True)
    elif not (entity.row.memory.deleted or transaction.edges(entity)):
        transaction.delete(entity)


def _hide(transaction: Transaction, version: Version, owner: str, delete: bool = False) -> Version:
    """Store a version that is private to `owner`.

    A deleted memory gets one too, as its last version decides who may undo it or read its history.
    """
    content = copy(version.content)
    content.author = owner
    content.visibility = VISIBILITY_PRIVATE
    if version.collection.name == ENTITIES:
        content.ClearField("key")  # which may be that of a private entity with no author
    hidden = transaction.put_next(version, content)
    if delete or version.row.memory.deleted:
        transaction.delete(hidden, archived=version.row.memory.archived)
    return hidden
