"""Write and Ingest. A write is staged, checked against the limits, committed, and answered."""

from copy import copy
from functools import cached_property

from loredb.internal.storage_pb2 import Mutation, WriteRequest, WriteResponse
from loredb.model.access import SYSTEM, Caller, namespace_of
from loredb.model.errors import Code, LoreError, not_found, refused
from loredb.model.limits import KIB, MAX_WRITE_GROWTH_BYTES
from loredb.model.memories import owner_of
from loredb.model.vectors import check_width
from loredb.runtime.tasks import Pacer
from loredb.runtime.timeline import Stage
from loredb.v1 import memory_pb2 as api
from loredb.v1 import record_pb2 as rec
from loredb.v1.ingest_pb2 import IngestRequest, IngestResponse
from loredb.v1.record_pb2 import Memory
from loredb_storage.api.base import Calls
from loredb_storage.disk.format_pb2 import LogEntry
from loredb_storage.ledger.catalog import require_grant
from loredb_storage.ledger.idempotency import Idempotency
from loredb_storage.ledger.ingest import ingest
from loredb_storage.ledger.mutations import Mutations, edits_of
from loredb_storage.ledger.quotas import check_history_quota, check_quotas, indexes_full
from loredb_storage.ledger.records import Form, Page, Records
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import Version
from loredb_storage.ledger.working_memory import WorkingMemory

EDGE_WEIGHT_BYTES = 256  # an edge is small, but costs a look-up and an object in every reply
# The most that a write may hold, and still share its transaction.
MAX_SHARED_MUTATIONS = 16
MAX_SHARED_BYTES = 64 * KIB


class WriteCalls(Calls):
    """Storing and changing memories."""

    async def write(self, request: WriteRequest, caller: Caller) -> WriteResponse:
        self._require_writable(caller)
        write = _Write(request, caller, self._records, self._working, self.upkeep.indexes_full)
        if self.log.delays_writes and _may_share(request):
            with Stage("commit"):
                await self._shared_writes.write(caller, write.stage)
        else:
            async with self.log.transaction(caller.user, request.dry_run) as transaction:
                await write.stage(transaction)
            write.remove_promoted()
            await self.log.commit()
        return await write.answer(self.log.now())

    async def ingest(self, request: IngestRequest, caller: Caller) -> IngestResponse:
        self._require_writable(caller)
        if self.upkeep.indexes_full:
            raise indexes_full()
        return await ingest(self.log, request, caller)


