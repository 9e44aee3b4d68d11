"""Every value and every checkpoint frame passes through here on its way to and from disk."""

from zlib import crc32


class DamagedError(Exception):
    """Stored bytes are not the ones that were written."""


class Codec:
    """Appends a checksum that also covers the value's place, so a misplaced value fails too."""

    def seal(self, place: bytes, value: bytes) -> bytes:
        return value + crc32(value, crc32(place)).to_bytes(4)

    def open(self, place: bytes, sealed: bytes) -> bytes:
        value = sealed[:-4]
        if crc32(value, crc32(place)).to_bytes(4) != sealed[-4:]:
            raise DamagedError(f"the value at {place.hex()} fails its checksum")
        return value
