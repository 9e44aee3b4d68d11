"""import and export."""

import csv
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TimeElapsedColumn

from loredb.model.errors import StartupError, invalid
from loredb_agent.config.clients import connect
from loredb_agent.config.settings import Server, Settings, load_settings, parse_server
from loredb_agent.hosts.host import Host
from loredb_agent.namespaces import claims
from loredb_agent.namespaces.full_client import settled
from loredb_cli.invocation.options import (
    DryRun,
    Private,
    hosts_named,
    path_here,
)
from loredb_cli.invocation.session import Session, command
from loredb_cli.terminal.output import counted, note, plain
from loredb_transfer import exporting
from loredb_transfer.importing.importer import Importer

app = typer.Typer()

_OUTCOMES = ("added", "changed", "unchanged", "ended", "skipped", "refused")
_ALWAYS_SHOWN = ("added", "unchanged", "refused")


class Order(StrEnum):
    dmy = "dmy"
    mdy = "mdy"


class Format(StrEnum):
    jsonl = "jsonl"
    markdown = "markdown"
    csv = "csv"
    sqlite = "sqlite"


_BY_SUFFIX = {".md": Format.markdown, ".csv": Format.csv} | dict.fromkeys(
    (".db", ".sqlite", ".sqlite3"), Format.sqlite
)


@command(app, "import")
def import_(
    session: Session,
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Repositories, folders or files.")
    ] = None,
    agent: Annotated[
        list[str] | None,
        typer.Option(help="An agent, or all: its past sessions in this project."),
    ] = None,
    all_projects: Annotated[
        bool, typer.Option("--all-projects", help="With --agent: each project's, into its own.")
    ] = False,
    dry_run: DryRun = False,
    private: Private = False,
    date_order: Annotated[Order | None, typer.Option(help="For dates such as 03/04/2026.")] = None,
    rename: Annotated[
        list[str] | None, typer.Option(help="OLD=NEW, for a namespace of an export or AegisDB.")
    ] = None,
    from_aegisdb: Annotated[str | None, typer.Option(help="A live server, as HOST:PORT.")] = None,
    aegisdb_token: Annotated[
        str | None, typer.Option(envvar="LOREDB_AEGISDB_TOKEN", help="Its token.")
    ] = None,
    only: Annotated[list[str] | None, typer.Option(help="Just this namespace of it.")] = None,
    id_map: Annotated[Path, typer.Option(help="Where to write its ids and ours.")] = Path(
        "aegisdb-ids.csv"
    ),
) -> None:
    """Bring in git history, docs, past sessions, tables or an export. It is safe to repeat."""
    from loredb_transfer.importing.servers import import_aegisdb
    from loredb_transfer.importing.transcripts import is_namespace_forced

    hosts = hosts_named(agent)
    if bool(paths or hosts) == bool(from_aegisdb):
        rule = "give paths, such as . for this repository, or --agent, or else --from-aegisdb"
        raise invalid("PATHS", rule)
    if all_projects and not hosts:
        raise invalid("--all-projects", "goes only with --agent")
    if all_projects and is_namespace_forced(session.flags):
        rule = "would put them all in the one namespace that a flag or a variable names"
        raise invalid("--all-projects", rule)
    if not all("=" in each for each in rename or ()):
        raise invalid("--rename", "must be OLD=NEW")
    renames = dict(each.split("=", 1) for each in rename or ())
    importer = Importer(session.client, None, dry_run, private)
    with progress(importer):
        for path in paths or ():
            take(session, importer, path, renames, date_order)
        if hosts:
            _take_histories(session, importer, hosts, all_projects)
        if from_aegisdb:
            source = connect(_old_server(from_aegisdb, session)._replace(token=aegisdb_token))
            with (
                _written(Path(os.devnull) if dry_run else id_map) as draft,
                draft.open("w", newline="") as file,
            ):
                (writer := csv.writer(file)).writerow(
                    ("old_namespace", "old_id", "namespace", "id")
                )
                import_aegisdb(
                    source,
                    importer,
                    only or [],
                    renames,
                    lambda *row: writer.writerow(map(exporting.inert, row)),
                )
                importer.flush()
    counts = {outcome: importer.counts[outcome] for outcome in _OUTCOMES}
    mapped = {"id_map": str(id_map)} if from_aegisdb and not dry_run else {}
    session.exit_if_json(
        {
            "ok": not importer.faults,
            "dry_run": dry_run,
            **counts,
            "faults": importer.faults,
            **mapped,
        }
    )
    report(importer)
    if mapped:
        print(f"Its ids and ours are listed in {id_map}")
    raise typer.Exit(bool(importer.faults))


