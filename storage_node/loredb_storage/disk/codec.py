"""Every value and every checkpoint frame passes through here on its way to and from disk."""

import os
from hashlib import sha256
from pathlib import Path
from zlib import crc32

from loredb.errors import Code, LoreError, StartupError
from loredb.files import read_setting_file

KEY_BYTES, NONCE_BYTES = 32, 12


class DamagedError(LoreError):
    """Stored bytes are not the ones that were written."""

    def __init__(self, cause: str) -> None:
        super().__init__(Code.INTERNAL, f"stored data is damaged ({cause}): run `loredb verify`")
        self.cause = cause


class Codec:
    """Appends a checksum that also covers the value's place, so a misplaced value fails too."""

    fingerprint = ""

    def seal(self, place: bytes, value: bytes) -> bytes:
        return value + crc32(value, crc32(place)).to_bytes(4)

    def open(self, place: bytes, sealed: bytes) -> bytes:
        value = sealed[:-4]
        if crc32(value, crc32(place)).to_bytes(4) != sealed[-4:]:
            raise DamagedError(f"the value at {place.hex()} fails its checksum")
        return value


class EncryptingCodec(Codec):
    """AES-256-GCM. Nonces are random, as a counter would repeat after a restore or a fork."""

    def __init__(self, key: bytes) -> None:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        self.fingerprint = sha256(key).hexdigest()[:12]
        cipher = AESGCM(key)
        self._encrypt, self._decrypt = cipher.encrypt, cipher.decrypt

    def seal(self, place: bytes, value: bytes) -> bytes:
        nonce = os.urandom(NONCE_BYTES)
        return nonce + self._encrypt(nonce, value, place)

    def open(self, place: bytes, sealed: bytes) -> bytes:
        try:
            return self._decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], place)
        except Exception:  # InvalidTag, or ValueError for one that is cut short
            raise DamagedError(f"the value at {place.hex()} fails authentication") from None


def codec_for(key_file: Path | None) -> Codec:
    if key_file is None:
        return Codec()
    line = read_setting_file(key_file, "--encryption-key-file").lstrip().partition("\n")[0].strip()
    if len(line) != 2 * KEY_BYTES or line.strip("0123456789abcdefABCDEF"):
        rule = "must start with a line of 64 hex digits; `loredb gen-key` makes one"
        raise StartupError(f"--encryption-key-file {key_file} {rule}")
    return EncryptingCodec(bytes.fromhex(line))
