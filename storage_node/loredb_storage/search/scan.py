"""The first of what passes a filter in one index, in one of a scan's orders."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

import numpy as np

from loredb.model.limits import MAX_TIME
from loredb.v1.storage_pb2 import ScanRequest
from loredb_storage.index.arrays import Mask, best, view
from loredb_storage.index.index import Index
from loredb_storage.search.streams import locators_of


class Listed(NamedTuple):
    """These sort as the scan does; by key and descending, the other way round."""

    rank: int
    key: str
    signed_id: int
    locator: int


def id_sign(request: ScanRequest) -> int:
    """Newest first is oldest first backwards, ties included."""
    return -1 if request.order in (ScanRequest.ORDER_NEWEST, ScanRequest.ORDER_WEIGHTIEST) else 1


def first_of(index: Index, mask: Mask, request: ScanRequest) -> list[Listed]:
    if request.order == ScanRequest.ORDER_KEY:
        return _by_key(index, mask, request)
    columns, sign = index.table.columns, id_sign(request)
    ids, after = view(columns.id), min(request.after_id, np.iinfo(np.int64).max)
    if after:
        mask = mask & (ids < after if request.descending else ids > after)
    positions = np.flatnonzero(mask)
    ranks = view(columns.created)[positions] if request.order else ids[positions]
    if request.order == ScanRequest.ORDER_WEIGHTIEST:
        percent = np.rint(100 * view(columns.recall_weight)[positions]).astype(np.int64)
        ranks += (percent + 200 * view(columns.pinned)[positions].astype(np.int64)) * (MAX_TIME + 1)
    ranks *= -1 if request.descending else sign
    chosen = best(-ranks, positions, sign * ids, request.limit)
    positions = positions[chosen]
    signed_ids, locators = (sign * ids[positions]).tolist(), locators_of(index, positions)
    return list(map(Listed, ranks[chosen].tolist(), [""] * len(chosen), signed_ids, locators))


def _by_key(index: Index, mask: Mask, request: ScanRequest) -> list[Listed]:
    order, after = index.fields.in_key_order(), (request.after_key, request.after_id)
    start, end = order.span(request.filter.key_prefix)
    if request.after_key and request.descending:
        end = min(end, bisect_right(order.keys, request.after_key))
    elif request.after_key:
        start = max(start, bisect_left(order.keys, request.after_key))
    places = start + np.flatnonzero(mask[view(order.positions)[start:end]])
    listed: list[Listed] = []
    for place in map(int, places[::-1] if request.descending else places):
        key, position = order.keys[place], order.positions[place]
        if len(listed) >= request.limit and key != listed[-1].key:
            break  # only now, as those that share a key are not in the order of their ids
        here = key, index.table.columns.id[position]
        if not request.after_key or (here < after if request.descending else here > after):
            listed.append(Listed(0, *here, *locators_of(index, np.array([position]))))
    return sorted(listed, reverse=request.descending)[: request.limit]
