"""login and logout: the servers that this machine knows, each saved as a profile."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from loredb.model.errors import Code, LoreError, StartupError, invalid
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
    tls: Annotated[
        bool | None, typer.Option(help="Connect with TLS; otherwise as saved for this server.")
    ] = None,
    tls_ca: Annotated[Path | None, typer.Option(help="With TLS, trusting this PEM file.")] = None,
) -> None:
    """Save a server and your token for it. One machine can keep several."""
    target = parse_server(server)
    name = profile or profiles.usual_name(target)
    target = target._replace(tls=_chosen_tls(name, target, tls, tls_ca))
    target, user = _sign_in(target, token)

    if default is None:
        default = _should_be_default(name)
    profiles.save_profile(name, target, default, autostart_for_profile(target))

    who = f" as {user}" if user else ""
    print(plain(f"Logged in to {target.address}{who}, and saved it as the profile {name}."))
    _say_where_it_is_used(name, target)
    if target.token and not (target.tls or is_loopback(target.host)):
        note("without --tls, your token and memories cross the network in the clear")


def _chosen_tls(name: str, server: Server, tls: bool | None, tls_ca: Path | None) -> bool | str:
    """Give the TLS setting that the flags ask for, or without any, the one that is saved."""
    if tls_ca and tls is False:
        raise invalid("--tls-ca", "cannot go with --no-tls")
    if tls_ca:
        return str(tls_ca.resolve())
    return profiles.saved_tls(name, server) if tls is None else tls


def _sign_in(server: Server, token: str | None) -> tuple[Server, str]:
    """Give the server with a token that it accepts, and that token's user.

    A token is asked for only if none is given and the server needs one.
    """
    from_variable = None if token else os.environ.get("LOREDB_TOKEN")
    server = server._replace(token=token or from_variable or None)
    has_asked = False
    while True:
        try:
            return server, _user_at(server)
        except LoreError as error:
            if error.code is not Code.UNAUTHORIZED:
                raise
            if server.token or has_asked:
                # Not a LoreError, whose usual advice is to log in.
                advice = _token_advice(server.token, is_from_variable=bool(from_variable))
                raise StartupError(f"{error}. Nothing was saved. {advice}.") from None
        server = server._replace(token=_read_token() or None)
        has_asked = True


def _token_advice(token: str | None, is_from_variable: bool) -> str:
    if not token:
        return "Get one from the server's admin, and type it when asked or pass it with --token"
    if is_from_variable:
        return "That token came from LOREDB_TOKEN: unset it to be asked for another"
    return "Check that you have the whole token, or ask the server's admin for a new one"


def _say_where_it_is_used(name: str, server: Server) -> None:
    """Say whether commands now use a saved profile, and if they do not, how to make them."""
    default = read_config().get("client", {}).get("profile")
    of_project = named_profile(Path())
    if default == name:
        print("It is your default.")
    elif of_project != name:
        fact = "It is not your default"
        if default:
            fact = f"Your default is still the profile {default}"
        command = profiles.login_command(server, name)
        print(plain(f"{fact}. To change that, run `{command} --default`."))
    if of_project == name:
        print("This project uses it.")
    elif of_project:
        command = f"loredb init --profile {name}"
        print(plain(f"This project names the profile {of_project}. `{command}` changes that."))
    elif default != name:
        print(plain(f"`loredb init --profile {name}` makes just one project use it."))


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
