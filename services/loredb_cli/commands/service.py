"""The service commands."""

import typer

from loredb_agent.setup import service
from loredb_agent.setup.program import own_command
from loredb_cli.invocation.session import reporting_errors

app = typer.Typer()
services = typer.Typer(
    help="Keep the local server running, by systemd or launchd.", no_args_is_help=True
)
app.add_typer(services, name="service")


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
