"""Reading a server's settings: which of them each role takes, their defaults, and its flags."""

import argparse
import os
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any, NoReturn, TypeVar, cast

from loredb.cluster.config import EtcdConfig
from loredb.model.errors import StartupError
from loredb.settings.client import own_data_dir
from loredb.settings.parsers import switch
from loredb.settings.places import config_path, data_folder
from loredb.settings.sources import SettingsReader, flag_of, read_config
from loredb_gateway.config import GatewayConfig
from loredb_query.config import NO_EMBEDDER, QueryConfig
from loredb_server.links.config import ClusterConfig, ReplicationConfig
from loredb_server.settings_table import GROUPS, OTHER_VARIABLES, SETTINGS, Setting, path
from loredb_storage.cluster.config import FailoverConfig
from loredb_storage.config import StorageConfig

Config = TypeVar("Config")
Values = dict[str, Any]  # by the name of the setting, or of a flag that is no setting

FLAG_FORM = ""  # the role of `loredb --FLAGS`, as AegisDB is run: NDJSON only, and no model
DESCRIPTIONS = {
    "serve": "Run the whole server in one process.",
    "storage": "Run a storage node: the durable log and its indexes.",
    "query": "Run a query node: embedding and ranking.",
    "gateway": "Run a gateway: the public ports and tokens.",
}


_TOGETHER = (StorageConfig, QueryConfig, GatewayConfig, ReplicationConfig)
# A role takes the settings that are fields of its configs.
_CONFIGS: dict[str, tuple[Any, ...]] = {
    FLAG_FORM: _TOGETHER,
    "serve": _TOGETHER,
    "storage": (StorageConfig, ClusterConfig, ReplicationConfig, EtcdConfig, FailoverConfig),
    "query": (QueryConfig, ClusterConfig, EtcdConfig),
    "gateway": (GatewayConfig, ClusterConfig),
}
# Other roles may have these in their configs too, but only the one that is named takes them.
_ONLY_FOR = {
    "storage_port": "storage",
    "shard": "storage",
    "query_port": "query",
    "storage": "query",
    "storage_replicas": "query",
    "query": "gateway",
}
_PROCESS_DEFAULTS = {
    "log_level": "info",
    "log_format": "text",
    "slow_request_ms": 500,
    "drain_sec": 0,
    "metrics_port": None,
}
_FLAG_FORM_DEFAULTS = {
    "data_dir": Path("data"),
    "grpc_port": 0,
    "http_port": 0,
    "embedder": NO_EMBEDDER,
    "curate_sec": 0,
}
_IGNORED_AEGIS_FLAGS = ("--io-threads", "--workers", "--ann-shard-target", "--compact-sec")

_READER = SettingsReader({setting.name: setting.parse for setting in SETTINGS}, OTHER_VARIABLES)


def read_settings(role: str, arguments: list[str]) -> Values:
    """Read a role's settings, each from its flag, its variable, [server] or its default.

    The roles may share a file and variables: what is only for another is not parsed.
    """
    flags = vars(make_parser(role).parse_args(arguments))
    if os.environ.get("LOREDB_CONFIG") and not config_path().exists():
        raise StartupError(f"LOREDB_CONFIG names {config_path()}, which does not exist")
    found = (
        _READER.from_section(read_config(), "server")
        | _READER.from_environment()
        | _READER.from_flags(flags)
    )
    taken = [setting.name for setting in SETTINGS if setting.name in flags]
    chosen = _READER.parse({name: found[name] for name in taken if name in found})
    values = flags | defaults_of(role) | chosen
    if flags.get("restore") is not None:
        try:
            values["restore"] = path(flags["restore"])
        except ValueError as error:
            raise StartupError(f"--restore {error}") from None
    return values


def has_server_variable() -> bool:
    """Say whether the environment gives any setting of a server."""
    return bool(_READER.from_environment())


