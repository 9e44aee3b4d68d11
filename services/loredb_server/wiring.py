"""Which roles a process runs, and how they reach each other.

gRPC and HTTP are imported only where they are used: they would double the time to start.
"""

from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Any, cast

from loredb.cluster.config import EtcdConfig
from loredb.model.access import SYSTEM
from loredb.model.errors import LoreError, StartupError
from loredb.rpc import methods
from loredb.rpc.interfaces import Dial, MemoryService, StorageService
from loredb.rpc.methods import Method
from loredb.rpc.timing import timed_storage
from loredb.runtime.network import address_of
from loredb.v1.memory_pb2 import PingRequest
from loredb_gateway.config import GatewayConfig
from loredb_gateway.dispatch.gateway import Gateway
from loredb_gateway.server import open_gateway
from loredb_query.config import QueryConfig
from loredb_query.language.index_rules import ENGLISH
from loredb_query.node import open_query
from loredb_query.routing.replica_reads import ReplicaReads
from loredb_server.links.config import ClusterConfig, ReplicationConfig
from loredb_server.observability.monitoring import PATHS, Monitor
from loredb_server.settings import FLAG_FORM, Values, config_from
from loredb_storage.cluster.config import FailoverConfig
from loredb_storage.cluster.replica import open_replica
from loredb_storage.config import StorageConfig
from loredb_storage.node import open_storage

_FOR_REPLICAS = {
    name: method for name, method in methods.STORAGE.items() if method.storage.for_replicas
}


