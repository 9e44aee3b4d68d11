"""Where a setting comes from when no flag gives it: LOREDB_*, then AEGIS_*, then a file."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from loredb.errors import StartupError
from loredb.files import read_setting_file
from loredb_agent.config.places import config_path


class Found(NamedTuple):
    value: Any
    origin: str  # for error messages


def read_toml(path: Path) -> dict[str, Any]:
    if not (text := read_setting_file(path, "the settings file")):
        return {}
    import tomllib  # slow to import, and often not needed

    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise StartupError(f"{path} is not valid TOML: {error}") from None


def read_config() -> dict[str, dict[str, Any]]:
    path = config_path()
    tables = read_toml(path) if path.exists() else {}
    for name, table in tables.items():
        if name not in ("server", "client", "profiles") or not isinstance(table, dict):
            raise StartupError(f"{path}: {name!r} must be inside [server] or [client]")
    return tables


def settings_in(table: object, known: Collection[str], place: str) -> dict[str, Found]:
    if not isinstance(table, dict):
        raise StartupError(f"{place} must be a table")
    found = {}
    for key, value in table.items():
        if (name := key.replace("-", "_")) not in known:
            raise StartupError(f"{place} has no setting {key!r}")
        found[name] = Found(value, f"{key} in {place}")
    return found


def read_section(section: str, known: Collection[str]) -> dict[str, Found]:
    path = config_path()
    if os.environ.get("LOREDB_CONFIG") and not path.exists():
        raise StartupError(f"LOREDB_CONFIG names {path}, which does not exist")
    return settings_in(read_config().get(section, {}), known, f"{path} [{section}]")


def from_environment(*variables: str) -> Found | None:
    return next((Found(os.environ[name], name) for name in variables if os.environ.get(name)), None)


def parse_switch(text: str) -> bool:
    if text.lower() not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise ValueError("must be true or false")
    return text.lower() in ("1", "true", "yes", "on")
