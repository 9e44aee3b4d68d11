"""How `loredb serve` takes the place of a server that was started on demand."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from loredb.model.errors import StartupError
from loredb.runtime.on_demand import OnDemandServer
from loredb.settings.by_hand import record_overrides
from loredb.settings.client import own_data_dir
from loredb.settings.sources import read_config
from loredb_server.settings import FLAG_FORM, Values, overridden

_HARMLESS_TO_LOSE = {
    "bind",
    "port",
    "grpc_port",
    "http_port",
    "metrics_port",
    "drain_sec",
    "log_format",
    "log_level",
}

log = logging.getLogger("loredb")


@contextmanager
def taking_over(data_dir: Path) -> Iterator[None]:
    """Stop the directory's on-demand server, and keep another from starting during the block.

    A private one is left alone, as its clients could not follow it to a port.
    """
    server = OnDemandServer(data_dir)
    if server.running_mode() != server.mode:
        try:
            yield
        except StartupError as error:
            raise StartupError(f"{error}{_advice_on_ports(error)}") from None
        return
    log.info("taking over from the server that was started in the background")
    try:
        marker = server.stop()
    except OSError as error:
        raise StartupError(str(error)) from None
    with closing(marker):
        yield


def note_start_by_hand(role: str, values: Values) -> None:
    """Record a server's flags and variables, if it is the user's own.

    It is if it has their data. With other data, `loredb serve` on their port is their server,
    moved. AegisDB's form has that port and other data by default, so there it means nothing.
    """
    with suppress(OSError, RuntimeError):  # a container may have no home that it can write to
        names = set(overridden(values))
        has_own_data = "data_dir" not in names
        is_moved = role != FLAG_FORM and "port" not in names
        if has_own_data or is_moved:
            record_overrides(sorted(names - _HARMLESS_TO_LOSE), read_config())


def _advice_on_ports(error: StartupError) -> str:
    """Name the user's on-demand server, which has other data, if it may be what has a port."""
    if not str(error).startswith("cannot listen"):
        return ""
    folder = own_data_dir(read_config())
    if not OnDemandServer(folder).is_running():
        return ""
    return f"\nLoreDB is serving {folder} in the background. `loredb service stop` ends that."
