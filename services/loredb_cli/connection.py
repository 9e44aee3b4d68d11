"""Which server a command talks to, and as whom."""

from typing import Any

from loredb.errors import StartupError
from loredb_cli.sources import Found, from_environment, parse_switch, read_section
from loredb_client import Client

_VARIABLES = {
    "host": ("LOREDB_HOST", "AEGIS_HOST"),
    "port": ("LOREDB_PORT", "AEGIS_PORT"),
    "token": ("LOREDB_TOKEN", "LOREDB_AUTH_TOKEN", "AEGIS_TOKEN", "AEGIS_AUTH_TOKEN"),
    "namespace": ("LOREDB_NAMESPACE", "AEGIS_NAMESPACE"),
    "tls": ("LOREDB_TLS",),
    "tls_ca": ("LOREDB_TLS_CA",),
}


def connect(**flags: Any) -> Client:
    """Takes the settings named above; one that is None is looked up."""
    in_file = read_section("client", _VARIABLES)
    settings: dict[str, Any] = {}
    for name, variables in _VARIABLES.items():
        flag = None if flags.get(name) is None else Found(flags[name], f"--{name}")
        if found := flag or from_environment(*variables) or in_file.get(name):
            try:
                settings[name] = {"port": _port, "tls": parse_switch}.get(name, str)(
                    str(found.value)
                )
            except ValueError as error:
                raise StartupError(f"{found.origin} {error}") from None
    host, _, port = settings.get("host", "").rpartition(":")
    if port.isdecimal() and (":" not in host or host.endswith("]")) and host:
        settings |= {"host": host.strip("[]"), "port": flags.get("port") or int(port)}
    if authority := settings.pop("tls_ca", None):
        settings["tls"] = authority
    return Client(**settings)


def _port(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 65536):
        raise ValueError(f"must be a port from 1 to 65535, not {text!r}")
    return int(text)
