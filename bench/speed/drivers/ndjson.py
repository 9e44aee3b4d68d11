"""LoreDB or AegisDB over bare NDJSON, so that a timing holds none of a client's work."""

import time
from base64 import b64encode

import orjson

from bench.harness import wire
from bench.speed.drivers.base import RefusedError
from loredb_client.results import Json


def compact_form(request: Json) -> Json:
    """Give a request's vectors as base64, and have an insert answered with ids only."""
    compact = _with_base64(request)
    if "records" in request:
        compact["records"] = [_with_base64(record) for record in request["records"]]
    if request["operation"] == "insert":
        compact["ids_only"] = True
    return compact


def _with_base64(fields: Json) -> Json:
    if "embedding" not in fields:
        return dict(fields)
    return fields | {"embedding": b64encode(fields["embedding"].astype("<f4").tobytes()).decode()}


def ids_in(reply: Json) -> list[int]:
    """List the ids in a reply, whether it has whole records or ids only."""
    if "ids" in reply:
        return list(reply["ids"])
    return [record["id"] for record in reply.get("records", ())]


class NdjsonDriver:
    """A Driver for the server at HOST:PORT. With `compact`, requests go in their compact form."""

    def __init__(self, address: str, token: str | None = None, *, compact: bool = False) -> None:
        self._compact = compact
        host, _, port = address.rpartition(":")
        self._socket = wire.connect(int(port), host)
        self._replies = self._socket.makefile("rb", wire.SMALL_REPLY_BYTES)
        self._credentials = {"token": token} if token else {}

    def encode(self, request: Json) -> bytes:
        if self._compact:
            request = compact_form(request)
        return wire.encode(request | self._credentials)

    def send(self, encoded: bytes) -> bytes:
        self._socket.sendall(encoded)
        reply = self._replies.readline()
        # The usual reply is known by its first bytes, and is not parsed.
        if not reply.startswith(b'{"ok":true') and not orjson.loads(reply or b"{}").get("ok"):
            raise RefusedError(reply.decode().strip() or "the connection was closed")
        return reply

    def ids(self, reply: bytes) -> list[int]:
        return ids_in(orjson.loads(reply))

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
