"""login and logout: the servers that this machine knows, each saved as a profile."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from loredb.model.errors import Code, LoreError
from loredb.runtime.network import is_loopback
from loredb.settings.client import Server, parse_server
from loredb.settings.sources import read_config
from loredb_agent.config.clients import connect
from loredb_agent.config.settings import named_profile
from loredb_agent.setup import profiles
from loredb_agent.setup.autostart import autostart_for_profile
from loredb_cli.invocation.session import reporting_errors
from loredb_cli.terminal.output import (
    note,
    plain,
)

app = typer.Typer()


@app.command()
@reporting_errors
def login(
    server: Annotated[str, typer.Argument(help="HOST or HOST:PORT.")],
    token: Annotated[
        str | None, typer.Option(help="Otherwise LOREDB_TOKEN, or it is asked for.")
    ] = None,
    profile: Annotated[
        str | None, typer.Option(help="The name to save it by; otherwise the host.")
    ] = None,
    default: Annotated[
        bool | None, typer.Option(help="Use it where a project names no server.")
    ] = None,
    tls: Annotated[bool, typer.Option("--tls", help="Connect with TLS.")] = False,
    tls_ca: Annotated[Path | None, typer.Option(help="With TLS, trusting this PEM file.")] = None,
) -> None:
    """Save a server and your token for it. One machine can keep several."""
    target = parse_server(server)._replace(
        token=token or os.environ.get("LOREDB_TOKEN") or None,
        tls=str(tls_ca.resolve()) if tls_ca else tls,
    )
    try:
        user = _user_at(target)
    except LoreError as error:
        if error.code is not Code.UNAUTHORIZED or target.token:
            raise
        target = target._replace(token=_read_token())
        user = _user_at(target)

    name = profile or profiles.usual_name(target)
    if default is None:
        default = _should_be_default(name)
    profiles.save_profile(name, target, default, autostart_for_profile(target))

    who = f" as {user}" if user else ""
    print(plain(f"Logged in to {target.address}{who}, and saved it as the profile {name}."))
    if default:
        print("It is your default.")
    else:
        print(f"`loredb init --profile {name}` makes a project use it.")
    if target.token and not (target.tls or is_loopback(target.host)):
        note("without --tls, your token and memories cross the network in the clear")


def _user_at(server: Server) -> str:
    with connect(server, timeout_s=10) as client:
        return str(client.call("whoami")["user"])


def _read_token() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Token", hide_input=True)).strip()
    return sys.stdin.readline(1000).strip()


def _should_be_default(profile: str) -> bool:
    """Say whether a profile becomes the default unasked: only if the user has none yet.

    Nor does it if this project names it. That needs no default, and other projects stay local.
    """
    has_default = read_config().get("client", {}).keys() & {"profile", "host", "port"}
    return not has_default and named_profile(Path()) != profile


@app.command()
@reporting_errors
def logout(profile: Annotated[str, typer.Argument(help="From `loredb status`.")]) -> None:
    """Forget a saved server and its token."""
    profiles.remove_profile(profile)
    print(f"Removed the profile {profile}")
