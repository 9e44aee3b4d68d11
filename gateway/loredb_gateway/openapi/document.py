"""The OpenAPI 3.1 document: a path for each RPC, with the envelope that `aegis/` puts round it."""

from typing import Any

from loredb.model.errors import STATUS, Code
from loredb.rpc.methods import PUBLIC, Method
from loredb.v1.record_pb2 import SCOPE_OPEN, Memory, Scope
from loredb_gateway.json.parsing import Json
from loredb_gateway.openapi.schemas import Schemas, described, reference

_INTRODUCTION = """\
Long-term memory for AI agents. Each operation is a POST of one JSON object.

Times are Unix milliseconds, and sizes of text are UTF-8 bytes. The namespace is `agent_id`; \
without it, a call covers every namespace that the token is granted. A later release may add \
fields to a reply, and values to an enum. The descriptions are the comments of the .proto files, \
so they name operations as gRPC does: `ListMemories` is `/v1/list_memories`."""
_STRICT = "An unknown field, or a value of the wrong type, is refused."
# What the JSON ports add to an RPC's meaning.
_OVER_HTTP = {
    "insert": "Send one record's fields, or `records`. Beside `records`, `agent_id`, "
    "`session_id`, `ttl_ms`, `collection` and `visibility` are defaults for each of them.",
    "delete": "Give `id` or `key`: with neither, this is `delete_matching`.",
}
_EVENTS = (
    "Server-sent events. The data of each is a ChangesResponse, and its id is its `position`. "
    "A failure is the last, with the type `error` and a Failure as its data."
)
_REQUEST_ID = {"type": "string", "description": "The request's X-Request-Id, if it had one."}


def describe_api(comments: dict[str, str]) -> Json:
    """Make the document. `comments` are those of the .proto files, by full name."""
    schemas = Schemas(comments)
    paths = {
        f"/v1/{name}": {"post": _operation(method, schemas, comments)}
        for name, method in PUBLIC.items()
    }
    _reshape_insert(schemas)
    schemas.by_name["StatsResponse"]["required"].remove("tenants")  # when none has a limit
    paths["/v1/ping"]["get"] = _as_a_get(paths["/v1/ping"]["post"], [])
    watch = paths["/v1/watch"]
    watch["post"]["parameters"].append(_header("Last-Event-ID", "In place of `after`."))
    watch["get"] = _as_a_get(watch["post"], _watch_query(schemas))
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "LoreDB",
            "version": "v1",
            "description": _INTRODUCTION,
            "license": {"name": "MIT", "identifier": "MIT"},
        },
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {
                "token": {
                    "type": "http",
                    "scheme": "bearer",
                    "description": "A server that has no tokens needs none.",
                }
            },
            "parameters": {
                "RequestId": _header("X-Request-Id", "Names the request in its reply and the logs.")
            },
            "responses": {"Failure": _failure_response()},
            "schemas": dict(sorted((schemas.by_name | _failure_schemas()).items())),
        },
    }


def _operation(method: Method, schemas: Schemas, comments: dict[str, str]) -> Json:
    notes = [comments.get(f"{method.service}.{method.rpc}"), _OVER_HTTP.get(method.name)]
    if method.strict:
        notes.append(_STRICT)
    operation: Json = {"operationId": method.name, "tags": [method.service.rpartition(".")[2]]}
    if method.scope == SCOPE_OPEN:
        operation["security"] = []
    else:
        scope = Scope.Name(method.scope).removeprefix("SCOPE_").lower()
        notes.append(f"It needs the scope `{scope}`.")

    reply = _in_its_envelope(method.response.DESCRIPTOR, schemas)
    success = {"description": "It was done.", "content": _json(reply)}
    if method.streams:
        events = {"text/event-stream": {"schema": {"type": "string"}}}
        success = {"description": _EVENTS, "content": events}
    request = schemas.request(method.request.DESCRIPTOR)
    return described(operation, *notes) | {
        "parameters": [{"$ref": "#/components/parameters/RequestId"}],
        "requestBody": {"content": _json(request)},
        "responses": {"200": success, "default": {"$ref": "#/components/responses/Failure"}},
    }


def _in_its_envelope(response: Any, schemas: Schemas) -> Json:
    """Refer to a response that also has the keys of every successful reply."""
    named = schemas.reply(response)
    schema = schemas.by_name[response.name]
    if "ok" not in schema["properties"]:  # two RPCs may share a response
        ok = {"type": "boolean", "description": "Always true."}
        schema["properties"] = {"ok": ok, **schema["properties"], "request_id": _REQUEST_ID}
        schema["required"].insert(0, "ok")
    return named


def _reshape_insert(schemas: Schemas) -> None:
    """Let an insert be one record's fields, and its reply be a record, records or ids."""
    schemas.by_name["InsertRequest"]["properties"] |= schemas.request_properties(Memory.DESCRIPTOR)
    reply = schemas.by_name["InsertResponse"]
    reply["required"] = ["ok"]
    reply["properties"] |= {
        "record": described(reference("Memory"), "In place of `records`, if none were sent."),
        "count": {"type": "integer", "description": "How many `records` or `ids` there are."},
    }


def _as_a_get(post: Json, query: list[Json]) -> Json:
    """Describe the same operation for a client that sends no body."""
    get = {key: value for key, value in post.items() if key != "requestBody"}
    get["operationId"] += "_by_get"
    get["parameters"] = [*post["parameters"], *query]
    return get


def _watch_query(schemas: Schemas) -> list[Json]:
    """List a watch's fields that a URL can hold: `since`, `tags`, and those that are text."""
    return [
        {"name": name, "in": "query", "schema": schema}
        for name, schema in schemas.by_name["ChangesRequest"]["properties"].items()
        if name in ("since", "tags") or schema.get("type", "string") == "string"
    ]


def _failure_response() -> Json:
    rows = [f"| `{code}` | {status.http} |" for code, status in STATUS.items()]
    summary = (
        "The request was refused, and nothing was stored. The exceptions are `UNAVAILABLE` and "
        "`INTERNAL`, after which a write may have happened."
    )
    description = "\n".join([summary, "", "| Code | Status |", "|---|---|", *rows])
    return {"description": description, "content": _json(reference("Failure"))}


def _failure_schemas() -> Json:
    message = {"type": "string", "description": "It starts with the field at fault, if one is."}
    ok = {"type": "boolean", "description": "Always false."}
    return {
        "ErrorCode": {"type": "string", "enum": list(Code)},
        "Error": {
            "type": "object",
            "properties": {"code": reference("ErrorCode"), "message": message},
            "required": ["code", "message"],
        },
        "Failure": {
            "type": "object",
            "properties": {"ok": ok, "error": reference("Error"), "request_id": _REQUEST_ID},
            "required": ["ok", "error"],
        },
    }


def _header(name: str, description: str) -> Json:
    return {"name": name, "in": "header", "description": description, "schema": {"type": "string"}}


def _json(schema: Json) -> Json:
    return {"application/json": {"schema": schema}}
