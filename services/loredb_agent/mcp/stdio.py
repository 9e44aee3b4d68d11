"""`loredb mcp`. It ends when its input does."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from loredb_agent import Json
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
    clients: dict[object, AsyncClient] = {}

    async def reach(_: object) -> Memories:
        # Read on every call, so that `loredb login` mends a session that is under way.
        settings = await asyncio.to_thread(settled, load_settings(folder, flags))
        (host, port, token, tls), namespace = settings.server, settings.namespace
        fresh = AsyncClient(
            host, port, token=token, tls=tls, namespace=namespace, timeout_s=TIMEOUT_S
        )
        client = clients.setdefault((settings.server, namespace), fresh)
        whoami: Json = await client.call("whoami")
        further = further_namespaces(settings, whoami)
        return Memories(
            client.call,
            personal_namespace(settings, whoami),
            further,
            settings.capture == "private",
            Checkout(settings.project),
        )

    make_server(reach, toolsets).run()
