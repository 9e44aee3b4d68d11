"""What every role's gRPC port has in common: health, reflection and the form of errors."""

import logging
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from itertools import groupby
from typing import Any, NoReturn

import grpc
from google.rpc import error_details_pb2, status_pb2
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from loredb.model.errors import STATUS, Code, LoreError, StartupError, internal
from loredb.rpc.methods import Method

DOMAIN = "loredb"
DETAILS_KEY = "grpc-status-details-bin"
DRAIN_S = 2.0

Context = grpc.aio.ServicerContext[Any, Any]

log = logging.getLogger(__name__)


@asynccontextmanager
async def grpc_server(
    address: str,
    methods: Iterable[Method],
    handler_for: "Callable[[Method], grpc.RpcMethodHandler[Any, Any]]",
    credentials: grpc.ServerCredentials | None,
    options: Sequence[tuple[str, int]],
) -> AsyncIterator[None]:
    """Serve some RPCs, with health checks and reflection, while the block lasts."""
    # With port reuse, a second server would silently share the first one's traffic.
    server = grpc.aio.server(options=[("grpc.so_reuseport", 0), *options])
    services = []
    for service, group in groupby(methods, lambda method: method.service):
        handlers = {method.rpc: handler_for(method) for method in group}
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service, handlers)])
        services.append(service)

    checker = health.aio.HealthServicer()
    for service in services:
        await checker.set(service, health_pb2.HealthCheckResponse.SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checker, server)
    listed = [*services, health.SERVICE_NAME, reflection.SERVICE_NAME]
    reflection.enable_server_reflection(listed, server)

    try:
        if credentials:
            server.add_secure_port(address, credentials)
        else:
            server.add_insecure_port(address)
    except RuntimeError as error:
        raise StartupError(f"cannot listen on {address} for gRPC: is the port in use?") from error
    await server.start()
    try:
        yield
    finally:
        await checker.enter_graceful_shutdown()
        await server.stop(DRAIN_S)


async def abort(
    context: Context, error: Exception, trailers: Sequence[tuple[str, str]] = ()
) -> NoReturn:
    """End a call with an error. Any but a LoreError is a bug, which is logged and not shown."""
    if not isinstance(error, LoreError):
        log.error("a gRPC call failed", exc_info=error)
        error = internal()
    code = grpc.StatusCode[STATUS[error.code].grpc]
    status = status_pb2.Status(code=code.value[0], message=error.message)
    status.details.add().Pack(error_details_pb2.ErrorInfo(reason=error.code, domain=DOMAIN))
    if error.field:
        violation = {"field": error.field, "description": error.message}
        status.details.add().Pack(error_details_pb2.BadRequest(field_violations=[violation]))
    details = (DETAILS_KEY, status.SerializeToString())
    await context.abort(code, error.message, (details, *trailers))


def error_of(failure: grpc.aio.AioRpcError) -> LoreError | None:
    """Give the error that a peer passed to `abort`, or None if the transport failed."""
    return error_in(failure.trailing_metadata() or grpc.aio.Metadata())


def error_in(trailers: grpc.aio.Metadata | Mapping[str, str | bytes]) -> LoreError | None:
    """Give the error that `abort` put in a call's trailers, if it did."""
    encoded = trailers.get(DETAILS_KEY)
    if not isinstance(encoded, bytes):
        return None
    status = status_pb2.Status.FromString(encoded)
    info = error_details_pb2.ErrorInfo()
    bad_request = error_details_pb2.BadRequest()
    for detail in status.details:
        detail.Unpack(info)
        detail.Unpack(bad_request)
    field = bad_request.field_violations[0].field if bad_request.field_violations else ""
    return LoreError(Code(info.reason), status.message, field)
