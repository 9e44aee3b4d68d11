"""The servers' settings. One table makes the flags, variables, file keys and help."""

import argparse
import math
from collections.abc import Callable
from dataclasses import MISSING, dataclass, fields
from pathlib import Path
from typing import Any, NoReturn, TypeVar, cast

from loredb.cluster.config import EtcdConfig
from loredb.model.errors import StartupError
from loredb.model.ids import MAX_SHARDS
from loredb.model.limits import MIB
from loredb.runtime.paths import local_path
from loredb_agent.config.sources import Found, from_environment, parse_switch, read_section
from loredb_agent.state.places import data_folder
from loredb_gateway.config import GatewayConfig
from loredb_query.config import NO_EMBEDDER, QueryConfig
from loredb_server.links.config import ClusterConfig, ReplicationConfig
from loredb_storage.cluster.config import FailoverConfig
from loredb_storage.config import StorageConfig

Config = TypeVar("Config")
Values = dict[str, Any]

FLAG_FORM = ""  # AegisDB's: no subcommand, NDJSON only, no model
DESCRIPTIONS = {
    "serve": "Run the whole server in one process.",
    "storage": "Run a storage node: the durable log and its indexes.",
    "query": "Run a query node: embedding and ranking.",
    "gateway": "Run a gateway: the public ports and tokens.",
}


def number(least: float, most: float = 2**63 - 1, kind: type = int) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        try:
            value = kind(text)
        except ValueError:
            value = math.nan
        if not least <= value <= most:
            span = f"from {least} to {most}" if most < 2**63 - 1 else f"of at least {least}"
            raise ValueError(f"must be a {'whole ' * (kind is int)}number {span}, not {text!r}")
        return value

    return parse


