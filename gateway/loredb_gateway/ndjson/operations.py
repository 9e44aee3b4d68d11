"""A JSON request in, a JSON reply out: the envelope, and what is particular to AegisDB."""

import logging
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from loredb import limits, methods
from loredb.access import Caller
from loredb.errors import Code, LoreError, internal, invalid, refused
from loredb.memories import SET_BY_SERVER
from loredb.methods import Method
from loredb.telemetry import begin_request
from loredb.v1.memory_pb2 import InsertRequest
from loredb.v1.record_pb2 import Filter, Memory
from loredb_gateway.counters import BUCKET_NAMES
from loredb_gateway.deadline import late_answer, within_deadline
from loredb_gateway.gateway import Gateway
from loredb_gateway.ndjson.parsing import Json
from loredb_gateway.ndjson.replies import record_json, to_json
from loredb_gateway.ndjson.requests import Decoder
from loredb_gateway.ndjson.strictness import ENVELOPE, check_strictly

# In AegisDB's operations, one of its fields counts as absent if it has the wrong JSON type.
_LENIENT = frozenset(
    """namespace include_embeddings id as_of type data tags importance confidence embedding
    embeddings ttl_ms session_id match start_time end_time max_importance query top_k offset
    min_score half_life_ms order track_usage explain working_id to_type from_id to_id kind kinds
    depth direction after_id limit""".split()  # noqa: SIM905
)
_LENIENT_OPERATIONS = frozenset(
    "get history update count search promote relate traverse export".split()  # noqa: SIM905
)
_DELETES = ("delete", "delete_matching", "erase")  # `erase` chooses among them


def _decoder(method: Method) -> Decoder:
    if not method.strict:
        return Decoder(method.request, _LENIENT if method.name in _LENIENT_OPERATIONS else ())
    skip = ENVELOPE.difference(method.request.DESCRIPTOR.fields_by_name)
    if method.name in _DELETES:
        skip |= {"erase"}
    return Decoder(method.request, skip=skip, strict=True)


_DECODERS = {name: _decoder(method) for name, method in methods.PUBLIC.items() if name != "insert"}
_RECORD = Decoder(Memory, _LENIENT, skip=SET_BY_SERVER)
_INSERT = Decoder(InsertRequest, _LENIENT, skip={"records"})
_FILTERS = frozenset(Filter.DESCRIPTOR.fields_by_name) - {"collection"}
_BATCH_DEFAULTS = ("agent_id", "namespace", "session_id", "ttl_ms", "collection", "visibility")
_WITH_EMBEDDINGS = {
    name
    for name, method in methods.PUBLIC.items()
    if "include_embeddings" in method.request.DESCRIPTOR.fields_by_name
}

# AegisDB's operations that no RPC stands behind. There are no typed facts to list.
_FIXED_REPLIES: dict[str, Json] = {
    "predicates": {"predicates": [], "total": 0, "enforced": False},
}
OPERATIONS = methods.PUBLIC | {
    name: replace(methods.PUBLIC["count"], name=name) for name in _FIXED_REPLIES
}

log = logging.getLogger(__name__)


def failure(error: LoreError) -> Json:
    # On this protocol the namespace goes by another name.
    message = error.message.replace("namespace: ", "agent_id: ", 1)
    if error.field.rpartition(".")[2] != "namespace":
        message = error.message
    return {"ok": False, "error": {"code": error.code.value, "message": message}}


async def answer(gateway: Gateway, body: Json, pin: bool) -> Json:
    """Never raises. `pin` lets a one-namespace token override the request's `agent_id`."""
    started, code = begin_request(body.get("request_id")), None
    operation = _text(body, "operation") or ""
    try:
        work = _run(gateway, operation, body, pin)
        if operation == "recall":
            done = await within_deadline(body.get("deadline_ms"), work) or to_json(late_answer())
        else:
            done = await work
        reply = {"ok": True} | done
    except Exception as error:
        code, reply = _failed(operation, error)
    gateway.counters.count_request(operation, started, code)
    return _marked(reply, body)


async def stream(gateway: Gateway, body: Json, pin: bool) -> AsyncGenerator[Json, None]:
    """`answer`, for `watch`. It ends only after a failure."""
    started = begin_request(body.get("request_id"))
    namespace, pin = _namespace(body), pin and body.get("strict_namespace") is not True
    responses = gateway.watch(
        _text(body, "token"), namespace, lambda: _DECODERS["watch"](body), pin
    )
    try:
        async with aclosing(responses):
            async for response in responses:
                yield _marked({"ok": True} | to_json(response), body)
    except Exception as error:
        code, reply = _failed("watch", error)
        gateway.counters.count_request("watch", started, code)
        await gateway.turns.take(None)
        yield _marked(reply, body)


