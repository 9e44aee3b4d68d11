"""The public certificate. A renewed one is picked up at the next handshake."""

import ssl
from codecs import BOM_UTF8
from functools import partial
from pathlib import Path
from typing import NamedTuple

from loredb.model.errors import StartupError
from loredb.runtime.renewal import Renewable


class _Loaded(NamedTuple):
    context: ssl.SSLContext
    chain_pem: bytes
    key_pem: bytes


class Certificate:
    """A certificate and its key: as a context for asyncio, and as PEM for gRPC."""

    def __init__(self, chain: Path, key: Path) -> None:
        self._files = Renewable([chain, key], partial(_load, chain, key))
        self.refresh()
        # Ports listen with this first context, which hands each connection to the latest.
        self.context = self._current
        self.context.sni_callback = self._on_handshake

    def refresh(self) -> None:
        """Load the files again if they have changed."""
        self._current, self.chain_pem, self.key_pem = self._files.current()

    def _on_handshake(self, peer: ssl.SSLObject | ssl.SSLSocket, *_: object) -> None:
        self.refresh()
        peer.context = self._current


def _load(chain: Path, key: Path) -> _Loaded:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        pems = [path.read_bytes().removeprefix(BOM_UTF8) for path in (chain, key)]
        context.load_cert_chain(chain, key, password="")
    except OSError as error:
        raise StartupError(
            f"--tls-cert {chain} and --tls-key {key} must be a certificate and its "
            f"unencrypted key, in PEM: {error}"
        ) from error
    return _Loaded(context, *pems)
