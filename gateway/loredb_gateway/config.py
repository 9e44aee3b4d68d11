"""The gateway's settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from loredb.model.limits import DEFAULT_MAX_PAYLOAD_BYTES, MIB, PAYLOADS_PER_REQUEST


@dataclass(frozen=True)
class GatewayConfig:
    """How a gateway runs. A field that shares its name with a server flag is described there."""

    bind: str = "127.0.0.1"
    port: int = 9470
    grpc_port: int = 9471
    http_port: int = 9472
    insecure: bool = False
    http_hosts: Sequence[str] = ()
    auth_token: Sequence[str] = ()
    auth_token_file: Path | None = None
    admin_only_bulk_delete: bool = False
    tenant_rate_qps: float = 0
    read_only: bool = False
    phase: int = 4
    max_payload: int = DEFAULT_MAX_PAYLOAD_BYTES
    max_connections: int = 0
    max_buffered_bytes: int = 256 * MIB
    idle_timeout_sec: int = 60
    tls_cert: Path | None = None
    tls_key: Path | None = None
    tls_ports: Sequence[str] = ("ndjson", "grpc", "http")
    # A Unix socket for NDJSON, in place of its port. Its folder's mode says who may connect.
    socket: Path | None = None
    # No other gateway can reach the same storage node, so only this one changes tokens.
    alone: bool = True
    # Replicas, which do not have this gateway's flags or token file, must go by its decisions.
    replicated: bool = False
    # Nobody can get at the query node but through a gateway. Tokens mean nothing otherwise.
    backend_guarded: bool = True

    @property
    def max_request_bytes(self) -> int:
        return PAYLOADS_PER_REQUEST * self.max_payload
