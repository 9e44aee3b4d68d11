"""The coding agents that LoreDB works with. Each has an adapter here, which exports `HOST`.

To add a host, write its adapter and list it in NAMES. The hook imports adapters, so they use only
the standard library, and import what a prompt does not need where they need it.
"""

from collections.abc import Iterator

from loredb_agent import Json
from loredb_agent.hosts.host import Host

# An event or a transcript belongs to the first that recognises it.
NAMES = (
    "claude",
    "codex",
    "gemini",
    "cursor",
    "opencode",
    "copilot",
    "vscode",
    "windsurf",
    "cline",
    "claude-desktop",
)


def host_named(name: str) -> Host:
    """Load the adapter for one of NAMES."""
    module = __import__(f"{__name__}.{name.replace('-', '_')}", fromlist=["HOST"])
    host: Host = module.HOST
    return host


def every_host() -> Iterator[Host]:
    """Load each adapter only when it is reached."""
    return map(host_named, NAMES)


def sender_of(fields: Json) -> Host:
    """Tell which host sent an event. Several run the hooks in Claude Code's settings too."""
    return next((host for host in every_host() if host.sent(fields)), host_named("claude"))
