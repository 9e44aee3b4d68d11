"""The commands that show and change which namespace a repository uses."""

from typing import Annotated

import typer

from loredb.model.errors import StartupError, invalid
from loredb.model.limits import MAX_NAME_BYTES
from loredb_agent.namespaces.claims import Claims, is_name
from loredb_agent.namespaces.notices import LeftBehind
from loredb_agent.namespaces.settlement import Settler
from loredb_agent.state.activity import Activity
from loredb_agent.state.spool import Spool
from loredb_cli.invocation.options import DryRun
from loredb_cli.invocation.session import LONG_S, Session, command
from loredb_cli.terminal.accounts import print_account, watched
from loredb_cli.terminal.output import plain
from loredb_transfer.destination.account import Account
from loredb_transfer.destination.importer import Importer

app = typer.Typer()
project = typer.Typer(help="Show or change this repository's namespace.", no_args_is_help=True)
app.add_typer(project, name="project")

Name = Annotated[
    str, typer.Argument(metavar="NAMESPACE", show_default=False, help="The other namespace.")
]


@command(project, namespaced=False)
def settle(session: Session) -> None:
    """Settle this repository's namespace with the server, as a session's start does."""
    namespace, left_behind = _settler(session).settle()
    former = left_behind.namespace if left_behind else None
    session.exit_if_json({"ok": True, "namespace": namespace, "left_behind": former})
    if left_behind:
        print(plain(left_behind.notice(namespace)))
    else:
        print(plain(f"This project uses the namespace {namespace}."))


@command(project, namespaced=False)
def use(session: Session, name: Name) -> None:
    """Make every clone of this repository use a namespace. No memory is moved or lost."""
    _check_name(name)
    settler = _settler(session)
    before = settler.settle().namespace
    choice = settler.use(name)
    session.exit_if_json(
        {"ok": True, "namespace": choice.namespace, "all_clones": not choice.is_chosen_here}
    )
    if choice.is_chosen_here:
        print(plain(f"This checkout now uses {choice.namespace}."))
        print(plain(f"Other clones do not, as your token cannot write to {choice.home}."))
    else:
        print(plain(f"Every clone uses {choice.namespace} from its next session on."))
    if before != choice.namespace and Claims(session.client.call).count(before):
        print(plain(LeftBehind(before, "copy").notice(choice.namespace)))


@command(project, namespaced=False, timeout_s=LONG_S)
def copy(session: Session, name: Name, dry_run: DryRun = False) -> None:
    """Copy another namespace's memories into this project's. It is safe to repeat."""
    from loredb_transfer.readers.loredb_export import copy_memories  # slow to load

    _check_name(name)
    settler = _settler(session)
    namespace, left_behind = settler.settle(may_claim=not dry_run)
    if name == namespace:
        raise invalid("NAMESPACE", f"{name} is the one that this project uses")
    address = session.settings.server.address
    waiting = Spool(Activity(address, name))
    if not (session.client.call("count", namespace=name)["count"] or waiting.waiting()):
        raise invalid("NAMESPACE", f"{name} has no memories: see `loredb namespace list`")
    account = Account(is_dry_run=dry_run)
    importer = Importer(session.client, namespace, account)
    with watched(importer.progress, account):
        copy_memories(name, importer)
    if account.is_ok and not dry_run:
        if name in settler.repository.unhosted_names:  # nobody else would ever deliver these
            Spool(Activity(address, namespace)).take_over(waiting)
        if left_behind and left_behind.namespace == name:
            settler.dismiss_notice()
    session.exit_if_json(account.as_json() | {"namespace": namespace})
    print_account(account)
    raise typer.Exit(not account.is_ok)


def _settler(session: Session) -> Settler:
    """Make this repository's Settler, or refuse if its namespace is not one that is settled."""
    settings = session.settings
    if settings.named_namespace:
        raise StartupError(
            f"a setting names the namespace {settings.named_namespace}, and always wins: change "
            f"it in {settings.project.settings_file}, LOREDB_NAMESPACE or your settings file"
        )
    if not settings.project.git:
        raise StartupError(
            "this folder is in no git repository: name a namespace with `loredb init --namespace`"
        )
    return Settler(settings, session.client.call)


def _check_name(name: str) -> None:
    if not is_name(name):
        raise invalid("NAMESPACE", f"must be 1 to {MAX_NAME_BYTES} bytes of printable text")
