"""Bare NDJSON sockets, for timings that must leave out a client's own work.

Everything else goes through `loredb_client`.
"""

import socket

import orjson

from loredb_client.results import Json

SMALL_REPLY_BYTES = 1 << 16


def connect(port: int, host: str = "127.0.0.1") -> socket.socket:
    """Open a connection that sends each request at once."""
    connection = socket.create_connection((host, port))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


def encode(request: Json) -> bytes:
    """Make a request's line. Its vectors may be NumPy arrays."""
    return orjson.dumps(request, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE)


def open_watch(port: int, namespace: str, **filters: object) -> socket.socket:
    """Start a watch, and read its first reply, after which it sees every write."""
    connection = connect(port)
    connection.sendall(encode({"operation": "watch", "agent_id": namespace, **filters}))
    connection.recv(SMALL_REPLY_BYTES)
    return connection
