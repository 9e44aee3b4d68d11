"""Whether a user's own server should be started on demand, and turning that on."""

import fcntl
import os
import socket
from pathlib import Path

from loredb.runtime.distributions import is_full
from loredb.settings.by_hand import record_path, unsaved_overrides
from loredb.settings.client import (
    VARIABLES,
    Server,
    is_own_address,
    own_data_dir,
    own_server_section,
    read_client_settings,
)
from loredb.settings.places import config_path
from loredb.settings.sources import read_config
from loredb_agent.setup.profiles import save_setting
from loredb_agent.state.places import state_folder

PROBE_S = 5


def offered_data_dir(server: Server) -> Path | None:
    """Give the data directory to serve on demand, or None if this server is not ours to start.

    It is also None once the user has said yes or no.
    """
    config = read_config()
    can_be_saved = config_path().is_file() or not config_path().exists()
    if not (is_own_address(server, config) and can_be_saved and is_full()):
        return None
    if server.token or server.tls:  # it is shared, or has flags that the file may lack
        return None
    if "autostart" in read_client_settings({}).values:
        return None
    if _is_listening(server) and not is_serving_own_data():
        return None
    return own_data_dir(config)


def doubt_about(folder: Path) -> str:
    """Say how a server that goes by the settings file might differ from the user's, if it might.

    An empty or differently set server in the place of theirs can lose data, so any doubt counts.
    """
    if problem := unsaved_overrides(read_config()):
        return problem
    variables = {name for name in os.environ if name.startswith("LOREDB_") and os.environ[name]}
    if of_a_server := sorted(variables - {*VARIABLES, "LOREDB_HOOKS"}):
        return f"it would not have {', '.join(of_a_server)}"
    if record_path().exists():
        return ""
    if (folder / "loredb.db").exists():
        return "it would not have any flags that your server has been run with"
    if state_folder().exists():
        return "it would be empty, and you have used some other server"
    return ""


def turn_on_autostart(folder: Path) -> None:
    """Save that the server of this data directory is started on demand."""
    # An agent may be started without the variable that led here.
    if os.environ.get("XDG_DATA_HOME") and "data_dir" not in own_server_section(read_config()):
        save_setting("data_dir", str(folder), section="server")
    save_setting("autostart", value=True)


def autostart_for_profile(server: Server) -> bool | None:
    """Say whether a server that has just answered may be started on demand under its profile.

    It is None for an address at which none ever is.
    """
    config = read_config()
    if not is_own_address(server, config):
        return None
    return config.get("client", {}).get("autostart") is True and is_serving_own_data()


def _is_listening(server: Server) -> bool:
    try:
        socket.create_connection((server.host, server.port), PROBE_S).close()
    except ConnectionRefusedError:
        return False
    except OSError:
        return True  # something may be there
    return True


def is_serving_own_data() -> bool:
    """Say whether some server holds storage's lock on the user's own data directory."""
    try:
        with (own_data_dir(read_config()) / "loredb.lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