def overridden(values: Values) -> list[str]:
    """Name the settings that `loredb serve` would have otherwise, going by the file alone."""
    from_file = _READER.from_section(read_config(), "server")
    usual = defaults_of("serve")
    usual |= _READER.parse({name: found for name, found in from_file.items() if name in usual})
    usual["data_dir"] = own_data_dir(read_config()).resolve()
    actual = values | {"data_dir": values["data_dir"].resolve()}
    return [each.name for each in SETTINGS if actual.get(each.name) != usual.get(each.name)]


def config_from(config: type[Config], values: Values, **overrides: Any) -> Config:
    """Make a config, a dataclass, from the settings that have the names of its fields."""
    names = [field.name for field in fields(cast(Any, config))]
    taken = {name: values[name] for name in names if name in values}
    return config(**taken | overrides)


class _FlagParser(argparse.ArgumentParser):
    """A parser that raises StartupError, where argparse's own would exit with 2."""

    def error(self, message: str) -> NoReturn:
        raise StartupError(f"{message}; see `{self.prog} --help`")


def make_parser(role: str) -> argparse.ArgumentParser:
    """Make the parser of a role's flags. It gives a setting's values as a list of texts."""
    parser = _FlagParser(
        prog=f"loredb {role}".strip(),
        usage="%(prog)s [FLAGS]",
        description=DESCRIPTIONS.get(role, "With no command, be a server in place of AegisDB."),
        epilog="Each flag is also a variable, such as LOREDB_DATA_DIR, and a key under [server] "
        "in the settings file.",
        allow_abbrev=False,
        add_help=role != FLAG_FORM,
    )
    defaults = defaults_of(role)
    for heading, settings in GROUPS.items():
        group = parser.add_argument_group(heading)
        for setting in settings:
            if setting.name in defaults:
                _add_flag(group, role, setting, defaults[setting.name])
    if role == FLAG_FORM:
        parser.add_argument("--hash-token", metavar="TOKEN", help="print its hash, and exit")
        parser.add_argument("--health-check", action="store_true", help="ping --port, and exit")
        parser.add_argument("-h", "--help", action="store_true", help="show this, and exit")
    if "data_dir" in defaults:
        parser.add_argument("--restore", metavar="PATH", help="install a snapshot, and exit")
        parser.add_argument(
            "--encrypt-migrate", action="store_true", help="encrypt the data, and exit"
        )
    if role in (FLAG_FORM, "serve"):
        parser.add_argument(*_IGNORED_AEGIS_FLAGS, type=int, dest="ignored", help=argparse.SUPPRESS)
        parser.add_argument("--ann-quantize", action="store_true", help=argparse.SUPPRESS)
    return parser


def _add_flag(group: argparse._ArgumentGroup, role: str, setting: Setting, default: Any) -> None:
    flags = [flag_of(setting.name)]
    if setting.name == f"{role}_port":
        flags.append("--port")

    description = setting.help
    if default:
        shown = ",".join(default) if isinstance(default, tuple) else str(default)
        description += f" (default: {shown.replace('%', '%%')})"  # argparse formats it with %

    if setting.parse_text is switch:
        group.add_argument(*flags, action="append_const", const="true", help=description)
    else:
        placeholder = "PATH" if setting.parse_text is path else "VALUE"
        group.add_argument(*flags, action="append", metavar=placeholder, help=description)


def defaults_of(role: str) -> Values:
    """Give a role's defaults. It takes exactly the settings that have one."""
    defaults: Values = dict(_PROCESS_DEFAULTS)
    for config in _CONFIGS[role]:
        defaults |= {field.name: field.default for field in fields(config)}
    if defaults.get("data_dir") is MISSING:
        defaults["data_dir"] = data_folder()
    if role == FLAG_FORM:
        defaults |= _FLAG_FORM_DEFAULTS
    return {name: value for name, value in defaults.items() if _ONLY_FOR.get(name, role) == role}
