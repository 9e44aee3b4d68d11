"""Cline in VS Code, which gets the tools alone."""

from pathlib import Path

from loredb_agent.hosts.host import Host
from loredb_agent.hosts.parts import DesktopMcpEntry, Part
from loredb_agent.hosts.vscode import user_folder


class Cline(Host):
    """The adapter for Cline, which keeps one list of servers in VS Code's storage."""

    name = "cline"
    title = "Cline in VS Code"

    def parts(self, root: Path, for_user: bool) -> list[Part]:
        storage = user_folder() / "globalStorage/saoudrizwan.claude-dev"
        return [DesktopMcpEntry(storage / "settings/cline_mcp_settings.json", root)]


HOST = Cline()
