"""Where a server is, and how a client presents itself to it."""

import ssl
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from loredb.model.errors import invalid


@dataclass(frozen=True)
class Endpoint:
    """A client's settings. Both clients take these as their arguments."""

    host: str = "127.0.0.1"
    port: int = 9470
    token: str | None = field(default=None, repr=False, kw_only=True)
    # Without one, writes go to the default namespace and reads cover all that are granted.
    namespace: str | None = field(default=None, kw_only=True)
    # True trusts the system's authorities; a path trusts the one in that PEM file.
    tls: bool | str | Path = field(default=False, kw_only=True)
    timeout_s: float = field(default=60.0, kw_only=True)

    @cached_property
    def tls_context(self) -> ssl.SSLContext | None:
        """What connections are secured with, or None without TLS."""
        if not self.tls:
            return None
        try:
            return ssl.create_default_context(cafile=None if self.tls is True else self.tls)
        except OSError as error:  # which does not name the file
            raise OSError(f"cannot read {self.tls}: {error.strerror}") from error


def require_namespace(endpoint: Endpoint) -> None:
    """Refuse a client with no namespace, for work that must read just what it writes.

    Such a client writes to the default namespace, and reads every namespace's.
    """
    if endpoint.namespace is None:
        raise invalid("namespace", "is required: give the client one")
