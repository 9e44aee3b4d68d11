"""Reading a JSON request into its envelope and its message.

It is pure work, so a request that would hold up the event loop is read in a worker process.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from google.protobuf.message import Message

from loredb.model import limits
from loredb.model.access import Caller
from loredb.model.errors import invalid
from loredb.rpc import methods
from loredb.runtime.worker import Worker
from loredb_gateway.aegis.requests import decode_request, operation_of
from loredb_gateway.json.parsing import Json, parse_object

# A request within both of these is read in about 30 ms at most.
MAX_LIGHT_BYTES = limits.MIB
MAX_LIGHT_OBJECTS = 2500


@dataclass(slots=True)
class Call:
    """A request that has been read. Its faults wait, as one in the token is reported first."""

    named_operation: str
    operation: str  # the RPC that it means, as `delete` stands for three
    token: str | None
    namespace: str | None
    request_id: str | None
    asks_for_id: bool  # its `request_id` is true, so the reply gives the one that the server chose
    trace_headers: Json
    strict_namespace: bool  # a token's only namespace may not override the request's
    deadline_ms: float | None
    is_batch: bool
    empty_namespace: str  # the first `agent_id` that is empty, by its path, if any
    decoded: Message | Exception | None  # None if no RPC stands behind the operation

    def message(self, caller: Caller | None = None) -> Message:
        """Give the request message, or raise what is wrong with it."""
        if self.empty_namespace and caller and caller.admin:
            raise invalid(self.empty_namespace, f"must be 1 to {limits.MAX_NAME_BYTES} bytes")
        if isinstance(self.decoded, Exception):
            raise self.decoded
        assert self.decoded is not None
        return self.decoded


async def read_call(worker: Worker, text: bytes, defaults: Json, overrides: Json) -> Call:
    """Read a request, with fields from outside its text. It raises if that is no JSON object."""
    if len(text) > MAX_LIGHT_BYTES or text.count(b"{") > MAX_LIGHT_OBJECTS:
        return await worker.run(_parse_call, text, defaults, overrides)
    return _parse_call(text, defaults, overrides)


def _parse_call(text: bytes, defaults: Json, overrides: Json) -> Call:
    return call_of(defaults | parse_object(text) | overrides)


def call_of(body: Json) -> Call:
    """Read a request that has been parsed."""
    named_operation = _text(body, "operation") or ""
    operation = operation_of(named_operation, body)
    decoded: Message | Exception | None = None
    if operation in methods.PUBLIC:
        try:
            decoded = decode_request(operation, body)
        except Exception as error:
            decoded = error
    deadline_ms = body.get("deadline_ms")
    return Call(
        named_operation=named_operation,
        operation=operation,
        token=_text(body, "token"),
        namespace=_text(body, "agent_id") or _text(body, "namespace"),
        request_id=_text(body, "request_id"),
        asks_for_id=body.get("request_id") is True,
        trace_headers=trace_headers_in(body) if "traceparent" in body else {},
        strict_namespace=body.get("strict_namespace") is True,
        deadline_ms=deadline_ms if type(deadline_ms) in (int, float) else None,
        is_batch=type(body.get("records")) is list,
        empty_namespace=_empty_namespace(body) if operation in ("insert", "export") else "",
        decoded=decoded,
    )


def trace_headers_in(fields: Mapping[str, object]) -> Json:
    """Pick W3C's trace context out of a request's fields or headers."""
    return {name: fields[name] for name in ("traceparent", "tracestate") if name in fields}


def _empty_namespace(body: Json) -> str:
    """Name the first `agent_id` that is empty, which from an admin is taken for a slip."""
    if body.get("agent_id") == "":
        return "agent_id"
    records = body.get("records")
    if type(records) is list:
        for position, record in enumerate(records):
            if type(record) is dict and record.get("agent_id") == "":
                return f"records[{position}].agent_id"
    return ""


def _text(body: Json, key: str) -> str | None:
    value = body.get(key)
    return value if type(value) is str else None
