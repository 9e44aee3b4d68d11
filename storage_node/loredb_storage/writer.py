"""A write from end to end: stage it, check it against the limits, commit it, answer."""

from collections.abc import Callable
from copy import copy

from loredb.access import Caller, namespace_of
from loredb.errors import Code, LoreError, not_found
from loredb.tasks import Pacer
from loredb.v1 import memory_pb2 as api
from loredb.v1 import record_pb2 as rec
from loredb.v1.record_pb2 import Memory
from loredb.v1.storage_pb2 import Mutation, WriteRequest, WriteResponse
from loredb.vectors import check_width
from loredb_storage.ledger.catalog import require_grant
from loredb_storage.ledger.idempotency import Idempotency
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.mutations import Mutations
from loredb_storage.ledger.quotas import check_quotas, indexes_full
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import Version
from loredb_storage.records import Records
from loredb_storage.working import WorkingMemory


class Write:
    def __init__(
        self, request: WriteRequest, caller: Caller, working: WorkingMemory, indexes_full: bool
    ) -> None:
        self._request = request
        self._caller = caller
        self._working = working
        self._indexes_full = indexes_full
        self._response = WriteResponse()
        self._results: list[Version | Memory] = []  # a Memory is for the working ring, or erased
        self._promoted: list[Memory] = []
        self._mark: bytes | None = None

    async def run(self, log: Log, records: Records) -> WriteResponse:
        async with log.transaction(self._caller.user, self._request.dry_run) as transaction:
            await self._stage_all(transaction)
        for memory in self._promoted:
            self._working.remove(memory)
        await log.commit()

        embeddings, pacer = self._request.include_embeddings, Pacer()
        for result in self._results:
            record = self._response.records.add()
            if isinstance(result, Version):
                records.render(result, self._caller, embeddings, record)
            elif result.type != rec.MEMORY_TYPE_WORKING:
                record.CopyFrom(result)
            else:
                mark = self._mark and (self._mark, len(self._response.records))
                record.CopyFrom(self._working.add(result, self._caller, log.now(), mark))
                if not embeddings:
                    record.ClearField("embeddings")
            if pacer.is_due():
                await pacer.breathe()
        return self._response

    async def _stage_all(self, transaction: Transaction) -> None:
        request, caller = self._request, self._caller
        if request.action and caller.system:
            transaction.note(request.action, subject=request.subject)
        mutations, pacer = Mutations(transaction, caller), Pacer()
        once = Idempotency(transaction, request, caller) if request.idempotency_key else None
        earlier = once.earlier_result() if once else None

        if earlier and not request.mutations[0].HasField("insert"):  # those come one at a time
            self._response.deleted = int(request.mutations[0].HasField("delete"))
            self._results += () if self._response.deleted else earlier
            return
        self._mark = once.mark if once else None

        def store(memory: Memory, author: str) -> Version:
            if earlier is not None:
                return earlier.pop(0)
            if self._indexes_full and not caller.system:
                raise indexes_full()
            return mutations.insert(memory, author)

        for position, mutation in enumerate(request.mutations[:]):
            try:
                self._stage(mutation, mutations, store, transaction)
                if mutation.HasField("insert"):  # here, to name the record
                    check_quotas(transaction, caller)
            except LoreError as error:
                if not (mutation.best_effort and error.code in (Code.NOT_FOUND, Code.CONFLICT)):
                    batch = len(request.mutations) > 1 and mutation.HasField("insert")
                    raise error.within(f"records[{position}]") if batch else error from None
            if pacer.is_due():
                await pacer.breathe()
        check_quotas(transaction, caller)
        if once:
            once.remember()

    def _stage(
        self,
        mutation: Mutation,
        mutations: Mutations,
        store: Callable[[Memory, str], Version],
        transaction: Transaction,
    ) -> None:
        now, width = transaction.now, transaction.config.embedding_dim
        match mutation.WhichOneof("kind"):
            case "insert":
                memory = mutation.insert
                check_width(memory.embeddings[:], width)
                if memory.type == rec.MEMORY_TYPE_WORKING:
                    require_grant(self._caller, memory.namespace, write=True)
                    self._results.append(memory)
                elif mutation.if_absent and (existing := mutations.existing(memory)):
                    self._response.existing.append(len(self._results))
                    self._results.append(existing)
                else:
                    self._results.append(store(memory, self._caller.user))
            case "promote":
                memory = self._take_working(mutation.promote, now)
                self._results.append(store(memory, memory.author))
            case "update":
                check_width(mutation.update.embeddings, width)
                self._results.append(mutations.update(mutation.update))
            case "feedback":
                self._results.append(mutations.feedback(mutation.feedback))
            case "relate":
                mutations.relate(mutation.relate)
            case "delete":
                mutations.delete(mutation.delete)
                self._response.deleted += 1

    def _take_working(self, request: api.PromoteRequest, now: int) -> Memory:
        ring = self._working.session(self._caller, namespace_of(request), request.session_id, now)
        original = next((memory for memory in ring if memory.id == request.working_id), None)
        if original is None:
            raise not_found("working_id")
        self._promoted.append(original)
        promoted = copy(original)
        promoted.type = request.to_type or rec.MEMORY_TYPE_EPISODIC
        return promoted