def take(
    session: Session, importer: Importer, path: Path, renames: dict[str, str], order: Order | None
) -> None:
    from loredb_transfer.importing.sources import Sources

    settings = settled(_settings_for(path, session), may_claim=not importer.dry_run)
    importer.client = connect(settings.server)
    importer.namespace = settings.home
    Sources(importer, settings, session.flags, renames, order.value if order else None).take(path)
    importer.flush()


def _take_histories(
    session: Session, importer: Importer, hosts: list[Host], all_projects: bool
) -> None:
    from loredb_transfer.importing.histories import Histories

    importer.client = session.client
    histories = Histories(importer, session.settings, session.flags, all_projects)
    for host in hosts:
        histories.take(host)
    read = [f"{counted(count, 'session')} of {title}" for title, count in histories.taken.items()]
    note(f"read {', '.join(read) or 'no session'}")
    if histories.elsewhere:
        others = counted(histories.elsewhere, "session")
        note(f"{others} ran in other folders: --all-projects takes those too")


def report(importer: Importer) -> None:
    for fault in importer.faults:
        print(plain(fault), file=sys.stderr)
    if importer.counts["skipped"]:
        note("commits by bots, and those whose messages give no reason, are skipped")
    shown = (
        f"{importer.counts[o]:,} {o}" for o in _OUTCOMES if importer.counts[o] or o in _ALWAYS_SHOWN
    )
    print(f"{'A dry run: ' * importer.dry_run}{', '.join(shown)}")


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
    settings, client = session.settings, session.client
    chosen = format or _BY_SUFFIX.get(to.suffix.lower() if to else "", Format.jsonl)
    if everything:
        names = [each["namespace"] for each in client.call("namespace_list")["namespaces"]]
    elif settings.home is not None:
        names = [settings.namespace]
    else:
        grants = [grant["namespace"] for grant in client.call("whoami")["grants"]]
        names = grants if len(grants) == 1 and not grants[0].endswith("*") else [""]
    count = 0

    def memories() -> Iterator[exporting.History]:
        nonlocal count
        for versions in (
            each
            for name in names
            for each in exporting.histories(client, name, chosen is Format.jsonl)
        ):
            if versions[-1].get("collection") != claims.COLLECTION:
                count += not versions[-1]["deleted"]
            elif chosen in (Format.markdown, Format.csv):
                continue  # only a move to another server needs the project's claim
            yield versions

    if to is None or str(to) == "-":
        if chosen is Format.sqlite:
            raise invalid("TO", "is needed for SQLite")
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
        exporting.TEXT_WRITERS[chosen](memories(), sys.stdout)
    else:
        with _written(to) as draft:
            if chosen is Format.sqlite:
                exporting.write_sqlite(memories(), draft)
            else:  # Excel takes a CSV for UTF-8 only if it has the mark
                with draft.open(
                    "w", encoding="utf-8-sig" if chosen is Format.csv else "utf-8", newline=""
                ) as file:
                    exporting.TEXT_WRITERS[chosen](memories(), file)
        session.exit_if_json({"ok": True, "file": str(to), "memories": count, "namespaces": names})
    print(
        plain(
            f"Exported {count:,} memories of {', '.join(name or '(default)' for name in names[:9])}"
        ),
        file=sys.stderr,
    )


def _old_server(address: str, session: Session) -> Server:
    old, new = parse_server(address), session.settings.server
    if old.port == new.port and _addresses(old) & _addresses(new):
        raise invalid("--from-aegisdb", "is also the server to import into: name that with --port")
    return old


def _addresses(server: Server) -> set[object]:
    try:
        return {found[4][0] for found in socket.getaddrinfo(server.host, server.port)}
    except OSError:  # connecting will say why
        return set()


def _settings_for(path: Path, session: Session) -> Settings:
    """A repository goes to its own namespace; a file to the current project's, or else its own."""
    own = load_settings(path if path.is_dir() else path.parent, session.flags)
    is_repository = own.project.git and own.project.root == path.resolve()
    return own if is_repository or session.home is None else session.settings


@contextmanager
def progress(importer: Importer) -> Iterator[None]:
    columns = "Importing", BarColumn(), "{task.completed:,.0f}", TimeElapsedColumn()
    with Progress(
        *columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task("", total=None)
        importer.advance = lambda amount: bar.advance(task, amount)
        yield


@contextmanager
def _written(path: Path) -> Iterator[Path]:
    """A draft that takes the file's place once it is whole."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        if path.exists() and not path.is_file():  # such as a pipe
            yield path
            return
        try:
            draft.touch(0o600)
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise StartupError(f"cannot write {path}: {error.strerror}") from None