def one_of(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text not in choices:
            raise ValueError(f"must be one of {', '.join(choices)}, not {text!r}")
        return text

    return parse


def _text(text: str) -> str:
    if not text:
        raise ValueError("must not be empty")
    return text


def _url(text: str) -> str:
    if not text.startswith(("http://", "https://")):
        raise ValueError("must start with http:// or https://")
    return text


def _urls(text: str) -> str:
    return ",".join(_url(each.strip()) for each in text.split(","))


def _llm(text: str) -> str:
    provider, _, model = text.partition(":")
    if provider not in ("openai", "anthropic", "ollama") or not model:
        raise ValueError("must be openai:MODEL, anthropic:MODEL or ollama:MODEL")
    return text


def _path(text: str) -> Path:
    return local_path(_text(text))


def _names(text: str) -> list[str]:
    return [_text(name.strip().lower()) for name in text.split(",")]


def _ports(text: str) -> list[str]:
    return list(map(one_of("ndjson", "grpc", "http"), _names(text)))


@dataclass(frozen=True)
class Setting:
    name: str
    parse: Callable[[str], Any]
    help: str

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")


_port, _count, _positive = number(1, 65535), number(0), number(1)
SETTINGS = (
    Setting("data_dir", _path, "where the memories are kept"),
    Setting(
        "encryption_key_file",
        _path,
        "encrypt the data with this key, from `loredb gen-key`; older keys may follow it",
    ),
    Setting("bind", _text, "the address to listen on"),
    Setting("port", _port, "the NDJSON port"),
    Setting("grpc_port", number(0, 65535), "the gRPC port; 0 is off"),
    Setting("http_port", number(0, 65535), "the HTTP port; 0 is off"),
    Setting("storage_port", _port, "the port that query nodes call"),
    Setting("query_port", _port, "the port that gateways call"),
    Setting("storage", _text, "the storage node, as HOST:PORT"),
    Setting("storage_replicas", _text, "its replicas, which then take the searches; as --query"),
    Setting("query", _text, "query nodes, as HOST:PORT,...; each address of a host is used"),
    Setting("metrics_port", number(0, 65535), "for /metrics and probes; a node's is --port + 10"),
    Setting("replicate_from", _text, "be a read replica of this HOST:PORT"),
    Setting("replication_port", _port, "a port for replicas to follow"),
    Setting("replication_token", _text, "the secret for that port"),
    Setting(
        "node_name", _text, "its name in a cluster; if --replicate-from has it, be the primary"
    ),
    Setting("etcd", _urls, "etcd's endpoints, as URL,...; this turns shards and failover on"),
    Setting("etcd_prefix", _text, "what this cluster's keys start with"),
    Setting("etcd_tls_ca", _path, "the authority of etcd's certificate"),
    Setting("etcd_tls_cert", _path, "a certificate to show to etcd"),
    Setting("etcd_tls_key", _path, "its key"),
    Setting("shard", number(0, MAX_SHARDS - 1), "the shard that it belongs to, from 0"),
    Setting("advertise", _text, "the HOST:PORT by which other nodes reach it"),
    Setting("founder", _text, "the node that first leads a new shard: its name, or self"),
    Setting("min_replicas", _count, "in-sync replicas that must hold a write, besides the leader"),
    Setting("lease_sec", number(2, 300), "how long a silent leader keeps its place"),
    Setting(
        "embedder", _text, "an ONNX repository or folder, openai:, ollama: or voyage:MODEL, or none"
    ),
    Setting("embedder_url", _url, "the API's base address, if not the provider's usual one"),
    Setting("embedder_key", _text, "the API's key; the variable is safer than the flag"),
    Setting("embedder_question_prefix", _text, "text that the model wants before a question"),
    Setting("embedder_text_prefix", _text, "and before a memory"),
    Setting("reranker", _text, "an ONNX cross-encoder, by repository or folder"),
    Setting("curate_sec", _count, "curate what is this old, this often; 0 is only when asked"),
    Setting("llm", _llm, "let openai:, anthropic: or ollama:MODEL judge notes, and distil"),
    Setting("llm_url", _url, "its API's base address, if not the provider's usual one"),
    Setting("llm_key", _text, "its key; the variable is safer than the flag"),
    Setting("llm_daily_tokens", _count, "the most to spend on it in a day, over all query nodes"),
    Setting("llm_private", parse_switch, "let it read private memories, and so distil sessions"),
    Setting("embedding_dim", number(1, 65536), "the width of callers' own vectors"),
    Setting("auth_token", _text, "an admin token; may be repeated"),
    Setting("auth_token_file", _path, "a file of tokens, one on each line"),
    Setting("insecure", parse_switch, "listen beyond loopback even without tokens"),
    Setting("http_hosts", _names, "without tokens: the host names that HTTP answers to"),
    Setting(
        "admin_only_bulk_delete",
        parse_switch,
        "keep purge, erase, forget, consolidate and delete by filter for admins",
    ),
    Setting("tls_cert", _path, "a PEM certificate chain for the public ports"),
    Setting("tls_key", _path, "its private key"),
    Setting("tls_ports", _ports, "which ports use that certificate"),
    Setting("cluster_secret_file", _path, "a file with the secret that the roles share"),
    Setting("cluster_tls_ca", _path, "for mutual TLS between roles: the authority"),
    Setting("cluster_tls_cert", _path, "for mutual TLS between roles: this one's certificate"),
    Setting("cluster_tls_key", _path, "for mutual TLS between roles: this one's key"),
    Setting("tenant_max_records", _count, "live memories for each namespace; 0 is unlimited"),
    Setting("tenant_max_bytes", _count, "their size for each namespace; 0 is unlimited"),
    Setting("tenant_rate_qps", number(0, kind=float), "requests a second for each; 0 is unlimited"),
    Setting("max_payload", number(1, 64 * MIB), "bytes of text in a memory; a request holds 32"),
    Setting("max_connections", _count, "connections to each port; 0 is unlimited"),
    Setting("max_buffered_bytes", _positive, "requests and replies held for all connections"),
    Setting("max_index_bytes", _count, "refuse inserts once indexes are this large; 0 is never"),
    Setting("idle_timeout_sec", _count, "close a silent NDJSON or HTTP connection; 0 is never"),
    Setting("query_scan_cap", _count, "stop counts and unranked searches here; 0 is never"),
    Setting("working_capacity", _positive, "working memories for each session"),
    Setting(
        "retention_days",
        number(0, 100_000),
        "keep deleted memories and the audit trail; 0 is for ever",
    ),
    Setting("durability", one_of("sync", "batch", "interval"), "sync, batch or interval"),
    Setting("fsync_batch", _positive, "with batch: sync after this many writes"),
    Setting("fsync_interval_ms", _positive, "with interval: sync this often"),
    Setting("checkpoint_sec", _count, "save a busy index this often; 0 is never"),
    Setting("ann_threshold", _count, "build an HNSW graph from this many vectors"),
    Setting("ann_ef_search", number(1, 100_000), "how widely to search that graph"),
    Setting("read_only", parse_switch, "refuse writes"),
    Setting("no_lexical_index", parse_switch, "keep no index of words"),
    Setting("no_usage_feedback", parse_switch, "do not count recalls"),
    Setting("phase", number(1, 4), "turn off AegisDB's later features; 4 has all"),
    Setting("drain_sec", _count, "on SIGTERM, serve on this long while reporting not ready"),
    Setting("log_format", one_of("text", "json"), "text or json"),
    Setting("log_level", one_of("error", "warn", "info", "debug"), "error, warn, info or debug"),
)
_OTHER_VARIABLES = {"port": ["AEGIS_PORT"], "log_level": ["AEGISDB_LOG_LEVEL"]}
_IGNORED = ("--io-threads", "--workers", "--ann-shard-target", "--compact-sec")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise StartupError(f"{message}; see `{self.prog} --help`")


def _defaults(role: str) -> Values:
    """A role takes exactly the settings that have a default here."""
    configs: dict[str, list[Any]] = {
        "storage": [StorageConfig, ClusterConfig, ReplicationConfig, EtcdConfig, FailoverConfig],
        "query": [QueryConfig, ClusterConfig, EtcdConfig],
        "gateway": [GatewayConfig, ClusterConfig],
    }
    values: Values = {
        "log_level": "info",
        "log_format": "text",
        "drain_sec": 0,
        "metrics_port": None,
    }
    for config in configs.get(role, [StorageConfig, QueryConfig, GatewayConfig, ReplicationConfig]):
        values |= {each.name: each.default for each in fields(config)}
    if values.get("data_dir") is MISSING:
        values["data_dir"] = data_folder()
    if role == FLAG_FORM:
        values |= {
            "data_dir": Path("data"),
            "grpc_port": 0,
            "http_port": 0,
            "embedder": NO_EMBEDDER,
            "curate_sec": 0,
        }
    links = {
        "storage": ["storage_port", "shard"],
        "query": ["query_port", "storage", "storage_replicas"],
        "gateway": ["query"],
    }
    foreign = {name for names in links.values() for name in names} - set(links.get(role, ()))
    return {name: value for name, value in values.items() if name not in foreign}


def make_parser(role: str) -> Parser:
    parser = Parser(
        prog=f"loredb {role}".strip(),
        usage="%(prog)s [FLAGS]",
        description=DESCRIPTIONS.get(role, "With no command, be a server in place of AegisDB."),
        epilog="Each flag is also a variable, such as LOREDB_DATA_DIR, and a key under [server] "
        "in the settings file.",
        allow_abbrev=False,
        add_help=role != FLAG_FORM,
    )
    defaults = _defaults(role)
    for setting in (each for each in SETTINGS if each.name in defaults):
        flags = [setting.flag, *["--port"] * (setting.name == f"{role}_port")]
        default = defaults[setting.name]
        shown = ",".join(default) if isinstance(default, tuple) else default
        text = setting.help + (f" (default: {shown})".replace("%", "%%") if shown else "")
        if setting.parse is parse_switch:
            parser.add_argument(*flags, action="append_const", const="true", help=text)
        else:
            placeholder = "PATH" if setting.parse is _path else "VALUE"
            parser.add_argument(*flags, action="append", metavar=placeholder, help=text)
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
        parser.add_argument(*_IGNORED, type=int, dest="ignored", help=argparse.SUPPRESS)
        parser.add_argument("--ann-quantize", action="store_true", help=argparse.SUPPRESS)
    return parser


def read_settings(role: str, arguments: list[str]) -> Values:
    given = vars(make_parser(role).parse_args(arguments))
    values, in_file = given | _defaults(role), read_section("server", {s.name for s in SETTINGS})
    for setting in (each for each in SETTINGS if each.name in given):
        name = setting.name
        found = (
            (given[name] and Found(given[name], setting.flag))
            or from_environment(f"LOREDB_{name.upper()}", *_OTHER_VARIABLES.get(name, ()))
            or in_file.get(name)
        )
        if found:
            texts = found.value if isinstance(found.value, list) else [found.value]
            if setting.parse in (_names, _ports):
                texts = [",".join(map(str, texts))]
            try:
                parsed = [setting.parse(str(text)) for text in texts or [""]]
            except ValueError as error:
                raise StartupError(f"{found.origin} {error}") from None
            values[name] = parsed if name == "auth_token" else parsed[-1]
    if given.get("restore") is not None:
        try:
            values["restore"] = _path(given["restore"])
        except ValueError as error:
            raise StartupError(f"--restore {error}") from None
    return values


def config_from(config: type[Config], values: Values, **extra: Any) -> Config:
    return config(
        **{f.name: values[f.name] for f in fields(cast(Any, config)) if f.name in values} | extra
    )
