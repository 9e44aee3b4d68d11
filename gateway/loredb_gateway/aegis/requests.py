"""From a request's JSON object to its message, where the protocol departs from the plain mapping.

`delete` stands for three RPCs, and `insert` takes one record's fields as well as a list.
"""

from typing import Any

from loredb.model import limits
from loredb.model.errors import Code, LoreError, invalid, refused
from loredb.model.memories import SET_BY_SERVER
from loredb.rpc.methods import PUBLIC, Method
from loredb.v1.memory_pb2 import InsertRequest, UpdateRequest
from loredb.v1.record_pb2 import SCOPE_RO, Filter, Memory
from loredb_gateway.aegis.leniency import LenientDecoder
from loredb_gateway.aegis.strictness import check_strictly
from loredb_gateway.json.parsing import Json
from loredb_gateway.json.requests import Decoder

# What a client may put in every request, whatever its operation.
_ENVELOPE = (
    "operation",
    "token",
    "request_id",
    "traceparent",
    "tracestate",
    "strict_namespace",
    "agent_id",
    "namespace",
    "include_embeddings",
    "track_usage",
)
_DELETES = ("delete", "delete_matching", "erase")  # the RPCs that `delete` stands for
_FILTER_FIELDS = frozenset(Filter.DESCRIPTOR.fields_by_name) - {"collection"}
# Beside `records`, these are defaults for each record.
_BATCH_DEFAULTS = ("agent_id", "namespace", "session_id", "ttl_ms", "collection", "visibility")
_WITH_EMBEDDINGS = {name for name, method in PUBLIC.items() if method.takes("include_embeddings")}
_AS_JSON = {name for name, method in PUBLIC.items() if method.takes("as_json")}


def _decoder(method: Method) -> Decoder:
    if method.gateway.lenient:
        return LenientDecoder(method.request, skip={"records"} if method.name == "insert" else ())
    if not method.strict:
        return Decoder(method.request)
    skip = {key for key in _ENVELOPE if not method.takes(key)}
    if method.name in _DELETES:
        skip.add("erase")
    return Decoder(method.request, skip, strict=True)


_DECODERS = {name: _decoder(method) for name, method in PUBLIC.items()}
_RECORD = LenientDecoder(Memory, skip=SET_BY_SERVER)
# For an update that shares or destroys. AegisDB has none, so no client relies on leniency there.
_EXACT_UPDATE = Decoder(UpdateRequest)


def operation_of(named: str, body: Json) -> str:
    """Give the RPC that a request for the named operation means."""
    if named != "delete":
        return named
    if body.get("erase") is True:
        return "erase"
    if "id" in body or ("key" in body and _FILTER_FIELDS.isdisjoint(body)):
        return "delete"
    return "delete_matching"


def decode_request(operation: str, body: Json) -> Any:
    """Give the request message of an operation."""
    method = PUBLIC[operation]
    _refuse_typed_facts(body)
    if type(body.get("filter")) is dict:
        raise invalid("filter", "in JSON, a filter's fields stand beside the others")
    if method.strict:
        check_strictly(method, body)
    if operation in _DELETES:
        erase = body.get("erase")
        if erase is not None and erase is not (operation == "erase"):
            raise invalid("erase", "must be true or false, and is a field of delete alone")
    if body.get("dry_run") and method.scope != SCOPE_RO and not method.takes("dry_run"):
        raise invalid("dry_run", f"is not a field of {operation}, which would be carried out")

    decode = _DECODERS[operation]
    if operation == "update" and (body.get("visibility") or body.get("trim_history")):
        decode = _EXACT_UPDATE
    defaults = {"include_embeddings": True} if operation in _WITH_EMBEDDINGS else {}
    request = decode(body, **defaults)
    if operation in _AS_JSON:
        request.as_json = True
    if operation == "insert":
        if type(body.get("records")) is list:
            _add_batch(request, body)
        else:
            request.records.add(**_RECORD.fields(body, {}))
    return request


def _add_batch(request: InsertRequest, body: Json) -> None:
    """Add each of the body's `records` to an insert."""
    records = body["records"]
    if len(records) > limits.MAX_BATCH:
        raise invalid("records", f"must hold 1 to {limits.MAX_BATCH} records")
    _RECORD.check_spelling(body)
    defaults = _RECORD.fields({key: body.get(key) for key in _BATCH_DEFAULTS}, {})
    for position, record in enumerate(records):
        try:
            if type(record) is not dict:
                raise LoreError(Code.INVALID_REQUEST, "must be an object")
            _refuse_typed_facts(record)
            request.records.add(**_RECORD.fields(record, defaults.copy()))
        except LoreError as error:
            raise error.within(f"records[{position}]") from None


def _refuse_typed_facts(body: Json) -> None:
    """Refuse the fields of AegisDB's typed facts, rather than seem to have honoured them."""
    for field in ("fact", "pattern", "subsume"):
        if field in body and body[field] is not None and body[field] is not False:
            raise refused(Code.NOT_READY, field, "LoreDB has no typed facts")