class _Write:
    """One Write request. Working memory cannot be rolled back, so it is changed only at the end."""

    def __init__(
        self,
        request: WriteRequest,
        caller: Caller,
        records: Records,
        working: WorkingMemory,
        indexes_full: bool,
    ) -> None:
        self._request = request
        self._caller = caller
        self._records = records
        self._removals = 0  # the cache's count of them when the write was staged
        self._working = working
        self._indexes_full = indexes_full
        self._response = WriteResponse()
        self._results: list[Version | Memory] = []  # a Memory is for the working ring, or erased
        self._promoted: list[Memory] = []
        self._mark: bytes | None = None  # equal for a repeat of it, if it has an idempotency key
        self._weighed = 0  # how many of the results are in `_reply_bytes`
        self._reply_bytes = 0

    def remove_promoted(self) -> None:
        """Take out of working memory what the write, which has been made, stored from it."""
        for memory in self._promoted:
            self._working.remove(memory)

    async def answer(self, now: int) -> WriteResponse:
        """Give the response to a write that has been committed."""
        request = self._request
        response = self._response
        records = self._records
        form = Form(request.as_json, request.include_embeddings)
        page = Page(response, form)
        pacer = Pacer()
        for position, result in enumerate(self._results):
            if not isinstance(result, Version):
                memory = self._unstored(result, position, now)
                if request.ids_only:
                    response.ids.append(memory.id)
                else:
                    page.add(form.encode(memory))
            elif request.ids_only:
                response.ids.append(result.content.id)
            else:
                # Since it was staged, an erasure may have taken the row away.
                is_stored = not request.dry_run and records.cache.removals == self._removals
                page.add(records.encode(result, self._caller, form, keep=is_stored).value)
            if pacer.is_due():
                await pacer.yield_if_due()
        return response

    def _unstored(self, result: Memory, position: int, now: int) -> Memory:
        """Give the record of a result that has no row, adding it to working memory if it is one."""
        if result.type != rec.MEMORY_TYPE_WORKING:
            return result
        mark = self._mark and (self._mark, position + 1)
        record = copy(self._working.add(result, self._caller, now, mark))
        if not self._request.include_embeddings:
            record.ClearField("embeddings")
        return record

    async def stage(self, transaction: Transaction) -> None:
        """Stage the request, or if it repeats an earlier one, take up that one's answer."""
        self._removals = self._records.cache.removals
        request = self._request
        if request.action and self._caller.system:
            transaction.note(request.action, subject=request.subject)
            transaction.entry.subject_user = request.subject_user
        if not request.idempotency_key:
            await self._stage_mutations(transaction)
            return
        idempotency = Idempotency(transaction, request, self._caller)
        self._mark = idempotency.mark
        if earlier := idempotency.earlier_result():
            self._answer_again(*earlier)
            return
        await self._stage_mutations(transaction)
        stored = [result for result in self._results if isinstance(result, Version)]
        idempotency.remember(stored, self._response.deleted)

    async def _stage_mutations(self, transaction: Transaction) -> None:
        caller = self._caller
        by_caller = Mutations(transaction, caller)
        by_server = Mutations(transaction, SYSTEM)
        pacer = Pacer()
        is_exempt = True  # from the quota on history
        for position, mutation in enumerate(self._request.mutations[:]):
            is_exempt = is_exempt and (
                _withdraws(mutation, transaction) or _undoes_anothers(mutation, transaction, caller)
            )
            try:
                self._stage(mutation, by_server if mutation.by_server else by_caller, transaction)
                if mutation.HasField("insert"):  # here, to name the record
                    check_quotas(transaction, caller)
                self._check_size(transaction)
            except LoreError as error:
                if not (mutation.best_effort and error.code in (Code.NOT_FOUND, Code.CONFLICT)):
                    raise self._located(error, position) from None
            if pacer.is_due():
                await pacer.yield_if_due()
        check_quotas(transaction, caller)
        if not is_exempt:
            check_history_quota(transaction, caller)
        if transaction.entry.changes:
            self._response.seq = transaction.counters.seq + 1

    def _check_size(self, transaction: Transaction) -> None:
        """Refuse a small request that would store or return very much, as many updates can."""
        for result in self._results[self._weighed :]:
            if isinstance(result, Version):
                self._reply_bytes += result.row.size + EDGE_WEIGHT_BYTES * result.row.edges
        self._weighed = len(self._results)
        excess = max(transaction.content_bytes, self._reply_bytes) - MAX_WRITE_GROWTH_BYTES
        if excess > 0 and len(self._request.mutations) > 1 and excess > self._request_bytes:
            rule = f"a write may store or return {MAX_WRITE_GROWTH_BYTES} bytes more than it sends"
            raise LoreError(Code.PAYLOAD_TOO_LARGE, f"{rule}: split it")

    @cached_property
    def _request_bytes(self) -> int:
        return self._request.ByteSize()

    def _answer_again(self, entry: LogEntry, stored: list[Version]) -> None:
        """Take up an earlier answer. The ring itself recognises a repeated working memory."""
        self._response.seq = entry.seq
        self._response.deleted = entry.deleted
        self._results += stored
        for position, mutation in enumerate(self._request.mutations):
            if mutation.insert.type == rec.MEMORY_TYPE_WORKING:
                self._results.insert(position, mutation.insert)

    def _located(self, error: LoreError, position: int) -> LoreError:
        """Say in an error which part of the client's own request a mutation came from."""
        mutations = self._request.mutations
        if self._request.HasField("namespace"):
            checks = sum(mutation.HasField("check") for mutation in mutations)
            if position < checks:
                return error.within(f"conditions[{position}]")
            return error.within(f"writes[{position - checks}]")
        if len(mutations) > 1 and mutations[position].HasField("insert"):
            return error.within(f"records[{position}]")
        return error

    def _stage(self, mutation: Mutation, mutations: Mutations, transaction: Transaction) -> None:
        match mutation.WhichOneof("kind"):
            case "insert":
                check_width(mutation.insert.embeddings[:], transaction.config.embedding_dim)
                self._insert(mutation, mutations)
            case "promote":
                memory = self._take_working(mutation.promote, transaction.now)
                self._store(mutations, memory, memory.author, mutation)
            case "update":
                check_width(mutation.update.embeddings, transaction.config.embedding_dim)
                self._results.append(mutations.update(mutation.update, mutation.keeps_evidence))
            case "feedback":
                self._results.append(mutations.feedback(mutation.feedback))
            case "undo":
                self._results.append(mutations.undo(mutation.undo))
            case "delete":
                self._response.deleted += mutations.delete(
                    mutation.delete, bulk=mutation.best_effort
                )
            case "archive":
                self._response.deleted += mutations.delete(
                    mutation.archive, archive=True, bulk=mutation.best_effort
                )
            case "relate":
                self._relate(mutation, mutations)
            case "supersede":
                mutations.supersede(mutation.supersede)
            case "mentions":
                mutations.mention(mutation.mentions)
            case "check":
                mutations.check(mutation.check, self._request.namespace)

    def _insert(self, mutation: Mutation, mutations: Mutations) -> None:
        memory = mutation.insert
        if memory.type == rec.MEMORY_TYPE_WORKING:
            require_grant(self._caller, memory.namespace, write=True)
            self._results.append(memory)
        elif mutation.if_absent and (existing := mutations.existing(memory)):
            self._response.existing.append(len(self._results))
            self._results.append(existing)
        else:
            self._store(mutations, memory, mutations.author_of(memory), mutation)

    def _relate(self, mutation: Mutation, mutations: Mutations) -> None:
        """Stage an edge, which without a source is from this write's last record."""
        if not mutation.relate.HasField("from_id"):
            last = self._results[-1]
            mutation.relate.from_id = last.content.id if isinstance(last, Version) else 0
        mutations.relate(mutation.relate, rewords=mutation.keeps_evidence)

    def _store(self, mutations: Mutations, memory: Memory, author: str, how: Mutation) -> None:
        if self._indexes_full and not self._caller.system:
            raise indexes_full()
        self._results.append(mutations.insert(memory, author, how.keeps_evidence, how.captured))

    def _take_working(self, request: api.PromoteRequest, now: int) -> Memory:
        """Copy a working memory for storing. The original goes once the write is made."""
        ring = self._working.session(self._caller, namespace_of(request), request.session_id, now)
        original = next((memory for memory in ring if memory.id == request.working_id), None)
        if original is None:
            raise not_found("working_id")
        if original.key and not self._caller.controls(original.author):
            rule = "has a key, so only its author or an admin may write it in the author's name"
            raise refused(Code.FORBIDDEN, "working_id", rule)
        self._promoted.append(original)
        promoted = copy(original)
        promoted.type = request.to_type or rec.MEMORY_TYPE_EPISODIC
        return promoted


