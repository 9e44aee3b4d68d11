"""Which roles a process runs, and how they reach each other.

gRPC and HTTP are imported only where they are used: they would double the time to start.
"""

from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Any, cast

from loredb.cluster.config import EtcdConfig
from loredb.model.access import SYSTEM
from loredb.model.errors import LoreError, StartupError
from loredb.rpc import methods
from loredb.rpc.interfaces import Dial, MemoryService, StorageService
from loredb.runtime.network import address_of
from loredb.v1.memory_pb2 import PingRequest
from loredb_gateway.config import GatewayConfig
from loredb_gateway.dispatch.gateway import Gateway
from loredb_gateway.server import open_gateway
from loredb_query.config import QueryConfig
from loredb_query.language.index_rules import ENGLISH
from loredb_query.node import open_query
from loredb_query.routing.replica_reads import SpreadStorage
from loredb_server.links.config import ClusterConfig, ReplicationConfig
from loredb_server.observability.monitoring import PATHS, Monitor
from loredb_server.settings import Values, config_from
from loredb_storage.cluster.config import FailoverConfig
from loredb_storage.cluster.replica import open_replica
from loredb_storage.config import StorageConfig
from loredb_storage.node import open_storage

_FOR_REPLICAS = [name for name, method in methods.STORAGE.items() if method.storage.for_replicas]


class Wiring:
    def __init__(self, values: Values, running: AsyncExitStack, monitor: Monitor) -> None:
        self._values, self._start, self._monitor = values, running.enter_async_context, monitor
        self._running, self._etcd = running, config_from(EtcdConfig, values)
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
        from loredb_server.links.server import serve_role

        cluster = self._cluster
        if role == "storage":
            storage = await (self._member() if self._etcd.etcd else self._storage(apart=True))
            await self._start(
                serve_role(role, storage, methods.STORAGE, cluster, cluster.storage_port)
            )
            if self._etcd.etcd:  # while its port is still open
                self._running.push_async_callback(cast(Any, storage).leave)
        elif role == "query":
            remote = await (self._router() if self._etcd.etcd else self._lone_storage())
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
            StorageConfig,
            self._values,
            language=ENGLISH,
            feeds_replicas=apart or bool(replication.replication_port),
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
            from loredb_server.links.server import serve_role

            if not replication.replication_token:
                raise StartupError("--replication-port needs --replication-token")
            served = {name: methods.STORAGE[name] for name in _FOR_REPLICAS}
            await self._start(
                serve_role("storage", storage, served, link, replication.replication_port)
            )
        return storage

    async def _lone_storage(self) -> Any:
        cluster = self._cluster
        primary = await self._needed("storage node", cluster.storage, methods.STORAGE)
        if not cluster.storage_replicas:
            return primary
        replicas = await self._remote(
            "replica", cluster.storage_replicas, methods.STORAGE, cluster, wait_s=0
        )
        return SpreadStorage(primary, replicas)

    async def _member(self) -> StorageService:
        from loredb.cluster.etcd import open_etcd
        from loredb_storage.cluster.member import open_member

        cluster, values = self._cluster, self._values
        if self._replication.replicate_from or self._replication.replication_port:
            raise StartupError(
                "with --etcd, nodes find their leader: leave out --replicate-from and its port"
            )
        if not (values["advertise"] or cluster.bind not in ("0.0.0.0", "::")):
            raise StartupError(
                f"--bind {cluster.bind} needs --advertise, for others to reach it by"
            )
        address = values["advertise"] or address_of(cluster.bind, cluster.storage_port)
        place = config_from(
            FailoverConfig, values, advertise=address, node_name=values["node_name"] or address
        )
        config = config_from(
            StorageConfig, values, language=ENGLISH, feeds_replicas=True, in_cluster=True
        )
        etcd, dial = await self._start(open_etcd(self._etcd)), await self._dialler()
        member = await self._start(open_member(config, place, etcd, dial))

        async def is_in_sync() -> str:
            return member.unreadiness

        self._monitor.checks.append(is_in_sync)
        return cast(StorageService, member)

    async def _router(self) -> Any:
        """It is ready whatever the shards do: without it, nobody could be told why they are not."""
        from loredb.cluster.etcd import open_etcd
        from loredb_query.routing.router import open_router

        etcd, dial = await self._start(open_etcd(self._etcd)), await self._dialler()
        return await self._start(open_router(etcd, dial))

    async def _dialler(self) -> Dial:
        from loredb_server.links.client import remote_role

        opened, known = await self._start(AsyncExitStack()), dict[str, StorageService]()

        async def dial(address: str) -> StorageService:
            if address not in known:
                remote = remote_role("storage node", address, methods.STORAGE, self._cluster)
                known[address] = await opened.enter_async_context(remote)
            return known[address]

        return dial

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
            from loredb_agent.web.preview import preview_app

            mounts = {"/mcp": await self._start(mcp_app()), "/preview": preview_app}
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
        from loredb_server.links.client import remote_role

        return await self._start(remote_role(*arguments, wait_s=wait_s))  # type: ignore[misc]
