"""The full client for a configured server. The hook has a smaller one of its own."""

from loredb.settings.client import Server
from loredb_client import Client


def connect(server: Server, namespace: str | None = None, timeout_s: float = 60) -> Client:
    """Make a client. It opens no connection until its first call."""
    host, port, token, tls = server
    return Client(host, port, token=token, tls=tls, namespace=namespace, timeout_s=timeout_s)
