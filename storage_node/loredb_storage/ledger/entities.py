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
    memory, owner = version.content, owner_of(version.content)
    wanted = {name.casefold(): name for name in kinds}
    for edge in list(transaction.edges_to(version.collection.beside(ENTITIES), memory.id)):
        entity = transaction.latest(edge.from_id)
        if entity is None or entity.row.memory.deleted:
            continue
        if owner_of(entity.content) != owner or not wanted.pop(entity.content.key, None):
            transaction.unlink(entity, memory.id, MENTIONS)
            if not transaction.edges(entity := transaction.current(entity)):
                transaction.delete(entity)

    for key, name in wanted.items():
        collection = transaction.open_collection(version.collection.namespace.name, ENTITIES)
        entity = transaction.by_key(collection, key, owner)
        if entity is None or entity.row.memory.deleted:
            content = Memory(
                type=MEMORY_TYPE_SEMANTIC,
                data=name,
                key=key,
                tags=[kinds[name]],
                confidence=1,
                visibility=memory.visibility,
                author=owner,
                derived_by="rules",
            )
            entity = transaction.put(collection, content, b"", entity)
        if entity.row.edges < limits.MAX_EDGES:
            edge = Edge(from_id=entity.content.id, to_id=memory.id, kind=MENTIONS)
            transaction.link(entity, edge)
