"""The gRPC API. The gateway's own code translates requests from their JSON form."""

import ssl
from pathlib import Path
from typing import Any

import grpc
import orjson
from google.protobuf.json_format import MessageToDict

from loredb.rpc.grpc_server import error_in
from loredb.rpc.methods import PUBLIC
from loredb.runtime.network import address_of
from loredb_cli.loadtest.drivers.base import DISCONNECTED, TIMEOUT, RequestError, json_line
from loredb_client.endpoint import Endpoint
from loredb_client.results import Json
from loredb_gateway.aegis.requests import decode_request

_OPTIONS = [
    ("grpc.use_local_subchannel_pool", 1),  # or all drivers would share one connection
    ("grpc.max_receive_message_length", -1),
    ("grpc.enable_http_proxy", 0),  # as in the other protocols
    # After an outage, gRPC's own long waits would count as more of it.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 200),
]
_TRANSPORT_CODES = {
    grpc.StatusCode.DEADLINE_EXCEEDED: TIMEOUT,
    grpc.StatusCode.UNAVAILABLE: DISCONNECTED,
}


class GrpcDriver:
    """A LoreDriver for the gRPC port."""

    def __init__(self, endpoint: Endpoint) -> None:
        address = address_of(endpoint.host, endpoint.port)
        if endpoint.tls:
            self._channel = grpc.secure_channel(address, _credentials(endpoint), _OPTIONS)
        else:
            self._channel = grpc.insecure_channel(address, _OPTIONS)
        self._timeout_s = endpoint.timeout_s
        self._metadata = (("authorization", f"Bearer {endpoint.token}"),) if endpoint.token else ()
        self._calls: dict[str, Any] = {
            operation: self._channel.unary_unary(f"/{method.service}/{method.rpc}")
            for operation, method in PUBLIC.items()
        }

    def encode(self, request: Json) -> tuple[str, bytes]:
        body = orjson.loads(json_line(request))  # with lists in place of arrays
        operation = request["operation"]
        return operation, decode_request(operation, body).SerializeToString()

    def send(self, encoded: tuple[str, bytes]) -> Any:
        operation, request = encoded
        try:
            reply = self._calls[operation](request, self._timeout_s, self._metadata)
        except grpc.RpcError as failure:
            trailers: Any = failure.trailing_metadata() or ()
            if error := error_in(dict(trailers)):
                raise RequestError(error.code.value, error.message) from None
            code = _TRANSPORT_CODES.get(failure.code(), f"GRPC_{failure.code().name}")
            raise RequestError(code, failure.details() or "") from None
        return PUBLIC[operation].response.FromString(reply)

    def decode(self, reply: Any) -> Json:
        return MessageToDict(reply, preserving_proto_field_name=True)

    def is_degraded(self, reply: Any) -> bool:
        return bool(reply.degraded)

    def close(self) -> None:
        self._channel.close()


def _credentials(endpoint: Endpoint) -> grpc.ChannelCredentials:
    """Trust what the other protocols do. Left alone, gRPC trusts a bundle of its own."""
    authorities = endpoint.tls
    if isinstance(authorities, bool):
        authorities = ssl.get_default_verify_paths().cafile
    return grpc.ssl_channel_credentials(Path(authorities).read_bytes() if authorities else None)
