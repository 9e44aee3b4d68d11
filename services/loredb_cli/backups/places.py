"""Where backups are kept: what a folder and a bucket have in common, and the folder."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Protocol

from loredb.model.errors import StartupError
from loredb.runtime.syncing import sync_descriptor, sync_path


class Place(Protocol):
    """A folder, or a prefix in a bucket. A failure is a StartupError that says what to change.

    A file's name is its path below the place, with slashes. `str` gives the place as a user
    would type it.
    """

    def __truediv__(self, name: str) -> "Place":
        """Give a place inside this one, or this one for an empty name."""

    def is_taken(self) -> bool:
        """Say whether anything is here."""

    def has(self, name: str) -> bool:
        """Say whether a file is here."""

    def folders(self) -> list[str]:
        """Name the folders directly inside."""

    def sizes(self) -> dict[str, int]:
        """Give the size of every file inside, at any depth, by its name."""

    def read(self, name: str, max_bytes: int) -> bytes:
        """Read a file, or its start if it is longer."""

    def write(self, name: str, content: BinaryIO) -> None:
        """Store a file durably."""

    def remove(self, names: Iterable[str]) -> None:
        """Remove those of these files that exist."""

    def draft(self) -> AbstractContextManager["Place"]:
        """Give a place to write in, whose files are this one's once the block has succeeded."""


@dataclass(frozen=True)
class Folder:
    """A Place on this machine. It has its name only once its draft is whole."""

    path: Path

    def __str__(self) -> str:
        return str(self.path)

    def __truediv__(self, name: str) -> "Folder":
        return Folder(self.path / name)

    def is_taken(self) -> bool:
        with _explained("read", self.path):
            return self.path.exists() and (not self.path.is_dir() or any(self.path.iterdir()))

    def has(self, name: str) -> bool:
        with _explained("read", self.path):
            return (self.path / name).is_file()

    def folders(self) -> list[str]:
        with _explained("read", self.path):
            entries = self.path.glob("*")
            return [each.name for each in entries if each.is_dir() and not each.is_symlink()]

    def sizes(self) -> dict[str, int]:
        with _explained("read", self.path):
            files = filter(Path.is_file, self.path.rglob("*"))
            return {str(file.relative_to(self.path)): file.stat().st_size for file in files}

    def read(self, name: str, max_bytes: int) -> bytes:
        with _explained("read", self.path / name), (self.path / name).open("rb") as file:
            return file.read(max_bytes)

    def write(self, name: str, content: BinaryIO) -> None:
        path = self.path / name
        with _explained("write", path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with synced_file(path) as copy:
                shutil.copyfileobj(content, copy)
            sync_path(path.parent)

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            with _explained("remove", self.path / name):
                (self.path / name).unlink(missing_ok=True)
            with suppress(OSError):  # at the first folder that still holds something
                for parent in Path(name).parents:
                    (self.path / parent).rmdir()

    @contextmanager
    def draft(self) -> Iterator["Folder"]:
        with draft_of(self.path) as path:
            yield Folder(path)


@contextmanager
def synced_file(path: Path) -> Iterator[BinaryIO]:
    """Open a file for writing, and sync it if the block succeeds."""
    with path.open("wb") as file:
        yield file
        file.flush()
        sync_descriptor(file.fileno())


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """Give a path for a file or a folder, which is moved to `path` if the block succeeds."""
    os.umask(0o077)
    with _explained("write", path):
        # An empty folder may be a mount point, so it is filled and not replaced.
        is_filled = path.is_dir()
        home = path if is_filled else path.absolute().parent
        home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=home) as scratch:
            draft = Path(scratch, "backup")
            yield draft
            if is_filled:
                for entry in sorted(draft.iterdir()):
                    entry.rename(path / entry.name)
            else:
                draft.rename(path)
            for folder in (path, home):
                if folder.is_dir():
                    sync_path(folder)


@contextmanager
def _explained(action: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StartupError(f"cannot {action} {path}: {error.strerror}") from None
