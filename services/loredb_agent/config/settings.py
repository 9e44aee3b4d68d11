"""The settings that hooks, MCP and commands all go by.

Each comes from the first of: a flag, a variable, the project's file, the chosen profile, and
[client] in the user's settings file.
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from loredb.model.errors import StartupError
from loredb.runtime.network import address_of
from loredb_agent.config.parsers import Parser, number, one_of, switch
from loredb_agent.config.sources import Layer, SettingsReader, read_config, read_toml
from loredb_agent.git.directory import fingerprint
from loredb_agent.git.project import Project, find_project, settlement_path
from loredb_agent.state.places import config_path

LOCAL = "local"  # the profile that everyone has
CAPTURE_MODES = ("off", "private", "shared")  # strictest first
DISTIL_OFF = "off"

_OF_A_SERVER = ("host", "port", "token", "tls", "tls_ca")
_OF_A_PROFILE = (*_OF_A_SERVER, "personal_namespace", "also")
# Anyone can write a repository's file, so it cannot say where prompts and tokens are sent.
_OF_A_PROJECT = ("namespace", "profile", "also", "capture")
_OF_DISTILLING = ("distil", "distil_daily_tokens", "distil_timeout_s")

_Values = dict[str, Any]


class Server(NamedTuple):
    """Where a server's NDJSON port is, and how to be let in."""

    host: str = "127.0.0.1"
    port: int = 9470
    token: str | None = None
    tls: bool | str = False  # or the file of the authority to trust

    @property
    def address(self) -> str:
        """Its HOST:PORT."""
        return address_of(self.host, self.port)


class Settings(NamedTuple):
    """The settings that hold in one project."""

    server: Server
    project: Project
    profile: str | None = None
    named_namespace: str | None = None
    personal_namespace: str | None = None
    also: tuple[str, ...] = ()
    capture: str = "shared"
    # What distils sessions in the background: a host's name, a shell command, or DISTIL_OFF.
    # None until the user has said.
    distil: str | None = None
    distil_daily_tokens: int = 200_000
    distil_timeout_s: int = 300
    # What the server has agreed to for this repository. None until then, and if one is named.
    settled_namespace: str | None = None

    @property
    def distils(self) -> bool:
        """Whether sessions are distilled in the background."""
        return self.distil not in (None, DISTIL_OFF)

    @property
    def namespace(self) -> str:
        """The project's namespace: the one that is named, else settled, else derived."""
        return self.named_namespace or self.settled_namespace or self.project.default_namespace()

    @property
    def is_settled(self) -> bool:
        """Whether `namespace` is certain. If not, it may be another repository's."""
        return bool(self.named_namespace or self.settled_namespace or not self.project.git)

    @property
    def home(self) -> str | None:
        """The namespace, if there is a project or it is named. Otherwise the token decides."""
        return self.namespace if self.project.git or self.named_namespace else None


def _names(value: object) -> tuple[str, ...]:
    """Parse a list, or text with commas."""
    names = value if isinstance(value, list) else str(value).split(",")
    return tuple(filter(None, (str(name).strip() for name in names)))


def _capture_mode(value: object) -> object:
    mode = "off" if value is False else str(value).lower()
    return one_of(*CAPTURE_MODES)(mode)


def _runner(value: object) -> str:
    """Read a switch as well as a runner, as `true` would otherwise be taken for a command."""
    try:
        return "claude" if switch(value) else DISTIL_OFF
    except ValueError:
        return str(value).strip() or DISTIL_OFF


_PARSERS: dict[str, Parser] = {
    "host": str,
    "port": number(1, 65535, noun="port"),
    "token": str,
    "tls": switch,
    "tls_ca": str,
    "namespace": str,
    "profile": str,
    "also": _names,
    "capture": _capture_mode,
    "personal_namespace": str,
    "distil": _runner,
    "distil_daily_tokens": number(0, 10**12),
    "distil_timeout_s": number(1, 840),  # within the 15 minutes of a task's lease
}
_OTHER_VARIABLES = {
    "host": ("AEGIS_HOST",),
    "port": ("AEGIS_PORT",),
    "token": ("LOREDB_AUTH_TOKEN", "AEGIS_TOKEN", "AEGIS_AUTH_TOKEN"),
    "namespace": ("AEGIS_NAMESPACE",),
}
_READER = SettingsReader(_PARSERS, _OTHER_VARIABLES)

