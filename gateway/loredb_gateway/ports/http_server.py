"""Running uvicorn as one port among several, with limits on its connections."""

import asyncio
import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext

import h11
import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from loredb.model.errors import Code, LoreError
from loredb_gateway.aegis.operations import failure
from loredb_gateway.json.replies import encode

DRAIN_S = 2


@asynccontextmanager
async def http_server(
    app: ASGIApp,
    listener: socket.socket,
    *,
    idle_timeout_s: int,
    max_connections: int = 0,
    tls: ssl.SSLContext | None = None,
) -> AsyncIterator[None]:
    """Serve an app on a listening socket while the block lasts. A limit of zero is none."""
    # uvicorn counts the connection that it is deciding on, and refuses it at the limit.
    max_concurrency = max_connections + 1 if max_connections else None
    settings = uvicorn.Config(
        app,
        http=_protocol(idle_timeout_s),
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        limit_concurrency=max_concurrency,
        timeout_graceful_shutdown=DRAIN_S,
    )
    settings.load()
    settings.ssl = tls  # after loading, which would make a context that is never renewed
    server = _Server(settings)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        while not (server.started or serving.done()):
            await asyncio.sleep(0)
        yield
    finally:
        server.should_exit = True
        await serving


class _Server(uvicorn.Server):
    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        return nullcontext()  # the process has one handler for all of its ports


class _RefusingNdjson(H11Protocol):
    """Tells an NDJSON client that it has the wrong port.

    A line of JSON is no whole HTTP head, so each side would wait for the other.
    """

    has_begun = False

    def data_received(self, data: bytes) -> None:
        if not self.has_begun and data.startswith(b"{"):
            rule = "this is the HTTP port; NDJSON has its own, which is usually 9470"
            self.transport.write(encode(failure(LoreError(Code.UNAVAILABLE, rule))))
            self.transport.close()
        else:
            self.has_begun = True
            super().data_received(data)


def _protocol(idle_timeout_s: int) -> type[H11Protocol]:
    """Give the class of the port's connections. With a timeout of zero, none is ever idle."""

    class ClosingWhenIdle(_RefusingNdjson):
        """Drops a client that stops half way through a request or a reply, as uvicorn does not."""

        has_moved = True  # whether any bytes have, since the last check

        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            self.check_idle()

        def data_received(self, data: bytes) -> None:
            self.has_moved = True
            super().data_received(data)

        def resume_writing(self) -> None:
            self.has_moved = True
            super().resume_writing()

        def check_idle(self) -> None:
            has_whole_request = self.conn.their_state in (h11.DONE, h11.MUST_CLOSE)
            is_our_turn = has_whole_request and not self.flow.write_paused
            if not (self.has_moved or is_our_turn):
                self.transport.abort()
            elif not self.transport.is_closing():
                self.has_moved = False
                self.loop.call_later(idle_timeout_s, self.check_idle)

    return ClosingWhenIdle if idle_timeout_s else _RefusingNdjson
