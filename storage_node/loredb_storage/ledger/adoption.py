"""Giving an author to the private memories that were written while tokens were off."""

from copy import copy

from loredb.model.access import Caller, is_internal, namespace_of
from loredb.model.collections import OVERVIEWS
from loredb.model.memories import owner_of
from loredb.runtime.tasks import Pacer
from loredb.v1.safety_pb2 import AdoptRequest, AdoptResponse
from loredb_storage.ledger.catalog import Collection
from loredb_storage.ledger.log import Log
from loredb_storage.ledger.transaction import Transaction
from loredb_storage.ledger.view import Version, View

IDS_PER_WRITE = 256


async def adopt(log: Log, request: AdoptRequest, caller: Caller) -> AdoptResponse:
    """Count those memories, and unless it is a dry run, give them to the user in atomic steps."""
    response = AdoptResponse(dry_run=request.dry_run)
    pacer = Pacer()
    for collection in list(log.view.catalog.collections.values()):
        home = collection.namespace.name
        if namespace_of(request) not in (None, home) or not caller.may_read(home):
            continue
        if collection.name == OVERVIEWS:  # private to nobody by design, with or without tokens
            continue
        ids = []
        for version in log.view.memories(collection):
            if version and _is_unowned(version):
                is_free = _is_key_free(log.view, version, request.user)
                if is_free:
                    ids.append(version.content.id)
                _count(response, collection, version, is_free)
            await pacer.yield_if_due()
        if not request.dry_run:
            await _give_all(log, ids, request.user, caller)
    return response


def _is_unowned(version: Version) -> bool:
    """Say whether a memory is private to nobody.

    What was derived from a memory that became private has been withdrawn, and stays so.
    """
    is_withdrawn = version.row.memory.deleted and bool(version.content.derived_by)
    return owner_of(version.content) == "" and not is_withdrawn


def _is_key_free(view: View, version: Version, user: str) -> bool:
    key = version.content.key
    return not (key and user and view.by_key(version.collection, key, user))


def _count(into: AdoptResponse, collection: Collection, version: Version, is_free: bool) -> None:
    if is_internal(collection.name) or version.row.memory.deleted:
        return
    if is_free:
        into.adopted += 1
    else:
        into.skipped += 1


async def _give_all(log: Log, ids: list[int], user: str, caller: Caller) -> None:
    pacer = Pacer()
    for start in range(0, len(ids), IDS_PER_WRITE):
        async with log.transaction(caller.user) as transaction:
            for memory_id in ids[start : start + IDS_PER_WRITE]:
                version = transaction.latest(memory_id)
                if version and _is_unowned(version) and _is_key_free(transaction, version, user):
                    _give(transaction, version, user)
                await pacer.yield_if_due()
        await log.commit()


def _give(transaction: Transaction, version: Version, user: str) -> None:
    """Store a version that has the user as its author.

    A deleted memory is given too, so that it can be undone and is not captured again.
    """
    content = copy(version.content)
    content.author = user
    given = transaction.put_next(version, content)
    if version.row.memory.deleted:
        transaction.delete(given, archived=version.row.memory.archived)
