"""Which roles a process runs, and how they reach each other.

gRPC and HTTP are imported only where they are used: they would double the time to start.
"""

from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Any, cast

from loredb import methods
from loredb.access import SYSTEM
from loredb.errors import LoreError, StartupError
from loredb.interfaces import MemoryService, StorageService
from loredb.v1.memory_pb2 import PingRequest
from loredb_cli.server.cluster import ClusterConfig, ReplicationConfig
from loredb_cli.server.monitoring import PATHS, Monitor
from loredb_cli.server.settings import Values, config_from
from loredb_gateway.config import GatewayConfig
from loredb_gateway.gateway import Gateway
from loredb_gateway.server import open_gateway
from loredb_query.config import QueryConfig
from loredb_query.node import open_query
from loredb_query.spreading import SpreadStorage
from loredb_storage.config import StorageConfig
from loredb_storage.node import open_storage
from loredb_storage.replication.replica import open_replica

_FOR_REPLICAS = ("follow", "position", "backup_start", "backup_read", "backup_end")


class Wiring:
    def __init__(self, values: Values, running: AsyncExitStack, monitor: Monitor) -> None:
        self._values, self._start, self._monitor = values, running.enter_async_context, monitor
        self._cluster = config_from(ClusterConfig, values)
        self._replication = config_from(ReplicationConfig, values)

    async def together(self) -> Gateway:
        query = await self._query(await self._storage(apart=False))
        # On a replica, tokens change without this gateway's doing.
        return await self._gateway(
            query,
            alone=not self._replication.primary,
            replicated=bool(self._replication.replication_port),
        )

    async def apart(self, role: str) -> None:
        from loredb_cli.server.transport import serve_role

        cluster = self._cluster
        if role == "storage":
            storage = await self._storage(apart=True)
            await self._start(
                serve_role(role, storage, methods.STORAGE, cluster, cluster.storage_port)
            )
        elif role == "query":
            remote = await self._needed("storage node", cluster.storage, methods.STORAGE)
            if cluster.storage_replicas:
                replicas = await self._remote(
                    "replica", cluster.storage_replicas, methods.STORAGE, cluster, wait_s=0
                )
                remote = SpreadStorage(remote, replicas)
            await self._start(
                serve_role(
                    role, await self._query(remote), methods.MEMORY, cluster, cluster.query_port
                )
            )
        else:
            remote = await self._needed("query node", cluster.query, methods.MEMORY)
            try:
                await self._gateway(remote, alone=False, backend_guarded=cluster.guarded)
            except LoreError as error:
                raise StartupError(f"cannot tell whether any tokens are stored: {error}") from None

    async def _storage(self, apart: bool) -> StorageService:
        replication = self._replication
        config = config_from(
            StorageConfig, self._values, feeds_replicas=apart or bool(replication.replication_port)
        )
        link = replace(self._cluster, secret=replication.replication_token)
        storage: StorageService
        if replication.primary:
            primary = await self._remote("primary", replication.primary, methods.STORAGE, link)
            replica = await self._start(open_replica(config, primary))
            storage = cast(StorageService, replica)

            async def has_data() -> str:
                return "" if replica.has_data else "fetching its primary's data"

            self._monitor.checks.append(has_data)
        else:
            storage = await self._start(open_storage(config))
        if replication.replication_port:
            from loredb_cli.server.transport import serve_role

            if not replication.replication_token:
                raise StartupError("--replication-port needs --replication-token")
            served = {name: methods.STORAGE[name] for name in _FOR_REPLICAS}
            await self._start(
                serve_role("storage", storage, served, link, replication.replication_port)
            )
        return storage

    async def _query(self, storage: StorageService) -> MemoryService:
        query = await self._start(open_query(config_from(QueryConfig, self._values), storage))

        async def has_model() -> str:
            return query.loading

        self._monitor.checks.append(has_model)
        return query

    async def _gateway(self, query: MemoryService, **settings: bool) -> Gateway:
        config, mounts = config_from(GatewayConfig, self._values, **settings), {}
        if config.http_port:
            from loredb_agent.mcp.http import mcp_app

            mounts["/mcp"] = await self._start(mcp_app())
        pages = dict.fromkeys(PATHS, self._monitor.answer)
        return await self._start(open_gateway(config, query, mounts, pages))

    async def _needed(self, name: str, addresses: str, served: dict[str, methods.Method]) -> Any:
        """A role without which this one is not ready."""
        remote = await self._remote(name, addresses, served, self._cluster)

        async def answers() -> str:
            await remote.ping(PingRequest(), SYSTEM)
            return ""

        self._monitor.checks.append(answers)
        return remote

    async def _remote(self, *arguments: Any, wait_s: float = 1.0) -> Any:
        from loredb_cli.server.remote import remote_role

        return await self._start(remote_role(*arguments, wait_s=wait_s))  # type: ignore[misc]
