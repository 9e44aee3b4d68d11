"""A gateway with its ports open."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from loredb.model.errors import StartupError
from loredb.rpc.interfaces import MemoryService
from loredb_gateway.config import GatewayConfig
from loredb_gateway.dispatch.gateway import Gateway
from loredb_gateway.ports.common import Pages
from loredb_gateway.ports.ndjson import ndjson_port
from loredb_gateway.ports.tls import Certificate


@asynccontextmanager
async def open_gateway(
    config: GatewayConfig, query: MemoryService, mounts: Mapping[str, Any], pages: Pages
) -> AsyncIterator[Gateway]:
    """`mounts` are ASGI apps for the HTTP port, by path."""
    gateway = Gateway(config, query)
    await gateway.prepare()
    if bool(config.tls_cert) != bool(config.tls_key):
        raise StartupError("--tls-cert and --tls-key go together")
    secured: dict[str, Certificate] = {}
    if config.tls_cert and config.tls_key:
        secured = dict.fromkeys(config.tls_ports, Certificate(config.tls_cert, config.tls_key))
    contexts = {port: certificate.context for port, certificate in secured.items()}

    # gRPC and HTTP are imported only if wanted: they would double the time to start.
    async with AsyncExitStack() as ports:
        ports.callback(gateway.worker.stop)
        if config.grpc_port:
            from loredb_gateway.ports.grpc import grpc_port

            await ports.enter_async_context(grpc_port(gateway, secured.get("grpc")))
        if config.http_port:
            from loredb_gateway.ports.http import http_port

            await ports.enter_async_context(http_port(gateway, contexts.get("http"), mounts, pages))
        # Last, so that whoever waits for this port finds the others open too.
        await ports.enter_async_context(ndjson_port(gateway, contexts.get("ndjson")))
        if config.alone and gateway.keyring.required:  # it reads every row, so nothing waits for it
            ports.callback(asyncio.create_task(gateway.warn_of_unowned()).cancel)
        yield gateway
