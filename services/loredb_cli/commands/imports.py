"""`loredb import`. The readers are slow to load, so they are loaded only when it runs."""

import csv
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from loredb.model.errors import invalid
from loredb.settings.client import Server, parse_server
from loredb_agent.config.clients import connect
from loredb_cli.invocation.options import DryRun, Private, hosts_named
from loredb_cli.invocation.session import Session, command
from loredb_cli.terminal.accounts import print_account, watched
from loredb_cli.terminal.drafts import draft_of
from loredb_cli.terminal.output import counted, note
from loredb_transfer.destination.account import Account
from loredb_transfer.destination.importer import Importer
from loredb_transfer.exports.cells import inert
from loredb_transfer.options import DateOrder, Options

if TYPE_CHECKING:
    from loredb_transfer.sources.hosts import Histories

app = typer.Typer()


@command(app, "import")
def import_(
    session: Session,
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Repositories, folders, files or zip archives.")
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
    include: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="Take these files of a folder, though usually left out."),
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Leave out these files of a folder.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(help="Of the files, such as cp1251; otherwise it is detected.")
    ] = None,
    date_order: Annotated[
        DateOrder | None, typer.Option(help="For dates such as 03/04/2026.")
    ] = None,
    rename: Annotated[
        list[str] | None,
        typer.Option(help="OLD=NEW, for a namespace or a project of an export or AegisDB."),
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
    """Bring in git history, docs, sessions, chats, tables or an export. It is safe to repeat."""
    from loredb_transfer.run import Run

    options = Options(
        flags=session.flags,
        renames=_renames(rename or []),
        date_order=date_order,
        encoding=encoding and _checked_encoding(encoding),
        include=include or (),
        exclude=exclude or (),
    )
    hosts = hosts_named(agent)
    if bool(paths or hosts) == bool(from_aegisdb):
        rule = "give paths, such as . for this repository, or --agent, or else --from-aegisdb"
        raise invalid("PATHS", rule)
    if all_projects:
        _check_all_projects(bool(hosts), options)

    account = Account(is_dry_run=dry_run)
    importer = Importer(session.client, None, account, is_private=private)
    run = Run(importer, session.settings, options)
    histories = None
    with ExitStack() as stack:
        if from_aegisdb:
            server = _old_server(from_aegisdb, session)._replace(token=aegisdb_token)
            mapped = stack.enter_context(_id_map(Path(os.devnull) if dry_run else id_map))
            run.add_aegisdb(connect(server), only or [], mapped)
        with watched(importer.progress, account):
            for path in paths or ():
                run.add_path(path)
            if hosts:
                histories = run.add_hosts(hosts, all_projects)
            run.carry_out()

    if histories:
        _tell_of_sessions(histories)
    written = {"id_map": str(id_map)} if from_aegisdb and not dry_run else {}
    session.exit_if_json(account.as_json() | written)
    print_account(account)
    if written:
        print(f"Its ids and ours are listed in {id_map}")
    raise typer.Exit(not account.is_ok)


def import_project(session: Session) -> None:
    """Do as `loredb import` of the current project's root would."""
    from loredb_transfer.run import Run

    importer = Importer(session.client, None)
    run = Run(importer, session.settings, Options(session.flags))
    with watched(importer.progress, importer.account):
        run.add_path(session.settings.project.root)
        run.carry_out()
    print_account(importer.account)


def _renames(pairs: list[str]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise invalid("--rename", "must be OLD=NEW")
    return dict(pair.split("=", 1) for pair in pairs)


def _checked_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise invalid("--encoding", f"{name} is not one, as utf-8, cp1251 and gbk are") from None
    return name


def _check_all_projects(has_hosts: bool, options: Options) -> None:
    if not has_hosts:
        raise invalid("--all-projects", "goes only with --agent")
    if options.is_namespace_forced:
        rule = "would put them all in the one namespace that a flag or a variable names"
        raise invalid("--all-projects", rule)


def _tell_of_sessions(histories: "Histories") -> None:
    read = [f"{counted(count, 'session')} of {title}" for title, count in histories.taken.items()]
    note(f"read {', '.join(read) or 'no session'}")
    if histories.elsewhere:
        others = counted(histories.elsewhere, "session")
        note(f"{others} ran in other folders: --all-projects takes those too")


@contextmanager
def _id_map(path: Path) -> Iterator[Callable[[str, int, str, int], object]]:
    """Give a function that writes down a record's old namespace and id, and its new ones."""
    with draft_of(path) as draft, draft.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(("old_namespace", "old_id", "namespace", "id"))
        yield lambda *row: writer.writerow(map(inert, row))


def _old_server(address: str, session: Session) -> Server:
    old = parse_server(address)
    new = session.settings.server
    if old.port == new.port and _addresses(old) & _addresses(new):
        raise invalid("--from-aegisdb", "is also the server to import into: name that with --port")
    return old


def _addresses(server: Server) -> set[object]:
    try:
        return {found[4][0] for found in socket.getaddrinfo(server.host, server.port)}
    except OSError:  # connecting will say why
        return set()
