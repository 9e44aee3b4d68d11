"""Linking facts and procedures to the files, symbols, services and tools that they name."""

from collections.abc import Sequence

from loredb.internal.storage_pb2 import Mentions, Mutation
from loredb.v1.record_pb2 import MEMORY_TYPE_EPISODIC, Memory
from loredb_query.curation.batches import read_each
from loredb_query.curation.cycle import Cycle
from loredb_query.language.entities import MAX_CHARS, entities_in
from loredb_query.records.kinds import is_prose


async def link_entities(cycle: Cycle, memories: Sequence[Memory]) -> None:
    """Bring the entities level with what these memories name now."""
    facts = [each for each in memories if each.type != MEMORY_TYPE_EPISODIC and is_prose(each)]
    texts = ["" if fact.deleted else fact.data[:MAX_CHARS] for fact in facts]
    entities = await read_each(cycle.worker, entities_in, texts)
    mutations = [
        Mutation(mentions=Mentions(id=fact.id, entities=named, text=text))
        for fact, text, named in zip(facts, texts, entities, strict=True)
        if named or fact.version > 1  # an earlier version may have named something
    ]
    if mutations:
        await cycle.write(mutations)