class Wiring:
    """Starts a process's roles. All that it starts is stopped, in reverse, when `running` ends."""

    def __init__(self, values: Values, running: AsyncExitStack, monitor: Monitor) -> None:
        self._values = values
        self._running = running
        self._enter = running.enter_async_context
        self._monitor = monitor
        self._etcd = config_from(EtcdConfig, values)
        self._cluster = config_from(ClusterConfig, values)
        self._replication = config_from(ReplicationConfig, values)

    async def start(self, role: str) -> Gateway | None:
        """Start what a command stands for, and give the process's gateway if it has one."""
        if role in (FLAG_FORM, "serve"):
            return await self._start_together()
        if role == "gateway":
            return await self._start_gateway_apart()
        if role == "query":
            await self._start_query_apart()
        else:
            await self._start_storage_apart()
        return None

    async def _start_together(self) -> Gateway:
        storage = await self._storage(apart=False)
        query = await self._query(timed_storage(storage))
        return await self._gateway(
            query,
            alone=not self._replication.primary,  # on a replica, tokens change without its doing
            replicated=bool(self._replication.replication_port),
        )

    async def _start_storage_apart(self) -> None:
        cluster = self._cluster
        if self._etcd.etcd:
            member = await self._member()
            await self._serve("storage", member, methods.STORAGE, cluster, cluster.storage_port)
            self._running.push_async_callback(member.leave)  # while its port is still open
        else:
            storage = await self._storage(apart=True)
            await self._serve("storage", storage, methods.STORAGE, cluster, cluster.storage_port)

    async def _start_query_apart(self) -> None:
        if self._etcd.etcd:
            storage = await self._router()
        else:
            storage = await self._lone_storage()
        query = await self._query(storage)
        await self._serve("query", query, methods.MEMORY, self._cluster, self._cluster.query_port)

    async def _start_gateway_apart(self) -> Gateway:
        query = await self._needed("query node", self._cluster.query, methods.MEMORY)
        try:
            return await self._gateway(query, alone=False, backend_guarded=self._cluster.guarded)
        except LoreError as error:
            raise StartupError(f"cannot tell whether any tokens are stored: {error}") from None

    async def _storage(self, apart: bool) -> StorageService:
        """Open a primary or a read replica, and the port for replicas if there is one."""
        replication = self._replication
        feeds_replicas = apart or bool(replication.replication_port)
        config = config_from(
            StorageConfig, self._values, language=ENGLISH, feeds_replicas=feeds_replicas
        )
        link = replace(self._cluster, secret=replication.replication_token)
        storage: StorageService
        if replication.primary:
            primary = await self._remote("primary", replication.primary, methods.STORAGE, link)
            replica = await self._enter(open_replica(config, primary))
            storage = cast(StorageService, replica)

            async def has_data() -> str:
                return "" if replica.has_data else "fetching its primary's data"

            self._monitor.checks.append(has_data)
        else:
            storage = await self._enter(open_storage(config))
        if replication.replication_port:
            if not replication.replication_token:
                raise StartupError("--replication-port needs --replication-token")
            await self._serve("storage", storage, _FOR_REPLICAS, link, replication.replication_port)
        return storage

    async def _lone_storage(self) -> Any:
        """Reach storage that has no shards: one primary, and perhaps replicas for searches."""
        cluster = self._cluster
        primary = await self._needed("storage node", cluster.storage, methods.STORAGE)
        if not cluster.storage_replicas:
            return primary
        replicas = await self._remote(
            "replica", cluster.storage_replicas, methods.STORAGE, cluster, wait_s=0
        )
        return ReplicaReads(primary, replicas)

    async def _member(self) -> Any:
        """Open a storage node that is a member of a shard, which etcd gives a leader."""
        from loredb.cluster.etcd import open_etcd
        from loredb_storage.cluster.member import open_member

        cluster = self._cluster
        values = self._values
        if self._replication.replicate_from or self._replication.replication_port:
            raise StartupError(
                "with --etcd, nodes find their leader: leave out --replicate-from and its port"
            )
        if cluster.bind in ("0.0.0.0", "::") and not values["advertise"]:
            raise StartupError(
                f"--bind {cluster.bind} needs --advertise, for others to reach it by"
            )
        address = values["advertise"] or address_of(cluster.bind, cluster.storage_port)
        failover = config_from(
            FailoverConfig, values, advertise=address, node_name=values["node_name"] or address
        )
        config = config_from(
            StorageConfig, values, language=ENGLISH, feeds_replicas=True, in_cluster=True
        )
        etcd = await self._enter(open_etcd(self._etcd))
        dial = await self._dialler()
        member = await self._enter(open_member(config, failover, etcd, dial))

        async def is_in_sync() -> str:
            return member.unreadiness

        self._monitor.checks.append(is_in_sync)
        return member

    async def _router(self) -> Any:
        """Reach storage that has shards.

        The query node is then ready whatever they do: without it, nobody could be told why they
        are not.
        """
        from loredb.cluster.etcd import open_etcd
        from loredb_query.routing.router import open_router

        etcd = await self._enter(open_etcd(self._etcd))
        dial = await self._dialler()
        return await self._enter(open_router(etcd, dial))

    async def _dialler(self) -> Dial:
        """Make the function that reaches a storage node by its address, with one link to each."""
        from loredb_server.links.client import remote_role

        # A stack of its own, so that links opened later still outlast those who use them.
        opened = await self._enter(AsyncExitStack())
        known: dict[str, StorageService] = {}

        async def dial(address: str) -> StorageService:
            if address not in known:
                remote = remote_role("storage node", address, methods.STORAGE, self._cluster)
                known[address] = await opened.enter_async_context(remote)
            return known[address]

        return dial

    async def _query(self, storage: StorageService) -> MemoryService:
        query = await self._enter(open_query(config_from(QueryConfig, self._values), storage))

        async def has_model() -> str:
            return query.loading

        self._monitor.checks.append(has_model)
        return query

    async def _gateway(self, query: MemoryService, **overrides: bool) -> Gateway:
        config = config_from(GatewayConfig, self._values, **overrides)
        mounts = {}
        if config.http_port:
            from loredb_agent.mcp.http import mcp_app
            from loredb_agent.web.preview import preview_app
            from loredb_agent.web.redacting import redact_app

            mounts = {
                "/mcp": await self._enter(mcp_app()),
                "/preview": preview_app,
                "/redact": redact_app,
            }
        pages = dict.fromkeys(PATHS, self._monitor.answer)
        return await self._enter(open_gateway(config, query, mounts, pages))

    async def _needed(self, name: str, addresses: str, served: Mapping[str, Method]) -> Any:
        """Reach a role without which this one is not ready."""
        remote = await self._remote(name, addresses, served, self._cluster)

        async def answers() -> str:
            await remote.ping(PingRequest(), SYSTEM)
            return ""

        self._monitor.checks.append(answers)
        return remote

    async def _remote(
        self,
        name: str,
        addresses: str,
        served: Mapping[str, Method],
        link: ClusterConfig,
        wait_s: float = 1.0,
    ) -> Any:
        from loredb_server.links.client import remote_role

        return await self._enter(remote_role(name, addresses, served, link, wait_s))

    async def _serve(
        self, name: str, role: object, served: Mapping[str, Method], link: ClusterConfig, port: int
    ) -> None:
        from loredb_server.links.server import serve_role

        await self._enter(serve_role(name, role, served, link, port))
