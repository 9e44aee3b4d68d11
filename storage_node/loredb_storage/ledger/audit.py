"""The audit trail: the log, read as who did what. It is cut at the retention period."""

from collections import defaultdict
from collections.abc import Iterator

from loredb.model.access import SYSTEM_NAMESPACE, namespace_of
from loredb.model.limits import DAY_MS, MAX_BATCH
from loredb.runtime.tasks import Pacer
from loredb.v1.safety_pb2 import AuditEvent, AuditRequest, AuditResponse
from loredb_storage.disk import keys
from loredb_storage.disk.format_pb2 import Change, LogEntry
from loredb_storage.ledger.log import Log

DEFAULT_LIMIT = 100
MAX_READ = 50_000  # entries for one page, however few of them match
TRIM_EVERY_MS = DAY_MS // 24


async def read_audit(log: Log, request: AuditRequest) -> AuditResponse:
    response, pacer, named = AuditResponse(), Pacer(), namespace_of(request)
    limit = min(request.limit or DEFAULT_LIMIT, MAX_BATCH)
    oldest = log.first_from(request.start_time)
    newest = min(request.cursor or log.committed_seq, log.committed_seq)
    if request.HasField("end_time"):
        newest = min(newest, log.first_from(request.end_time + 1) - 1)
    for seq in range(newest, oldest - 1, -1):
        if len(response.events) >= limit or newest - seq >= MAX_READ:
            response.cursor = seq
            break
        entry = log.entry(seq)
        if not request.HasField("user") or request.user == entry.actor:
            response.events.extend(
                event
                for event in _events(log, entry, named)
                if named is None or (event.HasField("namespace") and event.namespace == named)
            )
        await pacer.breathe()
    return response


async def trim_log(log: Log) -> None:
    if not log.config.retention_days or log.counters.trimmed_seq == log.committed_seq:
        return
    horizon = log.now() - log.config.retention_days * DAY_MS
    if log.entry(log.counters.trimmed_seq + 1).time < horizon - TRIM_EVERY_MS:
        async with log.transaction() as transaction:
            last = log.first_from(horizon) - 1
            transaction.counters.trimmed_seq = last
            transaction.counters.trimmed_time = log.entry(last).time
            transaction.deleted_ranges.append((keys.entry(0), keys.entry(last + 1)))


def _events(log: Log, entry: LogEntry, named: str | None) -> Iterator[AuditEvent]:
    view = log.view

    def event(action: str) -> AuditEvent:
        return AuditEvent(seq=entry.seq, time=entry.time, user=entry.actor, action=action)

    if entry.action:
        whole = event(entry.action)
        whole.subject = entry.subject
        if namespace := view.catalog.by_number.get(entry.namespace):
            whole.namespace = namespace.name
        elif named is not None and entry.name_digest == view.digest(named):
            whole.namespace = named  # a purged name is gone, but whoever knows it can ask
        yield whole
    ids: dict[tuple[Change.Kind, int], list[int]] = defaultdict(list)
    for change in entry.changes:
        ids[change.kind, change.collection].append(change.id)
    for (kind, number), of_kind in ids.items():
        part = event(Change.Kind.Name(kind).removeprefix("KIND_").lower())
        part.ids.extend(of_kind)
        if collection := view.collection(number):
            part.namespace, part.collection = collection.namespace.name, collection.name
        if part.namespace != SYSTEM_NAMESPACE:
            yield part