def _may_share(request: WriteRequest) -> bool:
    """Say whether a write is small and only adds new memories, so that it is easily taken back."""
    if request.dry_run or request.action or len(request.mutations) > MAX_SHARED_MUTATIONS:
        return False
    for mutation in request.mutations:
        memory = mutation.insert
        touches_another = memory.key or memory.supersedes or memory.supersedes_key
        if touches_another or not mutation.HasField("insert"):
            return False
    return request.ByteSize() <= MAX_SHARED_BYTES


def _withdraws(mutation: Mutation, transaction: Transaction) -> bool:
    """Say whether a mutation only deletes or hides, which no quota may stand in the way of."""
    if not mutation.HasField("update"):
        return mutation.WhichOneof("kind") in ("check", "delete", "archive")
    update = mutation.update
    if update.visibility != rec.VISIBILITY_PRIVATE or edits_of(update).keys() != {"visibility"}:
        return False
    old = transaction.latest(update.id)
    return old is not None and owner_of(old.content) is None


def _undoes_anothers(mutation: Mutation, transaction: Transaction, caller: Caller) -> bool:
    """Say whether a mutation takes back what someone else did, who may have used up the quota."""
    latest = transaction.latest(mutation.undo.id) if mutation.HasField("undo") else None
    return latest is not None and latest.row.memory.editor != caller.user
