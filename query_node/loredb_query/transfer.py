"""`export` and `ingest`."""

from loredb import limits
from loredb.access import Caller
from loredb.errors import Code, LoreError, invalid
from loredb.interfaces import StorageService
from loredb.tasks import Pacer
from loredb.v1 import memory_pb2 as api
from loredb.v1 import storage_pb2 as st
from loredb.v1.ingest_pb2 import IngestItem, IngestRequest, IngestResponse
from loredb.v1.record_pb2 import MEMORY_TYPE_WORKING, Filter
from loredb_query import validation as rules

DEFAULT_EXPORT_LIMIT = 100
FULL_PAGE_BYTES = 4 * limits.MIB


async def export(
    storage: StorageService, request: api.ExportRequest, caller: Caller
) -> api.ExportResponse:
    limit, namespace = (
        min(request.limit or DEFAULT_EXPORT_LIMIT, limits.MAX_BATCH),
        request.namespace,
    )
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
    )
    page = await storage.read(read, caller)
    response = api.ExportResponse(
        namespace=namespace,
        cursor=request.after_id,
        collections=found.collections,
        has_more=page.truncated or len(found.ids) > limit,
    )
    size = 0
    for record in page.records:
        if size > FULL_PAGE_BYTES:
            response.has_more = True
            break
        versions = [record]
        if request.history:
            ask = api.HistoryRequest(
                namespace=namespace,
                collection=request.collection,
                id=record.id,
                include_embeddings=request.include_embeddings,
            )
            try:
                versions = (await storage.history(ask, caller)).versions[:]
            except LoreError as error:
                if error.code is not Code.NOT_FOUND:  # else erased or made private meanwhile
                    raise
                continue
            versions[-1].recall_count, versions[-1].last_recalled = (
                record.recall_count,
                record.last_recalled,
            )
            size += sum(version.ByteSize() for version in versions)
        response.records.extend(versions)
        response.cursor = record.id
    if request.history and found.ids and not (page.truncated or size > FULL_PAGE_BYTES):
        response.cursor = found.ids[:limit][-1]  # also past those that retention has removed
    response.count = len(response.records)
    return response


async def ingest(
    storage: StorageService, request: IngestRequest, caller: Caller, max_payload: int
) -> IngestResponse:
    if not 0 < len(request.items) <= limits.MAX_BATCH:
        raise invalid("items", f"must hold 1 to {limits.MAX_BATCH} items")
    rules.check_namespace(request.namespace, caller)
    valid, reasons, pacer = (
        IngestRequest(namespace=request.namespace, dry_run=request.dry_run),
        [],
        Pacer(),
    )
    for item in request.items:
        try:
            _check(item, caller, max_payload)
            valid.items.append(item)
            reasons.append("")
        except LoreError as error:
            reasons.append(error.message)
        await pacer.breathe()
    stored = iter((await storage.ingest(valid, caller)).results)
    return IngestResponse(
        results=[
            IngestResponse.Result(outcome="refused", reason=reason) if reason else next(stored)
            for reason in reasons
        ]
    )


def _check(item: IngestItem, caller: Caller, max_payload: int) -> None:
    if not (item.origin and item.steps and item.steps[0].HasField("content")):
        raise invalid("origin", "is required, and so is content as the first step")
    rules.check_size("origin", item.origin, limits.MAX_KEY_BYTES)
    rules.check_label("collection", item.collection)
    rules.check_count("steps", item.steps, limits.MAX_STEPS)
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
