"""Claude Desktop, which gets the tools alone."""

from pathlib import Path

from loredb_agent.hosts.host import Host
from loredb_agent.hosts.parts import DesktopMcpEntry, Part, applications_folder


class ClaudeDesktop(Host):
    """The adapter for Claude Desktop, which has one list of servers for all projects."""

    name = "claude-desktop"
    title = "Claude Desktop"

    def parts(self, root: Path, for_user: bool) -> list[Part]:
        return [DesktopMcpEntry(applications_folder() / "Claude/claude_desktop_config.json", root)]


HOST = ClaudeDesktop()
