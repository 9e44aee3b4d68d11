"""Starting a gateway: the checks that come before listening, and then its ports."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from loredb.model.access import ANYONE
from loredb.model.errors import LoreError, StartupError
from loredb.rpc.interfaces import MemoryService
from loredb.runtime.network import is_loopback
from loredb.v1.safety_pb2 import AdoptRequest
from loredb_gateway.auth.keyring import Keyring
from loredb_gateway.config import GatewayConfig
from loredb_gateway.dispatch.gateway import Gateway
from loredb_gateway.ports.common import Pages
from loredb_gateway.ports.ndjson import ndjson_port
from loredb_gateway.ports.tls import Certificate

log = logging.getLogger(__name__)


@asynccontextmanager
async def open_gateway(
    config: GatewayConfig, query: MemoryService, mounts: Mapping[str, Any], pages: Pages
) -> AsyncIterator[Gateway]:
    """Serve the public ports while the block lasts. `mounts` are ASGI apps for HTTP, by path."""
    gateway = Gateway(config, query)
    await _load_tokens(config, gateway.keyring)
    certificates = _certificates_by_port(config)
    contexts = {port: certificate.context for port, certificate in certificates.items()}

    # gRPC and HTTP are imported only if wanted: they would double the time to start.
    async with AsyncExitStack() as ports:
        ports.callback(gateway.worker.stop)
        if config.grpc_port:
            from loredb_gateway.ports.grpc import grpc_port

            await ports.enter_async_context(grpc_port(gateway, certificates.get("grpc")))
        if config.http_port:
            from loredb_gateway.ports.http import http_port

            await ports.enter_async_context(http_port(gateway, contexts.get("http"), mounts, pages))
        # Last, so that whoever waits for this port finds the others open too.
        await ports.enter_async_context(ndjson_port(gateway, contexts.get("ndjson")))
        if config.alone and gateway.keyring.required:
            # It reads every row, so nothing waits for it.
            warning = asyncio.create_task(_warn_of_unowned(query))
            ports.callback(warning.cancel)
        yield gateway


async def _load_tokens(config: GatewayConfig, keyring: Keyring) -> None:
    """Read the stored tokens if they are needed yet, and refuse to be open to a whole network."""
    maybe_exposed = not (is_loopback(config.bind) or config.insecure or keyring.required)
    if config.alone or maybe_exposed:
        await keyring.refresh()
    if config.replicated and config.alone and not config.read_only:
        await keyring.tell_replicas()
    if maybe_exposed and not keyring.required:
        raise StartupError(
            f"anyone who reaches {config.bind} could read and erase every memory, as this data "
            "has no tokens: serve it on loopback first and run `loredb token add NAME --admin`, "
            "or pass --auth-token-file (see `loredb gen-token`), or --insecure to accept that"
        )


def _certificates_by_port(config: GatewayConfig) -> dict[str, Certificate]:
    if config.tls_cert and config.tls_key:
        return dict.fromkeys(config.tls_ports, Certificate(config.tls_cert, config.tls_key))
    if config.tls_cert or config.tls_key:
        raise StartupError("--tls-cert and --tls-key go together")
    return {}


async def _warn_of_unowned(query: MemoryService) -> None:
    """Log how many private memories only admins can see, as they are from before tokens."""
    try:
        trial = await query.adopt(AdoptRequest(dry_run=True), ANYONE)
    except LoreError:  # as on a replica, whose primary says so
        return
    if trial.adopted:
        log.warning(
            "%d private memories were written while tokens were off, so only admins see them: "
            "give them to their user with `loredb adopt USER`",
            trial.adopted,
        )
