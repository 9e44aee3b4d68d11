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
from loredb.rpc.telemetry import begin_request
from loredb.runtime.network import address_of
from loredb_gateway.dispatch.deadline import late_answer, within_deadline
from loredb_gateway.dispatch.fairness import slots_by_tenant
from loredb_gateway.dispatch.gateway import Gateway
from loredb_gateway.ports.common import bearer_token
from loredb_gateway.ports.grpc_sizes import bound_page, serialized
from loredb_gateway.ports.tls import Certificate

UPLOADS_PER_USER = 16  # at once; a message's size is unknown until all of it has arrived
UPLOAD_TIMEOUT_S = 60
STREAMS_PER_CONNECTION = 128


def grpc_port(gateway: Gateway, tls: Certificate | None) -> AbstractAsyncContextManager[None]:
    config, uploads = gateway.config, slots_by_tenant(UPLOADS_PER_USER)

    async def serve(method: Method, context: Context) -> Message:
        if method.name == "ping":
            return await gateway.ping()
        header = dict(context.invocation_metadata() or ()).get("authorization", "")
        secret = bearer_token(str(header))
        # A recall's deadline is in its message, so only once that is read may it wait for tokens.
        is_recall = method.name == "recall"
        caller = await gateway.keyring.authenticate(secret, provisional=is_recall)
        async with uploads(caller.user or context.peer()), asyncio.timeout(UPLOAD_TIMEOUT_S):
            request = _parse(method, await context.read())
        gateway.budget.hold_for_task(request.ByteSize())
        bound_page(request)
        first = request.records[0] if method.name == "insert" and request.records else request
        namespace = getattr(first, "namespace", None) or None
        if method.streams:  # it ends with an error, or when the caller goes
            async with aclosing(gateway.watch(secret, namespace, lambda: request)) as responses:
                async for each in responses:
                    gateway.budget.hold_for_task(len(encoded := each.SerializeToString()))
                    await context.write(encoded)
        if is_recall:
            work = recall(method, secret, namespace, request)
            return await within_deadline(request.deadline_ms, work) or late_answer()
        response: Message = await gateway.call(method, caller, namespace, lambda: request)
        return response

    async def recall(
        method: Method, secret: str | None, namespace: str | None, request: Any
    ) -> Any:
        caller = await gateway.keyring.authenticate(secret)
        return await gateway.call(method, caller, namespace, lambda: request)

    def handler_for(method: Method) -> "grpc.RpcMethodHandler[Any, Any]":
        async def handle(_: object, context: Context) -> bytes:
            given = dict(context.invocation_metadata() or ()).get("x-request-id")
            started, code = begin_request(given), None
            try:
                reply = serialized(method, await serve(method, context))
            except Exception as error:
                code = error.code if isinstance(error, LoreError) else Code.INTERNAL
                await abort(context, error)
            finally:
                gateway.counters.count_request(method.name, started, code)
            gateway.budget.hold_for_task(len(reply))
            return reply

        # The same as unary on the wire, but the message is not read until the token has passed.
        if method.streams:
            return grpc.stream_stream_rpc_method_handler(handle)
        return grpc.stream_unary_rpc_method_handler(handle)

    options = [
        ("grpc.max_receive_message_length", min(config.max_request_bytes, (1 << 31) - 1)),
        ("grpc.max_concurrent_streams", STREAMS_PER_CONNECTION),
    ]
    if config.max_connections:
        options.append(("grpc.max_allowed_incoming_connections", config.max_connections))
    address = address_of(config.bind, config.grpc_port)
    credentials = _credentials(tls) if tls else None
    return grpc_server(address, methods.PUBLIC.values(), handler_for, credentials, options)


def _parse(method: Method, raw: object) -> Any:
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
    return request


def _credentials(tls: Certificate) -> grpc.ServerCredentials:
    def current() -> grpc.ServerCertificateConfiguration:
        tls.refresh()
        return grpc.ssl_server_certificate_configuration([(tls.key_pem, tls.chain_pem)])

    return grpc.dynamic_ssl_server_credentials(current(), current)
