"""Refusing requests from other web sites.

Without tokens, only this stops a site from using its visitor's server.
"""

import ipaddress
from collections.abc import Container, Mapping
from urllib.parse import urlsplit

from loredb.model.errors import Code, LoreError


def check_site(headers: Mapping[str, str], allowed_hosts: Container[str]) -> None:
    """Refuse an HTTP request whose Host or Origin is foreign."""
    host = headers.get("host", "")
    try:
        name = urlsplit(f"//{host}").hostname or ""
    except ValueError:
        name = ""
    if not (name in allowed_hosts or _cannot_be_rebound(name)):
        rule = "without tokens, a foreign Host is refused: name it in --http-hosts"
        raise LoreError(Code.FORBIDDEN, rule)
    origin = headers.get("origin")
    if origin is not None and origin.partition("://")[2] != host:
        raise LoreError(Code.FORBIDDEN, "without tokens, a foreign Origin is refused")


def _cannot_be_rebound(name: str) -> bool:
    """Say whether this is an address or localhost. A site can point any other name here."""
    if name == "localhost":
        return True
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
