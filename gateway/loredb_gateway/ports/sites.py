"""Without tokens, only this stops a web site from using its visitor's server."""

import ipaddress
from urllib.parse import urlsplit

from starlette.requests import Request

from loredb.model.errors import Code, LoreError
from loredb_gateway.gateway import Gateway


def check_site(gateway: Gateway, request: Request) -> None:
    if gateway.keyring.required:
        return
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    try:
        name = urlsplit(f"//{host}").hostname or ""
    except ValueError:
        name = ""
    if not (name in gateway.config.http_hosts or _is_nobodys(name)):
        rule = "without tokens, a foreign Host is refused: name it in --http-hosts"
        raise LoreError(Code.FORBIDDEN, rule)
    if origin is not None and origin.partition("://")[2] != host:
        raise LoreError(Code.FORBIDDEN, "without tokens, a foreign Origin is refused")


def _is_nobodys(name: str) -> bool:
    """A site can point its own name at this server, but not an address or localhost."""
    try:
        return bool(name == "localhost" or ipaddress.ip_address(name))
    except ValueError:
        return False
