"""Which roles a process runs, and how they reach each other."""

from contextlib import AsyncExitStack

from loredb import methods
from loredb.errors import LoreError, StartupError
from loredb.interfaces import MemoryService, StorageService
from loredb_cli.server.cluster import ClusterConfig
from loredb_cli.server.settings import Values, config_from
from loredb_gateway.config import GatewayConfig
from loredb_gateway.gateway import Gateway
from loredb_gateway.server import open_gateway
from loredb_query.config import QueryConfig
from loredb_query.node import open_query
from loredb_storage.config import StorageConfig
from loredb_storage.node import open_storage


async def start_together(values: Values, running: AsyncExitStack) -> Gateway:
    start = running.enter_async_context
    storage: StorageService = await start(open_storage(config_from(StorageConfig, values)))
    query: MemoryService = await start(open_query(config_from(QueryConfig, values), storage))
    return await _start_gateway(config_from(GatewayConfig, values), query, running)


async def start_apart(role: str, values: Values, running: AsyncExitStack) -> Gateway | None:
    from loredb_cli.server.transport import remote_role, serve_role  # imports gRPC, which is slow

    start, cluster = running.enter_async_context, config_from(ClusterConfig, values)
    if role == "storage":
        storage = await start(open_storage(config_from(StorageConfig, values)))
        await start(serve_role(storage, methods.STORAGE, cluster, cluster.storage_port))
        return None
    if role == "query":
        remote = await start(remote_role("storage node", cluster.storage, methods.STORAGE, cluster))
        query = await start(open_query(config_from(QueryConfig, values), remote))
        await start(serve_role(query, methods.MEMORY, cluster, cluster.query_port))
        return None
    remote = await start(remote_role("query node", cluster.query, methods.MEMORY, cluster))
    config = config_from(GatewayConfig, values, alone=False, backend_guarded=cluster.guarded)
    try:
        return await _start_gateway(config, remote, running)
    except LoreError as error:
        raise StartupError(f"cannot tell whether any tokens are stored: {error}") from None


async def _start_gateway(
    config: GatewayConfig, query: MemoryService, running: AsyncExitStack
) -> Gateway:
    mounts = {}
    if config.http_port:
        from loredb_agent.mcp.http import mcp_app

        mounts["/mcp"] = await running.enter_async_context(mcp_app())
    return await running.enter_async_context(open_gateway(config, query, mounts))
