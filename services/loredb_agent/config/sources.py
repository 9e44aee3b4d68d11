"""Where a setting comes from when no flag gives it: LOREDB_*, then AEGIS_*, then a file."""

import json
import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from loredb.model.errors import StartupError
from loredb.runtime.files import read_setting_file
from loredb_agent.state.places import config_path


class Found(NamedTuple):
    value: Any
    origin: str  # for error messages


def read_toml(path: Path) -> dict[str, Any]:
    text = read_setting_file(path, "the settings file")
    if (plain := _plain_toml(text)) is not None:
        return plain
    import tomllib

    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise StartupError(f"{path} is not valid TOML: {error}") from None


def _plain_toml(text: str) -> dict[str, Any] | None:
    """A file as we write it, without tomllib, whose import would be a fifth of a hook's time."""
    table = document = dict[str, Any]()
    for line in filter(None, map(str.strip, text.split("\n"))):
        if heading := re.fullmatch(r'\[(\w+)(?:\.([\w-]+|"[\w.-]+"))?\]', line, re.ASCII):
            parent = document.setdefault(heading[1], {}) if heading[2] else document
            if (
                not isinstance(parent, dict)
                or (name := (heading[2] or heading[1]).strip('"')) in parent
            ):
                return None
            table = parent[name] = {}
            continue
        name, _, value = line.partition(" = ")
        if (
            not re.fullmatch(r'\w+ = (?:"[ !#-\[\]-~]*"|true|false|[1-9]\d{0,9})', line, re.ASCII)
            or name in table
        ):
            return None
        table[name] = json.loads(value)
    return document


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
