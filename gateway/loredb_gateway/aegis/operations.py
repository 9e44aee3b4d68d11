"""Answering a JSON request that has been read."""

import logging
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import replace
from typing import TypeVar

from loredb.model.errors import Code, LoreError, internal, invalid
from loredb.rpc import methods
from loredb.rpc.telemetry import adopt_id, trace_request
from loredb.runtime.timeline import Timeline
from loredb.v1.memory_pb2 import InsertResponse
from loredb_gateway.aegis.calls import Call
from loredb_gateway.dispatch.counters import BUCKET_NAMES, label_of
from loredb_gateway.dispatch.deadline import late_answer, within_deadline
from loredb_gateway.dispatch.gateway import Gateway
from loredb_gateway.json.parsing import Json
from loredb_gateway.json.replies import records_json, reply_json, to_json

T = TypeVar("T")

# AegisDB's operations that no RPC stands behind. There are no typed facts to list.
_FIXED_REPLIES: dict[str, Json] = {
    "predicates": {"predicates": [], "total": 0, "enforced": False},
}
# Those are admitted as `count` is.
OPERATIONS = methods.PUBLIC | {
    name: replace(methods.PUBLIC["count"], name=name) for name in _FIXED_REPLIES
}

log = logging.getLogger(__name__)


def failure(error: LoreError) -> Json:
    """Give the reply that reports an error."""
    message = error.message
    if error.field.rpartition(".")[2] == "namespace":  # which has another name on this protocol
        message = message.replace("namespace: ", "agent_id: ", 1)
    return {"ok": False, "error": {"code": error.code.value, "message": message}}


async def answer(
    gateway: Gateway, call: Call, timeline: Timeline, deliver: Callable[[Json], T], token_wins: bool
) -> T:
    """Pass `deliver` the reply to a request, which reports any error, and give what that returns.

    The request is counted afterwards, so that its client need not wait for that. `token_wins` lets
    a one-namespace token override the request's `agent_id`.
    """
    if call.request_id:
        adopt_id(timeline, call.request_id)
    trace_request(timeline, "gateway", label_of(call.named_operation), call.trace_headers)
    code = None
    try:
        running = _run(gateway, call, token_wins and not call.strict_namespace)
        if call.operation == "recall":
            done = await within_deadline(call.deadline_ms, running) or to_json(late_answer())
        else:
            done = await running
        reply = {"ok": True} | done
    except Exception as error:
        code, reply = _failed(call.operation, error)
    delivered = deliver(_with_request_id(reply, call, timeline))
    gateway.counters.count_request(call.named_operation, timeline, code)
    return delivered


async def stream(
    gateway: Gateway, call: Call, timeline: Timeline, token_wins: bool
) -> AsyncGenerator[Json, None]:
    """Yield the replies to a `watch`, as `answer` would give them. Only a failure ends it."""
    adopt_id(timeline, call.request_id)
    token_wins = token_wins and not call.strict_namespace
    responses = gateway.watch(call.token, call.namespace, call.message, token_wins)
    try:
        async with aclosing(responses):
            async for response in responses:
                yield _with_request_id({"ok": True} | await reply_json(response), call, timeline)
    except Exception as error:
        code, reply = _failed("watch", error)
        gateway.counters.count_request("watch", timeline, code)
        await gateway.round_robin.wait_for_turn(None)
        yield _with_request_id(reply, call, timeline)


def _failed(operation: str, error: Exception) -> tuple[Code, Json]:
    """Give an error's code and reply, and log it if it is a fault of ours."""
    if not isinstance(error, LoreError):
        log.error("%s failed", operation, exc_info=error)
        error = internal()
    elif error.code is Code.INTERNAL:
        log.error("%s failed: %s", operation, error)
    return error.code, failure(error)


def _with_request_id(reply: Json, call: Call, timeline: Timeline) -> Json:
    if call.request_id is not None:
        reply["request_id"] = call.request_id
    elif call.asks_for_id:
        reply["request_id"] = timeline.request_id
    return reply


async def _run(gateway: Gateway, call: Call, token_wins: bool) -> Json:
    """Carry out a request, and give the fields of its reply."""
    operation = call.operation
    try:
        method = OPERATIONS.get(operation)
        if method is None:
            raise invalid("operation", f"must be one of {', '.join(sorted(OPERATIONS))}")
        if method.streams:
            raise invalid("operation", "is a stream, which cannot be had here: use changes")
        if operation == "ping":
            await gateway.round_robin.wait_for_turn("ping")
            return to_json(await gateway.ping())
        caller = await gateway.keyring.authenticate(call.token)
    except LoreError:
        await gateway.round_robin.wait_for_turn(None)  # all who are refused share one turn
        raise

    if operation not in methods.PUBLIC:
        await gateway.admit(method, caller, call.namespace)
        return _FIXED_REPLIES[operation]

    response = await gateway.call(
        method, caller, call.namespace, lambda: call.message(caller), token_wins
    )
    if operation == "insert":
        return await _insert_reply(response, call.is_batch)
    reply = await reply_json(response)
    if operation == "stats":
        _tidy_stats(reply)
    return reply


async def _insert_reply(response: InsertResponse, is_batch: bool) -> Json:
    """Give an insert's ids if it asked for no more, or else its record or records."""
    if ids := response.ids[:]:
        return {"ids": ids, "count": len(ids)}
    records = await records_json(response)
    if not is_batch:
        return {"record": records[0]}
    return {"records": records, "count": len(response.records_json or response.records)}


def _tidy_stats(reply: Json) -> None:
    """Leave out the tenants when none has a limit, and put the buckets in ascending order."""
    if "tenant_limits" not in reply:
        del reply["tenants"]
    if latency := reply["metrics"].get("recall_latency"):
        latency["buckets"] = {name: latency["buckets"][name] for name in BUCKET_NAMES}
