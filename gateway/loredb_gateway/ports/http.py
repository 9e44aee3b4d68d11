"""The HTTP port: `POST /v1/OPERATION`, with NDJSON's requests and replies as bodies."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext

import h11
import orjson
import uvicorn
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from loredb.model.errors import STATUS, Code, LoreError
from loredb.model.limits import KIB
from loredb_gateway.aegis.calls import MAX_LIGHT_BYTES, Call, call_of, read_call
from loredb_gateway.aegis.operations import answer, failure, stream
from loredb_gateway.dispatch.gateway import Gateway
from loredb_gateway.json.parsing import Json, parse_object
from loredb_gateway.json.replies import encode
from loredb_gateway.ports.common import Pages, bearer_token, listen
from loredb_gateway.ports.events import events, fields_in_query
from loredb_gateway.web.page import page_routes

CHUNK_BYTES = 256 * KIB
DRAIN_S = 2


class _Server(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        return nullcontext()  # the process has one handler for all of its ports


class _RefusingNdjson(H11Protocol):
    """A line of JSON is no whole HTTP head, so each side would wait for the other."""

    begun = False

    def data_received(self, data: bytes) -> None:
        if not self.begun and data.startswith(b"{"):
            rule = "this is the HTTP port; NDJSON has its own, which is usually 9470"
            self.transport.write(encode(failure(LoreError(Code.UNAVAILABLE, rule))))
            self.transport.close()
        else:
            self.begun = True
            super().data_received(data)


def _closing_when_idle(timeout_s: int) -> type[H11Protocol]:
    """uvicorn waits for ever on a client that stops half way through a request or a reply."""

    class Protocol(_RefusingNdjson):
        moved = True

        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            self.check()

        def data_received(self, data: bytes) -> None:
            self.moved = True
            super().data_received(data)

        def resume_writing(self) -> None:
            self.moved = True
            super().resume_writing()

        def check(self) -> None:
            working = (
                self.conn.their_state in (h11.DONE, h11.MUST_CLOSE) and not self.flow.write_paused
            )
            if not (self.moved or working):
                self.transport.abort()
            elif not self.transport.is_closing():
                self.moved = False
                self.loop.call_later(timeout_s, self.check)

    return Protocol if timeout_s else _RefusingNdjson


class _Reply(Response):
    """Sent in chunks, so that its task, and its share of the byte budget, last until it is."""

    media_type = "application/json"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        head = {"status": self.status_code, "headers": self.raw_headers}
        await send({"type": "http.response.start", **head})
        for start in range(0, len(self.body), CHUNK_BYTES):
            end = start + CHUNK_BYTES
            chunk = {"body": self.body[start:end], "more_body": end < len(self.body)}
            await send({"type": "http.response.body", **chunk})


class _Mounted:
    """Another app, behind the same checks. It reaches memories by `scope["loredb.call"]` alone.

    It may have its JSON body read by `scope["loredb.read"]`, and raise a LoreError to refuse.
    """

    def __init__(self, gateway: Gateway, app: ASGIApp) -> None:
        self._gateway, self._app = gateway, app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        gateway, request = self._gateway, Request(scope, receive)
        token = bearer_token(request.headers.get("authorization", ""))

        async def call(operation: str, fields: Json) -> Json:
            asked = call_of(fields | {"operation": operation, "token": token})
            reply: Json = orjson.loads(encode(await answer(gateway, asked, pin=False)))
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


@asynccontextmanager
async def http_port(
    gateway: Gateway, tls: ssl.SSLContext | None, mounts: Mapping[str, ASGIApp], pages: Pages
) -> AsyncIterator[None]:
    async def operation(request: Request) -> Response:
        try:
            gateway.check_site(request.headers)
            call = await _read_call(gateway, request)
        except LoreError as error:
            return _respond(gateway, failure(error))
        except ClientDisconnect:
            return Response(status_code=400)
        if call.operation != "watch":
            return _respond(gateway, await answer(gateway, call, pin=False))
        first = await anext(replies := stream(gateway, call, pin=False))
        return events(gateway, first, replies) if first["ok"] else _respond(gateway, first)

    async def page(request: Request) -> Response:
        status, kind, content = await pages[request.url.path](request.url.path)
        return Response(content, status, {"content-type": kind})

    routes = [Route("/v1/ping", operation), Route("/v1/watch", operation)]
    routes += [Route("/v1/{operation}", operation, methods=["POST"])]
    routes += [
        Route(path, _Mounted(gateway, app), methods=["POST"]) for path, app in mounts.items()
    ]
    routes += [Route(path, page) for path in pages]
    routes += page_routes(gateway)
    config = uvicorn.Config(
        Starlette(routes=routes),
        http=_closing_when_idle(gateway.config.idle_timeout_sec),
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        limit_concurrency=gateway.config.max_connections + 1
        if gateway.config.max_connections
        else None,
        timeout_graceful_shutdown=DRAIN_S,
    )
    config.load()
    config.ssl = tls
    server = _Server(config)
    listener = listen(gateway.config.bind, gateway.config.http_port, "--http-port")
    serving = asyncio.create_task(server.serve([listener]))
    try:
        while not (server.started or serving.done()):
            await asyncio.sleep(0)
        yield
    finally:
        server.should_exit = True
        await serving


async def _read_call(gateway: Gateway, request: Request) -> Call:
    text = await _read_body(gateway, request, gateway.config.max_request_bytes)
    headers = request.headers
    operation = request.url.path.removeprefix("/v1/")
    overrides = fields_in_query(request) if request.method == "GET" else {}
    overrides["operation"] = operation
    overrides["token"] = bearer_token(headers.get("authorization", ""))
    if operation == "watch" and (position := headers.get("last-event-id")):
        overrides["after"] = position
    defaults = {"request_id": headers.get("x-request-id")}
    return await read_call(gateway.worker, text, defaults, overrides)


async def _read_body(gateway: Gateway, request: Request, limit: int) -> bytes:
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
