"""Claude Desktop, which gets the tools alone."""

from pathlib import Path

from loredb_agent.hosts.files import DesktopMcpEntry, Part, applications_folder
from loredb_agent.hosts.host import Host


class ClaudeDesktop(Host):
    name = "claude-desktop"
    title = "Claude Desktop"

    def parts(self, root: Path, for_user: bool) -> list[Part]:
        return [DesktopMcpEntry(applications_folder() / "Claude/claude_desktop_config.json", root)]


HOST = ClaudeDesktop()
