"""Which server a client uses, and its other settings: for hooks, MCP, commands and Python alike.

Each comes from the first of: a flag, a variable, the project's file, the chosen profile, and
[client] in the user's settings file.
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from loredb.model.errors import StartupError
from loredb.runtime.network import address_of
from loredb.settings.parsers import Parser, number, one_of, switch
from loredb.settings.places import config_path, data_folder
from loredb.settings.sources import Layer, SettingsReader, read_config, read_toml

LOCAL = "local"  # the profile that everyone has
CAPTURE_MODES = ("off", "private", "shared")  # strictest first
DISTIL_OFF = "off"

_OF_A_SERVER = ("host", "port", "token", "tls", "tls_ca")
OF_A_PROFILE = (*_OF_A_SERVER, "personal_namespace", "also", "autostart")
# Anyone can write a repository's file, so it cannot say where prompts and tokens are sent.
OF_A_PROJECT = ("namespace", "profile", "also", "capture")
_IPV4_LOOPBACK = ("127.0.0.1", "localhost")

_Values = dict[str, Any]


class Server(NamedTuple):
    """Where a server's NDJSON port is, and how to be let in."""

    host: str = "127.0.0.1"
    port: int = 9470
    token: str | None = None
    tls: bool | str = False  # or the file of the authority to trust
    # The data directory of the user's own server, if this is it and it is started on demand.
    autostart_dir: Path | None = None

    @property
    def address(self) -> str:
        """Its HOST:PORT."""
        return address_of(self.host, self.port)


class ClientSettings(NamedTuple):
    """What all of the sources say together."""

    server: Server
    profile: str | None
    values: _Values  # by the name of the setting, for those that some source has


def _names(value: object) -> tuple[str, ...]:
    """Parse a list, or text with commas."""
    names = value if isinstance(value, list) else str(value).split(",")
    return tuple(filter(None, (str(name).strip() for name in names)))


def _host(value: object) -> str:
    """Parse HOST or HOST:PORT. The refusal does not repeat a URL, which may hold a password."""
    if "://" in str(value):
        raise ValueError(
            f"must be HOST or HOST:PORT, not a URL. The port is {Server().port} unless given, "
            "and is not the web page's. For TLS, add --tls"
        )
    return str(value)


def _capture_mode(value: object) -> object:
    mode = "off" if value is False else str(value).lower()
    return one_of(*CAPTURE_MODES)(mode)


def _runner(value: object) -> str:
    """Read a switch as well as a runner, as `true` would otherwise be taken for a command."""
    try:
        return "claude" if switch(value) else DISTIL_OFF
    except ValueError:
        return str(value).strip() or DISTIL_OFF


PARSERS: dict[str, Parser] = {
    "host": _host,
    "port": number(1, 65535, noun="port"),
    "token": str,
    "tls": switch,
    "tls_ca": str,
    "autostart": switch,
    "namespace": str,
    "profile": str,
    "also": _names,
    "capture": _capture_mode,
    "personal_namespace": str,
    "distil": _runner,
    "distil_daily_tokens": number(0, 10**12),
    "distil_timeout_s": number(1, 840),  # within the 15 minutes of a task's lease
}
OTHER_VARIABLES = {
    "host": ("AEGIS_HOST",),
    "port": ("AEGIS_PORT",),
    "token": ("LOREDB_AUTH_TOKEN", "AEGIS_TOKEN", "AEGIS_AUTH_TOKEN"),
    "namespace": ("AEGIS_NAMESPACE",),
}
_READER = SettingsReader(PARSERS, OTHER_VARIABLES)

# Every variable that bears on the settings, for a host that passes on only those that are named.
VARIABLES = (*_READER.variables(), "LOREDB_CONFIG", "XDG_CONFIG_HOME", "XDG_STATE_HOME")


def read_client_settings(
    flags: Mapping[str, Any], project_file: Path | None = None, use_environment: bool = True
) -> ClientSettings:
    """Read the settings. `flags` are named like them; one that is None is looked up."""
    config = read_config()
    given = _given(flags, use_environment)
    of_client = _parse(_READER.from_section(config, "client"))
    of_project = read_project_file(project_file) if project_file else {}

    profile = (of_client | of_project | given).get("profile")
    of_user = of_client
    of_profile: _Values = {}
    if profile:
        of_profile = _of_profile(config, profile, given)
        if _server(of_profile | given).address != _server(of_profile).address:
            # A flag or a variable names another server, and the profile's token is not for that.
            profile = None
            of_profile = {}
        of_user = {name: value for name, value in of_client.items() if name not in _OF_A_SERVER}
        of_user |= of_profile

    values = of_user | of_project | given
    # A repository can ask for less capture than its user allows, never for more.
    allowed_capture = (of_user | given).get("capture", "shared")
    asked_capture = of_project.get("capture", "shared")
    values["capture"] = min(allowed_capture, asked_capture, key=CAPTURE_MODES.index)
    server = _server(values)
    # A token is often for a tunnel, so it goes with starting only where both are saved together.
    beside_token = of_profile if profile else of_client
    may_start = not server.token or ("token" not in given and beside_token.get("autostart"))
    if values.get("autostart") and may_start and is_own_address(server, config):
        server = server._replace(autostart_dir=own_data_dir(config))
    return ClientSettings(server, profile, values)


