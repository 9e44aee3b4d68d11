"""The first of what passes a filter in one index, in one of a scan's orders."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from loredb.internal.storage_pb2 import ScanRequest
from loredb.model.limits import MAX_TIME
from loredb_storage.index.arrays import Mask, Positions, best, view
from loredb_storage.index.index import Index
from loredb_storage.index.table import Columns
from loredb_storage.search.streams import locators_of

PINNED_PERCENT = 200  # what being pinned adds to a weight


class Listed(NamedTuple):
    """One memory of a scan. These sort as the scan does; by key and descending, in reverse."""

    rank: int
    key: str
    signed_id: int
    locator: int


def id_sign(request: ScanRequest) -> int:
    """Say which way ids break ties. Newest first is oldest first backwards, ties included."""
    return -1 if request.order in (ScanRequest.ORDER_NEWEST, ScanRequest.ORDER_WEIGHTIEST) else 1


def first_of(index: Index, mask: Mask, request: ScanRequest) -> list[Listed]:
    """List the first of the marked positions in the request's order, after its place in that."""
    if request.order == ScanRequest.ORDER_KEY:
        return _by_key(index, mask, request)
    ids = view(index.table.columns.id)
    after_id = min(request.after_id, np.iinfo(np.int64).max)
    if after_id:
        mask = mask & (ids < after_id if request.descending else ids > after_id)
    positions = np.flatnonzero(mask)
    sign = id_sign(request)
    ranks = _ranks(index.table.columns, positions, request.order)
    if request.descending or sign < 0:
        ranks = -ranks
    chosen = best(-ranks, positions, sign * ids, request.limit)
    positions = positions[chosen]
    signed_ids = (sign * ids[positions]).tolist()
    no_keys = [""] * len(chosen)
    locators = locators_of(index, positions)
    return list(map(Listed, ranks[chosen].tolist(), no_keys, signed_ids, locators))


def _ranks(columns: Columns, positions: Positions, order: ScanRequest.Order) -> NDArray[np.int64]:
    """Return the number by which an order sorts each position, one way or the other."""
    if order == ScanRequest.ORDER_UNSPECIFIED:
        return view(columns.id)[positions]
    ranks = view(columns.created)[positions]
    if order == ScanRequest.ORDER_WEIGHTIEST:  # the time then only breaks ties
        percent = np.rint(100 * view(columns.recall_weight)[positions]).astype(np.int64)
        pinned = view(columns.pinned)[positions].astype(np.int64)
        ranks += (percent + PINNED_PERCENT * pinned) * (MAX_TIME + 1)
    return ranks


def _by_key(index: Index, mask: Mask, request: ScanRequest) -> list[Listed]:
    order = index.fields.in_key_order()
    start, end = order.span(request.filter.key_prefix)
    if request.after_key and request.descending:
        end = min(end, bisect_right(order.keys, request.after_key))
    elif request.after_key:
        start = max(start, bisect_left(order.keys, request.after_key))
    places = start + np.flatnonzero(mask[view(order.positions)[start:end]])
    if request.descending:
        places = places[::-1]

    cursor = request.after_key, request.after_id
    listed: list[Listed] = []
    for place in map(int, places):
        key = order.keys[place]
        if len(listed) >= request.limit and key != listed[-1].key:
            break  # only now, as those that share a key are not in the order of their ids
        position = order.positions[place]
        memory_id = index.table.columns.id[position]
        here = key, memory_id
        is_past_cursor = here < cursor if request.descending else here > cursor
        if is_past_cursor or not request.after_key:
            (locator,) = locators_of(index, np.array([position]))
            listed.append(Listed(0, key, memory_id, locator))
    return sorted(listed, reverse=request.descending)[: request.limit]
