"""What hooks, MCP and commands all go by: flag, variable, project file, profile, [client]."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from loredb.model.errors import StartupError
from loredb.runtime.network import address_of
from loredb_agent.config.sources import (
    Found,
    from_environment,
    parse_switch,
    read_config,
    read_toml,
    settings_in,
)
from loredb_agent.git.directory import fingerprint
from loredb_agent.git.project import Project, find_project, settlement_path
from loredb_agent.state.places import config_path

LOCAL = "local"  # the profile that everyone has
CAPTURE_MODES = ("off", "private", "shared")  # strictest first
DISTIL_OFF = "off"

_OTHER_VARIABLES = {
    "host": ("AEGIS_HOST",),
    "port": ("AEGIS_PORT",),
    "token": ("LOREDB_AUTH_TOKEN", "AEGIS_TOKEN", "AEGIS_AUTH_TOKEN"),
    "namespace": ("AEGIS_NAMESPACE",),
}
_OF_A_SERVER = ("host", "port", "token", "tls", "tls_ca")
# Anyone can write a repository's file, so it cannot say where prompts and tokens are sent.
_OF_A_PROJECT = ("namespace", "profile", "also", "capture")
_OF_DISTILLING = ("distil", "distil_daily_tokens", "distil_timeout_s")


class Server(NamedTuple):
    host: str = "127.0.0.1"
    port: int = 9470
    token: str | None = None
    tls: bool | str = False  # or the file of the authority to trust

    @property
    def address(self) -> str:
        return address_of(self.host, self.port)


class Settings(NamedTuple):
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
        return self.distil not in (None, DISTIL_OFF)

    @property
    def namespace(self) -> str:
        return self.named_namespace or self.settled_namespace or self.project.default_namespace()

    @property
    def is_settled(self) -> bool:
        """Tell whether `namespace` is certain. If not, it may be another repository's."""
        return bool(self.named_namespace or self.settled_namespace or not self.project.git)

    @property
    def home(self) -> str | None:
        """The namespace, if there is a project or it is named. Otherwise the token decides."""
        return self.namespace if self.project.git or self.named_namespace else None


def _port(value: object) -> int:
    if not (str(value).isdecimal() and 0 < int(str(value)) < 65536):
        raise ValueError(f"must be a port from 1 to 65535, not {value!r}")
    return int(str(value))


def _names(value: object) -> tuple[str, ...]:
    names = value if isinstance(value, list) else str(value).split(",")
    return tuple(filter(None, (str(name).strip() for name in names)))


def _mode(value: object) -> str:
    if (mode := "off" if value is False else str(value).lower()) not in CAPTURE_MODES:
        raise ValueError(f"must be one of {', '.join(CAPTURE_MODES)}, not {value!r}")
    return mode


def _runner(value: object) -> str:
    """Read a switch as well as a runner, as `true` would otherwise be taken for a command."""
    try:
        return "claude" if parse_switch(str(value)) else DISTIL_OFF
    except ValueError:
        return str(value).strip() or DISTIL_OFF


def _whole_number(least: int, most: int) -> Callable[[object], int]:
    def parse(value: object) -> int:
        if not (str(value).isdecimal() and least <= int(str(value)) <= most):
            raise ValueError(f"must be a whole number from {least} to {most:,}, not {value!r}")
        return int(str(value))

    return parse


_PARSERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys((*_OF_A_SERVER, *_OF_A_PROJECT, "personal_namespace"), str),
    "port": _port,
    "tls": lambda value: parse_switch(str(value)),
    "also": _names,
    "capture": _mode,
    "distil": _runner,
    "distil_daily_tokens": _whole_number(0, 10**12),
    "distil_timeout_s": _whole_number(1, 840),  # within the 15 minutes of a task's lease
}

# Every variable that bears on the settings, for a host that passes on only those that are named.
VARIABLES = (
    *(f"LOREDB_{name.upper()}" for name in _PARSERS),
    *(name for names in _OTHER_VARIABLES.values() for name in names),
    *("LOREDB_CONFIG", "XDG_CONFIG_HOME", "XDG_STATE_HOME"),
)


