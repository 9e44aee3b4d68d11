"""Every value and every checkpoint frame passes through here on its way to and from disk."""

import os
import re
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from zlib import crc32

from loredb.model.errors import Code, LoreError, StartupError
from loredb.runtime.files import read_setting_file

NONCE_BYTES = 12
FINGERPRINT_DIGITS = 12
MAX_KEYS = 64
_KEY = re.compile("[0-9a-fA-F]{64}")


class DamagedError(LoreError):
    """Stored bytes are not the ones that were written."""

    def __init__(self, cause: str) -> None:
        super().__init__(Code.INTERNAL, f"stored data is damaged ({cause}): run `loredb verify`")
        self.cause = cause


class Codec:
    """Seals values with a checksum. It covers the value's place, so a misplaced value fails too."""

    fingerprint = ""  # of the key that it seals with
    fingerprints: Sequence[str] = ("",)  # of all that it opens with, that one first

    def with_key(self, fingerprint: str) -> "Codec":
        """Return a codec that uses only this one of its keys."""
        return self

    def seal(self, place: bytes, value: bytes) -> bytes:
        """Return the bytes to store for a value. Its `place` is its key, or its frame's number."""
        return value + crc32(value, crc32(place)).to_bytes(4)

    def open(self, place: bytes, sealed: bytes) -> bytes:
        """Return the value that was sealed for this place, or raise DamagedError."""
        value = sealed[:-4]
        if crc32(value, crc32(place)).to_bytes(4) != sealed[-4:]:
            raise DamagedError(f"the value at {place.hex()} fails its checksum")
        return value


class EncryptingCodec(Codec):
    """Seals values with AES-256-GCM under the first of its keys, and opens them with any.

    Nonces are random, as a counter would repeat after a restore or a fork.
    """

    def __init__(self, *keys: bytes) -> None:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        self._keys = {sha256(key).hexdigest()[:FINGERPRINT_DIGITS]: key for key in keys}
        self.fingerprints = list(self._keys)
        self.fingerprint = self.fingerprints[0]
        self._ciphers = list(map(AESGCM, self._keys.values()))

    def with_key(self, fingerprint: str) -> Codec:
        if len(self._keys) == 1:
            return self
        return EncryptingCodec(self._keys[fingerprint])

    def seal(self, place: bytes, value: bytes) -> bytes:
        nonce = os.urandom(NONCE_BYTES)
        return nonce + self._ciphers[0].encrypt(nonce, value, place)

    def open(self, place: bytes, sealed: bytes) -> bytes:
        for cipher in self._ciphers:
            try:
                return cipher.decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], place)
            except Exception:  # InvalidTag, or ValueError for one that is cut short
                continue
        raise DamagedError(f"the value at {place.hex()} fails authentication")


def codec_for(key_file: Path | None) -> Codec:
    """Make the codec for a key file, or without one, the codec that only checksums.

    The file's first line is the key in use, and any later key only opens.
    """
    if key_file is None:
        return Codec()
    text = read_setting_file(key_file, "--encryption-key-file")
    lines = [line.strip() for line in text.lstrip().split("\n")]
    if not _KEY.fullmatch(lines[0]):
        rule = "must start with a line of 64 hex digits; `loredb gen-key` makes one"
        raise StartupError(f"--encryption-key-file {key_file} {rule}")
    keys = [bytes.fromhex(line) for line in lines if _KEY.fullmatch(line)]
    if len(keys) > MAX_KEYS:
        raise StartupError(f"--encryption-key-file {key_file} holds more than {MAX_KEYS} keys")
    return EncryptingCodec(*keys)
