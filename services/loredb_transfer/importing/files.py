"""Opening a text file in whichever encoding it was saved in."""

import codecs
from itertools import chain
from pathlib import Path
from typing import TextIO

from loredb.model.limits import MIB

MAX_WHOLE_BYTES = 64 * MIB  # of a file that is read all at once


def open_text(path: Path) -> TextIO:
    """A byte that does not fit becomes a lone surrogate, and the row that has it is refused."""
    return path.open(encoding=_encoding(path), errors="surrogateescape")


def read_whole(path: Path) -> str:
    if path.stat().st_size > MAX_WHOLE_BYTES:
        raise ValueError(
            f"is over {MAX_WHOLE_BYTES // MIB} MiB; JSON Lines and CSV may be any size"
        )
    with open_text(path) as file:
        return file.read()


def _encoding(path: Path) -> str:
    with path.open("rb") as file:
        if (start := file.read(2)) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            return "utf-16"
        if b"\0" in start:
            return "utf-16-be" if start[0] == 0 else "utf-16-le"
        file.seek(0)
        # A damaged or cut-off line leaves the rest of a UTF-8 file as it was.
        decoder, valid, invalid = codecs.getincrementaldecoder("utf-8")("replace"), 0, 0
        for chunk in chain(iter(lambda: file.read(MIB), b""), [b""]):
            text = decoder.decode(chunk, final=not chunk)
            invalid += (bad := text.count("\ufffd") - chunk.count("\ufffd".encode()))
            valid += len(text) - len(text.encode("ascii", "ignore")) - bad
    return "cp1252" if invalid > valid else "utf-8-sig"