def load_settings(
    folder: Path, flags: Mapping[str, Any] | None = None, use_environment: bool = True
) -> Settings:
    """`flags` are named like the settings; one that is None is looked up."""
    config, project = read_config(), find_project(folder)
    from_flags = {n: Found(v, f"--{n}") for n, v in (flags or {}).items() if v is not None}
    variables = {
        n: from_environment(f"LOREDB_{n.upper()}", *_OTHER_VARIABLES.get(n, ())) for n in _PARSERS
    }
    given = _parsed(
        {
            name: found
            for name, found in variables.items()
            if found and use_environment and name not in from_flags
        }
    )
    given |= _parsed(from_flags)
    client = _parsed(settings_in(config.get("client", {}), _PARSERS, f"{config_path()} [client]"))
    of_project = _of_project(project.settings_file)

    name = (client | of_project | given).get("profile")
    saved = {key: client[key] for key in _OF_A_SERVER if key in client}
    if name:
        profiles: dict[str, Any] = {LOCAL: {}} | config.get("profiles", {})
        if name not in profiles and not given.keys() & {"host", "port"}:
            raise StartupError(
                f"there is no server profile {name!r}: run `loredb login HOST --profile {name}`"
            )
        known = (*_OF_A_SERVER, "personal_namespace", "also")
        saved = _parsed(
            settings_in(profiles.get(name, {}), known, f"{config_path()} [profiles.{name}]")
        )
        if _server(saved | given).address != _server(saved).address:
            name, saved = None, {}  # its token is not for that other server

    own = {key: value for key, value in client.items() if key not in _OF_A_SERVER} | saved
    values = own | of_project | given
    # A repository can ask for less capture than its user allows, never for more.
    modes = (each.get("capture", "shared") for each in (own | given, of_project))
    settings = Settings(
        _server(values),
        project,
        name,
        values.get("namespace"),
        values.get("personal_namespace"),
        values.get("also", ()),
        min(modes, key=CAPTURE_MODES.index),
        **{name: values[name] for name in _OF_DISTILLING if name in values},
    )
    if settings.named_namespace or not project.git:
        return settings
    return settings._replace(settled_namespace=_remembered(project.git, settings.server))


def parse_server(address: str) -> Server:
    return _server(_parsed({"host": Found(address, "the server's port")}))


def named_profile(folder: Path) -> str | None:
    return _of_project(find_project(folder).settings_file).get("profile")


def project_folder(cwd: object = None) -> Path:
    """An agent may change directory, and is still working on the project that it started in."""
    return Path(os.environ.get("CLAUDE_PROJECT_DIR") or (cwd if isinstance(cwd, str) else ""))


def _remembered(git: Path, server: Server) -> str | None:
    """Give the namespace that was settled for a checkout, unless its remotes have changed."""
    try:
        record = json.loads(settlement_path(git, server.address).read_bytes())
        return str(record["namespace"]) if record["fingerprint"] == fingerprint(git) else None
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _of_project(path: Path) -> dict[str, Any]:
    table = read_toml(path) if path.is_file() else {}
    for key in table.keys() & set(_OF_A_SERVER):
        raise StartupError(f"{path} may not set {key}: use `loredb login`, and name the profile")
    return _parsed(settings_in(table, _OF_A_PROJECT, str(path)))


def _parsed(found: Mapping[str, Found]) -> dict[str, Any]:
    values = {}
    for name, (value, origin) in found.items():
        try:
            values[name] = _PARSERS[name](value)
        except ValueError as error:
            raise StartupError(f"{origin} {error}") from None
    host, _, port = values.get("host", "").rpartition(":")
    if port.isdecimal() and host and (":" not in host or host.endswith("]")):
        values = _parsed({"port": Found(port, found["host"].origin)}) | values
        values["host"] = host
    if "host" in values:
        values["host"] = values["host"].strip("[]")
    return values


def _server(values: Mapping[str, Any]) -> Server:
    server = Server(**{name: values[name] for name in Server._fields if name in values})
    return server._replace(tls=values["tls_ca"]) if "tls_ca" in values else server
