"""Entities: keyed memories of their own collection, with an edge to each memory that names them.

The entity holds the edge, so that being indexed gives a memory no new version. A private
memory's entities are private too, as a name can say a lot.
"""

from collections.abc import Mapping

from loredb.model import limits
from loredb.model.collections import ENTITIES
from loredb.model.edge_kinds import MENTIONS
from loredb.model.memories import owner_of
from loredb.v1.record_pb2 import MEMORY_TYPE_SEMANTIC, Edge, Memory
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import Version


def reconcile(transaction: Transaction, version: Version, kinds: Mapping[str, str]) -> None:
    """Link a memory from exactly these entities, whose kinds are given by name.

    An entity is made when it is first named, and deleted when nothing names it any more.
    """
    memory = version.content
    missing = {name.casefold(): name for name in kinds}  # by key
    for edge in list(transaction.edges_to(version.collection.beside(ENTITIES), memory.id)):
        entity = transaction.latest(edge.from_id)
        if entity is None or entity.row.memory.deleted:
            continue
        if owner_of(entity.content) == owner_of(memory) and missing.get(entity.content.key):
            del missing[entity.content.key]
            continue
        transaction.unlink(entity, memory.id, MENTIONS)
        entity = transaction.current(entity)
        if not transaction.edges(entity):
            transaction.delete(entity)

    for name in missing.values():
        entity = _open_entity(transaction, version, name, kinds[name])
        if entity.row.edges < limits.MAX_EDGES:
            edge = Edge(from_id=entity.content.id, to_id=memory.id, kind=MENTIONS)
            transaction.link(entity, edge)


def _open_entity(transaction: Transaction, named_by: Version, name: str, kind: str) -> Version:
    """Find or make the live entity of this name that has the same readers as a memory."""
    collection = transaction.open_collection(named_by.collection.namespace.name, ENTITIES)
    key = name.casefold()
    owner = owner_of(named_by.content)
    entity = transaction.by_key(collection, key, owner)
    if entity and not entity.row.memory.deleted:
        return entity
    content = Memory(
        type=MEMORY_TYPE_SEMANTIC,
        data=name,
        key=key,
        tags=[kind],
        confidence=1,
        visibility=named_by.content.visibility,
        author=owner,
        derived_by="rules",
    )
    return transaction.put(collection, content, b"", entity)
