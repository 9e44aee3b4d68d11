"""Serving a role over gRPC, to those that run apart from it.

The port believes what a call says of its caller, so only other roles may reach it.
"""

import asyncio
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from hmac import compare_digest
from typing import Any

import grpc
from google.protobuf.message import Message

from loredb.model.errors import Code, LoreError, StartupError
from loredb.rpc.grpc_server import Context, abort, grpc_server
from loredb.rpc.methods import Method
from loredb.rpc.priority import Rpc, prioritised
from loredb.rpc.telemetry import ID_HEADER, begin_request, end_request, trace_request
from loredb.runtime.network import address_of, is_loopback
from loredb.runtime.renewal import Renewable
from loredb.runtime.timeline import Timeline
from loredb_server.links import protocol
from loredb_server.links.config import ClusterConfig
from loredb_server.links.tls import LinkTls


def serve_role(
    name: str, role: object, methods: Mapping[str, Method], cluster: ClusterConfig, port: int
) -> AbstractAsyncContextManager[None]:
    """Serve those of a role's methods that are listed, for as long as the block lasts."""
    if not (cluster.guarded or is_loopback(cluster.bind)):
        raise StartupError(
            f"this port trusts its callers, so listening on {cluster.bind} needs "
            "--cluster-secret-file or mutual TLS (--cluster-tls-ca)"
        )

    def handler_for(method: Method) -> "grpc.RpcMethodHandler[Any, Any]":
        handler = _Handler(name, method, getattr(role, method.name), cluster)
        return grpc.stream_stream_rpc_method_handler(handler.serve_stream)

    credentials = _credentials(cluster.tls) if cluster.tls else None
    address = address_of(cluster.bind, port)
    return grpc_server(address, methods.values(), handler_for, credentials, protocol.OPTIONS)


class _Handler:
    """Answers the calls of one RPC, on whichever streams they come."""

    def __init__(
        self, role_name: str, method: Method, implementation: Rpc, cluster: ClusterConfig
    ) -> None:
        self._role_name = role_name
        self._method = method
        self._implementation = prioritised(method, implementation)
        self._cluster = cluster

    async def serve_stream(self, _messages: object, context: Context) -> None:
        """Answer a stream's calls in turn, until one fails or the caller closes it."""
        await context.send_initial_metadata(((protocol.KEPT_KEY, "1"),))
        is_open = await self._serve_next(context, is_first=True)
        while is_open:
            is_open = await self._serve_next(context, is_first=False)

    async def _serve_next(self, context: Context, *, is_first: bool) -> bool:
        """Wait for a call and answer it. Give False if the stream has ended instead.

        It is a function of its own so that an idle stream holds nothing of its last call.
        """
        message = await context.read()
        if not isinstance(message, bytes):
            return False
        if is_first:
            metadata = protocol.metadata_in(context.invocation_metadata() or ())
        else:
            metadata, message = protocol.unpack_later_call(message)

        timeline = begin_request(metadata.get(ID_HEADER))
        trace_request(timeline, self._role_name, self._method.name, metadata)
        code = None
        try:
            reply = await self._answer(message, metadata, timeline)
        except Exception as error:
            code = error.code if isinstance(error, LoreError) else Code.INTERNAL
            await abort(context, error)
        finally:
            end_request(timeline, self._role_name, self._method.name, code)
        await context.write(reply)
        return True

    async def _answer(
        self, message: bytes, metadata: Mapping[str, str], timeline: Timeline
    ) -> bytes:
        # A secret on one side only is refused too: it would guard nothing.
        if not compare_digest(metadata.get(protocol.PROOF_KEY, ""), self._cluster.proof):
            flag = "--replication-token" if self._cluster.secret else "--cluster-secret-file"
            raise LoreError(Code.UNAUTHORIZED, f"both ends need the same {flag}")
        caller = protocol.caller_in(metadata)
        timeline.caller = caller
        timeline.namespace = metadata.get(protocol.NAMESPACE_KEY, "")
        request = self._method.request.FromString(message)

        # A caller cancels its call at the deadline, but not if it is paused or cut off.
        timeout_ms = metadata.get(protocol.TIMEOUT_KEY)
        deadline = asyncio.timeout(int(timeout_ms) / 1000 if timeout_ms else None)
        try:
            async with deadline:
                response: Message = await self._implementation(request, caller)
        except TimeoutError:
            if deadline.expired():
                raise LoreError(Code.UNAVAILABLE, "the call's deadline passed") from None
            raise
        return response.SerializeToString()


def _credentials(tls: Renewable[LinkTls]) -> grpc.ServerCredentials:
    """Give credentials that take up renewed files at the next handshake."""

    def current() -> grpc.ServerCertificateConfiguration:
        latest = tls.current()
        pair = latest.key, latest.certificate
        return grpc.ssl_server_certificate_configuration([pair], latest.authority)

    return grpc.dynamic_ssl_server_credentials(
        current(), current, require_client_authentication=True
    )
