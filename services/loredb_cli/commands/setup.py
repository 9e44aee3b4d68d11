"""init."""

import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from loredb.model.errors import Code, LoreError, StartupError, invalid
from loredb_agent.config.clients import connect
from loredb_agent.config.identity import is_granted
from loredb_agent.config.settings import (
    DISTIL_OFF,
    Server,
    Settings,
    load_settings,
)
from loredb_agent.distiller.runners import usual_runner
from loredb_agent.hook.last_runs import forget_runs
from loredb_agent.hosts.host import Host
from loredb_agent.hosts.parts import NAME, Document
from loredb_agent.setup import profiles
from loredb_agent.setup.edits import Edit, Journal
from loredb_agent.setup.host_checks import obstacle_to
from loredb_agent.setup.installation import (
    Installation,
    files_with_aegisdb,
    hook_files,
    hosts_in_use,
    removal,
    remove_aegisdb,
)
from loredb_agent.setup.program import own_command
from loredb_agent.state.places import config_path
from loredb_cli.commands import distil, servers, transfer
from loredb_cli.invocation.options import (
    AGENTS,
    DryRun,
    Yes,
    hosts_named,
)
from loredb_cli.invocation.session import Session, command
from loredb_cli.terminal.output import console, note, plain
from loredb_transfer.importing.importer import Importer

app = typer.Typer()


@command(app, as_json=False)
def init(
    session: Session,
    agent: Annotated[
        list[str] | None, typer.Option(help=f"Of {AGENTS}; else those installed.")
    ] = None,
    user: Annotated[
        bool,
        typer.Option("--user", help="For all of your projects, not just this one."),
    ] = False,
    yes: Yes = False,
    dry_run: DryRun = False,
    undo: Annotated[
        bool, typer.Option("--undo", help="Take the changes back. Memories stay.")
    ] = False,
    with_service: Annotated[
        bool, typer.Option("--service", help="Also keep a local server running.")
    ] = False,
    distils: Annotated[
        bool | None,
        typer.Option(
            "--distil/--no-distil",
            help="Let your own model turn your sessions into notes. --yes does not.",
            show_default=False,
        ),
    ] = None,
) -> None:
    """Give your coding agents a memory. It sets up their hooks and MCP, and is safe to repeat."""
    root = Path.home() if user else session.settings.project.root
    named = hosts_named(agent)
    if user and session.flags["namespace"]:
        raise invalid("--namespace", "is for one project, so it cannot go with --user")
    if undo:
        _undo(root, yes, dry_run)
        return
    chosen = named or hosts_in_use(root)
    if _set_up(session, root, chosen, yes, dry_run):
        _offer_to_distil(session.settings, chosen, distils, yes)
        if with_service:
            servers.install()


def _set_up(session: Session, root: Path, chosen: list[Host], yes: bool, dry_run: bool) -> bool:
    settings = session.settings
    for_user = root == Path.home()
    installation = Installation(chosen, root)
    if any(host.name == "claude" for host in chosen):
        _offer_to_replace_aegisdb(root, installation, yes)

    # What a flag or a variable said is saved: the agent may be started without either.
    unsaved = settings.server != _saved_server(settings)
    profile = session.flags["profile"] or (
        profiles.usual_name(settings.server) if unsaved else None
    )
    namespace = "its own for each project" if for_user else _granted_namespace(settings, yes)
    if not for_user:
        usual = settings.settled_namespace or settings.project.default_namespace()
        derived = settings.project.git and namespace == usual
        installation.changes[settings.project.settings_file].append(
            partial(_choose, None if derived else namespace, profile)
        )

    edits = installation.edits()
    if not _confirmed(edits, yes, dry_run):
        return False
    if profile and (unsaved or for_user):
        profiles.save_profile(profile, settings.server, default=for_user)
        print(f"Saved the server as the profile {profile}, in {config_path()}")
    Journal(root).make(edits, relies_on=installation.paths)
    titles = ", ".join(host.title for host in chosen)
    print(plain(f"Set up {titles}. Server: {settings.server.address}. Namespace: {namespace}."))
    changed = {edit.path for edit in edits}
    for host in chosen:
        files = hook_files(host, root)
        if changed.intersection(files):
            forget_runs(host.name, None if for_user else settings.project)
        if obstacle := obstacle_to(host, files):
            print(obstacle)
    print("Start a new session. `loredb doctor` checks it; `loredb init --undo` removes it.")
    if not for_user and settings.project.git:
        _offer_to_import(session, yes)
    if own_command() != [NAME] and not for_user:
        note("these files name this copy of loredb. To commit them, `make install` and init again")
    return True


