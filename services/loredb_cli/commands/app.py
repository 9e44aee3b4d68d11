"""The list of commands."""

from typing import Any

import typer

from loredb_cli.commands import (
    backups,
    capture,
    cluster,
    curation,
    diagnostics,
    diff,
    distil,
    erasure,
    exports,
    history,
    imports,
    init,
    mcp,
    memories,
    namespaces,
    profiles,
    project,
    report,
    review,
    service,
    stats,
    tokens,
    watch,
)
from loredb_server.settings import DESCRIPTIONS

SUMMARY = "Long-term memory for AI agents."

# In the order of the help. Each has a Typer, `app`, that holds its commands.
_MODULES = (
    init,
    profiles,
    service,
    diagnostics,
    capture,
    mcp,
    project,
    distil,
    memories,
    history,
    diff,
    watch,
    review,
    curation,
    report,
    imports,
    exports,
    stats,
    tokens,
    namespaces,
    cluster,
    backups,
    erasure,
)
# main.py runs these itself. They are registered so that help lists them.
_ELSEWHERE = {
    "Servers": DESCRIPTIONS,
    "Run by agents": {"hook": "Answer the event on standard input. It always exits with 0."},
    "As in AegisDB": {
        "client": "Send one request, and print the reply.",
        "gen-token": "Print a token and its line for a token file.",
        "gen-key": "Print 32 random bytes in hex.",
    },
}

app = typer.Typer(help=SUMMARY, add_completion=False, pretty_exceptions_enable=False)
for _module in _MODULES:
    app.add_typer(_module.app)
for _panel, _commands in _ELSEWHERE.items():
    for _name, _help in _commands.items():
        app.command(_name, help=_help, rich_help_panel=_panel)(lambda: None)


def overview() -> str:
    """List the commands in plain text, each with the first sentence of its help."""
    group: Any = typer.main.get_command(app)
    lines = [
        f"LoreDB: {SUMMARY}",
        "",
        "usage: loredb COMMAND [--help]",
        "       loredb --version",
        "",
    ]
    for name, command in group.commands.items():
        first_sentence = command.help.split(". ")[0].rstrip(".")
        lines.append(f"  {name:11}{first_sentence}")
    return "\n".join([*lines, ""])
