"""`loredb --health-check`: a ping to the server on this machine."""

import ssl
from functools import cached_property

from loredb_client import Client, LoreError

TIMEOUT_S = 2


class _LoopbackClient(Client):
    """A client that takes any certificate, which need not name the loopback address.

    That is safe only because a ping carries no secret.
    """

    @cached_property
    def tls_context(self) -> ssl.SSLContext | None:
        if not self.tls:
            return None
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        return context


def is_healthy(port: int, tls: bool) -> bool:
    """Say whether the server on a port of this machine answers a ping."""
    with _LoopbackClient("127.0.0.1", port, tls=tls, timeout_s=TIMEOUT_S) as client:
        try:
            client.call("ping")
        except LoreError:
            return False
    return True
