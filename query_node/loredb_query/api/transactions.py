"""Several writes that happen together or not at all, if their conditions hold."""

from loredb.internal.storage_pb2 import Mutation, WriteRequest
from loredb.model import limits
from loredb.model.access import Caller
from loredb.model.errors import LoreError, invalid
from loredb.runtime.tasks import Pacer
from loredb.v1.memory_pb2 import TransactRequest, TransactResponse, Write
from loredb_query.api import validation
from loredb_query.api.graph import edge_mutation
from loredb_query.api.group import RpcGroup


class TransactionRpcs(RpcGroup):
    """The one RPC of transactions. Each is a single write to storage, with its checks first."""

    async def transact(self, request: TransactRequest, caller: Caller) -> TransactResponse:
        if not 0 < len(request.writes) <= limits.MAX_BATCH:
            raise invalid("writes", f"must hold 1 to {limits.MAX_BATCH} writes")
        validation.check_count("conditions", request.conditions, limits.MAX_BATCH)
        validation.check_label("idempotency_key", request.idempotency_key)
        write = WriteRequest(namespace=request.namespace, idempotency_key=request.idempotency_key)
        for position, condition in enumerate(request.conditions):
            try:
                validation.require_id_or_key(condition)
            except LoreError as error:
                raise error.within(f"conditions[{position}]") from None
            write.mutations.add(check=condition)
        pacer = Pacer()
        for position, each in enumerate(request.writes):
            try:
                mutation = _mutation(each, request.namespace, caller, self.config.max_payload)
            except LoreError as error:
                raise error.within(f"writes[{position}]") from None
            write.mutations.append(mutation)
            await pacer.yield_if_due()
        done = await self.storage.write(write, caller)
        return TransactResponse(records=done.records, deleted=done.deleted, seq=done.seq)


def _mutation(write: Write, namespace: str, caller: Caller, max_payload: int) -> Mutation:
    """Check one of a transaction's writes, and give the mutation that makes it."""
    kind = write.WhichOneof("kind")
    if kind is None:
        raise invalid("insert", "is required, or else update, delete or relate")
    request = getattr(write, kind)
    if request.namespace not in ("", namespace):
        raise invalid("namespace", "must be the request's")
    request.namespace = namespace
    match kind:
        case "insert":
            validation.check_new_memory(request, caller, max_payload)
            validation.check_not_working("type", request.type)
            return Mutation(insert=request)
        case "update":
            validation.require(request, "id")
            validation.check_content(request, max_payload)
            return Mutation(update=request)
        case "delete":
            validation.require_id_or_key(request)
            return Mutation(delete=request)
        case _:
            return edge_mutation(request)
