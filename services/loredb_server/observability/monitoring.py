"""/metrics, /healthz and /readyz: on a port of their own, and on the gateway's HTTP port."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from loredb.model.errors import LoreError, StartupError
from loredb_gateway.ports.common import listen

PATHS = ("/metrics", "/healthz", "/readyz")
CHECK_S = 1.5  # for all of the checks of one probe
IDLE_TIMEOUT_S = 5

log = logging.getLogger("loredb")


class Monitor:
    """Answers probes and scrapes.

    Alive means that the loop turns. Ready means that a request would be served: there is no
    obstacle, and no check gives one.
    """

    def __init__(self) -> None:
        self.obstacle = "starting"
        self.checks: list[Callable[[], Awaitable[str]]] = []  # each gives its obstacle, if any

    async def answer(self, path: str) -> tuple[int, str, bytes]:
        """Give the status, the content type and the body of one of the pages."""
        if path == "/metrics":
            return 200, CONTENT_TYPE_PLAIN_0_0_4, generate_latest()
        if path not in PATHS:
            return 404, "text/plain", f"try {', '.join(PATHS)}\n".encode()
        if path == "/readyz" and (obstacle := await self._first_obstacle()):
            return 503, "text/plain", f"{obstacle}\n".encode()
        return 200, "text/plain", b"ok\n"

    async def _first_obstacle(self) -> str:
        if self.obstacle:
            return self.obstacle
        try:
            async with asyncio.timeout(CHECK_S):
                for check in self.checks:
                    if obstacle := await check():
                        return obstacle
        except (LoreError, TimeoutError) as error:
            return str(error) or "the role behind this one does not answer"
        return ""


@asynccontextmanager
async def monitoring_port(
    monitor: Monitor, host: str, port: int, required: bool
) -> AsyncIterator[None]:
    """Serve the monitor's pages while the block lasts.

    A port that cannot be opened stops the server only if it is `required`.
    """
    # Imported here: a server with no such port starts sooner.
    from starlette.responses import Response
    from starlette.types import Receive, Scope, Send

    from loredb_gateway.ports.http_server import http_server

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        status, content_type, body = await monitor.answer(scope["path"])
        await Response(body, status, {"content-type": content_type})(scope, receive, send)

    try:
        listener = listen(host, port, "--metrics-port")
    except StartupError as error:
        if required:
            raise
        log.warning("going on without metrics: %s", error)
        yield
    else:
        async with http_server(app, listener, idle_timeout_s=IDLE_TIMEOUT_S):
            yield
