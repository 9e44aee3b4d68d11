"""`export` and `ingest`: reading a namespace out page by page, and checking what comes in."""

from collections.abc import Sequence

from loredb.internal import storage_pb2 as st
from loredb.model import limits
from loredb.model.access import Caller
from loredb.model.errors import Code, LoreError, invalid
from loredb.rpc.interfaces import StorageService
from loredb.runtime.tasks import Pacer
from loredb.v1 import memory_pb2 as api
from loredb.v1.ingest_pb2 import IngestItem, IngestRequest, IngestResponse
from loredb.v1.record_pb2 import MEMORY_TYPE_WORKING, Filter, Memory
from loredb_query.api import validation as rules

DEFAULT_EXPORT_LIMIT = 100
FULL_PAGE_BYTES = 4 * limits.MIB


async def export(
    storage: StorageService, request: api.ExportRequest, caller: Caller
) -> api.ExportResponse:
    """Give the next page of a collection's memories, in the order of their ids."""
    limit = min(request.limit or DEFAULT_EXPORT_LIMIT, limits.MAX_BATCH)
    namespace = request.namespace
    where = Filter(collection=request.collection)
    scan = st.ScanRequest(
        namespace=namespace,
        filter=where,
        after_id=request.after_id,
        limit=limit + 1,
        with_deleted=request.history,
    )
    found = await storage.scan(scan, caller)
    read = st.ReadRequest(
        namespace=namespace,
        exporting=not caller.system,
        locators=found.locators[:limit],
        include_embeddings=request.include_embeddings and not request.history,
        include_usage=request.history,
        max_bytes=request.max_bytes,
    )
    page = await storage.read(read, caller)
    response = api.ExportResponse(
        namespace=namespace,
        cursor=request.after_id,
        collections=found.collections,
        has_more=page.truncated or len(found.ids) > limit,
    )
    if request.history:
        is_whole = await _add_histories(storage, page.records, request, caller, response)
        response.has_more |= not is_whole
        if is_whole and found.ids and not page.truncated:
            response.cursor = found.ids[:limit][-1]  # also past those that retention has removed
    elif page.records:
        response.records.extend(page.records)
        response.cursor = page.records[-1].id
    response.count = len(response.records)
    return response


async def _add_histories(
    storage: StorageService,
    records: Sequence[Memory],
    request: api.ExportRequest,
    caller: Caller,
    into: api.ExportResponse,
) -> bool:
    """Add the versions of each record while the page has room, and say whether all went in."""
    room_bytes = min(request.max_bytes or FULL_PAGE_BYTES, FULL_PAGE_BYTES)
    room_edges = limits.MAX_PAGE_EDGES
    for record in records:
        if into.HasField("history_cursor"):
            return False
        ask = api.HistoryRequest(
            namespace=request.namespace,
            collection=request.collection,
            id=record.id,
            include_embeddings=request.include_embeddings,
            max_bytes=request.max_bytes,
        )
        try:
            history = await storage.history(ask, caller)
        except LoreError as error:
            if error.code is not Code.NOT_FOUND:  # else erased or made private meanwhile
                raise
            continue
        room_bytes -= history.ByteSize()
        room_edges -= sum(len(version.relationships) for version in history.versions)
        if into.records and min(room_bytes, room_edges) < 0:
            return False
        history.versions[-1].recall_count = record.recall_count
        history.versions[-1].last_recalled = record.last_recalled
        into.records.extend(history.versions)
        into.cursor = record.id
        if history.HasField("cursor"):
            into.history_cursor = history.cursor
    return True


async def ingest(
    storage: StorageService, request: IngestRequest, caller: Caller, max_payload: int
) -> IngestResponse:
    """Pass the valid items to storage, and refuse each of the others with its reason."""
    if not 0 < len(request.items) <= limits.MAX_BATCH:
        raise invalid("items", f"must hold 1 to {limits.MAX_BATCH} items")
    rules.check_namespace(request.namespace, caller)
    valid = IngestRequest(namespace=request.namespace, dry_run=request.dry_run)
    reasons = []  # for each item: why it is refused, or nothing
    pacer = Pacer()
    for item in request.items:
        try:
            await _check(item, caller, max_payload, pacer)
            valid.items.append(item)
            reasons.append("")
        except LoreError as error:
            reasons.append(error.message)
        await pacer.yield_if_due()
    stored = iter((await storage.ingest(valid, caller)).results)
    return IngestResponse(
        results=[
            IngestResponse.Result(outcome="refused", reason=reason) if reason else next(stored)
            for reason in reasons
        ]
    )


async def _check(item: IngestItem, caller: Caller, max_payload: int, pacer: Pacer) -> None:
    if not (item.origin and item.steps and item.steps[0].HasField("content")):
        raise invalid("origin", "is required, and so is content as the first step")
    rules.check_size("origin", item.origin, limits.MAX_KEY_BYTES)
    rules.check_label("collection", item.collection)
    rules.check_count("steps", item.steps, limits.MAX_STEPS)
    if item.HasField("mirror"):
        _check_mirror(item)
    for step in item.steps:
        rules.check_label("kind", step.link.kind)
        rules.check_label("editor", step.editor, limits.MAX_NAME_BYTES)
        for name in ("occurred_at", "ended_at"):
            rules.check_number(name, getattr(step.link, name), limits.MIN_TIME, limits.MAX_TIME)
        if step.HasField("content"):
            content = step.content
            if content.type == MEMORY_TYPE_WORKING:
                raise invalid("type", "must be episodic, semantic or procedural")
            rules.check_new_memory(content, caller, max_payload)
            for name in ("author", "rewritten_by"):
                rules.check_label(name, getattr(content, name), limits.MAX_NAME_BYTES)
            for name in ("created", "expires_at", "last_recalled"):
                rules.check_number(name, getattr(content, name), 0, limits.MAX_TIME)
        elif not (step.delete or step.link.origin):
            raise invalid("steps", "each needs content, a link with an origin, or delete")
        await pacer.yield_if_due()


def _check_mirror(item: IngestItem) -> None:
    if not all(step.HasField("link") for step in item.steps[1:]):
        raise invalid("steps", "with mirror, only links may follow the content")
    rules.check_size("surroundings", item.mirror.surroundings, limits.MAX_QUERY_BYTES)
    rules.check_count("former_origins", item.mirror.former_origins, limits.MAX_FORMER_ORIGINS)
    for origin in item.mirror.former_origins:
        rules.check_size("former_origins", origin, limits.MAX_KEY_BYTES)
