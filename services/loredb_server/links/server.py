"""Serving a role over gRPC, to those that run apart from it.

The port believes what a call says of its caller, so only other roles may reach it.
"""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from hmac import compare_digest
from typing import Any

import grpc

from loredb.model.errors import Code, LoreError, StartupError
from loredb.rpc.grpc_server import Context, abort, grpc_server
from loredb.rpc.methods import Method
from loredb.rpc.priority import prioritised
from loredb.rpc.telemetry import begin_request, end_request
from loredb.runtime.network import address_of, is_loopback
from loredb.runtime.renewal import Renewable
from loredb_server.links.config import ClusterConfig
from loredb_server.links.protocol import CALLER_KEY, ID_KEY, OPTIONS, PROOF_KEY, decode_caller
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
        implementation = prioritised(method, getattr(role, method.name))

        async def handle(request: Any, context: Context) -> Any:
            metadata: dict[str, Any] = dict(context.invocation_metadata() or ())
            started = begin_request(metadata.get(ID_KEY))
            code = None
            try:
                # A secret on one side only is refused too: it would guard nothing.
                if not compare_digest(metadata.get(PROOF_KEY, ""), cluster.proof):
                    flag = "--replication-token" if cluster.secret else "--cluster-secret-file"
                    raise LoreError(Code.UNAUTHORIZED, f"both ends need the same {flag}")
                return await implementation(request, decode_caller(metadata.get(CALLER_KEY)))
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
