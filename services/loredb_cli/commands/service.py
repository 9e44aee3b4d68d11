"""The service commands."""

import typer

from loredb.model.errors import StartupError
from loredb.runtime.distributions import is_full, needs_full
from loredb.runtime.on_demand import OnDemandServer
from loredb.settings.client import own_data_dir
from loredb.settings.sources import read_config
from loredb_agent.setup import service
from loredb_agent.setup.program import own_command
from loredb_cli.invocation.session import reporting_errors

app = typer.Typer()
services = typer.Typer(
    help="Keep the local server running by systemd or launchd, or stop it.", no_args_is_help=True
)
app.add_typer(services, name="service")


@services.command()
@reporting_errors
def install() -> None:
    """Run `loredb serve` now and at every login. It takes its settings from the settings file."""
    if not is_full():
        raise StartupError(needs_full("a service"))
    service.install_service([*own_command(), "serve"])
    print(f"Installed and started {service.service_file()}")


@services.command()
@reporting_errors
def remove() -> None:
    """Stop that service, and remove it. Memories stay."""
    service.remove_service()
    print("The service is removed.")


@services.command()
@reporting_errors
def stop() -> None:
    """Stop the server that was started on demand. It starts again when it is next needed."""
    server = OnDemandServer(own_data_dir(read_config()))
    if server.running_mode() != server.mode:
        print("No server that was started on demand is running.")
        return
    try:
        server.stop().close()
    except OSError as error:
        raise StartupError(str(error)) from None
    print(f"Stopped the server of {server.folder}")
