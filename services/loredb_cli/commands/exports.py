"""`loredb export`."""

import sys
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from loredb.model.errors import invalid
from loredb_agent.namespaces import claims
from loredb_cli.invocation.options import path_here
from loredb_cli.invocation.session import Session, command
from loredb_cli.terminal.drafts import draft_of
from loredb_cli.terminal.output import plain
from loredb_transfer.exports.csv import write_csv
from loredb_transfer.exports.histories import History, default_namespace, histories
from loredb_transfer.exports.jsonl import write_jsonl
from loredb_transfer.exports.markdown import write_markdown
from loredb_transfer.exports.sqlite import write_sqlite

app = typer.Typer()

MAX_NAMES_SHOWN = 9


class Format(StrEnum):
    """What an export is written as."""

    jsonl = "jsonl"
    markdown = "markdown"
    csv = "csv"
    sqlite = "sqlite"


_BY_SUFFIX = {
    ".md": Format.markdown,
    ".csv": Format.csv,
    ".db": Format.sqlite,
    ".sqlite": Format.sqlite,
    ".sqlite3": Format.sqlite,
}
_TEXT_WRITERS = {Format.jsonl: write_jsonl, Format.markdown: write_markdown, Format.csv: write_csv}


@command(app)
def export(
    session: Session,
    to: Annotated[
        Path | None, typer.Argument(parser=path_here, help="A file; otherwise standard output.")
    ] = None,
    format: Annotated[Format | None, typer.Option(help="Otherwise by its name, or jsonl.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every namespace; for admins.")] = False,
) -> None:
    """Write a namespace out. JSON Lines and SQLite hold its whole history."""
    chosen = format or _BY_SUFFIX.get(to.suffix.lower() if to else "", Format.jsonl)
    names = _namespaces(session, everything)
    count = 0

    def memories() -> Iterator[History]:
        nonlocal count
        for name in names:
            for versions in histories(session.client, name, with_vectors=chosen is Format.jsonl):
                is_claim = versions[-1].get("collection") == claims.COLLECTION
                if not (is_claim or versions[-1]["deleted"]):
                    count += 1
                # Only a move to another server needs the project's claim.
                if not is_claim or chosen in (Format.jsonl, Format.sqlite):
                    yield versions

    if to is None or str(to) == "-":
        if chosen is Format.sqlite:
            raise invalid("TO", "is needed for SQLite")
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
        _TEXT_WRITERS[chosen](memories(), sys.stdout)
    else:
        _write_file(memories(), chosen, to)
        session.exit_if_json({"ok": True, "file": str(to), "memories": count, "namespaces": names})
    shown = ", ".join(name or "(default)" for name in names[:MAX_NAMES_SHOWN])
    print(plain(f"Exported {count:,} memories of {shown}"), file=sys.stderr)


def _namespaces(session: Session, everything: bool) -> list[str]:
    if everything:
        return [each["namespace"] for each in session.client.call("namespace_list")["namespaces"]]
    if session.settings.home is not None:
        return [session.settings.namespace]
    return [default_namespace(session.client.call("whoami"))]


def _write_file(memories: Iterator[History], chosen: Format, path: Path) -> None:
    with draft_of(path) as draft:
        if chosen is Format.sqlite:
            write_sqlite(memories, draft)
            return
        # Excel takes a CSV for UTF-8 only if it has the mark.
        encoding = "utf-8-sig" if chosen is Format.csv else "utf-8"
        with draft.open("w", encoding=encoding, newline="") as file:
            _TEXT_WRITERS[chosen](memories, file)
