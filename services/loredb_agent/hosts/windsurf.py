"""Windsurf, which gets the tools alone."""

from pathlib import Path

from loredb_agent.hosts.host import Host
from loredb_agent.hosts.parts import DesktopMcpEntry, Part


class Windsurf(Host):
    """The adapter for Windsurf, which has one list of servers for all projects."""

    name = "windsurf"
    title = "Windsurf"

    def parts(self, root: Path, for_user: bool) -> list[Part]:
        return [DesktopMcpEntry(Path.home() / ".codeium/windsurf/mcp_config.json", root)]


HOST = Windsurf()
