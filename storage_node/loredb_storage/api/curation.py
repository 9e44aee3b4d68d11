"""ListDue, ClaimRows and PutProgress for curators, and Conflicts and Report for people."""

import asyncio

from loredb.internal import storage_pb2 as st
from loredb.model import limits
from loredb.model.access import ANYONE, SYSTEM, Caller, namespace_of
from loredb.model.ids import locator_base
from loredb.model.limits import DAY_MS
from loredb.rpc.messages import add_up, optional
from loredb.runtime.tasks import Pacer
from loredb.v1 import curation_pb2 as api
from loredb.v1.record_pb2 import Filter
from loredb_storage.api.base import Calls, require
from loredb_storage.ledger.catalog import Collection, require_grant
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import Version

VECTOR_WAIT_S = 5.0
DEFAULT_CONFLICTS = 100
MAX_CONFLICTS = 500
DEFAULT_DAYS = 30
MAX_DAYS = 1000
MAX_SIZES = 100  # in one report


class CurationCalls(Calls):
    """What storage does for curation, which works on each namespace's default collection."""

    async def list_due(self, request: st.ListDueRequest, caller: Caller) -> st.ListDueResponse:
        require(caller.system)
        if not self.log.takes_writes:
            return st.ListDueResponse()
        now = self.log.now()
        due = (each for each in self._view.catalog.default_collections() if _is_due(each, now))
        return st.ListDueResponse(namespaces=[collection.namespace.name for collection in due])

    async def claim_rows(
        self, request: st.ClaimRowsRequest, caller: Caller
    ) -> st.ClaimRowsResponse:
        require(caller.system)
        self._require_writable(ANYONE)  # --read-only stops curation too
        self._leases.take(request.namespace, request.holder)
        response = st.ClaimRowsResponse(now=self.log.now(), last_row=request.after_row)
        for collection in self._view.catalog.select(SYSTEM, request.namespace, ""):
            response.progress.CopyFrom(collection.state.curation)
            response.end_row = collection.committed_rows
            response.last_row = min(request.after_row + request.limit, response.end_row)
            if request.model and request.after_row < response.last_row:
                await self._backlog.wait_until_embedded(
                    collection, request.model, VECTOR_WAIT_S, response.last_row
                )
            await self._add_claimed_rows(collection, request.after_row, response)
        return response

    async def put_progress(
        self, request: st.PutProgressRequest, caller: Caller
    ) -> st.PutProgressResponse:
        require_grant(caller, request.namespace, write=True)
        self._require_writable(caller)
        if request.holder:
            self._leases.take(request.namespace, request.holder)
        if request.HasField("progress"):
            async with self.log.transaction(caller.user) as transaction:
                if request.holder:
                    _store_progress(transaction, request.namespace, request.progress)
                else:
                    _switch_curation(transaction, request.namespace, off=request.progress.off)
            await self.log.commit()
        if request.release:
            self._leases.release(request.namespace)
        return st.PutProgressResponse()

    async def conflicts(
        self, request: api.ConflictsRequest, caller: Caller
    ) -> api.ConflictsResponse:
        pairs = await self._standing_conflicts(request, caller)
        pairs.sort(key=lambda pair: (-pair[0].content.id, -pair[1].content.id))
        limit = DEFAULT_CONFLICTS
        if request.HasField("limit"):
            limit = min(request.limit, MAX_CONFLICTS)
        response = api.ConflictsResponse(total=len(pairs))
        if request.after_a:
            after = request.after_a, request.after_b
            pairs = [(a, b) for a, b in pairs if (a.content.id, b.content.id) < after]
        response.capped = len(pairs) > limit
        size = 0
        for newer, older in pairs[:limit]:
            size += newer.row.size + older.row.size
            if size > limits.MAX_REPLY_BYTES:
                response.truncated = True
                break
            conflict = response.conflicts.add(a=newer.content.id, b=older.content.id)
            self._records.render(newer, caller, conflict.newer)
            self._records.render(older, caller, conflict.older)
        return response

    async def report(self, request: api.ReportRequest, caller: Caller) -> api.ReportResponse:
        now = self.log.now()
        if request.HasField("as_of"):
            now = min(request.as_of, now)
        today = now - now % DAY_MS
        days = min(request.days or DEFAULT_DAYS, MAX_DAYS)
        since = today - (days - 1) * DAY_MS
        step_ms = request.size_every_days * DAY_MS
        sized_days = range(today, since - 1, -step_ms)[:MAX_SIZES] if step_ms else ()
        response = api.ReportResponse(total=api.Tally(day=since))
        by_day: dict[int, api.Tally] = {}
        for collection in self._view.catalog.select(caller, namespace_of(request), ""):
            for tally in self._usage.tallies(collection.number, since):
                if tally.day > today:
                    continue
                add_up(by_day.setdefault(tally.day, api.Tally(day=tally.day)), tally)
                add_up(response.total, tally)
            for day in sized_days:
                size = await self._size_at(collection, min(day + DAY_MS - 1, now), caller)
                if size is not None:
                    by_day.setdefault(day, api.Tally(day=day)).memories += size
        response.days.extend(by_day[day] for day in sorted(by_day))
        return response

    async def _size_at(self, collection: Collection, time: int, caller: Caller) -> int | None:
        """Count the memories that the caller could see at a time, if that is still known."""
        if collection.state.complete_from > max(time, 0):
            return None
        await asyncio.sleep(0)
        return await self._searcher.count(collection, Filter(as_of=time), caller)

    async def _add_claimed_rows(
        self, collection: Collection, after_row: int, into: st.ClaimRowsResponse
    ) -> None:
        """Add the rows up to the reply's `last_row`, and lower that if the reply fills up."""
        pacer = Pacer()
        size = 0
        for row_number in range(after_row + 1, into.last_row + 1):
            if version := self._view.at(collection, row_number):
                self._add_claimed_row(version, into)
                size += version.row.size
            if size > limits.MIB:
                into.last_row = row_number
                break
            await pacer.yield_if_due()

    def _add_claimed_row(self, version: Version, into: st.ClaimRowsResponse) -> None:
        """Add a row, unless it only changed an edge or its text has since been replaced."""
        content = version.content
        if version.row.content_row != version.row_number and not version.row.memory.deleted:
            return
        latest = self._view.latest(content.id)
        if latest is None or latest.content.data != content.data:
            return
        before = self._view.previous(version)
        is_news = (
            before is None
            or before.content.data != content.data
            or before.content.visibility != content.visibility
        )
        locator = locator_base(self.log.config.shard, version.collection.number) | latest.row_number
        row = into.rows.add(row=version.row_number, locator=locator, is_news=is_news)
        self._records.render(latest, SYSTEM, row.record)

    async def _standing_conflicts(
        self, request: api.ConflictsRequest, caller: Caller
    ) -> list[tuple[Version, Version]]:
        """List the pairs in conflict, newer first, of which both are visible and still hold."""
        as_of = optional(request, "as_of")
        now = self.log.now() if as_of is None else as_of

        def standing(memory_id: int) -> Version | None:
            version = self._view.live(self._view.latest(memory_id), caller, as_of, now)
            return None if version and 0 < version.content.ended_at <= now else version

        pacer = Pacer()
        pairs = []
        for collection in self._view.catalog.select(
            caller, namespace_of(request), request.collection
        ):
            for ids in await self._searcher.conflicts(collection, as_of):
                newer, older = map(standing, ids)
                if newer and older:
                    pairs.append((newer, older))
                await pacer.yield_if_due()
        return pairs


def _is_due(collection: Collection, now: int) -> bool:
    progress = collection.state.curation
    has_rows_to_judge = progress.judged_row < collection.committed_rows
    may_promote = progress.promoted_row < progress.judged_row and progress.promote_at <= now
    may_fade = 0 < progress.fade_at <= now
    return not progress.off and (has_rows_to_judge or may_promote or may_fade)


def _store_progress(transaction: Transaction, namespace: str, progress: st.Progress) -> None:
    """Store how far a curator has got, and leave curation on or off as it is."""
    if collection := transaction.named(namespace, ""):
        progress.off = collection.state.curation.off
        transaction.state(collection).curation.CopyFrom(progress)


def _switch_curation(transaction: Transaction, namespace: str, off: bool) -> None:
    collection = transaction.open_collection(namespace, "")
    transaction.state(collection).curation.off = off
    transaction.note("curation_off" if off else "curation_on", collection.namespace)
