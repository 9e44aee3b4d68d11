"""The public certificate. A renewed one is picked up at the next handshake."""

import logging
import ssl
from codecs import BOM_UTF8
from pathlib import Path

from loredb.errors import StartupError

log = logging.getLogger(__name__)


class Certificate:
    def __init__(self, chain: Path, key: Path) -> None:
        self._paths = chain, key
        self._seen: object = None
        try:
            self._load()
        except OSError as error:
            raise StartupError(
                f"--tls-cert {chain} and --tls-key {key} must be a certificate and its "
                f"unencrypted key, in PEM: {error}"
            ) from error
        self.context = self._current
        self.context.sni_callback = self._on_handshake

    def refresh(self) -> None:
        try:
            self._load()
        except OSError as error:  # such as a renewal that has replaced only one file so far
            log.warning("keeping the old certificate, as the new one does not load: %s", error)

    def _on_handshake(self, peer: ssl.SSLObject | ssl.SSLSocket, *_: object) -> None:
        self.refresh()
        peer.context = self._current

    def _load(self) -> None:
        chain, key = pair = tuple(path.read_bytes().removeprefix(BOM_UTF8) for path in self._paths)
        if pair != self._seen:
            self._seen = pair
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*self._paths, password="")
            self._current, self.chain_pem, self.key_pem = context, chain, key
