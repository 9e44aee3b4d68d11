"""The list of commands."""

from typing import Any

import typer

from loredb_cli.commands import (
    admin,
    agents,
    backups,
    cluster,
    curation,
    distil,
    erasure,
    history,
    memories,
    project,
    report,
    review,
    servers,
    setup,
    transfer,
)
from loredb_server.settings import DESCRIPTIONS

SUMMARY = "Long-term memory for AI agents."

app = typer.Typer(help=SUMMARY, add_completion=False, pretty_exceptions_enable=False)
for _module in (
    setup,
    servers,
    agents,
    project,
    distil,
    memories,
    history,
    review,
    curation,
    report,
    transfer,
    admin,
    cluster,
    backups,
    erasure,
):
    app.add_typer(_module.app)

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
for _panel, _commands in _ELSEWHERE.items():
    for _name, _help in _commands.items():
        app.command(_name, help=_help, rich_help_panel=_panel)(lambda: None)


def overview() -> str:
    group: Any = typer.main.get_command(app)
    rows = (
        f"  {name:11}{each.help.split('. ')[0].rstrip('.')}"
        for name, each in group.commands.items()
    )
    head = f"LoreDB: {SUMMARY}\n\nusage: loredb COMMAND [--help]\n       loredb --version\n"
    return "\n".join((head, *rows, ""))