def own_data_dir(config: Mapping[str, Any]) -> Path:
    """Give the data directory of a server that goes by the user's settings file alone."""
    named = own_server_section(config).get("data_dir", data_folder())
    return Path.home() / Path(named).expanduser()


def is_own_address(server: Server, config: Mapping[str, Any]) -> bool:
    """Say whether a server that goes by the user's settings file would listen at this address.

    Any other address is someone else's to start, even on this machine: it may be a tunnel.
    """
    own = own_server_section(config)
    usual = Server()
    has_tls = "tls_cert" in own and "ndjson" in own.get("tls_ports", "ndjson")
    return (
        server.host in _IPV4_LOOPBACK
        and own.get("bind", usual.host) in (*_IPV4_LOOPBACK, "0.0.0.0", "::")
        and own.get("port", str(usual.port)) == str(server.port)
        and has_tls == bool(server.tls)
    )


def own_server_section(config: Mapping[str, Any]) -> dict[str, str]:
    """Give [server] as text. Checking it is left to the server, which has the table for that."""
    return {key.replace("-", "_"): str(value) for key, value in config.get("server", {}).items()}


def parse_server(address: str) -> Server:
    """Read HOST or HOST:PORT."""
    return _server(_parse({"host": (address, "the server's address")}))


def saved_servers() -> dict[str, Server]:
    """Give the server of each saved profile, by the profile's name."""
    config = read_config()
    servers = {}
    for name in config.get("profiles", {}):
        with suppress(StartupError):  # a fault in a profile is for whoever uses it to report
            servers[name] = _server(_of_profile(config, name, {}))
    return servers


def _given(flags: Mapping[str, Any], use_environment: bool) -> _Values:
    """Read the variables and the flags. A variable that a flag overrides is not even parsed."""
    from_flags = _READER.from_flags(flags)
    variables = _READER.from_environment() if use_environment else {}
    in_force = {name: found for name, found in variables.items() if name not in from_flags}
    return _parse(in_force) | _parse(from_flags)


def read_project_file(path: Path) -> _Values:
    """Read what a project's own file says, which is nothing if there is no such file."""
    table = read_toml(path) if path.is_file() else {}
    table.pop("import", None)  # `loredb import` reads that
    for key in _OF_A_SERVER:
        if key in table:
            remedy = "use `loredb login`, and name the profile"
            raise StartupError(f"{path} may not set {key}: {remedy}")
    return _parse(_READER.from_table(table, str(path), OF_A_PROJECT))


def _of_profile(config: Mapping[str, Any], name: str, given: _Values) -> _Values:
    """Read a saved profile. It need not exist if a flag or a variable says where the server is."""
    profiles: dict[str, Any] = {LOCAL: {}} | config.get("profiles", {})
    if name not in profiles and "host" not in given and "port" not in given:
        raise StartupError(
            f"there is no server profile {name!r}: run `loredb login HOST --profile {name}`"
        )
    place = f"{config_path()} [profiles.{name}]"
    return _parse(_READER.from_table(profiles.get(name, {}), place, OF_A_PROFILE))


def _parse(layer: Layer) -> _Values:
    """Parse one layer. Its host may be HOST:PORT, which gives the port unless the layer has one."""
    values = _READER.parse(layer)
    if "host" not in values:
        return values
    host, _, port = values["host"].rpartition(":")
    is_bare_ipv6 = ":" in host and not host.endswith("]")
    if host and port.isdecimal() and not is_bare_ipv6:
        _, origin = layer["host"]
        values = _READER.parse({"port": (port, f"the end of {origin}")}) | values
        values["host"] = host
    values["host"] = values["host"].strip("[]")
    return values


def _server(values: _Values) -> Server:
    server = Server(**{name: values[name] for name in Server._fields if name in values})
    return server._replace(tls=values["tls_ca"]) if "tls_ca" in values else server
