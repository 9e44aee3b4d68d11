"""Zip archives, which may unpack to far more than they seem to hold."""

import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile, ZipInfo

from loredb.model.limits import MIB
from loredb_transfer.files.input_file import InputFile

MAX_UNPACKED_BYTES = 2048 * MIB  # of the members that are read
MAX_MEMBERS = 100_000


@contextmanager
def opened(file: InputFile) -> Iterator[ZipFile]:
    """Open an archive. Raises ValueError if it is none, or has too many members."""
    try:
        archive = ZipFile(file.path)
    except BadZipFile:
        raise ValueError("it is not a zip archive, or is cut off") from None
    with archive:
        if len(archive.infolist()) > MAX_MEMBERS:
            raise ValueError(f"it has more than {MAX_MEMBERS:,} members")
        yield archive


def check_size(members: Iterable[ZipInfo], max_bytes: int) -> None:
    """Refuse members that are too large together. zipfile holds each to the size that it states."""
    total = sum(member.file_size for member in members)
    if total > max_bytes:
        raise ValueError(
            f"it unpacks to {total // MIB:,} MiB, and the limit is {max_bytes // MIB:,} MiB"
        )


def members_of(archive: ZipFile, file: InputFile) -> dict[Path, ZipInfo]:
    """Give the files in an archive, by where they would be if it were a folder."""
    members = {}
    for member in archive.infolist():
        parts = member.filename.replace("\\", "/").split("/")
        if parts[-1] not in ("", ".", ".."):
            members[file.location.joinpath(*(part for part in parts if part != ".."))] = member
    return members


@contextmanager
def unpacked(archive: ZipFile, member: ZipInfo) -> Iterator[Path]:
    """Unpack one member for a while. Its own name is never used as a path."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "member")
        try:
            with archive.open(member) as packed, path.open("wb") as copy:
                shutil.copyfileobj(packed, copy)
        except (BadZipFile, zlib.error, EOFError, RuntimeError) as error:  # the last: a password
            raise ValueError(f"it cannot be unpacked ({error})") from None
        yield path
