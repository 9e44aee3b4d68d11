"""NDJSON over a bare socket. AegisDB speaks it too."""

import socket
from typing import BinaryIO, cast

from loredb.model.limits import KIB
from loredb_cli.loadtest.drivers.base import (
    DISCONNECTED,
    JsonReplies,
    RequestError,
    check_reply,
    json_line,
    lost,
)
from loredb_client.endpoint import Endpoint
from loredb_client.results import Json

_BUFFER_BYTES = 64 * KIB


class NdjsonDriver(JsonReplies):
    """A LoreDriver for the NDJSON port."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._credentials = {"token": endpoint.token} if endpoint.token else {}
        self._connection: tuple[socket.socket, BinaryIO] | None = None

    def encode(self, request: Json) -> bytes:
        return json_line(request | self._credentials)

    def send(self, encoded: bytes) -> bytes:
        try:
            requests, replies = self._connection or self._connect()
            requests.sendall(encoded)
            reply = replies.readline()
        except OSError as error:
            self.close()  # or a late reply would pass for the next request's
            raise lost(error) from None
        if not reply.endswith(b"\n"):
            self.close()
            raise RequestError(DISCONNECTED, "the server closed the connection")
        check_reply(reply, DISCONNECTED)
        return reply

    def close(self) -> None:
        for part in self._connection or ():
            part.close()
        self._connection = None

    def _connect(self) -> tuple[socket.socket, BinaryIO]:
        endpoint = self._endpoint
        tls = endpoint.tls_context
        connection = socket.create_connection((endpoint.host, endpoint.port), endpoint.timeout_s)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if tls:
            connection = tls.wrap_socket(connection, server_hostname=endpoint.host)
        replies = cast(BinaryIO, connection.makefile("rb", _BUFFER_BYTES))
        self._connection = connection, replies
        return self._connection
