"""How much the loaded indexes hold, and how much memory that takes."""

from collections.abc import Iterable

import numpy as np

from loredb.v1.stats_pb2 import IndexCounts, IndexMemory
from loredb_storage.index.arrays import size_bytes, view
from loredb_storage.index.index import Index


def index_counts(indexes: list[Index]) -> IndexCounts:
    """Count the vectors in all graphs, and the words and tags of the default collections."""
    counts = IndexCounts(loaded=len(indexes))
    for index in indexes:
        counts.hnsw += sum(space.in_graph for space in index.spaces)
        if not index.collection.name:
            live = view(index.table.columns.live).view(np.bool_)
            counts.lexical_docs += int(np.count_nonzero(view(index.text.lengths)[live]))
            counts.tags += len(index.table.tags.lists)
            counts.lexical_terms += len(index.text.postings.lists)
    return counts


def index_memory(indexes: Iterable[Index], usage_bytes: int) -> IndexMemory:
    """Estimate the memory that the indexes take, by kind and in all."""
    memory = IndexMemory(usage_bytes=usage_bytes)
    for index in indexes:
        columns = index.table.columns
        lookup = sum(map(size_bytes, (columns.id, columns.content_row, columns.latest_row)))
        memory.hash_bytes += lookup
        memory.time_bytes += index.table.size_bytes() - lookup
        memory.tag_bytes += index.table.tags.size_bytes() + index.names.postings.size_bytes()
        memory.lexical_bytes += index.text.postings.size_bytes()
        memory.semantic_bytes += sum(space.size_bytes() for space in index.spaces)
    memory.index_bytes_total = sum(size for _, size in memory.ListFields())
    return memory
