"""Where a setting comes from when no flag gives it: LOREDB_*, then AEGIS_*, then the file."""

import os
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_config_path

from loredb.errors import StartupError
from loredb.files import read_setting_file


class Found(NamedTuple):
    value: Any
    origin: str  # for error messages


def config_path() -> Path:
    return Path(os.environ.get("LOREDB_CONFIG") or user_config_path("loredb") / "config.toml")


def read_section(section: str, known: Collection[str]) -> dict[str, Found]:
    path = config_path()
    if not (path.exists() or os.environ.get("LOREDB_CONFIG")):
        return {}
    try:
        tables = tomllib.loads(read_setting_file(path, "the settings file"))
    except tomllib.TOMLDecodeError as error:
        raise StartupError(f"{path} is not valid TOML: {error}") from None
    for name, table in tables.items():
        if name not in ("server", "client") or not isinstance(table, dict):
            raise StartupError(f"{path}: {name!r} must be inside [server] or [client]")
    found = {}
    for key, value in tables.get(section, {}).items():
        if (name := key.replace("-", "_")) not in known:
            raise StartupError(f"{path}: [{section}] has no setting {key!r}")
        found[name] = Found(value, f"{key} in {path}")
    return found


def from_environment(*variables: str) -> Found | None:
    return next((Found(os.environ[name], name) for name in variables if os.environ.get(name)), None)


def parse_switch(text: str) -> bool:
    if text.lower() not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise ValueError("must be true or false")
    return text.lower() in ("1", "true", "yes", "on")
