"""Blocking connections to one server: a line goes out on one, and a line comes back.

A connection carries one request at a time. It goes back to its pool only after a whole reply, and
is closed after any failure or cancellation, so no caller is ever given another's reply.

A pool is lent its endpoint for each request. If it kept that, a client and its pool would form a
cycle, and a dropped client's connections would stay open until a garbage collection.
"""

import os
import select
import socket

from loredb_client.endpoint import Endpoint
from loredb_client.private_server import PrivateServer

READ_BYTES = 1 << 16  # malloc would map a larger buffer anew for each reply
CLOSED = "it closed the connection"


class Pool:
    """Blocking connections, which threads may share."""

    def __init__(self) -> None:
        self._idle: list[socket.socket] = []
        self._process_id = os.getpid()

    def exchange(self, endpoint: Endpoint, request: bytes) -> bytes:
        """Send a line, and give the line that answers it. Any failure is an OSError."""
        connection = self._take_idle() or _connect(endpoint)
        try:
            connection.sendall(request)
            chunks = [connection.recv(READ_BYTES)]
            while not chunks[-1].endswith(b"\n"):
                if not chunks[-1]:
                    raise ConnectionError(CLOSED)
                chunks.append(connection.recv(READ_BYTES))
        except BaseException:
            connection.close()
            raise
        self._idle.append(connection)
        return b"".join(chunks)

    def close(self) -> None:
        """Close the idle connections."""
        while self._idle:
            self._idle.pop().close()

    def _take_idle(self) -> socket.socket | None:
        if self._process_id != os.getpid():  # a forked child would share its parent's replies
            self.close()
            self._process_id = os.getpid()
        while True:
            try:
                connection = self._idle.pop()  # another thread may take the last at any time
            except IndexError:
                return None
            poll = select.poll()
            poll.register(connection, select.POLLIN)
            if not poll.poll(0):  # an idle connection is readable only once it is closed
                return connection
            connection.close()


def _connect(endpoint: Endpoint) -> socket.socket:
    tls = endpoint.tls_context  # first, so that a bad file is named even if the server is down
    connection = open_socket(endpoint)
    if tls:
        return tls.wrap_socket(connection, server_hostname=endpoint.host)
    return connection


def open_socket(endpoint: Endpoint) -> socket.socket:
    """Connect, without TLS as yet. A server that is started on demand is waited for."""

    def open_port() -> socket.socket:
        connection = socket.create_connection((endpoint.host, endpoint.port), endpoint.timeout_s)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection

    server = endpoint._on_demand
    if isinstance(server, PrivateServer):
        return server.connect(endpoint.timeout_s)
    return server.reach(open_port) if server else open_port()
