"""`loredb mcp`. It ends when its input does."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from loredb.settings.client import Server
from loredb_agent import Json
from loredb_agent.config.clients import client_arguments
from loredb_agent.config.identity import further_namespaces, personal_namespace
from loredb_agent.config.settings import load_settings
from loredb_agent.git.checkout import Checkout
from loredb_agent.mcp.memories import Memories
from loredb_agent.mcp.server import make_server
from loredb_agent.mcp.toolsets import Toolsets
from loredb_agent.namespaces.full_client import settled
from loredb_client import AsyncClient

TIMEOUT_S = 15


def serve_stdio(folder: Path, flags: Mapping[str, Any], toolsets: Toolsets) -> None:
    """Serve the tools for the project in a folder. `flags` override its settings."""
    clients: dict[tuple[Server, str], AsyncClient] = {}

    def client_for(server: Server, namespace: str) -> AsyncClient:
        if (server, namespace) not in clients:
            clients[server, namespace] = AsyncClient(
                namespace=namespace, timeout_s=TIMEOUT_S, **client_arguments(server)
            )
        return clients[server, namespace]

    async def memories_for(_: object) -> Memories:
        # Read on every call, so that `loredb login` mends a session that is under way.
        settings = await asyncio.to_thread(settled, load_settings(folder, flags))
        client = client_for(settings.server, settings.namespace)
        whoami: Json = await client.call("whoami")
        return Memories(
            client.call,
            personal=personal_namespace(settings, whoami),
            further=further_namespaces(settings, whoami),
            private=settings.capture == "private",
            checkout=Checkout(settings.project),
        )

    make_server(memories_for, toolsets).run()
