"""What one end of a link needs for mutual TLS. `certificates` makes it, and is slow to import."""

from typing import NamedTuple


class LinkTls(NamedTuple):
    """One end's part in mutual TLS, in PEM."""

    authority: bytes
    key: bytes
    certificate: bytes
    peer_name: str = ""  # in the other end's certificate, if that is not its host's
