"""The data directory: one server at a time, and only in a format that this one knows."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from loredb.errors import StartupError

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Directory:
    database: Path
    checkpoints: Path


@contextmanager
def claim_directory(root: Path) -> Iterator[Directory]:
    directory = Directory(root / "loredb.db", root / "loredb.checkpoints")
    with ExitStack() as held:
        try:
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = held.enter_context((root / "loredb.lock").open("a"))
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _check_format(root / "loredb.format")
            directory.database.mkdir(mode=0o700, exist_ok=True)
            directory.checkpoints.mkdir(mode=0o700, exist_ok=True)
            sync_directory(root)
        except BlockingIOError:
            raise StartupError(
                f"{root} is in use by another server: stop that one, or pass another --data-dir"
            ) from None
        except OSError as error:
            raise StartupError(f"cannot use {root} as --data-dir: {error.strerror}") from error
        yield directory


def _check_format(path: Path) -> None:
    if not path.exists():
        unfinished = path.with_suffix(".tmp")
        with unfinished.open("w") as file:
            print(FORMAT_VERSION, file=file, flush=True)
            os.fsync(file.fileno())
        unfinished.replace(path)
    found = path.read_text(errors="replace").strip()
    if found != str(FORMAT_VERSION):
        raise StartupError(
            f"{path.parent} is in format {found[:20]!r}, and this LoreDB reads format "
            f"{FORMAT_VERSION}: use the version that wrote it, or a later one"
        )


def sync_directory(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
