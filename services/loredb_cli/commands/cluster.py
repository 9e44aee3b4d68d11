"""The cluster commands."""

from typing import Annotated

import typer

from loredb_cli.invocation.session import Session, command
from loredb_cli.terminal.output import (
    note,
    plain,
    print_line,
    print_table,
)
from loredb_client.results import Json

app = typer.Typer()
cluster = typer.Typer(help="See the shards, and change a leader.", no_args_is_help=True)
app.add_typer(cluster, name="cluster")


@command(cluster, namespaced=False)
def status(session: Session) -> None:
    """Show each shard's nodes. It exits with 1 if any shard refuses writes."""
    reply = session.client.call("cluster_status")
    failed = any(shard["obstacle"] for shard in reply["shards"])
    session.exit_if_json(reply, failed=failed)
    for shard in reply["shards"]:
        _print_shard(shard)
    if not reply["etcd_answers"]:
        note("etcd does not answer, so this is what it last said")
    raise typer.Exit(failed)


@command(cluster, namespaced=False)
def switchover(
    session: Session,
    shard: Annotated[int, typer.Argument(min=0, help="Its number.")] = 0,
    to: Annotated[str, typer.Option(help="An in-sync replica's name; otherwise any.")] = "",
) -> None:
    """Have a shard's leader hand over to a replica, as before maintenance."""
    _print_shard(session.final_call("switchover", shard=shard, to=to)["shard"])


def _print_shard(shard: Json) -> None:
    head = f"Shard {shard['shard']}, epoch {shard['epoch']}, {shard['namespaces']:,} namespaces: "
    state = plain(shard["obstacle"], "red") if shard["obstacle"] else plain("takes writes", "green")
    print_line(plain(head, "bold") + state)
    rows = [
        (node["name"], _role_of(node), node.get("seq", "no answer"), node["address"])
        for node in shard["nodes"]
    ]
    print_table(rows, ("node", "role", "seq", "address"))


def _role_of(node: Json) -> str:
    if node["leader"]:
        return "leader"
    return "in sync" if node["in_sync"] else "catching up"
