"""MCP on the gateway's HTTP port. By the time a request is here, its token has been checked."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import Context
from importlib import import_module
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from loredb.model.errors import STATUS, LoreError, invalid
from loredb_agent import Json
from loredb_agent.config.identity import is_granted, personal_namespace_of
from loredb_agent.mcp.memories import Memories
from loredb_agent.mcp.toolsets import Toolsets, toolsets_in


@asynccontextmanager
async def mcp_app() -> AsyncIterator[ASGIApp]:
    """The SDK takes most of a second and 40 MB to load, so that waits for the first request.

    Each choice of `?tools=`, of which there are 16, is served by a server of its own.
    """
    servers: dict[Toolsets, tuple[asyncio.Future[ASGIApp], asyncio.Task[Any]]] = {}

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            toolsets = toolsets_in(",".join(Request(scope).query_params.getlist("tools")))
        except LoreError as error:
            refusal = {"ok": False, "error": {"code": error.code, "message": error.message}}
            await JSONResponse(refusal, STATUS[error.code].http)(scope, receive, send)
            return
        if toolsets not in servers:
            loaded = asyncio.get_running_loop().create_future()
            # In a context of its own, as it outlives the request that starts it.
            running = asyncio.create_task(_serve(toolsets, loaded), context=Context())
            servers[toolsets] = loaded, running
        loaded, running = servers[toolsets]
        await asyncio.wait([loaded, running], return_when=asyncio.FIRST_COMPLETED)
        await (running.result() if running.done() else loaded.result())(scope, receive, send)

    try:
        yield app
    finally:
        tasks = [running for _, running in servers.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _serve(toolsets: Toolsets, loaded: asyncio.Future[ASGIApp]) -> Any:
    module = await asyncio.to_thread(import_module, "loredb_agent.mcp.server")
    from mcp.server.transport_security import TransportSecuritySettings

    server = module.make_server(_reach, toolsets)
    trusting = TransportSecuritySettings(enable_dns_rebinding_protection=False)  # the gateway's job
    app = server.streamable_http_app(
        json_response=True, stateless_http=True, transport_security=trusting
    )
    async with server.session_manager.run():
        loaded.set_result(app)
        await asyncio.Future()


async def _reach(context: Any) -> Memories:
    request: Request = context.request_context.request
    gateway = request.scope["loredb.call"]
    whoami = await gateway("whoami", {})
    personal = personal_namespace_of(whoami["user"])
    personal = personal if whoami["user"] and is_granted(whoami, personal, "rw") else ""
    granted = [grant["namespace"] for grant in whoami["grants"] if grant["namespace"] != personal]
    namespace = request.query_params.get("namespace") or request.headers.get("loredb-namespace")
    if not namespace and granted and (granted[1:] or granted[0].endswith("*")):
        raise invalid(
            "namespace", "this token has several: add ?namespace=NAME to the server's URL"
        )
    place = {"namespace": namespace or next(iter(granted), ""), "include_embeddings": False}

    async def call(operation: str, **fields: object) -> Json:
        reply: Json = await gateway(operation, place | fields)
        return reply

    return Memories(call, personal, [personal] if personal else [])
