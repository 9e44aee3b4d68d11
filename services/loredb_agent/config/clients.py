"""The full client for a configured server. The hook has a smaller one of its own."""

from typing import Any

from loredb.settings.client import Server
from loredb_client import Client
from loredb_client.endpoint import on_demand_server


def connect(server: Server, namespace: str | None = None, timeout_s: float = 60) -> Client:
    """Make a client. It opens no connection until its first call."""
    return Client(namespace=namespace, timeout_s=timeout_s, **client_arguments(server))


def client_arguments(server: Server) -> dict[str, Any]:
    """Give the arguments with which either client reaches a server."""
    return {
        "host": server.host,
        "port": server.port,
        "token": server.token,
        "tls": server.tls,
        "_on_demand": on_demand_server(server),
    }
