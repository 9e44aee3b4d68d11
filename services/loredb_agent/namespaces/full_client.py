"""Settling a namespace for commands and MCP, which have the full client and more time."""

from loredb_agent.config.clients import connect
from loredb_agent.config.settings import Settings
from loredb_agent.namespaces.settlement import Settler

TIMEOUT_S = 10


def settled(settings: Settings, may_claim: bool = True) -> Settings:
    """Give the settings with a namespace that is certain, or raise the server's LoreError.

    Whoever is about to store memories claims it. Without `may_claim`, nothing is written.
    """
    if settings.is_settled:
        return settings
    with connect(settings.server, timeout_s=TIMEOUT_S) as client:
        settlement = Settler(settings, client.call).settle(may_claim)
    return settings._replace(settled_namespace=settlement.namespace)
