"""login, logout and service."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from loredb.model.errors import Code, LoreError
from loredb.runtime.network import is_loopback
from loredb_agent.config.clients import connect
from loredb_agent.config.settings import (
    named_profile,
    parse_server,
)
from loredb_agent.config.sources import read_config
from loredb_agent.setup import profiles, service
from loredb_agent.setup.program import own_command
from loredb_cli.invocation.session import reporting_errors
from loredb_cli.terminal.output import note, plain

app = typer.Typer()
services = typer.Typer(
    help="Keep the local server running, by systemd or launchd.", no_args_is_help=True
)
app.add_typer(services, name="service")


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
    given = parse_server(server)._replace(
        token=token or os.environ.get("LOREDB_TOKEN") or None,
        tls=str(tls_ca.resolve()) if tls_ca else tls,
    )
    try:
        whoami = connect(given, timeout_s=10).call("whoami")
    except LoreError as error:
        if error.code is not Code.UNAUTHORIZED or given.token:
            raise
        typed = (
            typer.prompt("Token", hide_input=True)
            if sys.stdin.isatty()
            else sys.stdin.readline(1000)
        )
        given = given._replace(token=typed.strip())
        whoami = connect(given, timeout_s=10).call("whoami")
    name = profile or profiles.usual_name(given)
    if default is None:  # a project that names it needs no default, and other projects stay local
        default = (
            not read_config().get("client", {}).keys() & {"profile", "host", "port"}
            and named_profile(Path()) != name
        )
    profiles.save_profile(name, given, default)
    who = f" as {whoami['user']}" * bool(whoami["user"])
    print(plain(f"Logged in to {given.address}{who}, and saved it as the profile {name}."))
    print(
        "It is your default."
        if default
        else f"`loredb init --profile {name}` makes a project use it."
    )
    if given.token and not (given.tls or is_loopback(given.host)):
        note("without --tls, your token and memories cross the network in the clear")


@app.command()
@reporting_errors
def logout(profile: Annotated[str, typer.Argument(help="From `loredb status`.")]) -> None:
    """Forget a saved server and its token."""
    profiles.remove_profile(profile)
    print(f"Removed the profile {profile}")


@services.command()
@reporting_errors
def install() -> None:
    """Run `loredb serve` now and at every login. It takes its settings from the settings file."""
    service.install_service([*own_command(), "serve"])
    print(f"Installed and started {service.service_file()}")


@services.command()
@reporting_errors
def remove() -> None:
    """Stop that service, and remove it. Memories stay."""
    service.remove_service()
    print("The service is removed.")
