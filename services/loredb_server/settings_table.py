"""Every setting of a server. One row makes its flag, variable, key in the file and help.

To add one, add a row here, and a field of the same name to the config of the role that uses it.
The field gives the default.
"""

from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any

from loredb.model.ids import MAX_SHARDS
from loredb.model.limits import MIB
from loredb.runtime.paths import local_path
from loredb.settings.parsers import Parser, number, one_of, switch


class Repeats(Enum):
    """What it means to give several values, by repeating a flag or by a list in the file."""

    LAST = auto()  # the last one counts
    ALL = auto()  # the setting is a list of them
    JOINED = auto()  # they are one value, as if they had commas between them


@dataclass(frozen=True)
class Setting:
    """One row of the table."""

    name: str
    parse_text: Parser
    help: str
    repeats: Repeats = Repeats.LAST

    def parse(self, value: object) -> Any:
        """Parse one value, or a list. An empty list is read as empty text, and so is refused."""
        values = value if isinstance(value, list) else [value]
        texts = [str(each) for each in values] or [""]
        if self.repeats is Repeats.JOINED:
            return self.parse_text(",".join(texts))
        parsed = [self.parse_text(text) for text in texts]
        return parsed if self.repeats is Repeats.ALL else parsed[-1]


def _text(text: str) -> str:
    if not text:
        raise ValueError("must not be empty")
    return text


def path(text: str) -> Path:
    """Parse a path on this machine."""
    return local_path(_text(text))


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


def _names(text: str) -> list[str]:
    return [_text(name.strip().lower()) for name in text.split(",")]


def _port_names(text: str) -> list[str]:
    return list(map(one_of("ndjson", "grpc", "http"), _names(text)))


_port = number(1, 65535)
_port_or_off = number(0, 65535)
_count = number(0)
_positive = number(1)

