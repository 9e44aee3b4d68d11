"""`transact`."""

from loredb.model import limits
from loredb.model.access import Caller
from loredb.model.edge_kinds import SUPERSEDES
from loredb.model.errors import LoreError, invalid
from loredb.rpc.interfaces import StorageService
from loredb.runtime.tasks import Pacer
from loredb.v1 import memory_pb2 as api
from loredb.v1 import storage_pb2 as st
from loredb.v1.record_pb2 import MEMORY_TYPE_WORKING
from loredb_query.api import validation as rules


async def transact(
    storage: StorageService, request: api.TransactRequest, caller: Caller, max_payload: int
) -> api.TransactResponse:
    if not 0 < len(request.writes) <= limits.MAX_BATCH:
        raise invalid("writes", f"must hold 1 to {limits.MAX_BATCH} writes")
    rules.check_count("conditions", request.conditions, limits.MAX_BATCH)
    rules.check_label("idempotency_key", request.idempotency_key)
    write = st.WriteRequest(namespace=request.namespace, idempotency_key=request.idempotency_key)
    pacer, field = Pacer(), ""
    try:
        for position, condition in enumerate(request.conditions):
            field = f"conditions[{position}]"
            rules.require_id_or_key(condition)
            write.mutations.add(check=condition)
        for position, each in enumerate(request.writes):
            field = f"writes[{position}]"
            write.mutations.append(_mutation(each, request.namespace, caller, max_payload))
            await pacer.breathe()
    except LoreError as error:
        raise error.within(field) from None
    done = await storage.write(write, caller)
    return api.TransactResponse(records=done.records, deleted=done.deleted, seq=done.seq)


def relation(request: api.RelateRequest) -> st.Mutation:
    rules.check_relation(request)
    if request.kind == SUPERSEDES and not request.remove:
        return st.Mutation(supersede=request)
    return st.Mutation(relate=request)


def _mutation(write: api.Write, namespace: str, caller: Caller, max_payload: int) -> st.Mutation:
    if (kind := write.WhichOneof("kind")) is None:
        raise invalid("insert", "is required, or else update, delete or relate")
    part = getattr(write, kind)
    if part.namespace not in ("", namespace):
        raise invalid("namespace", "must be the request's")
    part.namespace = namespace
    match kind:
        case "insert":
            rules.check_new_memory(part, caller, max_payload)
            if part.type == MEMORY_TYPE_WORKING:
                raise invalid("type", "must be episodic, semantic or procedural")
        case "update":
            rules.require(part, "id")
            rules.check_content(part, max_payload)
        case "delete":
            rules.require_id_or_key(part)
        case _:
            return relation(part)
    return st.Mutation(**{kind: part})
