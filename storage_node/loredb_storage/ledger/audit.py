"""The audit trail: the log, read as who did what. It is cut at the retention period."""

from collections import defaultdict
from collections.abc import Iterator

from loredb.model.access import SYSTEM_NAMESPACE, Caller, is_internal, namespace_of
from loredb.model.limits import DAY_MS, MAX_BATCH
from loredb.runtime.tasks import Pacer
from loredb.v1.safety_pb2 import AuditEvent, AuditRequest, AuditResponse
from loredb_storage.disk import keys
from loredb_storage.disk.format_pb2 import Change, LogEntry
from loredb_storage.ledger.audit_targets import targets_of
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.view import View

DEFAULT_LIMIT = 100
MAX_READ = 50_000  # entries for one page, however few of them match
TRIM_EVERY_MS = DAY_MS // 24


async def read_audit(log: Log, request: AuditRequest, caller: Caller) -> AuditResponse:
    """List a page of the events that the request asks for, newest first."""
    response = AuditResponse()
    pacer = Pacer()
    namespace = namespace_of(request)
    limit = min(request.limit or DEFAULT_LIMIT, MAX_BATCH)
    oldest = log.first_from(request.start_time)
    newest = min(request.cursor or log.committed_seq, log.committed_seq)
    if request.HasField("end_time"):
        newest = min(newest, log.first_from(request.end_time + 1) - 1)
    for seq in range(newest, oldest - 1, -1):
        is_full = len(response.events) >= limit or newest - seq >= MAX_READ
        if is_full and _may_end_before(log, seq):
            response.cursor = seq
            response.reached_time = log.entry(seq + 1).time
            break
        entry = log.entry(seq)
        if not request.HasField("user") or request.user == entry.actor:
            for event, changes in _events(log.view, entry, namespace):
                if not _is_wanted(event, request):
                    continue
                if request.describe:
                    event.targets.extend(targets_of(log.view, changes, caller))
                response.events.append(event)
        await pacer.yield_if_due()
    return response


async def trim_log(log: Log) -> None:
    """Remove the entries that are past the retention period, about once an hour."""
    if not log.config.retention_days or log.counters.trimmed_seq == log.committed_seq:
        return
    horizon = log.now() - log.config.retention_days * DAY_MS
    if log.entry(log.counters.trimmed_seq + 1).time < horizon - TRIM_EVERY_MS:
        async with log.transaction() as transaction:
            last = log.first_from(horizon) - 1
            transaction.counters.trimmed_seq = last
            transaction.counters.trimmed_time = log.entry(last).time
            transaction.deleted_ranges.append((keys.entry(0), keys.entry(last + 1)))


def _may_end_before(log: Log, seq: int) -> bool:
    """Say whether a page may stop short of an entry. Across shards, the next resumes by time."""
    return not log.config.in_cluster or log.entry(seq).time != log.entry(seq + 1).time


def _is_wanted(event: AuditEvent, request: AuditRequest) -> bool:
    if request.without_upkeep and is_internal(event.collection):
        return False
    return namespace_of(request) in (None, namespace_of(event))


def _events(
    view: View, entry: LogEntry, asked_namespace: str | None
) -> Iterator[tuple[AuditEvent, list[Change]]]:
    """Yield an event for the entry's action, and one for each kind of change in each collection.

    Each comes with the changes that it stands for.
    """

    def new_event(action: str) -> AuditEvent:
        return AuditEvent(seq=entry.seq, time=entry.time, user=entry.actor, action=action)

    if entry.action:
        event = new_event(entry.action)
        event.subject = entry.subject
        event.subject_user = entry.subject_user
        if namespace := view.catalog.by_number.get(entry.namespace):
            event.namespace = namespace.name
        elif asked_namespace is not None and entry.name_digest == view.digest(asked_namespace):
            event.namespace = asked_namespace  # a purged name is gone, but who knows it can ask
        yield event, []
    grouped: dict[tuple[Change.Kind, int], list[Change]] = defaultdict(list)
    for change in entry.changes:
        grouped[change.kind, change.collection].append(change)
    for (kind, number), changes in grouped.items():
        event = new_event(Change.Kind.Name(kind).removeprefix("KIND_").lower())
        event.ids.extend(change.id for change in changes)
        if collection := view.collection(number):
            event.namespace = collection.namespace.name
            event.collection = collection.name
        if event.namespace != SYSTEM_NAMESPACE:
            yield event, changes
