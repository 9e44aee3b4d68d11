"""One connection to a server that speaks NDJSON or LoreDB's gRPC."""

import socket
import time
from typing import Any, Protocol

import grpc
import orjson

from bench.datasets.workload import Json
from loredb.rpc.methods import PUBLIC
from loredb_gateway.aegis.calls import decode_request


class RefusedError(Exception):
    pass


class Driver(Protocol):
    def encode(self, request: Json) -> Any:
        """Raises NotImplementedError for work that this server cannot do."""

    def send(self, encoded: Any) -> Any:
        """Raises RefusedError if the server answers with an error."""

    def ids(self, reply: Any) -> list[int]: ...

    def finish_indexing(self) -> None: ...


class NdjsonDriver:
    def __init__(self, address: str, token: str | None = None) -> None:
        host, _, port = address.rpartition(":")
        self._socket = socket.create_connection((host, int(port)))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._replies = self._socket.makefile("rb", 1 << 16)
        self._token = {"token": token} if token else {}

    def encode(self, request: Json) -> bytes:
        options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
        return orjson.dumps(request | self._token, option=options)

    def send(self, encoded: bytes) -> bytes:
        self._socket.sendall(encoded)
        reply = self._replies.readline()
        if not reply.startswith(b'{"ok":true') and not orjson.loads(reply or b"{}").get("ok"):
            raise RefusedError(reply.decode().strip() or "the connection was closed")
        return reply

    def ids(self, reply: bytes) -> list[int]:
        return [record["id"] for record in orjson.loads(reply).get("records", ())]

    def finish_indexing(self) -> None:
        """Until the figures in `stats` stop moving. Use --settle-s for a server that hides them."""
        before = None
        while True:
            stats = orjson.loads(self.send(self.encode({"operation": "stats"})))
            now = stats.get("indexes"), stats.get("embedding_backlog")
            if now == before and not stats.get("embedding_backlog"):
                return
            before = now
            time.sleep(0.5)


class GrpcDriver:
    def __init__(self, address: str, token: str | None = None) -> None:
        options = [("grpc.use_local_subchannel_pool", 1), ("grpc.max_receive_message_length", -1)]
        channel = grpc.insecure_channel(address, options)
        self._metadata = (("authorization", f"Bearer {token}"),) if token else None
        self._calls: dict[str, Any] = {
            name: channel.unary_unary(f"/{method.service}/{method.rpc}")
            for name, method in PUBLIC.items()
        }

    def encode(self, request: Json) -> tuple[str, bytes]:
        body = orjson.loads(orjson.dumps(request, option=orjson.OPT_SERIALIZE_NUMPY))
        operation = request["operation"]
        return operation, decode_request(operation, body).SerializeToString()

    def send(self, encoded: tuple[str, bytes]) -> Any:
        operation, request = encoded
        try:
            reply = self._calls[operation](request, metadata=self._metadata)
        except grpc.RpcError as error:
            raise RefusedError(error.details()) from None
        return PUBLIC[operation].response.FromString(reply)

    def ids(self, reply: Any) -> list[int]:
        return [record.id for record in getattr(reply, "records", ())]

    def finish_indexing(self) -> None:
        ask, before = self.encode({"operation": "stats"}), None
        while (stats := self.send(ask)).indexes != before or stats.embedding_backlog:
            before = stats.indexes
            time.sleep(1)
