"""What runs beside a coding agent: its hook, its MCP tools, and the setup of both.

Each folder imports only from those that are listed below it.

    web/ mcp/      what the gateway's HTTP port and `loredb mcp` serve
    setup/         `loredb init`, `login`, `service` and `doctor`
    distiller/     having a model on this machine answer the server's distilling tasks
    hook/          `loredb hook`, which a host runs at each of its events
    memory_files/  keeping notes level with Claude Code's own memory files
    namespaces/    agreeing with the server on a repository's namespace
    hosts/         an adapter for each coding agent; a new one is added here
    transcripts/   making redacted turns of what a host recorded
    config/        which server and namespace a folder uses
    git/           a project's repository, remotes and files
    redaction/     removing secrets from text
    state/         what this machine remembers between runs

The hook starts on every prompt, and each module that it imports adds to that wait. So `hook/` and
all that it uses import only the standard library, and a module that a prompt does not need is
imported by the function that does need it.
"""

from typing import Any

Json = dict[str, Any]
