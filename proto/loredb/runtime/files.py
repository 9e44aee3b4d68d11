"""Reading the files that an operator writes by hand."""

import json
from pathlib import Path

from loredb.model.errors import StartupError
from loredb.model.limits import MIB

MAX_FILE_BYTES = 16 * MIB


def decode_text(raw: bytes) -> str:
    """Decode text as editors save it: in UTF-8 or UTF-16, with any line endings."""
    try:
        text = raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not UTF-8: save it as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_setting_file(path: Path, flag: str) -> str:
    """Read a file's text, or raise a StartupError that calls the file by `flag`."""
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_FILE_BYTES + 1)
        if len(raw) > MAX_FILE_BYTES:
            raise ValueError(f"is larger than {MAX_FILE_BYTES} bytes")
        return decode_text(raw)
    except OSError as error:
        raise StartupError(f"cannot read {flag} {path}: {error.strerror}") from error
    except ValueError as error:
        raise StartupError(f"{flag} {path}: {error}") from None
