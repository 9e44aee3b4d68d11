"""The coding agents that LoreDB works with. Each has an adapter here, which exports `HOST`.

To add a host, write `NAME.py` with a subclass of `host.Host`, and add the name to NAMES, below.
"Adding a host" in docs/hosts.md has the details, and the tests that it needs.

Beside the adapters are what they are made of: `host.py` is the contract, `events.py` the common
form of a hook's event, `parts.py` what `loredb init` can put in a host's files, and `slugs.py` the
way from a host's name for a project back to its folder.

The hook imports adapters, so they use only the standard library, and import what a prompt does not
need where they need it.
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
    # importlib would be one more import for the hook.
    module = __import__(f"{__name__}.{name.replace('-', '_')}", fromlist=["HOST"])
    host: Host = module.HOST
    return host


def every_host() -> Iterator[Host]:
    """Load each adapter only when it is reached."""
    return map(host_named, NAMES)


def sender_of(fields: Json) -> Host:
    """Tell which host sent an event. Several run the hooks in Claude Code's settings too."""
    for host in every_host():
        if host.sent(fields):
            return host
    return host_named("claude")
