"""LoreDB over gRPC."""

import time
from typing import Any

import grpc
import orjson

from bench.harness import wire
from bench.speed.drivers.base import RefusedError
from loredb.rpc.methods import PUBLIC
from loredb_client.results import Json
from loredb_gateway.aegis.requests import decode_request

_CHANNEL_OPTIONS = [
    ("grpc.use_local_subchannel_pool", 1),  # or all drivers would share one connection
    ("grpc.max_receive_message_length", -1),
]


class GrpcDriver:
    """A Driver for the server at HOST:PORT. The gateway's own code translates the requests."""

    def __init__(self, address: str, token: str | None = None) -> None:
        channel = grpc.insecure_channel(address, _CHANNEL_OPTIONS)
        self._metadata = (("authorization", f"Bearer {token}"),) if token else None
        self._calls: dict[str, Any] = {
            operation: channel.unary_unary(f"/{method.service}/{method.rpc}")
            for operation, method in PUBLIC.items()
        }

    def encode(self, request: Json) -> tuple[str, bytes]:
        body = orjson.loads(wire.encode(request))  # with lists in place of arrays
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
        """Wait until the figures in `stats` stop moving."""
        request = self.encode({"operation": "stats"})
        previous = None
        while True:
            stats = self.send(request)
            if stats.indexes == previous and not stats.embedding_backlog:
                return
            previous = stats.indexes
            time.sleep(1)
