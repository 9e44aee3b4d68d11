"""/metrics, /healthz and /readyz: on a port of their own, and on the gateway's HTTP port."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from loredb.model.errors import LoreError, StartupError
from loredb_gateway.ports.common import listen

PATHS = ("/metrics", "/healthz", "/readyz")
CHECK_S = 1.5  # for all of the checks of one probe
REQUEST_S = 5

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
    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError, ValueError, asyncio.LimitOverrunError):
            async with asyncio.timeout(REQUEST_S):
                _, target, _ = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").split(" ", 2)
                status, kind, body = await monitor.answer(target.partition("?")[0])
                head = f"HTTP/1.0 {status} -\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}"
                writer.write(f"{head}\r\n\r\n".encode() + body)
                await writer.drain()

    try:
        server = await asyncio.start_server(serve, sock=listen(host, port, "--metrics-port"))
    except StartupError as error:
        if required:
            raise
        log.warning("going on without metrics: %s", error)
        yield
    else:
        with closing(server):
            yield