# Every variable that bears on the settings, for a host that passes on only those that are named.
VARIABLES = (*_READER.variables(), "LOREDB_CONFIG", "XDG_CONFIG_HOME", "XDG_STATE_HOME")


def load_settings(
    folder: Path, flags: Mapping[str, Any] | None = None, use_environment: bool = True
) -> Settings:
    """Read the settings of the project that a folder is in.

    `flags` are named like the settings; one that is None is looked up.
    """
    config = read_config()
    project = find_project(folder)
    given = _given(flags or {}, use_environment)
    of_client = _parse(_READER.from_section(config, "client"))
    of_project = _of_project(project.settings_file)

    profile = (of_client | of_project | given).get("profile")
    of_user = of_client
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
    settings = Settings(
        server=_server(values),
        project=project,
        profile=profile,
        named_namespace=values.get("namespace"),
        personal_namespace=values.get("personal_namespace"),
        also=values.get("also", ()),
        capture=min(allowed_capture, asked_capture, key=CAPTURE_MODES.index),
        **{name: values[name] for name in _OF_DISTILLING if name in values},
    )
    if settings.named_namespace or not project.git:
        return settings
    return settings._replace(settled_namespace=_settled_namespace(project.git, settings.server))


def parse_server(address: str) -> Server:
    """Read HOST or HOST:PORT."""
    return _server(_parse({"host": (address, "the server's port")}))


def named_profile(folder: Path) -> str | None:
    """Give the profile that a project's own file names, if any."""
    return _of_project(find_project(folder).settings_file).get("profile")


def project_folder(cwd: object = None) -> Path:
    """Give the folder of an agent's project. `cwd` is what its event says, and may be anything.

    An agent may change directory, and is still working on the project that it started in.
    """
    if started_in := os.environ.get("CLAUDE_PROJECT_DIR"):
        return Path(started_in)
    return Path(cwd) if isinstance(cwd, str) else Path()


def _settled_namespace(git: Path, server: Server) -> str | None:
    """Give the namespace that was settled for a checkout, unless its remotes have changed."""
    try:
        record = json.loads(settlement_path(git, server.address).read_bytes())
        return str(record["namespace"]) if record["fingerprint"] == fingerprint(git) else None
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _given(flags: Mapping[str, Any], use_environment: bool) -> _Values:
    """Read the variables and the flags. A variable that a flag overrides is not even parsed."""
    from_flags = _READER.from_flags(flags)
    variables = _READER.from_environment() if use_environment else {}
    in_force = {name: found for name, found in variables.items() if name not in from_flags}
    return _parse(in_force) | _parse(from_flags)


def _of_project(path: Path) -> _Values:
    table = read_toml(path) if path.is_file() else {}
    table.pop("import", None)  # `loredb import` reads that
    for key in _OF_A_SERVER:
        if key in table:
            remedy = "use `loredb login`, and name the profile"
            raise StartupError(f"{path} may not set {key}: {remedy}")
    return _parse(_READER.from_table(table, str(path), _OF_A_PROJECT))


def _of_profile(config: Mapping[str, Any], name: str, given: _Values) -> _Values:
    """Read a saved profile. It need not exist if a flag or a variable says where the server is."""
    profiles: dict[str, Any] = {LOCAL: {}} | config.get("profiles", {})
    if name not in profiles and "host" not in given and "port" not in given:
        raise StartupError(
            f"there is no server profile {name!r}: run `loredb login HOST --profile {name}`"
        )
    place = f"{config_path()} [profiles.{name}]"
    return _parse(_READER.from_table(profiles.get(name, {}), place, _OF_A_PROFILE))


def _parse(layer: Layer) -> _Values:
    """Parse one layer. Its host may be HOST:PORT, which gives the port unless the layer has one."""
    values = _READER.parse(layer)
    if "host" not in values:
        return values
    host, _, port = values["host"].rpartition(":")
    is_bare_ipv6 = ":" in host and not host.endswith("]")
    if host and port.isdecimal() and not is_bare_ipv6:
        _, origin = layer["host"]
        values = _READER.parse({"port": (port, origin)}) | values
        values["host"] = host
    values["host"] = values["host"].strip("[]")
    return values


def _server(values: _Values) -> Server:
    server = Server(**{name: values[name] for name in Server._fields if name in values})
    return server._replace(tls=values["tls_ca"]) if "tls_ca" in values else server
