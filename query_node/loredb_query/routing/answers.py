"""One answer from several shards' answers. Pure."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, repeat
from typing import Any

from loredb.internal import storage_pb2 as st
from loredb.model.ids import shard_of, shard_of_locator
from loredb.rpc.messages import add_up
from loredb.v1.curation_pb2 import ConflictsRequest, ConflictsResponse, ReportResponse, Tally
from loredb.v1.record_pb2 import Memory
from loredb.v1.safety_pb2 import AuditResponse

DEFAULT_CONFLICTS_LIMIT = 100
# The numbers in an answer that would mean nothing if they were added up.
_NOT_SUMS = {
    "created_ms",
    "day",
    "fsync_batch",
    "fsync_interval_ms",
    "id_sign",
    "index_bytes_limit",
    "log_generation",
    "next_id",
    "tenant_limits",
    "unembedded",
}


def merged(name: str, request: Any, answers: Sequence[Any]) -> Any:
    """Join the answers' lists and add up their numbers, keeping any order that the call has."""
    whole = type(answers[0])()
    for answer in reversed(answers):  # so that for the other fields, the first shard's word stands
        sums = type(answer)()
        add_up(sums, whole, _NOT_SUMS)
        add_up(sums, answer, _NOT_SUMS)
        whole.MergeFrom(answer)
        whole.MergeFrom(sums)
    match name:
        case "scan":
            return _merged_scans(request, answers, whole.collections)
        case "candidates":
            unembedded = sum(answer.unembedded * answer.records for answer in answers)
            whole.unembedded = unembedded / (whole.records or 1)
        case "namespace_list":
            whole.namespaces.sort(key=lambda usage: usage.namespace)
        case "stats":
            whole.tenants.sort(key=lambda usage: usage.namespace)
        case "conflicts":
            _keep_newest_conflicts(request, whole)
        case "report":
            _add_up_days(whole)
        case "audit":
            _order_events(whole, answers)
    return whole


def merged_writes(
    positions: Mapping[int, Sequence[int]], answers: Mapping[int, st.WriteResponse]
) -> st.WriteResponse:
    """Answer a write that was split. `positions` says where each shard's mutations stood in it."""
    whole = st.WriteResponse()
    records: dict[int, Memory] = {}
    for number, answer in answers.items():
        records.update(zip(positions[number], answer.records, strict=False))
        whole.existing.extend(positions[number][position] for position in answer.existing)
        whole.deleted += answer.deleted
    whole.records.extend(records[position] for position in sorted(records))
    return whole


def merged_reads(
    request: st.ReadRequest, answers: Mapping[int, st.ReadResponse]
) -> st.ReadResponse:
    """Answer a read that was split, up to the first record that some shard had no room for.

    Each shard answers in order, and leaves out only what has just gone.
    """
    by_locator = bool(request.locators)
    shard_in = shard_of_locator if by_locator else shard_of
    field = "records_json" if request.as_json else "records"
    remaining = {number: getattr(answer, field)[::-1] for number, answer in answers.items()}
    whole = st.ReadResponse()
    for reference in request.locators or request.ids:
        number = shard_in(reference)
        records = remaining.get(number)
        if records and (by_locator or records[-1].id == reference):
            getattr(whole, field).append(records.pop())
        elif not records and number in answers and answers[number].truncated:
            whole.truncated = True
            break
    return whole


def _merged_scans(
    request: st.ScanRequest, answers: Sequence[st.ScanResponse], collections: Sequence[str]
) -> st.ScanResponse:
    backwards = request.order == st.ScanRequest.ORDER_KEY and request.descending
    rows = heapq.merge(*map(_sortable_rows, answers), reverse=backwards)
    whole = st.ScanResponse(collections=collections, now=min(answer.now for answer in answers))
    for rank, key, signed_id, locator in islice(rows, request.limit):
        whole.ranks.append(rank)
        whole.keys.append(key)
        whole.ids.append(abs(signed_id))
        whole.locators.append(locator)
    return whole


def _sortable_rows(answer: st.ScanResponse) -> Iterator[tuple[int, str, int, int]]:
    """Give each row as its rank, key, signed id and locator, which sort as the scan is ordered."""
    signed_ids = (answer.id_sign * each for each in answer.ids)
    return zip(answer.ranks, answer.keys or repeat(""), signed_ids, answer.locators, strict=False)


def _keep_newest_conflicts(request: ConflictsRequest, whole: ConflictsResponse) -> None:
    limit = request.limit if request.HasField("limit") else DEFAULT_CONFLICTS_LIMIT
    whole.conflicts.sort(key=lambda conflict: -conflict.newer.created)
    del whole.conflicts[limit:]
    if whole.total > limit:
        whole.capped = True


def _add_up_days(whole: ReportResponse) -> None:
    days: dict[int, Tally] = {}
    for tally in whole.days:
        add_up(days.setdefault(tally.day, Tally(day=tally.day)), tally)
    del whole.days[:]
    whole.days.extend(days[day] for day in sorted(days))


def _order_events(whole: AuditResponse, answers: Sequence[AuditResponse]) -> None:
    """Put the newest events first, and stop at the latest time of which some shard may have more.

    That time is the cursor.
    """
    whole.events.sort(key=lambda event: -event.time)
    whole.reached_time = max(answer.reached_time for answer in answers)
    whole.cursor = whole.reached_time
    if not whole.cursor:
        return
    if not whole.events or whole.events[0].time == whole.cursor:
        whole.cursor -= 1  # or the page would be empty, and the next the same
    complete = sum(event.time > whole.cursor for event in whole.events)
    del whole.events[complete:]
