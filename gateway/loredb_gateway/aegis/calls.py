"""Reading a JSON request: its envelope, its message, and what is particular to AegisDB.

It is pure work, so a request that would hold up the event loop is read in a worker process.
"""

from dataclasses import dataclass
from typing import Any

from google.protobuf.message import Message

from loredb.model import limits
from loredb.model.access import Caller
from loredb.model.errors import Code, LoreError, invalid, refused
from loredb.model.memories import SET_BY_SERVER
from loredb.rpc import methods
from loredb.rpc.methods import Method
from loredb.runtime.worker import Worker
from loredb.v1.memory_pb2 import InsertRequest, UpdateRequest
from loredb.v1.record_pb2 import SCOPE_RO, Filter, Memory
from loredb_gateway.aegis.strictness import ENVELOPE, check_strictly
from loredb_gateway.json.parsing import Json, parse_object
from loredb_gateway.json.requests import Decoder

# A request within both of these is read in about 30 ms at most.
MAX_LIGHT_BYTES = limits.MIB
MAX_LIGHT_OBJECTS = 2500

# In AegisDB's operations, one of its fields counts as absent if it has the wrong JSON type.
_LENIENT = frozenset(
    """namespace include_embeddings id as_of type data tags importance confidence embedding
    embeddings ttl_ms session_id match start_time end_time max_importance query top_k offset
    min_score half_life_ms order track_usage explain working_id to_type from_id to_id kind kinds
    depth direction after_id limit""".split()  # noqa: SIM905
)
_DELETES = ("delete", "delete_matching", "erase")  # `erase` chooses among them


def _decoder(method: Method) -> Decoder:
    if not method.strict:
        return Decoder(method.request, _LENIENT if method.gateway.lenient else ())
    skip = ENVELOPE.difference(method.request.DESCRIPTOR.fields_by_name)
    if method.name in _DELETES:
        skip |= {"erase"}
    return Decoder(method.request, skip=skip, strict=True)


_DECODERS = {name: _decoder(method) for name, method in methods.PUBLIC.items() if name != "insert"}
_EXACT_UPDATE = Decoder(UpdateRequest)  # for one that shares or destroys: AegisDB has none
_RECORD = Decoder(Memory, _LENIENT, skip=SET_BY_SERVER)
_INSERT = Decoder(InsertRequest, _LENIENT, skip={"records"})
_FILTERS = frozenset(Filter.DESCRIPTOR.fields_by_name) - {"collection"}
_BATCH_DEFAULTS = ("agent_id", "namespace", "session_id", "ttl_ms", "collection", "visibility")
_WRITES_WITH_NO_DRY_RUN = {
    name
    for name, method in methods.PUBLIC.items()
    if method.scope != SCOPE_RO and "dry_run" not in method.request.DESCRIPTOR.fields_by_name
}
_WITH_EMBEDDINGS = {
    name
    for name, method in methods.PUBLIC.items()
    if "include_embeddings" in method.request.DESCRIPTOR.fields_by_name
}


@dataclass(slots=True)
class Call:
    """A request that has been read. Its faults wait, as one in the token is reported first."""

    named_operation: str
    operation: str  # the same, but that `delete` stands for three
    token: str | None
    namespace: str | None
    request_id: str | None
    strict_namespace: bool
    deadline_ms: float | None
    is_batch: bool
    empty_namespace: str  # the field that names one, if any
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
        return await worker.run(_call_in, text, defaults, overrides)
    return _call_in(text, defaults, overrides)


def _call_in(text: bytes, defaults: Json, overrides: Json) -> Call:
    return call_of(defaults | parse_object(text) | overrides)


def call_of(body: Json) -> Call:
    """Read a request that has been parsed."""
    operation = _operation_of(body)
    decoded: Message | Exception | None = None
    if operation in methods.PUBLIC:
        try:
            decoded = decode_request(operation, body)
        except Exception as error:
            decoded = error
    deadline_ms = body.get("deadline_ms")
    return Call(
        named_operation=_text(body, "operation") or "",
        operation=operation,
        token=_text(body, "token"),
        namespace=_text(body, "agent_id") or _text(body, "namespace"),
        request_id=_text(body, "request_id"),
        strict_namespace=body.get("strict_namespace") is True,
        deadline_ms=deadline_ms if type(deadline_ms) in (int, float) else None,
        is_batch=type(body.get("records")) is list,
        empty_namespace=_empty_namespace(body) if operation in ("insert", "export") else "",
        decoded=decoded,
    )


def _operation_of(body: Json) -> str:
    operation = _text(body, "operation") or ""
    if operation == "delete" and body.get("erase") is True:
        return "erase"
    if operation == "delete" and "id" not in body:
        by_key = "key" in body and _FILTERS.isdisjoint(body)
        return "delete" if by_key else "delete_matching"
    return operation


def decode_request(operation: str, body: Json) -> Any:
    """Give the request message of an operation."""
    _refuse_typed_facts(body)
    if type(body.get("filter")) is dict:
        raise invalid("filter", "in JSON, a filter's fields stand beside the others")
    if methods.PUBLIC[operation].strict:
        check_strictly(operation, body)
    erase = body.get("erase")
    if operation in _DELETES and erase is not None and erase is not (operation == "erase"):
        raise invalid("erase", "must be true or false, and is a field of delete alone")
    defaults = {"include_embeddings": True} if operation in _WITH_EMBEDDINGS else {}
    if body.get("dry_run") and operation in _WRITES_WITH_NO_DRY_RUN:
        raise invalid("dry_run", f"is not a field of {operation}, which would be carried out")
    if operation == "update" and (body.get("visibility") or body.get("trim_history")):
        return _EXACT_UPDATE(body, **defaults)
    if operation != "insert":
        return _DECODERS[operation](body, **defaults)

    request = _INSERT(body, **defaults)
    if type(records := body.get("records")) is not list:
        request.records.add(**_RECORD.fields(body, {}))
        return request
    if len(records) > limits.MAX_BATCH:
        raise invalid("records", f"must hold 1 to {limits.MAX_BATCH} records")
    _RECORD.check_spelling(body)
    shared = _RECORD.fields({key: body.get(key) for key in _BATCH_DEFAULTS}, {})
    for position, record in enumerate(records):
        try:
            if type(record) is not dict:
                raise LoreError(Code.INVALID_REQUEST, "must be an object")
            _refuse_typed_facts(record)
            request.records.add(**_RECORD.fields(record, shared.copy()))
        except LoreError as error:
            raise error.within(f"records[{position}]") from None
    return request


def _empty_namespace(body: Json) -> str:
    """Name the first `agent_id` that is empty, which from an admin is taken for a slip."""
    if body.get("agent_id") == "":
        return "agent_id"
    records = body.get("records")
    for position, record in enumerate(records if type(records) is list else ()):
        if type(record) is dict and record.get("agent_id") == "":
            return f"records[{position}].agent_id"
    return ""


def _refuse_typed_facts(body: Json) -> None:
    for field in ("fact", "pattern", "subsume"):
        if field in body and body[field] is not None and body[field] is not False:
            raise refused(Code.NOT_READY, field, "LoreDB has no typed facts")


def _text(body: Json, key: str) -> str | None:
    value = body.get(key)
    return value if type(value) is str else None