def _choose(namespace: str | None, profile: str | None, document: Document) -> None:
    document.update({"namespace": namespace}) if namespace else document.pop("namespace", None)
    if profile:
        document["profile"] = profile


def _agrees(question: str, yes: bool, unasked: bool = False) -> bool:
    return yes or (typer.confirm(question, default=True) if sys.stdin.isatty() else unasked)


def _confirmed(edits: list[Edit], yes: bool, dry_run: bool) -> bool:
    for edit in edits:
        console.print(
            plain(f"{edit.path}{' (new)' * (edit.before is None)}", "bold"), soft_wrap=True
        )
        for line in edit.diff():
            console.print(
                plain(line, {"+": "green", "-": "red"}.get(line[0], "dim")), soft_wrap=True
            )
    if not edits:
        print("No file needs changing.")
    return not dry_run and (not edits or _agrees("Make these changes?", yes, unasked=True))


def _undo(root: Path, yes: bool, dry_run: bool) -> None:
    journal = Journal(root)
    edits = removal(root, journal)
    if _confirmed(edits, yes, dry_run):
        for edit in edits:
            edit.make()
        journal.clear()
        print("Undone. The memories are still on the server.")


def _offer_to_replace_aegisdb(root: Path, installation: Installation, yes: bool) -> None:
    if holders := files_with_aegisdb(root):
        if _agrees("Replace AegisDB's hooks and MCP server?", yes):
            for path in holders:
                installation.changes[path].append(remove_aegisdb)
        else:
            note("AegisDB's hooks stay, so both will inject. --yes replaces them")


def _offer_to_import(session: Session, yes: bool) -> None:
    """Never unasked, as it publishes."""
    if yes or not _agrees("Import this repository's commits and docs now?", yes=False):
        print("`loredb import .` brings in this repository's commits and docs.")
        print("`loredb import --agent all` brings in your past sessions in it.")
        return
    with transfer.progress(importer := Importer(session.client, None)):
        transfer.take(session, importer, session.settings.project.root, {}, None)
    transfer.report(importer)


def _offer_to_distil(
    settings: Settings, hosts: list[Host], distils: bool | None, yes: bool
) -> None:
    """Ask whether to distil. It spends the user's money, so nothing but their own yes will do."""
    if distils is None and settings.distil is not None:
        return
    names = [host.name for host in hosts]
    runner = usual_runner(names)
    if distils is not False:
        print(distil.cost_of_distilling(settings, runner))
    if distils is None:
        if yes or not (sys.stdin.isatty() and runner):
            print("It is off until you run `loredb init --distil`, or `loredb distil --on`.")
            return
        distils = typer.confirm("Distil your sessions?", default=True)
    if not (distils and settings.distils):  # a command of their own choosing stays
        distil.choose(settings, distil.installed_runner(names) if distils else DISTIL_OFF)


def _saved_server(settings: Settings) -> Server | None:
    with suppress(StartupError):
        return load_settings(
            settings.project.root, {"profile": settings.profile}, use_environment=False
        ).server
    return None


def _granted_namespace(settings: Settings, yes: bool) -> str:
    try:
        whoami = connect(settings.server, timeout_s=5).call("whoami")
    except LoreError as error:
        if error.code is not Code.UNAVAILABLE:
            raise
        note(f"{error}. Start one with `loredb serve`, or `loredb service install`")
        return settings.namespace
    if is_granted(whoami, settings.namespace):
        return settings.namespace
    granted: list[str] = [grant["namespace"] for grant in whoami["grants"]]
    own = [name for name in granted if not name.endswith("*") and not name.startswith("user/")]
    refusal = f"no grant for {settings.namespace}, only for {', '.join(granted)}"
    offer = len(own) == 1 and not settings.named_namespace
    if offer and _agrees(f"Your token has {refusal}. Use {own[0]}?", yes):
        return own[0]
    raise LoreError(Code.FORBIDDEN, f"this token has {refusal}: choose one with --namespace")
