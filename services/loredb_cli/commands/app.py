"""Every command at once, for the help. Running one command does not import this."""

from typing import Any

import typer

from loredb.runtime.distributions import is_full
from loredb_cli.commands.loading import SUMMARY, add_commands, empty_app
from loredb_cli.table import MODULES, ROLES

_RUN_BY_AGENTS = {"hook": "Answer the event on standard input. It always exits with 0."}
_AS_IN_AEGISDB = {
    "client": "Send one request, and print the reply.",
    "gen-token": "Print a token and its line for a token file.",
    "gen-key": "Print 32 random bytes in hex.",
}


def _whole_app() -> typer.Typer:
    whole = empty_app()
    absent: list[str] = []
    for module, names in MODULES.items():
        try:
            add_commands(whole, module)
        except ModuleNotFoundError:
            if is_full():
                raise
            absent += names

    if is_full():
        from loredb_server.settings import DESCRIPTIONS

        _list(whole, "Servers", DESCRIPTIONS)
    else:
        advice = dict.fromkeys([*ROLES, *absent], "Not installed. Run it to see what to add.")
        _list(whole, "In the full LoreDB", advice)
    _list(whole, "Run by agents", _RUN_BY_AGENTS)
    _list(whole, "As in AegisDB", _AS_IN_AEGISDB)
    return whole


def _list(whole: typer.Typer, panel: str, descriptions: dict[str, str]) -> None:
    """Have the help list commands that main.py does not run through this Typer."""
    for name, description in descriptions.items():
        whole.command(name, help=description, rich_help_panel=panel)(lambda: None)


app = _whole_app()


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
