"""The HTTP port: `POST /v1/OPERATION`, with NDJSON's requests and replies as bodies."""

import ssl
from collections.abc import Mapping
from contextlib import (
    AbstractAsyncContextManager,
)
from functools import partial

import orjson
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from loredb.model.errors import STATUS, Code, LoreError
from loredb.model.limits import KIB
from loredb.rpc.telemetry import ID_HEADER, begin_request
from loredb.runtime.timeline import Stage
from loredb_gateway.aegis.calls import MAX_LIGHT_BYTES, Call, call_of, read_call, trace_headers_in
from loredb_gateway.aegis.operations import answer, failure, stream
from loredb_gateway.dispatch.gateway import Gateway
from loredb_gateway.json.parsing import Json, parse_object
from loredb_gateway.json.replies import encode
from loredb_gateway.openapi import DESCRIPTION
from loredb_gateway.ports.common import Pages, bearer_token, listen
from loredb_gateway.ports.events import event_stream, fields_in_query
from loredb_gateway.ports.http_server import http_server
from loredb_gateway.web.page import file_route, page_routes

CHUNK_BYTES = 256 * KIB
_TIMELINE = "loredb.timeline"  # the key in a request's scope


class _Reply(Response):
    """A JSON reply that is sent in chunks.

    So its task, and its share of the byte budget, last until the client has taken it.
    """

    media_type = "application/json"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        head = {"status": self.status_code, "headers": self.raw_headers}
        await send({"type": "http.response.start", **head})
        for start in range(0, len(self.body), CHUNK_BYTES):
            end = start + CHUNK_BYTES
            chunk = {"body": self.body[start:end], "more_body": end < len(self.body)}
            await send({"type": "http.response.body", **chunk})


class _Identified:
    """An app whose requests are timed from their arrival, and whose replies all give their id."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        timeline = begin_request(Headers(scope=scope).get(ID_HEADER))
        scope[_TIMELINE] = timeline

        async def send_with_id(message: Message) -> None:
            if message["type"] == "http.response.start":
                id_header = (ID_HEADER.encode(), timeline.request_id.encode())
                message["headers"] = [*message.get("headers", ()), id_header]
            await send(message)

        await self._app(scope, receive, send_with_id)


class _Mounted:
    """Another app, behind the same checks. It reaches memories by `scope["loredb.call"]` alone.

    It may have its JSON body read by `scope["loredb.read"]`, and raise a LoreError to refuse.
    """

    def __init__(self, gateway: Gateway, app: ASGIApp) -> None:
        self._gateway = gateway
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        gateway = self._gateway
        request = Request(scope, receive)
        token = bearer_token(request.headers.get("authorization", ""))

        async def call(operation: str, fields: Json) -> Json:
            envelope = {"operation": operation, "token": token} | trace_headers_in(request.headers)
            asked = call_of(fields | envelope)
            timeline = begin_request(scope[_TIMELINE].request_id)
            # Parts of a reply may be encoded already, or be arrays, so it is read back.
            encoded = await answer(gateway, asked, timeline, encode, token_wins=False)
            reply: Json = orjson.loads(encoded)
            if not reply["ok"]:
                raise LoreError(Code(reply["error"]["code"]), reply["error"]["message"])
            return reply

        async def read() -> Json:
            return parse_object(await _read_body(gateway, request, MAX_LIGHT_BYTES))

        lent = {"loredb.call": call, "loredb.read": read}
        try:
            gateway.check_site(request.headers)
            await gateway.keyring.authenticate(token)
            await self._app({**scope, **lent}, receive, send)
        except LoreError as error:
            await _respond(gateway, failure(error))(scope, receive, send)
        except ClientDisconnect:
            pass


def http_port(
    gateway: Gateway, tls: ssl.SSLContext | None, mounts: Mapping[str, ASGIApp], pages: Pages
) -> AbstractAsyncContextManager[None]:
    """Serve the API, the mounted apps, the open pages and the web page while the block lasts."""

    async def operation(request: Request) -> Response:
        try:
            gateway.check_site(request.headers)
            call = await _read_call(gateway, request)
        except LoreError as error:
            return _respond(gateway, failure(error))
        except ClientDisconnect:
            return Response(status_code=400)
        timeline = request.scope[_TIMELINE]
        if call.operation != "watch":
            respond = partial(_respond, gateway)
            return await answer(gateway, call, timeline, respond, token_wins=False)
        replies = stream(gateway, call, timeline, token_wins=False)
        first = await anext(replies)
        if not first["ok"]:  # so that a refusal has its own status
            return _respond(gateway, first)
        return event_stream(gateway, first, replies)

    async def page(request: Request) -> Response:
        status, content_type, content = await pages[request.url.path](request.url.path)
        return Response(content, status, {"content-type": content_type})

    routes = [
        Route("/v1/ping", operation),
        Route("/v1/watch", operation),
        Route("/v1/{operation}", operation, methods=["POST"]),
        *(Route(path, _Mounted(gateway, app), methods=["POST"]) for path, app in mounts.items()),
        *(Route(path, page) for path in pages),
        file_route(gateway, "/openapi.json", DESCRIPTION),
        *page_routes(gateway),
    ]
    config = gateway.config
    return http_server(
        _Identified(Starlette(routes=routes)),
        listen(config.bind, config.http_port, "--http-port"),
        idle_timeout_s=config.idle_timeout_sec,
        max_connections=config.max_connections,
        tls=tls,
    )


async def _read_call(gateway: Gateway, request: Request) -> Call:
    """Read a request from its body, its path, its headers and, in a GET, its query."""
    with Stage("receive"):
        text = await _read_body(gateway, request, gateway.config.max_request_bytes)
    headers = request.headers
    operation = request.url.path.removeprefix("/v1/")
    overrides = fields_in_query(request) if request.method == "GET" else {}
    overrides["operation"] = operation
    overrides["token"] = bearer_token(headers.get("authorization", ""))
    if operation == "watch" and (position := headers.get("last-event-id")):
        overrides["after"] = position
    defaults = {"request_id": headers.get(ID_HEADER)} | trace_headers_in(headers)
    return await read_call(gateway.worker, text, defaults, overrides)


async def _read_body(gateway: Gateway, request: Request, limit: int) -> bytes:
    """Read a body within a limit and the byte budget. An empty one is an empty object."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise LoreError(Code.PAYLOAD_TOO_LARGE, f"a request may be at most {limit} bytes")
        gateway.budget.hold_for_task(len(body))
    return bytes(body) or b"{}"


def _respond(gateway: Gateway, reply: Json) -> Response:
    status = 200 if reply["ok"] else STATUS[Code(reply["error"]["code"])].http
    headers = {"x-content-type-options": "nosniff", "cache-control": "no-store"}
    if status == 401:
        headers["www-authenticate"] = "Bearer"
    body = encode(reply)
    gateway.budget.hold_for_task(len(body))
    return _Reply(body, status, headers)
