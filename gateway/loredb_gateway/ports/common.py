"""What the ports share: a listening socket, and the Authorization header."""

import errno
import socket
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path

from loredb.model.errors import StartupError
from loredb.runtime.network import address_of
from loredb.runtime.unix_sockets import short_address

# Pages that need no token, by path. Each takes its path, and gives a status, a type and a body.
Pages = Mapping[str, Callable[[str], Awaitable[tuple[int, str, bytes]]]]


def listen(host: str, port: int, flag: str) -> socket.socket:
    """Open a listening socket, or raise a StartupError that says to change `flag`."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise StartupError(
            f"cannot listen on {address_of(host, port)} ({cause}): change {flag} or --bind"
        ) from error


def listen_at_path(path: Path) -> socket.socket:
    """Open a Unix socket, in place of any that a killed server has left there."""
    try:
        path.unlink(missing_ok=True)
        with short_address(path) as address:
            return socket.create_server(address, family=socket.AF_UNIX)
    except OSError as error:
        raise StartupError(
            f"cannot make a socket in {path.parent} ({error.strerror}): use a local disk"
        ) from error


def bearer_token(authorization: str) -> str | None:
    """Give the token in an Authorization header, or None if it is of another scheme."""
    scheme, _, token = authorization.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None
