"""How roles that run apart find and trust each other."""

from dataclasses import dataclass
from functools import cached_property, partial
from hashlib import sha256
from pathlib import Path

from loredb.model.errors import StartupError
from loredb.runtime.files import read_setting_file
from loredb.runtime.renewal import Renewable
from loredb_server.links.tls import LinkTls

MIN_SECRET_CHARS = 16


@dataclass(frozen=True)
class ReplicationConfig:
    """How a read replica finds its primary. The flag of each field's name describes it."""

    replication_port: int = 0
    replication_token: str = ""
    replicate_from: str = ""
    node_name: str = ""

    @property
    def primary(self) -> str:
        """The address to follow, or empty if this node is the primary.

        It is if --replicate-from names it, so the pods of one StatefulSet can share their flags.
        """
        own_prefixes = (f"{self.node_name}.", f"{self.node_name}:")
        if self.node_name and self.replicate_from.startswith(own_prefixes):
            return ""
        return self.replicate_from


@dataclass(frozen=True)
class ClusterConfig:
    """Where the roles are, and what guards their links. Each field's flag describes it."""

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
        """Whether a link keeps strangers out, by a secret or by mutual TLS."""
        return bool(self.proof or self.tls)

    @cached_property
    def proof(self) -> str:
        """What a role sends to show that it has the secret. Empty if there is none."""
        if self.secret:
            return sha256(self.secret.encode()).hexdigest()
        path = self.cluster_secret_file
        if path is None:
            return ""
        secret = read_setting_file(path, "--cluster-secret-file").strip()
        if len(secret) < MIN_SECRET_CHARS or "\n" in secret:
            rule = f"one line of at least {MIN_SECRET_CHARS} characters; `loredb gen-key` makes one"
            raise StartupError(f"--cluster-secret-file {path} must hold {rule}")
        return sha256(secret.encode()).hexdigest()

    @cached_property
    def tls(self) -> Renewable[LinkTls] | None:
        """The link's certificates: from the files, or else made from its own secret."""
        authority = self.cluster_tls_ca
        key = self.cluster_tls_key
        certificate = self.cluster_tls_cert
        if not (authority or key or certificate or self.secret):
            return None
        # Imported here: a server with no such link starts sooner.
        from loredb_server.links.certificates import derive_link_tls, read_link_tls

        if authority and key and certificate:
            paths = authority, key, certificate
            return Renewable(paths, partial(read_link_tls, *paths))
        if authority or key or certificate:
            raise StartupError("--cluster-tls-ca, -cert and -key go together")
        return Renewable([], partial(derive_link_tls, self.secret))
