"""Where a server is, and how a client presents itself to it."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from loredb.model.errors import Code, LoreError, StartupError, invalid
from loredb.runtime.on_demand import OnDemandServer
from loredb.settings.client import LOCAL, Server, read_client_settings

if TYPE_CHECKING:
    import ssl


class AuthorityFileError(OSError):
    """The file of the authority to trust cannot be used, so no server has been asked."""


@dataclass(frozen=True, init=False)
class Endpoint:
    """A client's settings. Both clients take these as their arguments.

    With neither a host nor a port, what is left out comes from where the `loredb` command finds
    it: the LOREDB_* variables, and then `profile` or the default one. With either, nothing is
    looked up, so no saved token goes to an address that it was not saved for. Likewise a
    `token` that is given here never goes to the default profile's server.

    Without a namespace, writes go to the default one and reads cover all that are granted. For
    `tls`, True trusts the system's authorities, and a path trusts the one in that PEM file.
    """

    host: str
    port: int
    token: str | None = field(repr=False)
    namespace: str | None
    tls: bool | str | Path
    timeout_s: float
    _on_demand: OnDemandServer | None = field(repr=False, compare=False)

    def __init__(
        self,
        host: str | None = None,
        port: int | None = None,
        *,
        token: str | None = None,
        namespace: str | None = None,
        tls: bool | str | Path | None = None,
        timeout_s: float = 60.0,
        profile: str | None = None,
        _on_demand: OnDemandServer | None = None,  # what to start if nothing listens
    ) -> None:
        server = Server()
        if host is None and port is None:
            server, namespace = _look_up(profile, namespace, token)
            _on_demand = on_demand_server(server)
        elif profile is not None:
            raise invalid("profile", "names a server, so it cannot go with a host or a port")
        vars(self).update(  # as the class is frozen
            host=server.host if host is None else host,
            port=server.port if port is None else port,
            token=server.token if token is None else token,
            namespace=namespace,
            tls=server.tls if tls is None else tls,
            timeout_s=timeout_s,
            _on_demand=_on_demand,
        )

    @cached_property
    def tls_context(self) -> "ssl.SSLContext | None":
        """What connections are secured with, or None without TLS."""
        if not self.tls:
            return None
        import ssl  # slow to import, and a server on this machine seldom needs it

        try:
            return ssl.create_default_context(cafile=None if self.tls is True else self.tls)
        except OSError as error:  # which does not name the file
            reason = error.strerror
            if isinstance(error, ssl.SSLError):
                reason = "it holds no PEM certificate"
            message = f"cannot read the authority's certificate {self.tls}: {reason}"
            raise AuthorityFileError(message) from error


def _look_up(
    profile: str | None, namespace: str | None, token: str | None
) -> tuple[Server, str | None]:
    """Give the server and the namespace that the user's settings name.

    A project's file is not read: where a program connects should not depend on its folder.
    """
    if token and not profile:  # the default profile's server may not be the one that it is for
        profile = LOCAL
    flags = {"profile": profile, "namespace": namespace, "token": token}
    try:
        settings = read_client_settings(flags)
    except StartupError as error:
        raise LoreError(Code.INVALID_REQUEST, str(error)) from None
    return settings.server, settings.values.get("namespace")


def on_demand_server(server: Server) -> OnDemandServer | None:
    """Give what a client should start if nothing listens at a configured server's address."""
    return OnDemandServer(server.autostart_dir) if server.autostart_dir else None


def require_namespace(endpoint: Endpoint) -> None:
    """Refuse a client with no namespace, for work that must read just what it writes.

    Such a client writes to the default namespace, and reads every namespace's.
    """
    if endpoint.namespace is None:
        raise invalid("namespace", "is required: give the client one")
