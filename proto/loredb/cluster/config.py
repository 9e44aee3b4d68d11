"""The settings for etcd."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class EtcdConfig:
    """How to reach etcd. Each field is described by the server flag of its name."""

    etcd: str = ""
    etcd_prefix: str = "/loredb"
    etcd_tls_ca: Path | None = None
    etcd_tls_cert: Path | None = None
    etcd_tls_key: Path | None = None
