"""LoreDB or AegisDB over bare NDJSON, so that a timing holds none of a client's work."""

import time

import orjson

from bench.harness import wire
from bench.speed.drivers.base import RefusedError
from loredb_client.results import Json


class NdjsonDriver:
    """A Driver for the server at HOST:PORT."""

    def __init__(self, address: str, token: str | None = None) -> None:
        host, _, port = address.rpartition(":")
        self._socket = wire.connect(int(port), host)
        self._replies = self._socket.makefile("rb", wire.SMALL_REPLY_BYTES)
        self._credentials = {"token": token} if token else {}

    def encode(self, request: Json) -> bytes:
        return wire.encode(request | self._credentials)

    def send(self, encoded: bytes) -> bytes:
        self._socket.sendall(encoded)
        reply = self._replies.readline()
        # The usual reply is known by its first bytes, and is not parsed.
        if not reply.startswith(b'{"ok":true') and not orjson.loads(reply or b"{}").get("ok"):
            raise RefusedError(reply.decode().strip() or "the connection was closed")
        return reply

    def ids(self, reply: bytes) -> list[int]:
        return [record["id"] for record in orjson.loads(reply).get("records", ())]

    def finish_indexing(self) -> None:
        """Wait until the figures in `stats` stop moving. A server without any needs --settle-s."""
        request = self.encode({"operation": "stats"})
        previous = None
        while True:
            stats = orjson.loads(self.send(request))
            backlog = stats.get("embedding_backlog")
            current = (stats.get("indexes"), backlog)
            if current == previous and not backlog:
                return
            previous = current
            time.sleep(0.5)