def _failed(operation: str, error: Exception) -> tuple[Code, Json]:
    if not isinstance(error, LoreError):
        log.error("%s failed", operation, exc_info=error)
        error = internal()
    elif error.code is Code.INTERNAL:
        log.error("%s failed: %s", operation, error)
    return error.code, failure(error)


def _marked(reply: Json, body: Json) -> Json:
    if (request_id := _text(body, "request_id")) is not None:
        reply["request_id"] = request_id
    return reply


def _namespace(body: Json) -> str | None:
    return _text(body, "agent_id") or _text(body, "namespace")


async def _run(gateway: Gateway, operation: str, body: Json, pin: bool) -> Json:
    if operation == "delete" and body.get("erase") is True:
        operation = "erase"
    elif operation == "delete" and "id" not in body:
        by_key = "key" in body and _FILTERS.isdisjoint(body)
        operation = "delete" if by_key else "delete_matching"
    try:
        if (method := OPERATIONS.get(operation)) is None:
            raise invalid("operation", f"must be one of {', '.join(sorted(OPERATIONS))}")
        if method.streams:
            raise invalid("operation", "is a stream, which cannot be had here: use changes")
        if operation == "ping":
            await gateway.turns.take("ping")
            return to_json(await gateway.ping())
        caller = await gateway.keyring.authenticate(_text(body, "token"))
    except LoreError:
        await gateway.turns.take(None)  # all who are refused share one turn
        raise

    namespace = _namespace(body)
    if operation not in methods.PUBLIC:
        await gateway.admit(method, caller, namespace)
        return _FIXED_REPLIES[operation]

    pin = pin and body.get("strict_namespace") is not True
    response = await gateway.call(
        method, caller, namespace, lambda: decode_request(operation, body, caller), pin
    )
    if operation == "insert" and type(body.get("records")) is not list:
        return {"record": record_json(response.records[0])}
    reply = to_json(response)
    if operation == "insert":
        reply["count"] = len(response.records)
    elif operation == "stats":
        _tidy_stats(reply)
    return reply


def decode_request(operation: str, body: Json, caller: Caller) -> Any:
    _refuse_typed_facts(body)
    if type(body.get("filter")) is dict:
        raise invalid("filter", "in JSON, a filter's fields stand beside the others")
    if operation in ("insert", "export"):
        _refuse_empty_namespace(body, caller)
    if methods.PUBLIC[operation].strict:
        check_strictly(operation, body)
    erase = body.get("erase")
    if operation in _DELETES and erase is not None and erase is not (operation == "erase"):
        raise invalid("erase", "must be true or false, and is a field of delete alone")
    defaults = {"include_embeddings": True} if operation in _WITH_EMBEDDINGS else {}
    if operation != "insert":
        return _DECODERS[operation](body, **defaults)

    request = _INSERT(body, **defaults)
    if type(records := body.get("records")) is not list:
        request.records.add(**_RECORD.fields(body, {}))
        return request
    if len(records) > limits.MAX_BATCH:
        raise invalid("records", f"must hold 1 to {limits.MAX_BATCH} records")
    shared = _RECORD.fields({key: body.get(key) for key in _BATCH_DEFAULTS}, {})
    for position, record in enumerate(records):
        try:
            if type(record) is not dict:
                raise LoreError(Code.INVALID_REQUEST, "must be an object")
            _refuse_typed_facts(record)
            _refuse_empty_namespace(record, caller)
            request.records.add(**_RECORD.fields(record, shared.copy()))
        except LoreError as error:
            raise error.within(f"records[{position}]") from None
    return request


def _refuse_empty_namespace(body: Json, caller: Caller) -> None:
    if caller.admin and body.get("agent_id") == "":
        raise invalid("agent_id", f"must be 1 to {limits.MAX_NAME_BYTES} bytes")


def _refuse_typed_facts(body: Json) -> None:
    for field in ("fact", "pattern", "subsume"):
        if field in body and body[field] is not None and body[field] is not False:
            raise refused(Code.NOT_READY, field, "LoreDB has no typed facts")


def _tidy_stats(reply: Json) -> None:
    if "tenant_limits" not in reply:
        del reply["tenants"]
    if latency := reply["metrics"].get("recall_latency"):
        latency["buckets"] = {name: latency["buckets"][name] for name in BUCKET_NAMES}


def _text(body: Json, key: str) -> str | None:
    value = body.get(key)
    return value if type(value) is str else None