# By the heading under which the help and docs/settings.md list them.
GROUPS = {
    "Data": (
        Setting("data_dir", path, "where the memories are kept"),
        Setting(
            "encryption_key_file",
            path,
            "encrypt the data with this key, from `loredb gen-key`; older keys may follow it",
        ),
    ),
    "Addresses": (
        Setting("bind", _text, "the address to listen on"),
        Setting("port", _port, "the NDJSON port"),
        Setting("grpc_port", _port_or_off, "the gRPC port; 0 is off"),
        Setting("http_port", _port_or_off, "the HTTP port; 0 is off"),
        Setting("storage_port", _port, "the port that query nodes call"),
        Setting("query_port", _port, "the port that gateways call"),
        Setting("storage", _text, "the storage node, as HOST:PORT"),
        Setting("storage_replicas", _text, "replicas that take the searches, as HOST:PORT,..."),
        Setting("query", _text, "query nodes, as HOST:PORT,...; each address of a host is used"),
        Setting(
            "metrics_port",
            _port_or_off,
            "a port for /metrics and probes; storage and query use --port + 10",
        ),
    ),
    "Read replicas": (
        Setting("replicate_from", _text, "be a read replica of this HOST:PORT"),
        Setting("replication_port", _port, "a port for replicas to follow"),
        Setting("replication_token", _text, "the secret that a primary and its replicas share"),
        Setting("node_name", _text, "this node's name; if --replicate-from has it, be the primary"),
    ),
    "Shards and failover": (
        Setting("etcd", _urls, "etcd's endpoints, as URL,...; this turns shards and failover on"),
        Setting("etcd_prefix", _text, "what this cluster's keys start with"),
        Setting("etcd_tls_ca", path, "the authority of etcd's certificate"),
        Setting("etcd_tls_cert", path, "a certificate to show to etcd"),
        Setting("etcd_tls_key", path, "the key of --etcd-tls-cert"),
        Setting("shard", number(0, MAX_SHARDS - 1), "the shard that this node belongs to, from 0"),
        Setting("advertise", _text, "the HOST:PORT by which other nodes reach this one"),
        Setting("founder", _text, "the node that first leads a new shard: its name, or self"),
        Setting(
            "min_replicas", _count, "in-sync replicas that must hold a write, besides the leader"
        ),
        Setting("lease_sec", number(2, 300), "how long a silent leader keeps its place"),
    ),
    "Models and curation": (
        Setting(
            "embedder",
            _text,
            "an ONNX repository or folder, openai:, ollama: or voyage:MODEL, or none",
        ),
        Setting(
            "embedder_url",
            _url,
            "the embedding API's base address, if not the provider's usual one",
        ),
        Setting(
            "embedder_key", _text, "the embedding API's key; the variable is safer than the flag"
        ),
        Setting("embedder_question_prefix", _text, "text that the model wants before a question"),
        Setting("embedder_text_prefix", _text, "text that the model wants before a memory"),
        Setting("reranker", _text, "an ONNX cross-encoder, by repository or folder"),
        Setting("curate_sec", _count, "curate what is this old, this often; 0 is only when asked"),
        Setting("llm", _llm, "let openai:, anthropic: or ollama:MODEL judge notes, and distil"),
        Setting("llm_url", _url, "the LLM's base address, if not the provider's usual one"),
        Setting("llm_key", _text, "the LLM's key; the variable is safer than the flag"),
        Setting(
            "llm_daily_tokens",
            _count,
            "the most to spend on the LLM in a day, over all query nodes",
        ),
        Setting("llm_private", switch, "let the LLM read private memories, and so distil sessions"),
        Setting("embedding_dim", number(1, 65536), "the width of callers' own vectors"),
    ),
    "Access": (
        Setting("auth_token", _text, "an admin token; may be repeated", Repeats.ALL),
        Setting("auth_token_file", path, "a file of tokens, one on each line"),
        Setting("insecure", switch, "listen beyond loopback even without tokens"),
        Setting(
            "http_hosts",
            _names,
            "without tokens: the host names that HTTP answers to",
            Repeats.JOINED,
        ),
        Setting(
            "admin_only_bulk_delete",
            switch,
            "keep purge, erase, forget, consolidate and delete by filter for admins",
        ),
        Setting("tls_cert", path, "a PEM certificate chain for the public ports"),
        Setting("tls_key", path, "the private key of --tls-cert"),
        Setting("tls_ports", _port_names, "which ports use --tls-cert", Repeats.JOINED),
        Setting("cluster_secret_file", path, "a file with the secret that the roles share"),
        Setting("cluster_tls_ca", path, "for mutual TLS between roles: the authority"),
        Setting("cluster_tls_cert", path, "for mutual TLS between roles: this one's certificate"),
        Setting("cluster_tls_key", path, "for mutual TLS between roles: this one's key"),
    ),
    "Limits": (
        Setting(
            "tenant_max_records", _count, "the most live memories in a namespace; 0 is unlimited"
        ),
        Setting(
            "tenant_max_bytes",
            _count,
            "the most bytes of live memories in a namespace; 0 is unlimited",
        ),
        Setting(
            "tenant_rate_qps",
            number(0, kind=float, noun="number"),
            "the most requests a second for a namespace; 0 is unlimited",
        ),
        Setting(
            "max_payload",
            number(1, 64 * MIB),
            "the most bytes of text in a memory; a request holds 32 times that",
        ),
        Setting("max_connections", _count, "the most connections to each port; 0 is unlimited"),
        Setting(
            "max_buffered_bytes",
            _positive,
            "the most bytes of requests and replies held for all connections",
        ),
        Setting(
            "max_index_bytes", _count, "refuse inserts once indexes are this large; 0 is never"
        ),
        Setting("idle_timeout_sec", _count, "close a silent NDJSON or HTTP connection; 0 is never"),
        Setting("query_scan_cap", _count, "stop counts and unranked searches here; 0 is never"),
        Setting("working_capacity", _positive, "the most working memories in a session"),
        Setting(
            "retention_days",
            number(0, 100_000),
            "keep deleted memories and the audit trail this long; 0 is for ever",
        ),
    ),
    "Durability and indexes": (
        Setting(
            "durability",
            one_of("sync", "batch", "interval"),
            "when writes are synced: sync, batch or interval",
        ),
        Setting("fsync_batch", _positive, "with batch: sync after this many writes"),
        Setting("fsync_interval_ms", _positive, "with interval: sync this often"),
        Setting("checkpoint_sec", _count, "save a busy index this often; 0 is never"),
        Setting("record_cache_mb", _count, "keep this many MiB of records ready for replies"),
        Setting("ann_threshold", _count, "build an HNSW graph from this many vectors"),
        Setting(
            "ann_ef_search", number(0, 100_000), "how widely to search an HNSW graph; 0 measures it"
        ),
        Setting("read_only", switch, "refuse writes"),
        Setting("no_lexical_index", switch, "keep no index of words"),
        Setting("no_usage_feedback", switch, "do not count recalls"),
        Setting("phase", number(1, 4), "turn off AegisDB's later features; 4 has all"),
    ),
    "The process": (
        Setting("drain_sec", _count, "on SIGTERM, serve on this long while reporting not ready"),
        Setting("log_format", one_of("text", "json"), "the format of the log: text or json"),
        Setting(
            "log_level",
            one_of("error", "warn", "info", "debug"),
            "what is logged: error, warn, info or debug",
        ),
        Setting("slow_request_ms", _count, "log a request that takes this long; 0 is never"),
    ),
}
SETTINGS = tuple(setting for group in GROUPS.values() for setting in group)

# AegisDB's variables, which are tried after a setting's own.
OTHER_VARIABLES = {"port": ["AEGIS_PORT"], "log_level": ["AEGISDB_LOG_LEVEL"]}
