"""Serving a role over gRPC, to those that run apart from it. The caller travels as metadata."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import astuple
from functools import lru_cache
from hmac import compare_digest
from typing import Any

import grpc
import orjson

from loredb.model.access import Caller, Grant
from loredb.model.errors import Code, LoreError, StartupError
from loredb.model.limits import KIB
from loredb.rpc.grpc_server import Context, abort, grpc_server
from loredb.rpc.methods import Method
from loredb.rpc.telemetry import begin_request, end_request, request_id
from loredb.runtime.network import address_of, is_loopback
from loredb.runtime.renewal import Renewable
from loredb_server.links.config import ClusterConfig, LinkTls

CALLER_KEY = "loredb-caller-bin"
PROOF_KEY = "loredb-cluster"
ID_KEY = "x-request-id"

OPTIONS = [
    ("grpc.max_receive_message_length", -1),  # the gateway has bounded them
    ("grpc.max_metadata_size", 128 * KIB),  # a caller with every grant
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.min_ping_interval_without_data_ms", 5000),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    ("grpc.enable_http_proxy", 0),
]


def serve_role(
    name: str, role: object, methods: Mapping[str, Method], cluster: ClusterConfig, port: int
) -> AbstractAsyncContextManager[None]:
    if not (cluster.guarded or is_loopback(cluster.bind)):
        raise StartupError(
            f"this port trusts its callers, so listening on {cluster.bind} needs "
            "--cluster-secret-file or mutual TLS (--cluster-tls-ca)"
        )

    def handler_for(method: Method) -> "grpc.RpcMethodHandler[Any, Any]":
        implementation = getattr(role, method.name)

        async def handle(request: Any, context: Context) -> Any:
            metadata: dict[str, Any] = dict(context.invocation_metadata() or ())
            started, code = begin_request(metadata.get(ID_KEY)), None
            try:
                # A secret on one side only is refused too: it would guard nothing.
                if not compare_digest(metadata.get(PROOF_KEY, ""), cluster.proof):
                    flag = "--replication-token" if cluster.secret else "--cluster-secret-file"
                    raise LoreError(Code.UNAUTHORIZED, f"both ends need the same {flag}")
                return await implementation(request, _decode_caller(metadata.get(CALLER_KEY)))
            except Exception as error:
                code = error.code if isinstance(error, LoreError) else Code.INTERNAL
                await abort(context, error)
            finally:
                end_request(name, method.name, started, code)

        return grpc.unary_unary_rpc_method_handler(
            handle, method.request.FromString, method.response.SerializeToString
        )

    credentials = _credentials(cluster.tls) if cluster.tls else None
    address = address_of(cluster.bind, port)
    return grpc_server(address, methods.values(), handler_for, credentials, OPTIONS)


def _credentials(tls: Renewable[LinkTls]) -> grpc.ServerCredentials:
    """Give credentials that take up renewed files at the next handshake."""

    def current() -> grpc.ServerCertificateConfiguration:
        latest = tls.current()
        pair = latest.key, latest.certificate
        return grpc.ssl_server_certificate_configuration([pair], latest.authority)

    return grpc.dynamic_ssl_server_credentials(
        current(), current, require_client_authentication=True
    )


def metadata_of(caller: Caller, proof: str) -> tuple[tuple[str, str | bytes], ...]:
    return (CALLER_KEY, _encode_caller(caller)), (PROOF_KEY, proof), (ID_KEY, request_id.get())


@lru_cache(maxsize=1024)
def _encode_caller(caller: Caller) -> bytes:
    return orjson.dumps(astuple(caller))


@lru_cache(maxsize=1024)
def _decode_caller(encoded: bytes | None) -> Caller:
    if encoded is None:
        raise LoreError(Code.UNAUTHORIZED, "this port is for other roles: call a gateway")
    user, admin, grants, *rest = orjson.loads(encoded)
    return Caller(user, admin, tuple(Grant(*grant) for grant in grants), *rest)
