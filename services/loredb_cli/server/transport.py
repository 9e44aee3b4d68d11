"""The two interfaces over gRPC, for roles that run apart. The caller travels as metadata."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import astuple
from functools import lru_cache
from hmac import compare_digest
from types import SimpleNamespace
from typing import Any

import grpc
import orjson

from loredb.access import Caller, Grant
from loredb.errors import Code, LoreError, StartupError
from loredb.grpc_support import Context, abort, error_of, grpc_server
from loredb.limits import KIB
from loredb.methods import Method
from loredb.network import address_of, is_loopback
from loredb_cli.server.cluster import ClusterConfig

CALLER_KEY = "loredb-caller-bin"
PROOF_KEY = "loredb-cluster"
CONNECT_WAIT_S = 1.0
DEADLINE_S = 120.0
# These go through whole namespaces.
LONG_CALLS = {
    "purge",
    "erase",
    "snapshot",
    "backup_start",
    "consolidate",
    "forget",
    "delete_matching",
}
LONG_DEADLINE_S = 3600.0

_OPTIONS = [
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
    role: object, methods: Mapping[str, Method], cluster: ClusterConfig, port: int
) -> AbstractAsyncContextManager[None]:
    if not (cluster.guarded or is_loopback(cluster.bind)):
        raise StartupError(
            f"this port trusts its callers, so listening on {cluster.bind} needs "
            "--cluster-secret-file or mutual TLS (--cluster-tls-ca)"
        )

    def handler_for(method: Method) -> "grpc.RpcMethodHandler[Any, Any]":
        implementation = getattr(role, method.name)

        async def handle(request: Any, context: Context) -> Any:
            try:
                metadata: dict[str, Any] = dict(context.invocation_metadata() or ())
                # A secret on one side only is refused too: it would guard nothing.
                if not compare_digest(metadata.get(PROOF_KEY, ""), cluster.proof):
                    rule = "every role needs the same --cluster-secret-file"
                    raise LoreError(Code.UNAUTHORIZED, rule)
                return await implementation(request, _decode_caller(metadata.get(CALLER_KEY)))
            except Exception as error:
                await abort(context, error)

        return grpc.unary_unary_rpc_method_handler(
            handle, method.request.FromString, method.response.SerializeToString
        )

    credentials = None
    if cluster.tls:
        ca, key, cert = cluster.tls
        credentials = grpc.ssl_server_credentials([(key, cert)], ca, require_client_auth=True)
    address = address_of(cluster.bind, port)
    return grpc_server(address, methods.values(), handler_for, credentials, _OPTIONS)


@asynccontextmanager
async def remote_role(
    name: str, address: str, methods: Mapping[str, Method], cluster: ClusterConfig
) -> AsyncIterator[Any]:
    """An object with the role's methods. It reconnects by itself."""
    if cluster.tls:
        credentials = grpc.ssl_channel_credentials(*cluster.tls)
        channel = grpc.aio.secure_channel(address, credentials, _OPTIONS)
    else:
        channel = grpc.aio.insecure_channel(address, _OPTIONS)
    proof = cluster.proof

    def stub_for(method: Method) -> Callable[[Any, Caller], Awaitable[Any]]:
        rpc = channel.unary_unary(
            f"/{method.service}/{method.rpc}",
            method.request.SerializeToString,
            method.response.FromString,
        )
        deadline_s = LONG_DEADLINE_S if method.name in LONG_CALLS else DEADLINE_S

        async def call(request: Any, caller: Caller) -> Any:
            if channel.get_state() is not grpc.ChannelConnectivity.READY:
                with suppress(TimeoutError):
                    await asyncio.wait_for(channel.channel_ready(), CONNECT_WAIT_S)
            metadata = ((CALLER_KEY, _encode_caller(caller)), (PROOF_KEY, proof))
            try:
                return await rpc(request, metadata=metadata, timeout=deadline_s)
            except grpc.aio.AioRpcError as failure:
                error = error_of(failure)
                if error and error.code is not Code.UNAUTHORIZED:  # that one is not the user's
                    raise error from None
                cause = error or failure.code().name.lower()
                raise LoreError(Code.UNAVAILABLE, f"no answer from the {name}: {cause}") from None

        return call

    async with channel:
        yield SimpleNamespace(**{method.name: stub_for(method) for method in methods.values()})


@lru_cache(maxsize=1024)
def _encode_caller(caller: Caller) -> bytes:
    return orjson.dumps(astuple(caller))


@lru_cache(maxsize=1024)
def _decode_caller(encoded: bytes | None) -> Caller:
    if encoded is None:
        raise LoreError(Code.UNAUTHORIZED, "this port is for other roles: call a gateway")
    user, admin, grants, system = orjson.loads(encoded)
    return Caller(user, admin, tuple(Grant(*grant) for grant in grants), system)
