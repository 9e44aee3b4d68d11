"""Storing a batch of imported items."""

from loredb.model.access import Caller
from loredb.model.errors import Code, LoreError
from loredb.runtime.tasks import Pacer
from loredb.v1.ingest_pb2 import IngestItem, IngestRequest, IngestResponse
from loredb_storage.ledger.catalog import require_grant
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.mirror import Mirror
from loredb_storage.ledger.quotas import check_history_quota, check_quotas
from loredb_storage.ledger.replay import Replay
from loredb_storage.ledger.transaction import Transaction


async def ingest(log: Log, request: IngestRequest, caller: Caller) -> IngestResponse:
    """Store the items in one transaction. One that is refused does not stop the others."""
    require_grant(caller, request.namespace, write=True)
    response = IngestResponse()
    pacer = Pacer()
    async with log.transaction(caller.user, request.dry_run) as transaction:
        for item in request.items:
            result = await _stage(transaction, request.namespace, item, caller, pacer)
            if request.dry_run and result.outcome == "added":
                result.id = 0
            response.results.append(result)
            await pacer.yield_if_due()
        check_quotas(transaction, caller)
        check_history_quota(transaction, caller)
    await log.commit()
    return response


async def _stage(
    transaction: Transaction, namespace: str, item: IngestItem, caller: Caller, pacer: Pacer
) -> IngestResponse.Result:
    stager = Mirror if item.HasField("mirror") else Replay
    try:
        return await stager(transaction, namespace, item, caller).stage(pacer)
    except LoreError as error:
        if error.code is Code.INTERNAL:
            raise
        return IngestResponse.Result(outcome="refused", reason=error.message)
