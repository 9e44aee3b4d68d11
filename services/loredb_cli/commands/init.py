"""init: setting up the agents of a project or a user, and taking that back."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from loredb.model.errors import Code, LoreError, StartupError, invalid
from loredb.runtime.distributions import is_full
from loredb.settings.client import DISTIL_OFF, Server
from loredb.settings.places import config_path
from loredb.settings.sources import read_config
from loredb_agent.config.advice import no_answer_advice
from loredb_agent.config.clients import connect
from loredb_agent.config.identity import is_granted
from loredb_agent.config.settings import Settings, load_settings
from loredb_agent.distiller.runners import toolless_commands, usual_runner
from loredb_agent.git.project import Project
from loredb_agent.hook.last_runs import forget_runs
from loredb_agent.hosts import host_named
from loredb_agent.hosts.host import Host
from loredb_agent.hosts.parts import NAME, Document
from loredb_agent.namespaces.full_client import settled
from loredb_agent.setup import profiles
from loredb_agent.setup.autostart import doubt_about, offered_data_dir, turn_on_autostart
from loredb_agent.setup.edits import Edit
from loredb_agent.setup.host_checks import obstacle_to
from loredb_agent.setup.installation import (
    Installation,
    files_with_aegisdb,
    hook_files,
    hosts_in_use,
    removal,
    remove_aegisdb,
)
from loredb_agent.setup.journal import Journal
from loredb_agent.setup.program import own_command
from loredb_cli.commands import distil, imports, service
from loredb_cli.invocation.options import AGENTS, DryRun, Yes, hosts_named
from loredb_cli.invocation.session import Session, command
from loredb_cli.terminal.output import (
    note,
    plain,
    print_line,
)

app = typer.Typer()

_DIFF_STYLES = {"+": "green", "-": "red"}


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
    is_guess = not chosen
    if is_guess:
        chosen = [host_named("claude")]
    if _set_up(session, root, chosen, is_guess, yes, dry_run):
        _offer_to_distil(session.settings, chosen, distils, yes)
        if with_service:
            service.install()


def _set_up(
    session: Session, root: Path, chosen: list[Host], is_guess: bool, yes: bool, dry_run: bool
) -> bool:
    """Plan the edits, show them, and make them if the user agrees. Say whether they were made.

    `is_guess` means that the chosen hosts were neither named nor found.
    """
    settings = session.settings
    for_user = root == Path.home()
    installation = Installation(chosen, root)
    if any(host.name == "claude" for host in chosen):
        _offer_to_replace_aegisdb(root, installation, yes)

    # What a flag or a variable said is saved: the agent may be started without either.
    is_unsaved = settings.server._replace(autostart_dir=None) != _saved_server(settings)
    profile = session.flags["profile"] or None
    if is_unsaved and not profile:
        profile = profiles.usual_name(settings.server)

    own_data = _data_to_serve(settings.server, may_ask=not (yes or dry_run))
    namespace = "its own for each project"
    if not for_user:
        namespace = _granted_namespace(settings, yes, will_start=bool(own_data))
        usual = settings.settled_namespace or settings.project.default_namespace()
        is_derived = settings.project.git and namespace == usual  # so the file need not name it
        change = partial(_name_in_project_file, None if is_derived else namespace, profile)
        installation.changes[settings.project.settings_file].append(change)

    edits = installation.edits()
    if own_data:
        print(plain(f"A server will be started when it is needed, with its data in {own_data}."))
    if not _confirmed(edits, yes, dry_run):
        return False
    if profile and (is_unsaved or for_user):
        profiles.save_profile(profile, settings.server, default=for_user)
        print(f"Saved the server as the profile {profile}, in {config_path()}")
    Journal(root).make(edits, relies_on=installation.paths)
    if own_data:
        session = _with_own_server(session, own_data)
    titles = ", ".join(host.title for host in chosen)
    if is_guess:
        print(f"No agent was found here, so these files are for {titles}, once you install it.")
        print("For another agent, run `loredb init --agent NAME`.")
    print(plain(f"Set up {titles}. Server: {settings.server.address}. Namespace: {namespace}."))
    _after_edits(chosen, root, edits, None if for_user else settings.project)
    print("Start a new session. `loredb doctor` checks it; `loredb init --undo` removes it.")
    if not for_user and settings.project.git and is_full():
        _offer_to_import(session, yes)
    if own_command() != [NAME] and not for_user:
        install = "make install" if is_full() else "make install-client"
        note(f"these files name this copy of loredb. To commit them, `{install}` and init again")
    return True


def _data_to_serve(server: Server, may_ask: bool) -> Path | None:
    """Give the data directory to serve on demand, if any. In doubt, only a typed yes will do."""
    folder = offered_data_dir(server)
    if not folder or not (doubt := doubt_about(folder)):
        return folder
    note(f"a server that is started on demand goes by [server] in the settings alone, and {doubt}")
    question = f"Start one on demand all the same, with its data in {folder}?"
    if may_ask and sys.stdin.isatty() and typer.confirm(question, default=False):
        return folder
    print(plain(f"To have one, set `autostart = true` under [client] in {config_path()}"))
    return None


def _with_own_server(session: Session, data_dir: Path) -> Session:
    """Turn starting on demand on, and try it now, while there is someone to tell of a failure."""
    turn_on_autostart(data_dir)
    print(plain(f"Saved `autostart = true` in {config_path()}"))
    settings = load_settings(Path(), session.flags)
    try:
        with connect(settings.server) as client:
            client.ping()
        return replace(session, settings=settled(settings, may_claim=False))
    except LoreError as error:
        note(str(error))
        return session


def _after_edits(hosts: list[Host], root: Path, edits: list[Edit], project: Project | None) -> None:
    """Forget the runs of hooks that have just changed, and say what would keep any from running."""
    changed = {edit.path for edit in edits}
    for host in hosts:
        files = hook_files(host, root)
        if changed.intersection(files):
            forget_runs(host.name, project)
        if obstacle := obstacle_to(host, files):
            print(obstacle)


def _name_in_project_file(namespace: str | None, profile: str | None, document: Document) -> None:
    if namespace:
        document["namespace"] = namespace
    else:
        document.pop("namespace", None)
    if profile:
        document["profile"] = profile


def _agrees(question: str, yes: bool, unasked: bool = False) -> bool:
    """Ask a question, unless --yes answers it. With no terminal, the answer is `unasked`."""
    if yes:
        return True
    if sys.stdin.isatty():
        return typer.confirm(question, default=True)
    return unasked


def _confirmed(edits: list[Edit], yes: bool, dry_run: bool) -> bool:
    """Show the edits as diffs, and say whether to go on and make them."""
    for edit in edits:
        title = f"{edit.path} (new)" if edit.before is None else str(edit.path)
        print_line(plain(title, "bold"))
        for line in edit.diff():
            print_line(plain(line, _DIFF_STYLES.get(line[0], "dim")))
    if not edits:
        print("No file needs changing.")
    if dry_run:
        return False
    return not edits or _agrees("Make these changes?", yes, unasked=True)


def _undo(root: Path, yes: bool, dry_run: bool) -> None:
    journal = Journal(root)
    edits = removal(root, journal)
    if _confirmed(edits, yes, dry_run):
        for edit in edits:
            edit.make()
        journal.clear()
        print("Undone. The memories are still on the server.")
        if read_config().get("client", {}).get("autostart"):
            print("`loredb service stop` stops your own, until it is next needed.")


def _offer_to_replace_aegisdb(root: Path, installation: Installation, yes: bool) -> None:
    if holders := files_with_aegisdb(root):
        if _agrees("Replace AegisDB's hooks and MCP server?", yes):
            for path in holders:
                installation.changes[path].append(remove_aegisdb)
        else:
            note("AegisDB's hooks stay, so both will inject. --yes replaces them")


def _offer_to_import(session: Session, yes: bool) -> None:
    """Offer to import the repository. That publishes it, so --yes is not taken for an answer."""
    if yes or not _agrees("Import this repository's commits and docs now?", yes=False):
        print("`loredb import .` brings in this repository's commits and docs.")
        print("`loredb import --agent all` brings in your past sessions in it.")
        return
    imports.import_project(session)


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
        if not runner:
            programs = " or ".join(f"`{each}`" for each in toolless_commands().values())
            print(f"It is off, as it needs {programs} on the PATH. Then run `loredb distil --on`.")
            return
        if yes or not sys.stdin.isatty():
            print("It is off until you run `loredb init --distil`, or `loredb distil --on`.")
            return
        distils = typer.confirm("Distil your sessions?", default=True)
    if not distils:
        distil.save_background_runner(settings, DISTIL_OFF)
    elif not settings.distils:  # a command of their own choosing stays
        distil.save_background_runner(settings, distil.installed_runner(names))


def _saved_server(settings: Settings) -> Server | None:
    """Give the server that the files alone lead to, or None if they cannot be read that way."""
    flags = {"profile": settings.profile}
    try:
        server = load_settings(settings.project.root, flags, use_environment=False).server
    except StartupError:
        return None
    return server._replace(autostart_dir=None)


def _granted_namespace(settings: Settings, yes: bool, will_start: bool) -> str:
    """Give the project's namespace, or offer the token's only one if it has no grant for that."""
    try:
        whoami = connect(settings.server, timeout_s=5).call("whoami")
    except LoreError as error:
        if error.code is not Code.UNAVAILABLE:
            raise
        if not will_start:
            note(f"{error}. {no_answer_advice(error)}")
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
