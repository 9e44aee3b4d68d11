"""Reading the files that an operator writes by hand."""

from pathlib import Path

from loredb.model.errors import StartupError
from loredb.model.limits import MIB

MAX_FILE_BYTES = 16 * MIB


def decode_text(raw: bytes) -> str:
    """Text in any of the Unicode encodings and line endings that editors save."""
    try:
        text = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not UTF-8: save it as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_setting_file(path: Path, flag: str) -> str:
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
