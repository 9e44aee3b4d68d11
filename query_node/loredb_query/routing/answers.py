"""One answer from several shards' answers. Pure."""

import heapq
from collections.abc import Sequence
from itertools import islice, repeat
from typing import Any

from loredb.rpc.messages import add_up
from loredb.v1 import storage_pb2 as st
from loredb.v1.curation_pb2 import ConflictsResponse, ReportResponse, Tally
from loredb.v1.safety_pb2 import AuditResponse

_NOT_SUMS = {"day", "next_id", "created_ms", "fsync_batch", "fsync_interval_ms", "tenant_limits"}
_NOT_SUMS |= {"index_bytes_limit", "log_generation", "id_sign", "unembedded"}


def merged(name: str, request: Any, parts: Sequence[Any]) -> Any:
    """Lists are joined and numbers added up, unless the call has an order to keep."""
    whole = type(parts[0])()
    for part in reversed(parts):  # so that for the rest, the first shard's word stands
        sums = type(part)()
        add_up(sums, whole, _NOT_SUMS)
        add_up(sums, part, _NOT_SUMS)
        whole.MergeFrom(part)
        whole.MergeFrom(sums)
    match name:
        case "scan":
            return _in_order(request, parts, whole.collections)
        case "candidates":
            whole.unembedded = sum(p.unembedded * p.records for p in parts) / (whole.records or 1)
        case "namespace_list":
            whole.namespaces.sort(key=lambda usage: usage.namespace)
        case "stats":
            whole.tenants.sort(key=lambda usage: usage.namespace)
        case "conflicts":
            _cut(whole, request.limit if request.HasField("limit") else 100)
        case "report":
            _by_day(whole)
        case "audit":
            _by_time(whole, parts)
    return whole


def _in_order(
    request: st.ScanRequest, parts: Sequence[st.ScanResponse], names: Sequence[str]
) -> st.ScanResponse:
    pages = (
        zip(p.ranks, p.keys or repeat(""), (p.id_sign * i for i in p.ids), p.locators, strict=False)
        for p in parts
    )
    backwards = request.order == st.ScanRequest.ORDER_KEY and request.descending
    rows = list(islice(heapq.merge(*pages, reverse=backwards), request.limit))
    return st.ScanResponse(
        keys=[row[1] for row in rows],
        ids=[abs(row[2]) for row in rows],
        locators=[row[3] for row in rows],
        collections=names,
        now=min(part.now for part in parts),
    )


def _cut(whole: ConflictsResponse, limit: int) -> None:
    whole.conflicts.sort(key=lambda conflict: -conflict.newer.created)
    del whole.conflicts[limit:]
    whole.capped |= whole.total > limit


def _by_day(whole: ReportResponse) -> None:
    days: dict[int, Tally] = {}
    for tally in whole.days:
        add_up(days.setdefault(tally.day, Tally(day=tally.day)), tally)
    del whole.days[:]
    whole.days.extend(days[day] for day in sorted(days))


def _by_time(whole: AuditResponse, parts: Sequence[AuditResponse]) -> None:
    """The cursor is a time: the latest of which some shard may have more."""
    whole.events.sort(key=lambda event: -event.time)
    whole.cursor = max((part.events[-1].time for part in parts if part.cursor), default=0)
    if whole.cursor:
        whole.cursor -= whole.events[0].time == whole.cursor
        del whole.events[sum(event.time > whole.cursor for event in whole.events) :]
