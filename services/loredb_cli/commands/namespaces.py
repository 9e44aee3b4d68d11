"""The namespace commands."""

from typing import Annotated

import typer
from rich.filesize import decimal

from loredb_cli.invocation.session import Session, command
from loredb_cli.terminal.output import (
    print_table,
)

app = typer.Typer()
namespaces = typer.Typer(help="List and rename namespaces.", no_args_is_help=True)
app.add_typer(namespaces, name="namespace")


@command(namespaces, "list", namespaced=False)
def list_namespaces(session: Session) -> None:
    """List the namespaces with their sizes."""
    rows = [
        (each["namespace"] or "(default)", f"{each['records']:,}", decimal(each["bytes"]))
        for each in session.final_call("namespace_list")["namespaces"]
    ]
    print_table(rows, ("namespace", "memories", "size"))


@command(namespaces, namespaced=False)
def rename(
    session: Session,
    old: Annotated[str, typer.Argument(help="Its name now.")],
    new: Annotated[str, typer.Argument(help="The name to give it.")],
) -> None:
    """Rename a namespace. Tokens name namespaces, so their grants do not follow."""
    session.final_call("namespace_rename", old_name=old, new_name=new)
    print(f"Renamed {old or '(default)'} to {new}")
