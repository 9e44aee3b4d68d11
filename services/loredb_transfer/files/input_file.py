"""A file to import, and its text."""

import io
import json
import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import filterfalse, islice
from pathlib import Path
from typing import BinaryIO, NamedTuple, TextIO

import chardet

from loredb.model.limits import KIB, MIB

MAX_WHOLE_BYTES = 64 * MIB  # of a file that is read all at once
MAX_LINE_CHARS = 32 * MIB
_OPENING_LINES = 3  # which show a byte order mark, or UTF-16 without one
_MAX_SAMPLED_LINE_BYTES = 4 * KIB  # a longer line is looked at in pieces
_MAX_SAMPLE_BYTES = 4 * MIB


class Fault(NamedTuple):
    """Stands in for a row or an entry that cannot be read."""

    cause: str


@dataclass
class InputFile:
    """A file on disk, or an archive's member that has been unpacked."""

    path: Path  # of its bytes
    name: str  # for messages: as the user wrote it, or would find it
    location: Path  # absolute; a member's is below its archive's
    is_named: bool = False  # by the user, and not found in a folder
    given_encoding: str | None = None
    # The encodings that it has been read in, and the stream that was opened last.
    encodings_used: set[str] = field(default_factory=set)
    _streams: list[BinaryIO] = field(default_factory=list)

    @classmethod
    def at(cls, path: Path, encoding: str | None = None, is_named: bool = False) -> "InputFile":
        return cls(path, str(path), path.parent.resolve() / path.name, is_named, encoding)

    @property
    def suffix(self) -> str:
        return self.location.suffix.lower()

    @cached_property
    def size(self) -> int:
        return self.path.stat().st_size

    @cached_property
    def encoding(self) -> str:
        """Give the encoding that the user has named, or else the one that chardet finds."""
        if self.given_encoding:
            return self.given_encoding
        # chardet is given all that can tell: plain ASCII would only drown that, and take memory.
        with self.path.open("rb") as file:
            lines = iter(lambda: file.readline(_MAX_SAMPLED_LINE_BYTES), b"")
            sample = bytearray().join(islice(lines, _OPENING_LINES))
            for line in filterfalse(bytes.isascii, lines):
                sample += line
                if len(sample) > _MAX_SAMPLE_BYTES:
                    break
        era = chardet.EncodingEra.MODERN_WEB
        found = chardet.detect(sample, encoding_era=era, max_bytes=len(sample) + 1)
        return found["encoding"] or "utf-8"

    def with_json_encoding(self) -> "InputFile":
        """Give the file in the encoding that JSON prescribes, where a bad byte spoils one entry."""
        with self.path.open("rb") as file:
            standard = json.detect_encoding(file.read(4))
        return replace(self, given_encoding=self.given_encoding or standard)

    def open(self) -> TextIO:
        """Open the text. A byte that does not fit becomes a lone surrogate, to be refused later."""
        self.encodings_used.add(self.encoding)
        stream = self.path.open("rb")
        self.watch(stream)
        return io.TextIOWrapper(stream, self.encoding, errors="surrogateescape")

    def read(self) -> str:
        """Give all of the text. Raises ValueError if there is too much of it."""
        if self.size > MAX_WHOLE_BYTES:
            raise ValueError(f"it is over {MAX_WHOLE_BYTES // MIB} MiB")
        with self.open() as file:
            return file.read().removeprefix("\ufeff")

    def watch(self, stream: BinaryIO) -> None:
        """Name the stream that the file, or a copy of it, is now being read through."""
        self._streams[:] = [stream]

    def share_read(self) -> float:
        """Tell how far reading has got, from 0 to 1."""
        if not self._streams or self._streams[0].closed:
            return 0.0
        stream = self._streams[0]
        return min(stream.tell() / max(os.fstat(stream.fileno()).st_size, 1), 1)
