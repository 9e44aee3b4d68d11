"""Connections on an event loop, by the rules of `pools`."""

import asyncio

from loredb_client.endpoint import Endpoint
from loredb_client.ndjson.pools import CLOSED, open_socket

MAX_LINE_BYTES = 1 << 30

_Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


async def _open_streams(endpoint: Endpoint) -> _Streams:
    tls = endpoint.tls_context
    if endpoint._on_demand is None:
        return await asyncio.open_connection(
            endpoint.host, endpoint.port, ssl=tls, limit=MAX_LINE_BYTES
        )
    return await asyncio.open_connection(
        sock=await asyncio.to_thread(open_socket, endpoint),
        ssl=tls,
        server_hostname=endpoint.host if tls else None,
        limit=MAX_LINE_BYTES,
    )


class AsyncPool:
    """Connections on one event loop, which its tasks may share."""

    def __init__(self) -> None:
        self._idle: list[_Streams] = []

    async def exchange(self, endpoint: Endpoint, request: bytes) -> bytes:
        """Send a line, and give the line that answers it. The caller sets the timeout."""
        reader, writer = self._take_idle() or await _open_streams(endpoint)
        try:
            writer.write(request)
            reply = await reader.readline()
            if not reply.endswith(b"\n"):
                raise ConnectionError(CLOSED)
        except BaseException:
            writer.close()
            raise
        self._idle.append((reader, writer))
        return reply

    def close(self) -> None:
        """Close the idle connections."""
        while self._idle:
            _, writer = self._idle.pop()
            writer.close()

    def _take_idle(self) -> _Streams | None:
        while self._idle:
            reader, writer = self._idle.pop()
            if not (reader.at_eof() or writer.is_closing()):
                return reader, writer
            writer.close()
        return None
