"""`loredb sql` and `loredb mirror`: the memories as SQL tables."""

import csv
import json
import logging
import signal
import sys
from collections.abc import Iterator
from enum import StrEnum
from itertools import islice
from typing import Annotated, Any

import typer

from loredb.model.errors import invalid
from loredb.model.limits import MAX_QUERY_BYTES
from loredb_cli.invocation.options import standard_input
from loredb_cli.invocation.session import Session, command
from loredb_cli.terminal.output import note, print_table, print_verbatim
from loredb_transfer.exports.cells import inert

app = typer.Typer()

MAX_TABLE_ROWS = 1000
_PRIVATE = "Also the private memories that the token may see."


class Format(StrEnum):
    """How a query's rows are printed."""

    table = "table"
    csv = "csv"
    json = "json"


@command(app)
def sql(
    session: Session,
    query: Annotated[str, typer.Argument(help="One SELECT, or - to read it from standard input.")],
    format: Annotated[Format, typer.Option(help="How to print the rows.")] = Format.table,
    private: Annotated[bool, typer.Option("--private", help=_PRIVATE)] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="Every namespace that the token may read.")
    ] = False,
) -> None:
    """Answer a SELECT over the memories, their versions, edges and tags."""
    from loredb_transfer.sql.embedded import answered
    from loredb_transfer.sql.source import Source

    if query == "-":
        query = standard_input(MAX_QUERY_BYTES)
    source = Source(session.client, None if everything else session.home, private)
    with answered(source, query) as (columns, rows, lacks_vectors):
        if lacks_vectors:
            note("some vectors are missing, as the server has not made them or loaded its model")
        if session.as_json or format is Format.json:
            reply = {"ok": True, "columns": columns, "rows": list(rows)}
            print_verbatim(json.dumps(reply, ensure_ascii=False) + "\n")
        elif format is Format.csv:
            _print_csv(columns, rows)
        else:
            print_table((list(map(_text, row)) for row in islice(rows, MAX_TABLE_ROWS)), columns)
            if next(rows, None):
                note(f"these are the first {MAX_TABLE_ROWS:,} rows; --format csv gives all")


@command(app, namespaced=False, as_json=False)  # what it copies must not depend on its folder
def mirror(
    session: Session,
    url: Annotated[
        str | None,
        typer.Argument(
            envvar="LOREDB_MIRROR_URL",
            help="As postgresql://USER@HOST/DATABASE. The variable is safer for a password.",
        ),
    ] = None,
    namespace: Annotated[
        str | None,
        typer.Option("--namespace", "-n", envvar="LOREDB_NAMESPACE", help="Copy only this one."),
    ] = None,
    schema: Annotated[
        str, typer.Option(envvar="LOREDB_MIRROR_SCHEMA", help="The schema that holds the tables.")
    ] = "loredb",
    private: Annotated[
        bool, typer.Option("--private", envvar="LOREDB_MIRROR_PRIVATE", help=_PRIVATE)
    ] = False,
    once: Annotated[bool, typer.Option("--once", help="Catch up, and then exit.")] = False,
    metrics_port: Annotated[
        int | None,
        typer.Option(
            envvar="LOREDB_MIRROR_METRICS_PORT",
            min=1,
            max=65535,
            help="Serve Prometheus metrics on this port.",
        ),
    ] = None,
) -> None:
    """Keep a PostgreSQL in step with every namespace that the token may read, or with one."""
    from loredb_transfer.sql.metrics import Metrics
    from loredb_transfer.sql.mirror import mirror_forever, mirror_once
    from loredb_transfer.sql.postgres import Target
    from loredb_transfer.sql.source import Source

    if not url:
        raise invalid("URL", "is required, or else LOREDB_MIRROR_URL")
    if namespace == "":  # as an unset variable gives
        raise invalid("--namespace", "is empty")
    target = Target.parse(url, schema)
    source = Source(session.client, namespace, private)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    if once:
        mirror_once(source, target)
        return
    metrics = Metrics()
    if metrics_port:
        metrics.serve(metrics_port)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # PostgreSQL undoes what is half done
    mirror_forever(source, target, metrics)


class _Terminal:
    """A file for the CSV writer, through which stored text cannot drive a terminal."""

    write = staticmethod(print_verbatim)


def _print_csv(columns: list[str], rows: Iterator[list[Any]]) -> None:
    writer = csv.writer(_Terminal)
    writer.writerow(columns)
    for row in rows:
        writer.writerow(inert(cell) if isinstance(cell, str) else _text(cell) for cell in row)


def _text(cell: object) -> str:
    if cell is None:
        return ""
    return cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)
