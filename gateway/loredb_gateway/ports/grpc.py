"""The public gRPC port."""

import asyncio
from contextlib import AbstractAsyncContextManager, aclosing
from typing import Any

import grpc
from google.protobuf.message import DecodeError, Message

from loredb.model.errors import Code, LoreError
from loredb.rpc import methods
from loredb.rpc.grpc_server import Context, abort, grpc_server
from loredb.rpc.methods import Method
from loredb.rpc.telemetry import ID_HEADER, begin_request, trace_request
from loredb.runtime.network import address_of
from loredb.runtime.timeline import Stage
from loredb_gateway.dispatch.deadline import late_answer, within_deadline
from loredb_gateway.dispatch.fairness import slots_by_tenant
from loredb_gateway.dispatch.gateway import Gateway
from loredb_gateway.ports.common import bearer_token
from loredb_gateway.ports.grpc_sizes import bound_page, serialized
from loredb_gateway.ports.tls import Certificate

UPLOADS_PER_USER = 16  # at once; a message's size is unknown until all of it has arrived
UPLOAD_TIMEOUT_S = 60
STREAMS_PER_CONNECTION = 128
_MAX_OPTION = (1 << 31) - 1  # gRPC's options are 32-bit integers


def grpc_port(gateway: Gateway, tls: Certificate | None) -> AbstractAsyncContextManager[None]:
    """Serve every public RPC while the block lasts."""
    config = gateway.config
    options = [
        ("grpc.max_receive_message_length", min(config.max_request_bytes, _MAX_OPTION)),
        ("grpc.max_concurrent_streams", STREAMS_PER_CONNECTION),
    ]
    if config.max_connections:
        options.append(("grpc.max_allowed_incoming_connections", config.max_connections))
    address = address_of(config.bind, config.grpc_port)
    credentials = _credentials(tls) if tls else None
    handler_for = _Handlers(gateway).handler_for
    return grpc_server(address, methods.PUBLIC.values(), handler_for, credentials, options)


class _Handlers:
    """Passes gRPC calls to the gateway."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._uploads = slots_by_tenant(UPLOADS_PER_USER)

    def handler_for(self, method: Method) -> "grpc.RpcMethodHandler[Any, Any]":
        gateway = self._gateway

        async def handle(_: object, context: Context) -> bytes:
            metadata = dict(context.invocation_metadata() or ())
            timeline = begin_request(metadata.get(ID_HEADER))
            trace_request(timeline, "gateway", method.name, metadata)
            id_header = ((ID_HEADER, timeline.request_id),)
            code = None
            try:
                if method.streams:  # whose trailers may be a long time coming
                    await context.send_initial_metadata(id_header)
                secret = bearer_token(str(metadata.get("authorization", "")))
                reply = serialized(method, await self._answer(method, secret, context))
            except Exception as error:
                code = error.code if isinstance(error, LoreError) else Code.INTERNAL
                await abort(context, error, id_header)
            finally:
                gateway.counters.count_request(method.name, timeline, code)
            context.set_trailing_metadata(id_header)
            gateway.budget.hold_for_task(len(reply))
            return reply

        # The same as unary on the wire, but the message is not read until the token has passed.
        if method.streams:
            return grpc.stream_stream_rpc_method_handler(handle)
        return grpc.stream_unary_rpc_method_handler(handle)

    async def _answer(self, method: Method, secret: str | None, context: Context) -> Message:
        gateway = self._gateway
        if method.name == "ping":
            return await gateway.ping()
        # A recall's deadline is in its message, so only once that is read may it wait for tokens.
        is_recall = method.name == "recall"
        caller = await gateway.keyring.authenticate(secret, provisional=is_recall)
        upload_slot = self._uploads(caller.user or context.peer())
        with Stage("receive"):
            async with upload_slot, asyncio.timeout(UPLOAD_TIMEOUT_S):
                request = _parse(method, await context.read())
        gateway.budget.hold_for_task(request.ByteSize())
        bound_page(request)
        addressed = request.records[0] if method.name == "insert" and request.records else request
        namespace = getattr(addressed, "namespace", None) or None

        if method.streams:
            await self._watch(secret, namespace, request, context)
        if is_recall:
            recall = self._recall(method, secret, namespace, request)
            return await within_deadline(request.deadline_ms, recall) or late_answer()
        response: Message = await gateway.call(method, caller, namespace, lambda: request)
        return response

    async def _watch(
        self, secret: str | None, namespace: str | None, request: Message, context: Context
    ) -> None:
        """Stream changes. It never returns: it ends with an error, or when the caller goes."""
        async with aclosing(self._gateway.watch(secret, namespace, lambda: request)) as responses:
            async for response in responses:
                encoded = response.SerializeToString()
                self._gateway.budget.hold_for_task(len(encoded))
                await context.write(encoded)

    async def _recall(
        self, method: Method, secret: str | None, namespace: str | None, request: Message
    ) -> Any:
        """Check the token in full, as the first check was provisional, and then recall."""
        caller = await self._gateway.keyring.authenticate(secret)
        return await self._gateway.call(method, caller, namespace, lambda: request)


def _parse(method: Method, raw: object) -> Any:
    """Decode a request. That of a strict RPC may hold no unknown field."""
    if not isinstance(raw, bytes):
        raise LoreError(Code.PAYLOAD_TOO_LARGE, "the request is missing, or over the size limit")
    try:
        request = method.request.FromString(raw)
    except DecodeError as error:
        raise LoreError(Code.INVALID_REQUEST, f"the request is malformed: {error}") from None
    if method.strict:
        size = request.ByteSize()
        request.DiscardUnknownFields()
        if request.ByteSize() != size:
            rule = f"{method.rpc} has no such field as the request holds, or it is of another type"
            raise LoreError(Code.INVALID_REQUEST, rule)
    if method.takes("as_json"):
        request.ClearField("as_json")
    return request


def _credentials(tls: Certificate) -> grpc.ServerCredentials:
    """Give credentials that take up a renewed certificate at the next handshake."""

    def current() -> grpc.ServerCertificateConfiguration:
        tls.refresh()
        return grpc.ssl_server_certificate_configuration([(tls.key_pem, tls.chain_pem)])

    return grpc.dynamic_ssl_server_credentials(current(), current)
