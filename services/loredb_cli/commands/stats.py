"""stats: the server's size and activity."""

import typer
from rich.filesize import decimal

from loredb_cli.invocation.session import Session, command
from loredb_cli.terminal.output import (
    print_table,
)

app = typer.Typer()


@command(app, namespaced=False)
def stats(session: Session) -> None:
    """Show the server's size and activity."""
    reply = session.final_call("stats")
    metrics = reply["metrics"]
    embedder = reply["embedder"]
    rows = [
        ("version", f"{reply['version']}, up {reply['uptime_ms'] // 60_000} min"),
        ("memories", f"{reply['records']:,} ({reply['tombstones']:,} deleted ones in history)"),
        ("working memories", f"{reply['indexes']['working']:,}"),
        ("model", ": ".join(filter(None, (embedder["model"], embedder["status"])))),
        ("waiting for vectors", f"{reply['embedding_backlog']:,}"),
        ("on disk", f"{decimal(reply['log_bytes'])}, durability {reply['durability']}"),
        ("indexes in memory", decimal(reply["memory"]["index_bytes_total"])),
        ("requests", f"{metrics['requests']:,} ({metrics['errors']:,} refused or failed)"),
    ]
    if latency := metrics.get("recall_latency"):
        rows.append(("recall and search", f"{latency['mean_micros'] / 1000:.1f} ms on average"))
    print_table(rows)
