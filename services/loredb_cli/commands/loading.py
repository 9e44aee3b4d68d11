"""Making a Typer of the commands in some modules."""

from importlib import import_module

import typer

SUMMARY = "Long-term memory for AI agents."


def empty_app() -> typer.Typer:
    """Make the `loredb` command, with nothing under it yet."""
    return typer.Typer(help=SUMMARY, add_completion=False, pretty_exceptions_enable=False)


def add_commands(app: typer.Typer, module: str) -> None:
    """Import one of the table's modules, and add its commands."""
    app.add_typer(import_module(f"loredb_cli.commands.{module}").app)
