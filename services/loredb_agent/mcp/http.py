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
from loredb_agent.config.identity import usual_personal_namespace
from loredb_agent.mcp.memories import Memories
from loredb_agent.mcp.toolsets import Toolsets, toolsets_in


class _SdkApp:
    """The SDK's application for one choice of tools. It starts to load when it is made."""

    def __init__(self, toolsets: Toolsets) -> None:
        self._loaded: asyncio.Future[ASGIApp] = asyncio.get_running_loop().create_future()
        # In a context of its own, as it outlives the request that starts it.
        self.running = asyncio.create_task(self._run(toolsets), context=Context())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await asyncio.wait([self._loaded, self.running], return_when=asyncio.FIRST_COMPLETED)
        if self.running.done():
            self.running.result()  # it ends only by failing, so this raises the cause
        await self._loaded.result()(scope, receive, send)

    async def _run(self, toolsets: Toolsets) -> Any:
        """Load the SDK away from the event loop, and keep its application up until cancelled."""
        module = await asyncio.to_thread(import_module, "loredb_agent.mcp.server")
        from mcp.server.transport_security import TransportSecuritySettings

        server = module.make_server(_memories_for, toolsets)
        # Guarding against DNS rebinding is the gateway's job.
        security = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        app = server.streamable_http_app(
            json_response=True, stateless_http=True, transport_security=security
        )
        async with server.session_manager.run():
            self._loaded.set_result(app)
            await asyncio.Future()


@asynccontextmanager
async def mcp_app() -> AsyncIterator[ASGIApp]:
    """Give the application that serves MCP, and stop it when the block ends.

    The SDK takes most of a second and 40 MB to load, so that waits for the first request. Each
    choice of `?tools=`, of which there are 64, is served by a server of its own.
    """
    sdk_apps: dict[Toolsets, _SdkApp] = {}

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            toolsets = toolsets_in(",".join(Request(scope).query_params.getlist("tools")))
        except LoreError as error:
            refusal = {"ok": False, "error": {"code": error.code, "message": error.message}}
            await JSONResponse(refusal, STATUS[error.code].http)(scope, receive, send)
            return
        if toolsets not in sdk_apps:
            sdk_apps[toolsets] = _SdkApp(toolsets)
        await sdk_apps[toolsets](scope, receive, send)

    try:
        yield app
    finally:
        tasks = [sdk_app.running for sdk_app in sdk_apps.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _memories_for(context: Any) -> Memories:
    """Give a tool call's way to the server, which is through the gateway with the same token."""
    request: Request = context.request_context.request
    gateway = request.scope["loredb.call"]
    whoami = await gateway("whoami", {})
    # While tokens are off, nothing says who the caller is.
    personal = usual_personal_namespace(whoami) if whoami["user"] else ""
    named = request.query_params.get("namespace") or request.headers.get("loredb-namespace")
    namespace = named or _only_namespace(whoami, personal)
    defaults = {"namespace": namespace, "include_embeddings": False}

    async def call(operation: str, **fields: object) -> Json:
        reply: Json = await gateway(operation, defaults | fields)
        return reply

    return Memories(call, personal, further=[personal] if personal else [])


def _only_namespace(whoami: Json, personal: str) -> str:
    """Give the one namespace that a token has beside its personal one, or nothing if none."""
    granted = [grant["namespace"] for grant in whoami["grants"] if grant["namespace"] != personal]
    if not granted:
        return ""
    if len(granted) > 1 or granted[0].endswith("*"):
        rule = "this token has several: add ?namespace=NAME to the server's URL"
        raise invalid("namespace", rule)
    return str(granted[0])
