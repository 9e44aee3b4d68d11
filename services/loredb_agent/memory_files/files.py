"""Listing and reading a folder of memory files, without following any link."""

import os
import stat
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from loredb.model.limits import KIB
from loredb.runtime.files import decode_text

MAX_ENTRIES = 2000  # of any kind, in one folder
MAX_FILE_BYTES = 256 * KIB


class Stamp(NamedTuple):
    """What changes whenever a file's content does."""

    modified_ns: int
    changed_ns: int
    size: int


def stamps_in(folder: Path) -> dict[str, Stamp]:
    """Stamp each Markdown file of the folder. A folder that does not exist has none."""
    try:
        descriptor = _open_folder(folder)
    except FileNotFoundError:
        return {}
    try:
        with os.scandir(descriptor) as scan:
            entries = list(islice(scan, MAX_ENTRIES + 1))
        if len(entries) > MAX_ENTRIES:
            raise ValueError(f"it has more than {MAX_ENTRIES:,} entries")
        stamps = {}
        for entry in entries:
            if _is_memory_file(entry):
                status = entry.stat(follow_symlinks=False)
                stamps[entry.name] = Stamp(status.st_mtime_ns, status.st_ctime_ns, status.st_size)
        return stamps
    finally:
        os.close(descriptor)


def read_file(folder: Path, name: str) -> str:
    """Read one of the folder's files. ValueError says why it is not fit to be read."""
    parent = _open_folder(folder)
    try:
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)
    finally:
        os.close(parent)
    with os.fdopen(descriptor, "rb") as file:
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            raise ValueError("it is not a regular file")
        raw = file.read(MAX_FILE_BYTES + 1)
    if len(raw) > MAX_FILE_BYTES:
        raise ValueError(f"it is larger than {MAX_FILE_BYTES // KIB} KiB")
    text = decode_text(raw)
    if "\0" in text:
        raise ValueError("it has NUL characters: save it as UTF-8 text")
    return text


def _is_memory_file(entry: os.DirEntry[str]) -> bool:
    is_markdown = entry.name.lower().endswith(".md") and not entry.name.startswith(".")
    return is_markdown and entry.name.isprintable() and entry.is_file(follow_symlinks=False)


def _open_folder(folder: Path) -> int:
    try:
        return os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except OSError:
        if folder.is_symlink():
            raise ValueError("it is a link, and links are not followed") from None
        raise
