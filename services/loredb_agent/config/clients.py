"""The full client for a configured server. The hook has a smaller one of its own."""

from typing import Any

from loredb.settings.client import Server
from loredb_client import AsyncClient, Client
from loredb_client.endpoint import on_demand_server


def connect(server: Server, namespace: str | None = None, timeout_s: float = 60) -> Client:
    """Make a client. It opens no connection until its first call."""
    return Client(namespace=namespace, timeout_s=timeout_s, **_arguments_for(server))


def connect_async(
    server: Server, namespace: str | None = None, timeout_s: float = 60
) -> AsyncClient:
    """Make an async client, as `connect` does a blocking one."""
    return AsyncClient(namespace=namespace, timeout_s=timeout_s, **_arguments_for(server))


def _arguments_for(server: Server) -> dict[str, Any]:
    return {
        "host": server.host,
        "port": server.port,
        "token": server.token,
        "tls": server.tls,
        "_on_demand": on_demand_server(server),
    }
