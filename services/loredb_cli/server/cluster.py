"""How roles that run apart find and trust each other."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from loredb.errors import StartupError
from loredb.files import read_setting_file

MIN_SECRET_CHARS = 16


@dataclass(frozen=True)
class ReplicationConfig:
    """Each field is described by the server flag of its name."""

    replication_port: int = 0
    replication_token: str = ""
    replicate_from: str = ""
    node_name: str = ""

    @property
    def primary(self) -> str:
        """Empty if this node is it. So the pods of one StatefulSet can share their flags."""
        is_named = self.node_name and self.replicate_from.startswith(
            (f"{self.node_name}.", f"{self.node_name}:")
        )
        return "" if is_named else self.replicate_from


@dataclass(frozen=True)
class ClusterConfig:
    """Each field is described by the server flag of its name."""

    bind: str = "127.0.0.1"
    storage_port: int = 9480
    query_port: int = 9481
    storage: str = "127.0.0.1:9480"
    storage_replicas: str = ""
    query: str = "127.0.0.1:9481"
    cluster_secret_file: Path | None = None
    cluster_tls_ca: Path | None = None
    cluster_tls_cert: Path | None = None
    cluster_tls_key: Path | None = None
    secret: str = ""  # in place of the file's, on a link with a secret of its own

    @property
    def guarded(self) -> bool:
        return bool(self.proof or self.tls)

    @cached_property
    def proof(self) -> str:
        """What a role sends to show that it has the secret. Empty if there is none."""
        if self.secret:
            return sha256(self.secret.encode()).hexdigest()
        if (path := self.cluster_secret_file) is None:
            return ""
        secret = read_setting_file(path, "--cluster-secret-file").strip()
        if len(secret) < MIN_SECRET_CHARS or "\n" in secret:
            rule = f"one line of at least {MIN_SECRET_CHARS} characters; `loredb gen-key` makes one"
            raise StartupError(f"--cluster-secret-file {path} must hold {rule}")
        return sha256(secret.encode()).hexdigest()

    @cached_property
    def tls(self) -> tuple[bytes, bytes, bytes] | None:
        """The authority, key and certificate, in PEM."""
        paths = self.cluster_tls_ca, self.cluster_tls_key, self.cluster_tls_cert
        if not any(paths):
            return None
        if not all(paths):
            raise StartupError("--cluster-tls-ca, -cert and -key go together")
        ca, key, cert = (
            read_setting_file(p, "the cluster's TLS file").encode() for p in paths if p
        )
        return ca, key, cert
