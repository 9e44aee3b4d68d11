"""The NDJSON port. A connection's requests run one at a time and are answered in order."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from time import monotonic
from typing import cast

from loredb.model.errors import Code, LoreError
from loredb.model.limits import KIB, MIB
from loredb.rpc.telemetry import begin_request
from loredb.runtime.timeline import Timeline
from loredb_gateway.aegis.calls import Call, read_call
from loredb_gateway.aegis.framing import Fatal, LineDecoder
from loredb_gateway.aegis.operations import answer, failure, stream
from loredb_gateway.dispatch.gateway import Gateway
from loredb_gateway.json.parsing import Json
from loredb_gateway.json.replies import encode
from loredb_gateway.ports.common import listen, listen_at_path

READ_AHEAD_BYTES = 256 * KIB
WRITE_AHEAD_BYTES = 4 * MIB
CONNECTION_BYTES = 4 * KIB  # what an idle one costs
LINGER_S = 2.0
DRAIN_S = 2.0


@asynccontextmanager
async def ndjson_port(gateway: Gateway, tls: ssl.SSLContext | None) -> AsyncIterator[None]:
    """Listen while the block lasts, and then give requests under way a moment to finish."""
    connections: set[Connection] = set()
    config = gateway.config
    loop = asyncio.get_running_loop()
    create: Callable[..., Awaitable[asyncio.Server]]
    if config.socket:
        create = loop.create_unix_server
        listener = listen_at_path(config.socket)
    else:
        create = loop.create_server
        listener = listen(config.bind, config.port, "--port")
    server = await create(
        lambda: Connection(gateway, connections),
        sock=listener,
        ssl=tls,
        backlog=1024,
    )
    try:
        yield
    finally:
        server.close()
        if config.socket:
            config.socket.unlink(missing_ok=True)
        serving = [connection.finish() for connection in connections]
        if serving:
            await asyncio.wait(serving, timeout=DRAIN_S)
            for task in serving:
                task.cancel()
            await asyncio.wait(serving)


class Connection(asyncio.Protocol):
    """One client's connection. asyncio's callbacks note what happens, and one task answers.

    Neither buffer grows without bound: no request is begun while the client is not taking its
    replies, and reading pauses while requests are waiting.
    """

    def __init__(self, gateway: Gateway, connections: set["Connection"]) -> None:
        self._gateway = gateway
        self._connections = connections
        self._loop = asyncio.get_running_loop()
        self._decoder = LineDecoder(gateway.config.max_request_bytes)
        self._wake: asyncio.Future[None] | None = None  # set while `_serve` waits
        self._running_bytes = 0  # of the request in progress
        self._unsent_bytes = 0
        self._moved_at = monotonic()  # when bytes last came or went
        self._input_ended = False
        self._write_blocked = False
        self._read_paused = False
        self._stopping = False
        self._idle_timer: asyncio.TimerHandle | None = None
        self._watching: asyncio.Task[None] | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        limit = self._gateway.config.max_connections
        if limit > 0 and len(self._connections) >= limit:
            transport.close()
            return
        self._connections.add(self)
        self._transport.set_write_buffer_limits(WRITE_AHEAD_BYTES)
        self._task = self._loop.create_task(self._serve())
        self._update_budget()
        if self._gateway.config.idle_timeout_sec:
            self._check_idle()

    def data_received(self, data: bytes) -> None:
        self._moved_at = monotonic()
        self._decoder.feed(data)
        busy = self._wake is None or self._write_blocked
        if busy and len(self._decoder) > READ_AHEAD_BYTES and not self._read_paused:
            self._read_paused = True
            self._transport.pause_reading()
        if len(self._decoder) > CONNECTION_BYTES:
            self._update_budget()
        self._wake_up()

    def eof_received(self) -> bool:
        self._input_ended = True
        self._wake_up()
        return self._transport.can_write_eof()  # stay open for the replies; TLS cannot

    def pause_writing(self) -> None:
        self._write_blocked = True

    def resume_writing(self) -> None:
        self._write_blocked = False
        self._update_budget()
        self._wake_up()

    def connection_lost(self, exc: Exception | None) -> None:
        self._connections.discard(self)
        self._gateway.budget.hold(self._drop, 0)
        if self._idle_timer:
            self._idle_timer.cancel()
        self._stop()

    def finish(self) -> asyncio.Task[None]:
        """Close after the request in progress, and give the task that ends then."""
        self._stop()
        return self._task

    def _stop(self) -> None:
        self._stopping = True
        if self._watching:
            self._watching.cancel()
        self._wake_up()

    async def _serve(self) -> None:
        """Answer each line in turn, until the connection ends."""
        try:
            while not self._stopping:
                event = None if self._write_blocked else self._decoder.next_event()
                if isinstance(event, bytes):
                    self._running_bytes = len(event)
                    await self._reply_to(event)
                elif event is Fatal.TOO_LONG:
                    await self._refuse_long_line()
                elif event is Fatal.HTTP or (self._input_ended and not self._write_blocked):
                    return
                else:
                    await self._wait()
        finally:
            self._transport.close()  # sends what is buffered first

    async def _reply_to(self, line: bytes) -> None:
        timeline = begin_request()
        try:
            call = await read_call(self._gateway.worker, line, {}, {})
        except LoreError as error:
            await self._gateway.round_robin.wait_for_turn(None)
            self._send(failure(error))
            return
        if call.operation != "watch":
            await answer(self._gateway, call, timeline, self._send, token_wins=True)
            return
        self._watching = asyncio.create_task(self._watch(call, timeline))
        await asyncio.wait([self._watching])

    async def _watch(self, call: Call, timeline: Timeline) -> None:
        """Stream changes. The connection does nothing else, unless the watch fails."""
        async with aclosing(stream(self._gateway, call, timeline, token_wins=True)) as replies:
            async for reply in replies:
                self._send(reply)
                while self._write_blocked:
                    await self._wait()
                if reply["ok"]:
                    self._running_bytes = 1  # waiting for a change is not being idle

    def _send(self, reply: Json) -> None:
        self._running_bytes = 0
        self._moved_at = monotonic()
        if not self._transport.is_closing():
            self._transport.write(encode(reply))
            self._update_budget()

    async def _wait(self) -> None:
        """Wait until bytes arrive, the client takes its replies, or the connection ends."""
        if self._read_paused and not self._write_blocked:
            self._read_paused = False
            self._transport.resume_reading()
        self._wake = self._loop.create_future()
        await self._wake

    def _wake_up(self) -> None:
        wake = self._wake
        self._wake = None
        if wake and not wake.done():
            wake.set_result(None)

    async def _refuse_long_line(self) -> None:
        rule = f"a line may be at most {self._gateway.config.max_request_bytes} bytes"
        self._send(failure(LoreError(Code.PAYLOAD_TOO_LARGE, rule)))
        # Closing on unread input resets the connection, and the client could lose the reply.
        if self._transport.can_write_eof() and not self._transport.is_closing():
            self._transport.write_eof()
        self._loop.call_later(LINGER_S, self.finish)
        while not (self._input_ended or self._stopping):
            await self._wait()
        self._stopping = True

    def _update_budget(self) -> None:
        """Tell the gateway's byte budget how much this connection holds."""
        if self in self._connections:
            self._unsent_bytes = self._transport.get_write_buffer_size()
            held = len(self._decoder) + self._running_bytes + self._unsent_bytes
            self._gateway.budget.hold(self._drop, CONNECTION_BYTES + held)

    def _drop(self) -> None:
        self._connections.discard(self)
        self._transport.abort()

    def _check_idle(self) -> None:
        """Drop the connection if nothing has moved for the timeout, or else look again later."""
        if self._running_bytes or self._transport.get_write_buffer_size() != self._unsent_bytes:
            self._moved_at = monotonic()
            self._update_budget()
        left_s = self._moved_at + self._gateway.config.idle_timeout_sec - monotonic()
        if left_s > 0:
            self._idle_timer = self._loop.call_later(max(left_s, 0.01), self._check_idle)
        else:
            self._drop()
