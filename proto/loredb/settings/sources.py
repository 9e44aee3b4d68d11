"""The one reader of settings, for servers and clients: from flags, variables and TOML files."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from loredb.model.errors import StartupError
from loredb.runtime.files import read_setting_file
from loredb.settings.parsers import Parser
from loredb.settings.places import config_path

# What one source says. By a setting's name: its value, unparsed, and where that is, for errors.
# Layers are laid over each other with `|`, the strongest last.
Layer = dict[str, tuple[Any, str]]


class SettingsReader:
    """Finds and parses one program's settings.

    The setting `data_dir` is the flag --data-dir, the variable LOREDB_DATA_DIR, and the key
    `data_dir` or `data-dir` in a file. `other_variables` are tried after a setting's own.
    """

    def __init__(
        self, parsers: Mapping[str, Parser], other_variables: Mapping[str, Sequence[str]]
    ) -> None:
        self._parsers = parsers
        self._other_variables = other_variables

    def variables(self) -> list[str]:
        """List every variable that it reads."""
        own = [_variable_of(name) for name in self._parsers]
        return own + [name for names in self._other_variables.values() for name in names]

    def from_flags(self, flags: Mapping[str, Any]) -> Layer:
        """Take the flags that were given. They are named like the settings, and None if absent."""
        return {name: (value, flag_of(name)) for name, value in flags.items() if value is not None}

    def from_environment(self) -> Layer:
        """Take the variables that are set. One that is empty counts as unset."""
        layer: Layer = {}
        for name in self._parsers:
            for variable in (_variable_of(name), *self._other_variables.get(name, ())):
                if value := os.environ.get(variable):
                    layer[name] = value, variable
                    break
        return layer

    def from_table(self, table: object, place: str, allowed: Collection[str] = ()) -> Layer:
        """Take a TOML table, and refuse a key that is no setting, or not among the `allowed`."""
        if not isinstance(table, dict):
            raise StartupError(f"{place} must be a table")
        layer: Layer = {}
        for key, value in table.items():
            name = key.replace("-", "_")
            if name not in (allowed or self._parsers):
                raise StartupError(f"{place} has no setting {key!r}")
            layer[name] = value, f"{key} in {place}"
        return layer

    def from_section(self, config: Mapping[str, Any], section: str) -> Layer:
        """Take one section of the user's settings file, as `read_config` gives it."""
        return self.from_table(config.get(section, {}), f"{config_path()} [{section}]")

    def parse(self, layer: Layer) -> dict[str, Any]:
        """Parse each value, or raise a StartupError that says where a bad one is."""
        values = {}
        for name, (value, origin) in layer.items():
            try:
                values[name] = self._parsers[name](value)
            except ValueError as error:
                raise StartupError(f"{origin} {error}") from None
        return values


def flag_of(name: str) -> str:
    """Give a setting's flag."""
    return "--" + name.replace("_", "-")


def _variable_of(name: str) -> str:
    return f"LOREDB_{name.upper()}"


def read_config() -> dict[str, dict[str, Any]]:
    """Read the user's settings file, by section. If there is no file, there are no sections."""
    path = config_path()
    sections = read_toml(path) if path.exists() else {}
    for name, section in sections.items():
        if name not in ("server", "client", "profiles") or not isinstance(section, dict):
            raise StartupError(f"{path}: {name!r} must be inside [server] or [client]")
    return sections


def read_toml(path: Path) -> dict[str, Any]:
    """Read a TOML file, or raise a StartupError that names it."""
    import tomllib  # it takes 4 ms, which a hook with no file to read is spared

    try:
        return tomllib.loads(read_setting_file(path, "the settings file"))
    except tomllib.TOMLDecodeError as error:
        raise StartupError(f"{path} is not valid TOML: {error}") from None
