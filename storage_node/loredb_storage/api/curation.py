"""What storage does for curation: a lease and a place in each namespace, and lists for people."""

from time import monotonic

from loredb.model import limits
from loredb.model.access import SYSTEM, Caller, namespace_of
from loredb.model.errors import Code, refused
from loredb.model.ids import locator_base
from loredb.model.limits import DAY_MS
from loredb.rpc.messages import add_up, optional
from loredb.runtime.tasks import Pacer
from loredb.v1 import curation_pb2 as api
from loredb.v1 import storage_pb2 as st
from loredb_storage.api.records import Records
from loredb_storage.ledger.backlog import Backlog
from loredb_storage.ledger.catalog import Collection
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.usage import Usage
from loredb_storage.ledger.view import Version
from loredb_storage.search.searcher import Searcher

LEASE_S = 60.0
VECTOR_WAIT_S = 5.0
DEFAULT_CONFLICTS, MAX_CONFLICTS = 100, 500
DEFAULT_DAYS, MAX_DAYS = 30, 1000


class Curating:
    def __init__(
        self, log: Log, records: Records, searcher: Searcher, backlog: Backlog, usage: Usage
    ) -> None:
        self._log, self._view, self._records = log, log.view, records
        self._searcher, self._backlog, self._usage = searcher, backlog, usage
        # A lease only saves work: each of a curator's writes checks the versions that it read.
        self._leases: dict[str, tuple[str, float]] = {}

    def due(self) -> list[str]:
        def is_due(collection: Collection) -> bool:
            progress, now = collection.state.curation, self._log.now()
            return not progress.off and (
                progress.judged_row < collection.committed_rows
                or (progress.promoted_row < progress.judged_row and progress.promote_at <= now)
                or 0 < progress.fade_at <= now
            )

        defaults = (c for c in self._view.catalog.collections.values() if not c.name)
        return [c.namespace.name for c in defaults if is_due(c)]

    async def claim(self, request: st.ClaimRowsRequest) -> st.ClaimRowsResponse:
        self._lease(request.namespace, request.holder)
        response = st.ClaimRowsResponse(now=self._log.now(), last_row=request.after_row)
        for collection in self._view.catalog.select(SYSTEM, request.namespace, ""):
            response.progress.CopyFrom(collection.state.curation)
            response.end_row = collection.committed_rows
            last = response.last_row = min(request.after_row + request.limit, response.end_row)
            if request.model and request.after_row < last:
                await self._backlog.wait_until_embedded(
                    collection, request.model, VECTOR_WAIT_S, last
                )
            pacer, size = Pacer(), 0
            for row in range(request.after_row + 1, last + 1):
                if version := self._view.at(collection, row):
                    self._describe(version, response)
                    size += version.row.size
                if size > limits.MIB:
                    response.last_row = row
                    break
                await pacer.breathe()
        return response

    async def put(self, request: st.PutProgressRequest, actor: str) -> None:
        if request.holder:
            self._lease(request.namespace, request.holder)
        if request.HasField("progress"):
            async with self._log.transaction(actor) as transaction:
                if request.holder and (collection := transaction.named(request.namespace, "")):
                    request.progress.off = collection.state.curation.off
                    transaction.state(collection).curation.CopyFrom(request.progress)
                elif not request.holder:
                    collection = transaction.open_collection(request.namespace, "")
                    transaction.state(collection).curation.off = request.progress.off
                    transaction.note(
                        f"curation_{'off' if request.progress.off else 'on'}", collection.namespace
                    )
            await self._log.commit()
        if request.release:
            del self._leases[request.namespace]

    async def conflicts(
        self, request: api.ConflictsRequest, caller: Caller
    ) -> api.ConflictsResponse:
        view, pacer, standing = self._view, Pacer(), []
        now = self._log.now() if (as_of := optional(request, "as_of")) is None else as_of
        for collection in view.catalog.select(caller, namespace_of(request), ""):
            for pair in await self._searcher.conflicts(collection, as_of):
                newer, older = (view.live(view.latest(each), caller, as_of, now) for each in pair)
                if (
                    newer
                    and older
                    and not any(0 < v.content.ended_at <= now for v in (newer, older))
                ):
                    standing.append((newer, older))
                await pacer.breathe()
        standing.sort(key=lambda pair: (-pair[0].content.id, -pair[1].content.id))
        limit = (
            min(request.limit, MAX_CONFLICTS) if request.HasField("limit") else DEFAULT_CONFLICTS
        )
        response, size = api.ConflictsResponse(total=len(standing), capped=len(standing) > limit), 0
        for newer, older in standing[:limit]:
            if (size := size + newer.row.size + older.row.size) > limits.MAX_REPLY_BYTES:
                response.truncated = True
                break
            conflict = response.conflicts.add(a=newer.content.id, b=older.content.id)
            self._records.render(newer, caller, False, conflict.newer)
            self._records.render(older, caller, False, conflict.older)
        return response

    def report(self, request: api.ReportRequest, caller: Caller) -> api.ReportResponse:
        now, days = self._log.now(), dict[int, api.Tally]()
        since = now - now % DAY_MS - (min(request.days or DEFAULT_DAYS, MAX_DAYS) - 1) * DAY_MS
        response = api.ReportResponse(total=api.Tally(day=since))
        for collection in self._view.catalog.select(caller, namespace_of(request), ""):
            for tally in self._usage.tallies(collection.number, since):
                add_up(days.setdefault(tally.day, api.Tally(day=tally.day)), tally)
                add_up(response.total, tally)
        response.days.extend(days[day] for day in sorted(days))
        return response

    def _lease(self, namespace: str, holder: str) -> None:
        held_by, until = self._leases.get(namespace, (holder, 0))
        if held_by != holder and until > monotonic():
            raise refused(Code.CONFLICT, "namespace", "another cycle of curation is under way")
        self._leases[namespace] = holder, monotonic() + LEASE_S

    def _describe(self, version: Version, into: st.ClaimRowsResponse) -> None:
        latest, content = self._view.latest(version.content.id), version.content
        changes_an_edge = (
            version.row.content_row != version.row_number and not version.row.memory.deleted
        )
        if latest is None or changes_an_edge or latest.content.data != content.data:
            return
        before = self._view.previous(version)
        row = into.rows.add(
            row=version.row_number,
            locator=locator_base(self._log.config.shard, version.collection.number)
            | latest.row_number,
            is_news=before is None
            or (before.content.data, before.content.visibility)
            != (content.data, content.visibility),
        )
        self._records.render(latest, SYSTEM, False, row.record)
