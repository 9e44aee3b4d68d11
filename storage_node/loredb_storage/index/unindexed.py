"""Filtering memories that are in no index, by the same rules as those that are."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from loredb.runtime.tasks import Pacer
from loredb.v1.record_pb2 import Filter, Memory
from loredb_storage.index.fields import Fields
from loredb_storage.index.table import Table


async def passing(memories: Sequence[Memory], where: Filter) -> list[Memory]:
    """List those of the memories that pass a filter."""
    table = Table()
    pacer = Pacer()
    for position, memory in enumerate(memories):
        table.append(position + 1, memory, ended_row=0)
        await pacer.yield_if_due()
    fields = Fields(table, lambda row: memories[row - 1])
    await fields.prepare(where)
    mask = table.matching(np.ones(len(table), np.bool_), where)
    return list(compress(memories, fields.matching(mask, where)))
