"""Whether a user's own server should be started on demand, and turning that on."""

import fcntl
import os
import socket
from pathlib import Path

from loredb.runtime.distributions import is_full
from loredb.settings.client import Server, is_own_address, own_data_dir, read_client_settings
from loredb.settings.places import config_path, data_folder
from loredb.settings.sources import read_config
from loredb_agent.setup.profiles import save_setting

PROBE_S = 5


def offered_data_dir(server: Server) -> Path | None:
    """Give the data directory to serve on demand, or None if this server is not ours to start.

    It is also None once the user has said yes or no. Starting a second, empty server wherever a
    container or a tunnel was down would split their memories, so any doubt means no.
    """
    config = read_config()
    folder = own_data_dir(config)
    can_be_saved = config_path().is_file() or not config_path().exists()
    if not (is_own_address(server, config) and can_be_saved and is_full()):
        return None
    if server.token or server.tls:  # it is shared, or has flags that the file may lack
        return None
    if "autostart" in read_client_settings({}).values:
        return None
    if folder == data_folder() and (named := os.environ.get("LOREDB_DATA_DIR")):
        folder = Path(named).expanduser().absolute()
    if _is_listening(server) and not _is_being_served(folder):
        return None
    return folder


def turn_on_autostart(folder: Path) -> None:
    """Save that the server of this data directory is started on demand."""
    # An agent may be started without the variable that led here.
    is_from_a_variable = os.environ.get("LOREDB_DATA_DIR") or os.environ.get("XDG_DATA_HOME")
    if is_from_a_variable and not read_config().get("server", {}).keys() & {"data_dir", "data-dir"}:
        save_setting("data_dir", str(folder), section="server")
    save_setting("autostart", value=True)


def _is_listening(server: Server) -> bool:
    try:
        socket.create_connection((server.host, server.port), PROBE_S).close()
    except ConnectionRefusedError:
        return False
    except OSError:
        return True  # something may be there
    return True


def _is_being_served(folder: Path) -> bool:
    """Say whether some server has the lock by which storage keeps a second one out."""
    try:
        with (folder / "loredb.lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
