"""The latest versions in one index, deletions among them, in the order they were written."""

import numpy as np

from loredb.internal.storage_pb2 import ScanRequest
from loredb.model.ids import locator_base
from loredb.v1.record_pb2 import Filter
from loredb_storage.index.arrays import Positions, view
from loredb_storage.index.index import Index
from loredb_storage.search.scan import Listed

ORDERS = (ScanRequest.ORDER_VERSIONS, ScanRequest.ORDER_DELETIONS)


def latest_versions(index: Index, viewer: str | None, request: ScanRequest) -> list[Listed]:
    """List the last rows that a user can see, before the request's place, the latest first."""
    only_deletions = request.order == ScanRequest.ORDER_DELETIONS
    positions, rows = versions_in(index, viewer, request.filter, only_deletions)
    if request.before_row:
        is_earlier = rows < request.before_row
        positions = positions[is_earlier]
        rows = rows[is_earlier]
    latest = np.argsort(rows, kind="stable")[::-1][: request.limit]
    base = locator_base(index.shard, index.collection.number)
    return [
        Listed(-row, "", index.table.columns.id[position], base | row)
        for position, row in zip(positions[latest].tolist(), rows[latest].tolist(), strict=True)
    ]


def versions_in(
    index: Index, viewer: str | None, where: Filter, only_deletions: bool
) -> tuple[Positions, Positions]:
    """Give the position and the row of each version that a user can see and a filter passes."""
    table = index.table
    columns = table.columns
    visible = table.last_versions(viewer) if only_deletions else table.ever_visible(viewer)
    mask = index.matching(visible, where)
    as_of = where.as_of if where.HasField("as_of") else np.iinfo(np.int64).max

    deleted = view(table.deletions.position)
    is_listed = mask[deleted] & (view(columns.known_until)[deleted] <= as_of)
    positions = deleted[is_listed]
    rows = view(table.deletions.row)[is_listed]
    if not only_deletions:
        written = np.flatnonzero(mask & (view(columns.known_from) <= as_of))
        positions = np.concatenate((positions, written))
        rows = np.concatenate((rows, view(columns.content_row)[written]))
    return positions, rows
